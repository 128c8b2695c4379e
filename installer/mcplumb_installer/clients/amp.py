"""Amp. Its settings are flat, so the container is one key with a dot in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, Dialect
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import UNDERSCORES
from mcplumb_installer.clients.rulebook import Rulebook, RuleList, rules_in_list, spelled_rules
from mcplumb_installer.clients.rules import Rule, Verdict, unreadable
from mcplumb_installer.clients.settings import Subject, records_at, where
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.notation import BRACES
from mcplumb_installer.tool_policy import Tools

_FILES = ("settings.json", "settings.jsonc")


def _user_files(host: Host) -> list[Path]:
    named = host.env.get("AMP_SETTINGS_FILE")
    return [host.cwd / named] if named else [host.xdg_config / "amp" / name for name in _FILES]


_DISABLED = RuleList("deny", ("amp.tools.disable",))
_ENABLED = RuleList("allow", ("amp.tools.enable",))
_PERMISSIONS = ("amp.permissions",)
_ACTIONS: dict[str, Verdict] = {"reject": "deny", "ask": "ask", "allow": "allow"}


class AmpRules(Rulebook):
    """Two lists say which tools there are. Among the permissions for those, the first match decides."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        documents = self.documents(host, subject)[::-1]
        disabled = [rule for each in documents for rule in rules_in_list(host, each, _DISABLED, subject.name)]
        return disabled + [rule for each in documents for rule in _permissions(host, each, subject.name)]

    def unlisted(self, host: Host, subject: Subject) -> Tools:
        tools = Tools()
        for document in self.documents(host, subject):
            if document.get(_ENABLED.keys):
                enabled = [rule.tools for rule in rules_in_list(host, document, _ENABLED, subject.name)]
                if "*" not in enabled:
                    tools |= Tools.all_but(enabled)
        return tools

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        def renamed(record: dict[str, Any]) -> dict[str, Any]:
            return {key: renaming.of_rule(UNDERSCORES, item) if key == "tool" else item for key, item in record.items()}

        edits = super().follow(host, renaming)
        for document in map(host.read, self.files(host)):
            edits += renaming.in_records(document, _PERMISSIONS, renamed)
        return edits


def _permissions(host: Host, document: Document, server: str) -> Iterator[Rule]:
    place = where(host, document, _PERMISSIONS)
    for record in records_at(document, _PERMISSIONS):
        if not isinstance(record, dict) or not isinstance(record.get("tool"), str):
            yield unreadable(place)
            continue
        tool = record["tool"]
        verdict = _ACTIONS.get(str(record.get("action")))
        is_outright = verdict and not (record.get("matches") or record.get("context"))
        proviso = "" if is_outright else f"the rule for {tool} among {place}, which depends on the call"
        yield from spelled_rules(verdict or "deny", tool, UNDERSCORES, server, proviso)


def _settings_files(host: Host) -> list[Path]:
    return [*_user_files(host), *(host.root / ".amp" / name for name in _FILES)]


AMP = Client(
    "amp",
    "Amp",
    Dialect(
        "amp",
        BASIC | {"allow": "includeTools"},
        {"stdio": "", "http": "", "sse": "", "auto": ""},
        notation=BRACES,
        unconfirmed=("allow",),
    ),
    user=_user_files,
    project=[f".amp/{name}" for name in _FILES],
    container=("amp.mcpServers",),
    program="amp",
    refuses=(),
    rulebook=AmpRules(_settings_files, (_DISABLED, _ENABLED)),
)
