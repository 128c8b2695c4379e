"""Where a client keeps its rules on tools, apart from the entries, and the edits that change them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import UNDERSCORES, RuleSyntax
from mcplumb_installer.clients.rules import Rule, Verdict, rules_for, ruling_of, strictest_first, unreadable
from mcplumb_installer.clients.settings import Subject, texts_at, where
from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.tool_policy import ToolPolicy, Tools


class RuleList(NamedTuple):
    """A list of rules with one verdict, which each of the rulebook's files may add to."""

    verdict: Verdict
    keys: Keys
    syntax: RuleSyntax = UNDERSCORES


def permission_lists(syntax: RuleSyntax = UNDERSCORES) -> tuple[RuleList, ...]:
    """`permissions.deny`, `.ask` and `.allow`, which several clients have in common."""
    verdicts: tuple[Verdict, ...] = ("deny", "ask", "allow")
    return tuple(RuleList(verdict, ("permissions", verdict), syntax) for verdict in verdicts)


class Rulebook(NamedTuple):
    """Lists of rules, of which the strictest wins. A client with another kind overrides `rules` and `follow`."""

    files: Callable[[Host], Sequence[Path]] = lambda host: ()  # The user's and the project's, in rising precedence.
    lists: Sequence[RuleList] = ()
    asks: Callable[[Host], bool] = lambda host: False  # Whether it asks before a tool that no rule names.
    imposed: Callable[[Host], Sequence[Path]] = lambda host: ()  # An administrator's files, which we only read.
    tracked: Callable[[Host], Sequence[Path]] = lambda host: ()  # Those of `files` that a team commits.
    folders: Callable[[Host], Sequence[Path]] = lambda host: ()  # Where files of another kind hold more rules.

    def paths(self, host: Host) -> list[Path]:
        """The files that are there to be read now, for whoever has to notice a new one."""
        return [*self.files(host), *self.imposed(host)]

    def documents(self, host: Host, subject: Subject) -> list[Document]:
        """All the files that bear on a server, in rising precedence."""
        paths = [*self.files(host), subject.file, *self.imposed(host)]
        return [host.read(path) for path in dict.fromkeys(paths)]

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        """The rules that bear on a server. The first that matches a tool decides."""
        found: list[Rule] = []
        for document in self.documents(host, subject):
            for each in self.lists:
                found += rules_in_list(host, document, each, subject.name)
        return strictest_first(found)

    def unlisted(self, host: Host, subject: Subject) -> Tools:
        """The tools that a list of the only ones to offer leaves out. No rule brings them back."""
        return Tools()

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        """The edits that make the rules follow a server to its new name."""
        edits = []
        for document in map(host.read, self.files(host)):
            for _, keys, syntax in self.lists:
                edits += renaming.in_list(document, keys, partial(renaming.of_rule, syntax))
        return edits

    # We write rules only for a client that has been seen to obey them. Those that name one server, in the file where
    # we would write them, count as part of its entry: they are read with it, and a change to them is an edit of it.

    def writes(self, host: Host, subject: Subject) -> bool:
        """Whether we write rules for an entry that stands there."""
        return False

    def own(self, host: Host, subject: Subject) -> ToolPolicy:
        """What the rules that are part of an entry say."""
        return ToolPolicy()

    def can_hold(self, host: Host, subject: Subject, policy: ToolPolicy) -> ToolPolicy:
        """As much of a policy as we can write here, as it would be read back."""
        return ToolPolicy()

    def put(self, host: Host, subject: Subject, lacking: ToolPolicy, whole: ToolPolicy | None) -> list[Edit]:
        """The edits that add what the entry is `lacking`, and take out its rules beyond the `whole`, if given."""
        return []

    def drop(self, host: Host, subject: Subject) -> list[Edit]:
        """The edits that go with the entry's removal."""
        return []


def always(host: Host) -> bool:
    """For `asks`, where no setting that we can read turns the questions off."""
    return True


def rules_in_list(host: Host, document: Document, rule_list: RuleList, server: str) -> Iterator[Rule]:
    """The rules of one list in one file that bear on a server."""
    verdict, keys, syntax = rule_list
    items = document.get(keys)
    if items is None:
        return
    if verdict != "allow" and items != texts_at(document, keys):
        yield unreadable(where(host, document, keys))
    for item in texts_at(document, keys):
        rule = item.strip()
        proviso = ""
        if not syntax.after:  # Then brackets after the tool's name hold a condition on its arguments.
            if conditional := re.fullmatch(r"(.+?)\((?!\*?\)).*\)", rule, re.DOTALL):
                rule = conditional[1]
                proviso = f"{item} in {host.show(document.path)}, which depends on a call's arguments"
            else:
                rule = rule.removesuffix("(*)").removesuffix("()")
        yield from spelled_rules(verdict, rule, syntax, server, proviso)


def spelled_rules(verdict: Verdict, rule: str, syntax: RuleSyntax, server: str, proviso: str = "") -> Iterator[Rule]:
    """One rule in a client's syntax, as it bears on a server."""
    for tools in syntax.tools_in(rule, server):
        if "?" not in tools:
            yield Rule(verdict, tools, proviso)
        elif verdict == "allow":  # Our patterns have only `*`, which would give more leave than `?` does.
            yield Rule(verdict, tools.replace("?", "*"), rule)
        else:
            yield Rule(verdict, tools.replace("?", "*"), proviso)


def sayable(policy: ToolPolicy) -> ToolPolicy:
    """What rules without exceptions can hold: the denials exactly or not at all, and at least the questions."""
    denials = ruling_of(rules_for(ToolPolicy(policy.denied))).policy.denied
    is_exact = denials.same_as(policy.denied) and all(re.fullmatch(_PLAIN + "+", tools) for tools in denials.rules)
    if not is_exact:
        denials = Tools()
    questions = [_loosened(rule.tools) for rule in rules_for(ToolPolicy(ask_first=policy.ask_first))]
    asked = ruling_of([Rule("ask", tools) for tools in questions if tools not in denials])
    return ToolPolicy(denials, asked.policy.ask_first)


_PLAIN = r"[A-Za-z0-9_*-]"


def _loosened(tools: str) -> str:
    """A client replaces the other characters in a tool's name, each in its own way."""
    return "".join(character if re.fullmatch(_PLAIN, character) else "*" for character in tools)


def goes_beyond(rule: Rule, policy: ToolPolicy) -> bool:
    """Whether a rule holds back a tool that the policy does not."""
    limit = policy.denied if rule.verdict == "deny" else policy.ask_first
    return rule.verdict != "allow" and bool(Tools.named([rule.tools]).beyond(limit))
