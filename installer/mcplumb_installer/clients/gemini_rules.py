"""Gemini CLI's rules: lists among its settings, and policy files in which the highest priority decides."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, RuleList
from mcplumb_installer.clients.rules import STRICTEST_FIRST, Rule, Verdict, strictest_first, unreadable, waiver
from mcplumb_installer.clients.settings import Subject, records_at, texts_at, where
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host

_RULE_SYNTAX = RuleSyntax("mcp_", "_", names_servers=False)
_RULES = ("rule",)
_VERDICTS: dict[str, Verdict] = {"deny": "deny", "ask_user": "ask", "allow": "allow"}
_CONDITIONS = ("argsPattern", "subagent", "toolAnnotations", "commandPrefix", "commandRegex")

LISTS = (
    RuleList("deny", ("tools", "exclude"), _RULE_SYNTAX),
    RuleList("ask", ("tools", "confirmationRequired"), _RULE_SYNTAX),
    RuleList("allow", ("tools", "allowed"), _RULE_SYNTAX),
)


class Policies(Rulebook):
    """`folders` are the user's folder of policy files, then the administrator's, whose rules beat all of the user's.

    A project's policy files are not read, since Gemini CLI 0.72.0 does not apply them.
    """

    def paths(self, host: Host) -> list[Path]:
        return super().paths(host) + [path for folder in self.folders(host) for path in _policy_files(folder)]

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        in_settings = super().rules(host, subject)
        # A listed server runs its tools unasked, unless a policy of a higher priority says otherwise.
        waivers = [waiver(rule.tools) for rule in in_settings if rule.verdict == "allow"]
        denials = [rule for rule in in_settings if rule.verdict == "deny"]
        for document in self.documents(host, subject):
            if subject.name in texts_at(document, ("mcp", "allowed")):
                waivers.append(waiver("*"))
            # A bare name such as `write_file` excludes every server's tool of that name, and not only Gemini's own.
            bare = [text for text in texts_at(document, ("tools", "exclude")) if re.fullmatch(r"(?!mcp_)[\w.-]+", text)]
            denials += [Rule("deny", name) for name in bare]

        others = [rule for folder in reversed(self.folders(host)) for rule in _by_priority(host, folder, subject.name)]
        if questions := [rule for rule in in_settings if rule.verdict == "ask"]:
            # A question from the settings must not hide a policy's denial, whichever of them Gemini CLI would heed.
            others = strictest_first(questions + others)
        return denials + waivers + others

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        def renamed(record: dict[str, Any]) -> dict[str, Any]:
            if record.get("mcpName") == renaming.subject.name:
                record = record | {"mcpName": renaming.new}
            tools = record.get("toolName")
            if isinstance(tools, list):
                return record | {"toolName": [renaming.of_rule(_RULE_SYNTAX, tool) for tool in tools]}
            if tools:
                return record | {"toolName": renaming.of_rule(_RULE_SYNTAX, tools)}
            return record

        edits = super().follow(host, renaming)
        for path in _policy_files(self.folders(host)[0]):
            edits += renaming.in_records(host.read(path), _RULES, renamed)
        return edits


def _policy_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.toml"))


def _by_priority(host: Host, folder: Path, server: str) -> list[Rule]:
    """The rules of a folder's policy files that bear on a server: the highest priority first, then the strictest."""

    def precedence(ranked_rule: tuple[float, Rule]) -> tuple[float, int]:
        priority, rule = ranked_rule
        return -priority, STRICTEST_FIRST.index(rule.verdict)

    ranked = [each for path in _policy_files(folder) for each in _ranked(host, host.read(path), server)]
    return [rule for _, rule in sorted(ranked, key=precedence)]


def _ranked(host: Host, document: Document, server: str) -> Iterator[tuple[float, Rule]]:
    """The rules of a policy file that bear on a server, each with its priority."""
    place = where(host, document, _RULES)
    for record in records_at(document, _RULES):
        if not isinstance(record, dict):
            yield 0, unreadable(place)
            continue
        priority, verdict = record.get("priority", 0), _VERDICTS.get(str(record.get("decision")))
        for tools in _tools_in(record, server):
            if verdict is None or not isinstance(priority, int | float):
                yield 0, unreadable(f"a {place}")
            elif verdict == "allow" and (_conditions(record) or record.get("modes") or "*" in tools[1:]):
                yield priority, waiver(tools)
            elif conditions := _conditions(record):
                yield priority, Rule(verdict, tools, f"a {place}, which depends on its {conditions[0]}")
            else:
                yield priority, Rule(verdict, tools)


def _conditions(record: dict[str, Any]) -> list[str]:
    """What keeps a rule from holding for every call in an ordinary session."""
    conditions = [key for key in _CONDITIONS if record.get(key)]
    if isinstance(modes := record.get("modes"), list) and modes and "default" not in modes:
        conditions.append("modes")
    if record.get("interactive") is False:
        conditions.append("interactive")
    return conditions


def _tools_in(record: dict[str, Any], server: str) -> list[str]:
    """The names and patterns of a server's tools that a policy's rule is about."""
    if record.get("mcpName") not in (None, "*", server):
        return []
    names = record.get("toolName", "*")
    if not isinstance(names, list):
        names = [names]
    tools = []
    for name in map(str, names):
        if spelled := _RULE_SYNTAX.tools_in(name, server):
            tools += spelled
        elif "mcpName" in record:  # Beside the server's name, the tool's own will do.
            tools.append(name)
    return tools
