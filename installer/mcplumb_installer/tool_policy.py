"""Which of a server's tools are denied, and which must be confirmed before they run."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Final, NamedTuple

from mcplumb_installer.errors import Error

# Two patterns with more stars or characters between them are not compared, since the work grows steeply with both.
MAX_STARS = 8
MAX_CHARACTERS = 300

_ANY_TEXT = "\0"  # No pattern holds it, so in a tool's name it stands for whatever a star matches.


class Tools:
    """A set of tools that need not be known yet. An exact name decides, then the first `*` pattern, then `rest`."""

    def __init__(self, rules: Mapping[str, bool] = {}, rest: bool = False) -> None:
        self.rules: Final = rules  # Whether the tools of a name or pattern are in the set.
        self.rest: Final = rest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tools) and self.rules == other.rules and self.rest == other.rest

    def __repr__(self) -> str:
        return f"Tools({self.rules!r}, rest={self.rest})"

    @classmethod
    def named(cls, patterns: Iterable[str]) -> "Tools":
        """Just these tools."""
        return cls(dict.fromkeys(patterns, True))

    @classmethod
    def all_but(cls, patterns: Iterable[str]) -> "Tools":
        """Every tool except these."""
        return cls(dict.fromkeys(patterns, False), rest=True)

    def __contains__(self, tool: str) -> bool:
        if tool in self.rules:
            return self.rules[tool]
        for pattern, is_member in self.rules.items():
            if "*" in pattern and matches(pattern, tool):
                return is_member
        return self.rest

    def covers(self, tool: str) -> bool:
        """Like `in`, but a rule that came from a client may spell a tool as that client shows it to a model."""
        shown = as_models_see_it(tool)
        if shown in self.rules and tool not in self.rules:
            return self.rules[shown]
        if self.rest:
            return tool in self
        return tool in self or shown in self

    def __bool__(self) -> bool:
        return self.rest or any(self.rules.values())

    def __or__(self, other: "Tools") -> "Tools":
        if not other:
            return self
        if not self:
            return other
        rules = {name: name in self or name in other for name in (*self._names(), *other._names())}
        for pattern, is_member in self._united_patterns(other):
            if "*" not in pattern:
                is_member = pattern in self or pattern in other
            rules.setdefault(pattern, is_member)
        return Tools(rules, self.rest or other.rest)

    def beyond(self, other: "Tools") -> list[str]:
        """Names and patterns of the tools that are in this set and not in the other."""
        if not self or self == other:
            return []
        candidates = [*self._names(), *other._names()]
        for ours in (*self._patterns(), "*"):
            for theirs in (*other._patterns(), "*"):
                candidates += _overlap(ours, theirs)
        samples = {candidate: candidate.replace("*", _ANY_TEXT) for candidate in candidates}
        return [candidate for candidate, tool in samples.items() if tool in self and tool not in other]

    def same_as(self, other: "Tools") -> bool:
        """Whether both hold the same tools, however each is spelled."""
        return not self.beyond(other) and not other.beyond(self)

    def as_lists(self) -> tuple[list[str] | None, list[str]] | None:
        """The only tools outside the set (None for no such list) and the tools in it. None if that takes patterns."""
        if not self:
            return None, []
        if self._patterns():
            return None
        if self.rest:
            return [name for name, is_member in self.rules.items() if not is_member], []
        return None, [name for name, is_member in self.rules.items() if is_member]

    def by_name(self, tools: Iterable[str]) -> "Tools":
        """A set with no patterns that agrees with this one on these tools, and on those that it names itself."""
        rest = _ANY_TEXT in self  # A pattern such as `*` does the work of `rest`.
        members = {name: self.covers(name) for name in (*self._names(), *tools)}
        return Tools({name: is_member for name, is_member in members.items() if is_member != rest}, rest)

    def _names(self) -> list[str]:
        return [name for name in self.rules if "*" not in name]

    def _patterns(self) -> dict[str, bool]:
        return {pattern: is_member for pattern, is_member in self.rules.items() if "*" in pattern}

    def _united_patterns(self, other: "Tools") -> Iterator[tuple[str, bool]]:
        """Each of our patterns that leaves tools out gives way wherever the other set takes them in."""
        for pattern, is_member in self._patterns().items():
            if not is_member:
                for theirs, is_theirs in other._patterns().items():
                    yield from ((both, is_theirs) for both in _overlap(pattern, theirs))
            yield pattern, is_member or other.rest
        if not self.rest:
            yield from other._patterns().items()


class ToolPolicy(NamedTuple):
    """What a server's tools may do. A tool in neither set is left to the client's own way of asking."""

    denied: Tools = Tools()
    ask_first: Tools = Tools()

    @classmethod
    def from_lists(cls, allow: list[str] | None, deny: list[str]) -> "ToolPolicy":
        """An allow list, or None for every tool, and a deny list. A tool on both is denied."""
        unlisted = Tools() if allow is None or "*" in allow else Tools.all_but(allow)
        return cls(Tools.named(deny) | unlisted)

    @property
    def restricts(self) -> bool:
        """Whether it holds any tool back."""
        return bool(self.denied or self.ask_first)

    def narrowed_by(self, other: "ToolPolicy") -> "ToolPolicy":
        """For each tool, the stricter of the two."""
        return ToolPolicy(self.denied | other.denied, self.ask_first | other.ask_first)

    def undenied_in(self, other: "ToolPolicy") -> list[str]:
        """The tools that this policy denies and the other does not."""
        return self.denied.beyond(other.denied)

    def unasked_in(self, other: "ToolPolicy") -> list[str]:
        """The tools that this policy has confirmed first and the other lets run."""
        return self.ask_first.beyond(other.ask_first | other.denied | self.denied)


def as_models_see_it(name: str) -> str:
    """A name with `_` for each character that model providers refuse."""
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)


def matches(pattern: str, tool: str) -> bool:
    """Whether a name fits a pattern in which only `*` is special."""
    first, *pieces = map(re.escape, pattern.split("*"))
    if not pieces:
        return pattern == tool
    # An atomic group takes each piece at its first place, which rules out backtracking.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[:-1])
    return bool(re.fullmatch(f"{first}{middle}.*{pieces[-1]}", tool, re.DOTALL))


def _overlap(first: str, second: str) -> list[str]:
    """Patterns that together match exactly the names that both of these match."""
    if matches(first, second.replace("*", _ANY_TEXT)):
        return [second]
    if matches(second, first.replace("*", _ANY_TEXT)):
        return [first]
    if (first + second).count("*") > MAX_STARS or len(first + second) > MAX_CHARACTERS:
        raise Error(f"the tool patterns {first} and {second} are too involved to compare", "Simplify one of them.")
    return sorted({re.sub(r"\*+", "*", pattern) for pattern in _interleave(first, second)})


@functools.lru_cache(4096)
def _interleave(first: str, second: str) -> frozenset[str]:
    """Walk both patterns at once. A star either ends here, or takes the other pattern's next character."""
    if not first or not second:
        return frozenset() if (first + second).strip("*") else frozenset({""})
    if first[0] == second[0] == "*":
        return frozenset("*" + tail for tail in _interleave(first[1:], second) | _interleave(first, second[1:]))
    if first[0] == "*":
        return _interleave(first[1:], second) | {second[0] + tail for tail in _interleave(first, second[1:])}
    if second[0] == "*":
        return _interleave(second, first)
    if first[0] == second[0]:
        return frozenset(first[0] + tail for tail in _interleave(first[1:], second[1:]))
    return frozenset()
