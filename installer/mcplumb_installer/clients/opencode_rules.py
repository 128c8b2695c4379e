"""The permissions of OpenCode and Kilo Code: one table merged from all their files, in which the last match decides."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, goes_beyond, sayable, spelled_rules
from mcplumb_installer.clients.rules import STRICTEST_FIRST, Rule, rules_for, ruling_of, unreadable
from mcplumb_installer.clients.settings import Subject, last_setting, reordered, where
from mcplumb_installer.errors import BadFile
from mcplumb_installer.files.documents import Document, Keys, dig, parse_document, read_text
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Host
from mcplumb_installer.tool_policy import ToolPolicy, Tools

Table = dict[str, Any]

_RULE_SYNTAX = RuleSyntax("", "_", names_servers=False)
_PERMISSION = ("permission",)
_SECOND_SHAPE = ("permissions",)  # A list, which version 1 refuses.
_AGENTS = ("agent", "agents", "mode")
_BUILT_IN = ("external_directory", "doom_loop", "plan_enter", "plan_exit", "apply_patch")


class Permissions(Rulebook):
    """A tool that no rule names runs unasked. `folders` are those in which a Markdown file may define an agent."""

    variables = "OPENCODE"  # How the names of its variables begin.

    def paths(self, host: Host) -> list[Path]:
        return super().paths(host) + self._agent_files(host)

    def documents(self, host: Host, subject: Subject) -> list[Document]:
        documents = super().documents(host, subject)
        documents += filter(None, map(_agent_in, self._agent_files(host)))
        config_variable, permission_variable = f"{self.variables}_CONFIG_CONTENT", f"{self.variables}_PERMISSION"
        if text := host.env.get(config_variable):
            documents.append(parse_document(Path(config_variable), text))
        if text := host.env.get(permission_variable):
            documents.append(parse_document(Path(permission_variable), '{"permission": ' + text + "}"))
        return documents

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        return _rules_in(host, self.documents(host, subject), subject.name)

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        def renamed(rule: Any) -> Any:
            return rule if rule in _BUILT_IN else renaming.of_rule(_RULE_SYNTAX, rule)

        def renamed_record(record: Table) -> Table:
            return {key: renamed(content) if key == "action" else content for key, content in record.items()}

        edits = []
        for document in map(host.read, self.files(host)):
            for holder in ((), *_agents_in([document])):
                edits += renaming.in_table(document, (*holder, "tools"), renamed)
                edits += renaming.in_table(document, (*holder, *_PERMISSION), renamed)
                edits += renaming.in_records(document, (*holder, *_SECOND_SHAPE), renamed_record)
        return edits

    def writes(self, host: Host, subject: Subject) -> bool:
        document = host.read(subject.file)
        return document.get(_SECOND_SHAPE) is None and isinstance(document.get(_PERMISSION), dict | str | None)

    def own(self, host: Host, subject: Subject) -> ToolPolicy:
        table = _as_table(host.read(subject.file).get(_PERMISSION))
        own = _own_rules(subject, table)
        if not own:
            return ToolPolicy()
        # Leave that comes later in the table undoes one of its rules, whatever else that leave is for.
        bearing = {key: verdict for key, verdict in table.items() if key in own or verdict == "allow"}
        return ruling_of(list(_table_rules(bearing, subject.name, ""))).policy

    def can_hold(self, host: Host, subject: Subject, policy: ToolPolicy) -> ToolPolicy:
        if not policy.restricts or not self.writes(host, subject):
            return ToolPolicy()
        for attempt in (policy, policy._replace(denied=Tools()), policy._replace(ask_first=Tools())):
            if self._would_obey(host, subject, sayable(attempt)):
                return sayable(attempt)
        return ToolPolicy()

    def put(self, host: Host, subject: Subject, lacking: ToolPolicy, whole: ToolPolicy | None) -> list[Edit]:
        document = host.read(subject.file)
        before = document.get(_PERMISSION)
        after = _with_rules(subject, _as_table(before), lacking, whole)
        if list(after.items()) == list(_as_table(before).items()):
            return []
        if isinstance(before, str):
            return edit(document, _PERMISSION, after)
        return reordered(document, _PERMISSION, after)

    def drop(self, host: Host, subject: Subject) -> list[Edit]:
        has_a_namesake = list(subject.neighbours()).count(subject.name) > 1
        if has_a_namesake or not self.writes(host, subject):
            return []
        return self.put(host, subject, ToolPolicy(), ToolPolicy())

    def _would_obey(self, host: Host, subject: Subject, policy: ToolPolicy) -> bool:
        """Whether these rules would hold, and lift no other, with all that the user's files say before and after."""
        documents = self.documents(host, subject)
        if subject.scope == "project":  # What we write there must not depend on this machine.
            documents = [each for each in documents if each.path.is_relative_to(host.root) or each.path == subject.file]
        document = host.read(subject.file)
        table = _as_table(document.get(_PERMISSION))

        def rules_with(wanted: ToolPolicy) -> list[Rule]:
            data = document.data | {"permission": _with_rules(subject, table, wanted, wanted)}
            changed = [document._replace(data=data) if each.path == document.path else each for each in documents]
            return _rules_in(host, changed, subject.name)

        before, after = ruling_of(rules_with(ToolPolicy())), ruling_of(rules_with(policy))
        still_denied = not policy.narrowed_by(before.policy).undenied_in(after.policy)
        return still_denied and not (policy.denied | policy.ask_first).beyond(after.confirmed)

    def _agent_files(self, host: Host) -> list[Path]:
        return sorted(path for folder in self.folders(host) for kind in _AGENTS for path in folder.glob(f"{kind}/*.md"))


def _agent_in(path: Path) -> Document | None:
    """An agent's Markdown file, as the config that says the same."""
    front_matter = re.match(r"\ufeff?---\s*\n(.*?)\n---", read_text(path) or "", re.DOTALL)
    if not front_matter:
        return None
    # OpenCode forgives a description that is no valid YAML, so only these two settings are parsed.
    blocks = re.findall(r"(?m)^(?:permission|tools):.*(?:\n[ \t#].*|\n\r?$)*", front_matter[1])
    try:
        settings = parse_document(path.with_suffix(".yaml"), "\n".join(blocks)).data
    except BadFile:
        settings = {"permission": []}
    return Document(path, None, {"agent": {path.stem: settings}})


def _agents_in(documents: Sequence[Document]) -> list[Keys]:
    agents: dict[Keys, None] = {}
    for document in documents:
        for kind in _AGENTS:
            if isinstance(table := document.get((kind,)), dict):
                agents |= dict.fromkeys((kind, name) for name in table)
    return list(agents)


def _rules_in(host: Host, documents: Sequence[Document], server: str) -> list[Rule]:
    """An agent's rules come before the general ones. Those of the agent that a session starts with hold outright."""
    usual = last_setting(documents, ("default_agent",)) or "build"
    others: list[Rule] = []
    outright: list[Rule] = []
    for agent in _agents_in(documents):
        if agent[-1] == usual:
            outright += _rules_of(host, documents, agent, server)
            continue
        proviso = f"the permissions of the agent {agent[-1]}, which hold for that agent alone"
        # An agent that is kept from all tools alike has no rule on this server.
        rules = _rules_of(host, documents, agent, server, without_blanket=True)
        others += [rule._replace(proviso=rule.proviso or proviso) for rule in rules]
    return others + outright + _rules_of(host, documents, (), server)


def _rules_of(
    host: Host, documents: Sequence[Document], holder: Keys, server: str, *, without_blanket: bool = False
) -> list[Rule]:
    """The rules of one agent, or with no `holder` the general ones, merged from all the files."""
    table: Table = {}  # A key that several files have takes its place from the first and its value from the last.
    faults = []
    for key in ("tools", "permission", "permissions"):
        for document in documents:
            content = document.get((*holder, key))
            if key == "permissions":  # In a list, a later rule takes the later place too.
                members = _from_records(content)
                table = {rule: verdict for rule, verdict in table.items() if rule not in members}
                is_empty = content in (None, {}, [])
            else:
                members = _as_table(content)
                is_empty = content in (None, {})
            if not members and not is_empty:
                faults.append(unreadable(where(host, document, (*holder, key))))
            table |= members
    if without_blanket and table.get("*") not in ("allow", True):
        table.pop("*", None)
    return faults + list(_table_rules(table, server, "the permission "))


def _as_table(content: Any) -> Table:
    if isinstance(content, str):
        return {"*": content}
    return dict(content) if isinstance(content, dict) else {}


def _from_records(content: Any) -> Table:
    """The second shape's list as a table. Empty if any of it is not a rule."""
    if not isinstance(content, list):
        return {}
    table: Table = {}
    for record in content:
        action = dig(record, ("action",))
        if not isinstance(action, str):
            return {}
        resource = str(record.get("resource", "*"))
        by_resource = table.pop(action, {})  # It comes back at the end, where it has the last word.
        if resource == "*":
            by_resource = {}
        table[action] = by_resource | {resource: record.get("effect")}
    return table


def _table_rules(table: Table, server: str, label: str) -> Iterator[Rule]:
    """The rules of a table that bear on a server, the last one first. `label` goes before a key in a message."""
    for key, content in reversed(table.items()):
        if key in _BUILT_IN or not _RULE_SYNTAX.tools_in(key, server):
            continue
        by_resource = content if isinstance(content, dict) else {"*": content}
        for resource, word in reversed(by_resource.items()):
            verdict = word
            if isinstance(word, bool):  # As the older table `tools` has it.
                verdict = "allow" if word else "deny"
            if verdict not in STRICTEST_FIRST:
                yield unreadable(f"{label}{json.dumps(key)}")
                continue
            proviso = "" if resource == "*" else f"{label}{json.dumps(key)}, which depends on the call"
            yield from spelled_rules(verdict, key, _RULE_SYNTAX, server, proviso)


def _own_rules(subject: Subject, table: Table) -> dict[str, Rule]:
    """The restrictions in a table that name this server, by key."""
    own = {}
    for key, verdict in table.items():
        if verdict in ("deny", "ask") and key not in _BUILT_IN and subject.is_named_by(_RULE_SYNTAX, key):
            for rule in spelled_rules(verdict, key, _RULE_SYNTAX, subject.name):
                own[key] = rule
    return own


def _with_rules(subject: Subject, table: Table, lacking: ToolPolicy, whole: ToolPolicy | None) -> Table:
    """A table with a server's rules added, and without those of its own that go beyond the `whole`."""
    if whole is not None:
        surplus = [key for key, rule in _own_rules(subject, table).items() if goes_beyond(rule, whole)]
        table = {key: verdict for key, verdict in table.items() if key not in surplus}

    for rule in rules_for(lacking):
        key = _RULE_SYNTAX.spell(subject.name, rule.tools)
        is_in_force = key in _own_rules(subject, table) and not _gives_leave(subject, table, after=key)
        if is_in_force and table[key] in (rule.verdict, "deny"):
            continue
        members = [member for member in table.items() if member[0] != key]
        at = len(members) if rule.verdict == "deny" else _before_denials(subject, members)
        table = dict([*members[:at], (key, rule.verdict), *members[at:]])
    return table


def _gives_leave(subject: Subject, table: Table, *, after: str) -> bool:
    """Whether a later rule undoes any of this one."""
    keys = list(table)
    later = {key: table[key] for key in keys[keys.index(after) :]}
    rules = list(_table_rules(later, subject.name, ""))
    policy = ruling_of(rules).policy
    return goes_beyond(rules[-1], policy._replace(ask_first=policy.ask_first | policy.denied))


def _before_denials(subject: Subject, members: list[tuple[str, Any]]) -> int:
    """Where a question overrules all leave for this server, and as few denials as can be."""
    at = len(members)
    for index, (key, verdict) in reversed(list(enumerate(members))):
        if _RULE_SYNTAX.tools_in(key, subject.name):
            if verdict != "deny":
                break
            at = index
    return at
