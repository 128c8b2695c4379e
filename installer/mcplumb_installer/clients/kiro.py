"""Kiro: the IDE and the CLI share their files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, Dialect
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, always, spelled_rules
from mcplumb_installer.clients.rules import Rule, strictest_first, unreadable
from mcplumb_installer.clients.settings import Subject, where
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.notation import BRACES

_RULE_SYNTAX = RuleSyntax("", "/")
_RULES = ("rules",)


def _workspace_files(host: Host) -> list[Path]:
    return sorted(host.home.glob(".kiro/workspace-roots/*/permissions.yaml"))


class KiroRules(Rulebook):
    """A workspace's folder is named by a hash that we cannot work out, so its rules may or may not be this one's."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        rules = [rule for path in self.files(host) for rule in _rules_in(host, host.read(path), subject.name)]
        for path in _workspace_files(host):
            proviso = f"{host.show(path)}, which holds in one workspace"
            rules += [rule._replace(proviso=proviso) for rule in _rules_in(host, host.read(path), subject.name)]
        return strictest_first(rules)

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        def renamed(record: dict[str, Any]) -> dict[str, Any]:
            if record.get("capability") != "mcp" or not isinstance(record.get("match"), list):
                return record
            return record | {"match": [renaming.of_rule(_RULE_SYNTAX, rule) for rule in record["match"]]}

        documents = map(host.read, (*self.files(host), *_workspace_files(host)))
        return [change for document in documents for change in renaming.in_records(document, _RULES, renamed)]


def _rules_in(host: Host, document: Document, server: str) -> Iterator[Rule]:
    place = where(host, document, _RULES)
    records = document.get(_RULES) or []
    if not isinstance(records, list):
        records = [records]
    for record in records:
        match record:
            case {"capability": str(capability)} if capability not in ("mcp", "all"):
                pass
            case {"effect": "deny" | "ask" | "allow"} if isinstance(record.get("match", []), list):
                proviso = f"a rule with exceptions among {place}" if record.get("exclude") else ""
                for pattern in record.get("match", ["*"]):
                    yield from spelled_rules(record["effect"], str(pattern), _RULE_SYNTAX, server, proviso)
            case _:
                yield unreadable(place)


KIRO = Client(
    "kiro",
    "Kiro",
    Dialect(
        "kiro",
        BASIC | {"disabled": "disabled", "deny": "disabledTools"},
        {"stdio": "", "http": "", "sse": "", "auto": ""},
        notation=BRACES,
        expands=(),  # The IDE expands only the variables that the user has approved there.
        may_expand=EVERYWHERE,
    ),
    user=lambda host: [host.home / ".kiro/settings/mcp.json"],
    project=[".kiro/settings/mcp.json"],
    program="kiro",
    rulebook=KiroRules(lambda host: [host.home / ".kiro/settings/permissions.yaml"], asks=always),
    waivers=("autoApprove",),
)
