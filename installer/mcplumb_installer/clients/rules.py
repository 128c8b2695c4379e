"""A client's rules on one server's tools, in one form whatever their spelling, and what they add up to."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mcplumb_installer.tool_policy import ToolPolicy, Tools, matches

Verdict = Literal["deny", "ask", "allow"]

STRICTEST_FIRST: tuple[Verdict, ...] = ("deny", "ask", "allow")


class Rule(NamedTuple):
    """One rule, as far as it bears on one server."""

    verdict: Verdict
    tools: str  # A name, or a pattern with `*`.
    # For a rule that holds only sometimes, such as for some arguments, or that we cannot read: how to name it.
    proviso: str = ""


class Ruling(NamedTuple):
    """What a client's settings make of one server's tools."""

    policy: ToolPolicy = ToolPolicy()  # What its rules say outright.
    confirmed: Tools = Tools()  # The tools that it always asks about, by a rule or as its habit.
    provisos: tuple[str, ...] = ()  # The restrictions that a policy has no way to say.


def waiver(tools: str) -> Rule:
    """Leave to run unasked, where we do not know that an ask rule would overrule it. It lifts no restriction."""
    return Rule("allow", tools, "a waiver")


def unreadable(where: str) -> Rule:
    """A rule that we cannot read, and that may therefore deny anything."""
    return Rule("deny", "*", f"{where}, which mcplumb cannot read")


def strictest_first(rules: Iterable[Rule]) -> list[Rule]:
    """In order of precedence, for a client in which a denial beats a question, and a question beats leave."""
    return sorted(rules, key=lambda rule: STRICTEST_FIRST.index(rule.verdict))


def ruling_of(rules: Sequence[Rule], *, asks: bool = False) -> Ruling:
    """The first rule that matches a tool decides. `asks` is what the client does where none matches."""
    if not rules:
        return Ruling(confirmed=Tools(rest=asks))
    outright = [rule for rule in rules if not rule.proviso]
    denied = _tools_under(outright, "deny")
    ask_first = _tools_under([rule for rule in outright if rule.verdict != "deny"], "ask")

    # Leave that is given sometimes is enough to spoil "always asks", and a question that is put sometimes is too few.
    dependable = [rule for rule in rules if not rule.proviso or rule.verdict == "allow"]
    confirmed = _tools_under([*dependable, Rule("ask" if asks else "allow", "*")], "deny", "ask")

    provisos = []
    for rule in rules:
        covered = denied if rule.verdict == "deny" else denied | ask_first
        if rule.proviso and rule.verdict != "allow" and Tools.named([rule.tools]).beyond(covered):
            provisos.append(rule.proviso)
    return Ruling(ToolPolicy(denied, ask_first), confirmed, tuple(dict.fromkeys(provisos)))


def rules_for(policy: ToolPolicy) -> list[Rule]:
    """Rules that hold a client to at least this policy. None gives leave, so an exception in it is lost."""
    denials = [Rule("deny", pattern) for pattern in _patterns_over(policy.denied)]
    return denials + [Rule("ask", pattern) for pattern in _patterns_over(policy.ask_first)]


def _patterns_over(tools: Tools) -> list[str]:
    if tools.rest:
        return ["*"]
    return [pattern for pattern, is_member in tools.rules.items() if is_member]


def _tools_under(rules: Sequence[Rule], *verdicts: Verdict) -> Tools:
    """The tools whose first matching rule has one of these verdicts, in as few names and patterns as will do."""
    patterns: dict[str, bool] = {}
    names: dict[str, bool] = {}
    for rule in rules:
        if any(matches(earlier, rule.tools) for earlier in patterns):
            continue  # An earlier rule has decided for all its tools.
        table = patterns if "*" in rule.tools else names
        table.setdefault(rule.tools, rule.verdict in verdicts)

    # Leave out each pattern, and then each name, that makes no difference.
    rest = patterns.pop("*", False)
    for pattern in [pattern for pattern, is_member in patterns.items() if is_member == rest]:
        others = {other: is_member for other, is_member in patterns.items() if other != pattern}
        if Tools(others, rest).same_as(Tools(patterns, rest)):
            patterns = others
    by_pattern = Tools(patterns, rest)
    exceptions = {name: is_member for name, is_member in names.items() if is_member != (name in by_pattern)}
    return Tools(exceptions | patterns, rest)
