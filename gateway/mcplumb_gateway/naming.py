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
    """The name of a server's tool or prompt behind the gateway, unless it is too long or taken."""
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
    whole = loosely(full_name(server, ""))
    shortened = loosely(full_name(server[:_SERVER_LENGTH], ""))
    return loosely(name).startswith((whole, shortened))


def _hashed(server: str, item: str) -> str:
    digest = hashlib.sha256(repr((server, item)).encode()).hexdigest()[:8]
    ending = f"_{digest}"
    name = full_name(server[:_SERVER_LENGTH], item)
    return name[: MAX_LENGTH - len(ending)] + ending


class Narrowing(NamedTuple):
    """`--tools` and `--exclude`. A pattern is tried on the server's name, the tool's own and its full name."""

    only: Sequence[str] = ()
    exclude: Sequence[str] = ()

    @classmethod
    def from_options(cls, only: Sequence[str], exclude: Sequence[str]) -> "Narrowing":
        """The narrowing that the options ask for. Each may hold several patterns, with commas between them."""
        return cls(_split(only), _split(exclude))

    def keeps(self, server: str, tool: str, name: str) -> bool:
        """Whether a server's tool is wanted. `tool` is its own name, and `name` the one behind the gateway."""
        if not (self.only or self.exclude):
            return True
        names = server, tool, name, full_name(server, tool), f"mcp__{server}__{tool}"
        if _any_match(self.exclude, names):
            return False
        return not self.only or _any_match(self.only, names)

    def keeps_whole(self, server: str) -> bool:
        """Whether a server is wanted as a whole, and not just for tools that are named."""
        return self.keeps(server, "\0", "\0")  # No pattern names this tool, so only a wildcard can match it.

    def may_keep(self, server: str, servers: Sequence[str]) -> bool:
        """False if the patterns alone show that none of a server's tools is wanted."""
        if not Narrowing(exclude=self.exclude).keeps_whole(server):
            return False
        if self.keeps_whole(server):
            return True
        others = [other for other in servers if other != server]
        return not all(_is_about_others(pattern, server, others) for pattern in self.only)


EVERYTHING = Narrowing()


def _split(options: Sequence[str]) -> list[str]:
    return [pattern.strip() for option in options for pattern in option.split(",")]


def _is_about_others(pattern: str, server: str, others: Sequence[str]) -> bool:
    """Whether a pattern names another server, or tools that only another server can have."""
    if pattern in others:
        return True
    return not may_own(server, pattern) and any(may_own(other, pattern) for other in others)


def _any_match(patterns: Sequence[str], names: Sequence[str]) -> bool:
    return any(matches(pattern, name) for pattern in patterns for name in names)
