"""The names under which the tools and prompts of many servers stand side by side."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mcplumb_installer.launcher.gateway import NAME
from mcplumb_installer.tool_policy import matches

# Models take names of 64 characters, and clients add a prefix of their own.
MAX_LENGTH = 64 - len(f"mcp__{NAME}__")
_SERVER_LENGTH = 16  # What is kept of a server's name where the whole is too long.
_PUNCTUATION = re.compile(r"\W", re.ASCII)


def full_name(server: str, item: str) -> str:
    return _PUNCTUATION.sub("_", f"mcp__{server}__{item}")


def loosely(name: str) -> str:
    """What stays of a name whatever its case and punctuation."""
    return _PUNCTUATION.sub("_", name).lower()


def unique_names(items: Sequence[tuple[str, str]]) -> list[str]:
    """A name for each server's item. All that collide get a hash, so that no name depends on their order."""
    names = [full_name(*item) for item in items]
    counts = Counter(names)
    return [
        name if counts[name] == 1 and len(name) <= MAX_LENGTH else _hashed(*item)
        for name, item in zip(names, items, strict=True)
    ]


def may_own(server: str, name: str) -> bool:
    """Whether a name could be that of one of this server's items."""
    return loosely(name).startswith(tuple(loosely(full_name(s, "")) for s in (server, server[:_SERVER_LENGTH])))


def _hashed(server: str, item: str) -> str:
    digest = hashlib.sha256(repr((server, item)).encode()).hexdigest()[:8]
    return f"{full_name(server[:_SERVER_LENGTH], item)[: MAX_LENGTH - 9]}_{digest}"


class Narrowing(NamedTuple):
    """`--tools` and `--exclude`. A pattern is tried on the server's name, the tool's own and its full name."""

    only: Sequence[str] = ()
    exclude: Sequence[str] = ()

    @classmethod
    def from_options(cls, only: Sequence[str], exclude: Sequence[str]) -> "Narrowing":
        """Each option may hold several patterns, with commas between them."""
        return cls(_split(only), _split(exclude))

    def keeps(self, server: str, tool: str, name: str) -> bool:
        if not (self.only or self.exclude):
            return True
        names = server, tool, name, full_name(server, tool), f"mcp__{server}__{tool}"
        return (not self.only or _any_match(self.only, names)) and not _any_match(self.exclude, names)

    def keeps_whole(self, server: str) -> bool:
        return self.keeps(server, "\0", "\0")  # No pattern names this tool, so only a wildcard can match it.

    def may_keep(self, server: str, servers: Sequence[str]) -> bool:
        """False if the patterns alone show that none of a server's tools is wanted."""
        if not self._replace(only=()).keeps_whole(server):
            return False
        about_others = [other for other in servers if other != server]
        return self.keeps_whole(server) or not all(
            pattern in about_others or (any(may_own(s, pattern) for s in about_others) and not may_own(server, pattern))
            for pattern in self.only
        )


EVERYTHING = Narrowing()


def _split(options: Sequence[str]) -> list[str]:
    return [pattern.strip() for option in options for pattern in option.split(",")]


def _any_match(patterns: Sequence[str], names: Sequence[str]) -> bool:
    return any(matches(pattern, name) for pattern in patterns for name in names)
