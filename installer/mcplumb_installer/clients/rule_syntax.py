"""How a client's rules name a server's tool, such as `mcp__SERVER__TOOL` or `Mcp(SERVER:TOOL)`."""

import re
from collections.abc import Collection
from typing import NamedTuple

from mcplumb_installer.tool_policy import as_models_see_it


class RuleSyntax(NamedTuple):
    """The text before the server's name, between the two names, and after the tool's."""

    before: str
    between: str
    after: str = ""
    names_servers: bool = True  # A rule with no tool's name is for the whole server.
    ignores_case: bool = False

    def spell(self, server: str, tools: str) -> str:
        """The rule for these tools of this server."""
        return self._prefix(server) + tools + self.after

    def tools_in(self, rule: str, server: str) -> list[str]:
        """The names and patterns of this server's tools that a rule covers. A `*` in it may stand for the server."""
        if self.names_servers and rule == self._whole(server):
            return ["*"]
        remainders = _remainders(rule.removesuffix(self.after), self._prefix(server), self.ignores_case)
        if not self._is_a_tool_name:  # No tool's name has the separator in it.
            remainders = [pattern for pattern in remainders if self.between not in pattern]
        return ["*"] if "*" in remainders else remainders

    def is_about(self, rule: str, server: str, others: Collection[str] = ()) -> bool:
        """Whether a rule names this server, and not one of the others whose name begins in the same way."""
        if self.names_servers and rule == self._whole(server):
            return True
        longer = tuple(self._prefix(other) for other in others if len(other) > len(server))
        return rule.startswith(self._prefix(server)) and not rule.startswith(longer)

    def renamed(self, rule: str, old: str, new: str) -> str:
        """A rule that is about one server, for another."""
        if rule == self._whole(old):
            return self._whole(new)
        return self._prefix(new) + rule.removeprefix(self._prefix(old))

    @property
    def _is_a_tool_name(self) -> bool:
        """Whether the rule is the name that the model sees, in which only some characters can stand."""
        return "_" in self.between

    def _stem(self, server: str) -> str:
        name = as_models_see_it(server) if self._is_a_tool_name else server
        return self.before + (name.lower() if self.ignores_case else name)

    def _prefix(self, server: str) -> str:
        return self._stem(server) + self.between

    def _whole(self, server: str) -> str:
        return self._stem(server) + self.after


UNDERSCORES = RuleSyntax("mcp__", "__")


def _remainders(pattern: str, prefix: str, ignores_case: bool) -> list[str]:
    """What is left of a pattern once it has matched the prefix, for each way in which it can."""
    pattern = re.sub(r"\*+", "*", pattern)
    compared = pattern
    if ignores_case:
        compared, prefix = pattern.lower(), prefix.lower()

    def with_stars_skipped(positions: set[int]) -> set[int]:
        return positions | {at + 1 for at in positions if compared[at : at + 1] == "*"}

    positions = with_stars_skipped({0})  # Every place in the pattern that the characters so far can have led to.
    for character in prefix:
        at_a_star = {at for at in positions if compared[at : at + 1] == "*"}
        matched = {at + 1 for at in positions if compared[at : at + 1] in (character, "?")}
        positions = with_stars_skipped(at_a_star | matched)
    # What follows a star adds nothing to the star's own remainder, which may match no text.
    needed = [at for at in sorted(positions) if not (at - 1 in positions and pattern[at - 1] == "*")]
    return [pattern[at:] for at in needed if pattern[at:]]
