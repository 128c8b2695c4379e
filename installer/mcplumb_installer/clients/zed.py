"""Zed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, Dialect, Raw, merged
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, always, spelled_rules
from mcplumb_installer.clients.rules import Rule, Verdict, unreadable
from mcplumb_installer.clients.settings import Subject
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.files.documents import dig
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import Tools


class ZedDialect(Dialect):
    """It also reads the nested `command` of older releases, and knows an extension's settings from a server."""

    def take(self, raw: Raw) -> Server:
        raw.pop("source", None)
        if isinstance(nested := raw.get("command"), dict):
            raw |= {"command": nested.pop("path", None), **nested}
        if "settings" in raw and {"command", "url"}.isdisjoint(raw):
            raise NotAServer("it belongs to a Zed extension")
        if raw.get("remote") is False:
            del raw["remote"]
        return super().take(raw)


def _folder(host: Host) -> Path:
    if host.platform == "win32":
        return host.app_config / "Zed"
    return (host.home / ".config" if host.platform == "darwin" else host.xdg_config) / "zed"


def _settings_files(host: Host) -> list[Path]:
    return [_folder(host) / "settings.json", host.root / ".zed/settings.json"]


_RULE_SYNTAX = RuleSyntax("mcp:", ":", names_servers=False)
_VERDICTS: dict[str, Verdict] = {"deny": "deny", "confirm": "ask", "allow": "allow"}
_BY_TOOL = ("agent", "tool_permissions", "tools")
_PROFILES = ("agent", "profiles")


def _table(settings: Any, *keys: str) -> dict[str, Any]:
    table = dig(settings, keys)
    return table if isinstance(table, dict) else {}


class ZedRules(Rulebook):
    """A profile chooses which tools there are, and the permissions say what each may do."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        settings = self._settings(host, subject)
        rules = list(_permissions(settings, subject.name))
        for name, profile in _table(settings, *_PROFILES).items():
            if name != _default_profile(settings):
                switches = _table(profile, "context_servers", subject.name, "tools")
                proviso = f"Zed's profile {name}, which turns tools off while it is chosen"
                rules += [Rule("deny", tool, proviso) for tool, is_on in switches.items() if not is_on]
        default = dig(settings, ("agent", "tool_permissions", "default"))
        if default == "deny":
            rules.append(Rule("deny", "*"))
        elif default == "allow" or dig(settings, ("agent", "always_allow_tool_actions")):
            rules.append(Rule("allow", "*"))
        return rules

    def unlisted(self, host: Host, subject: Subject) -> Tools:
        settings = self._settings(host, subject)
        name = _default_profile(settings)
        profile = _table(settings, *_PROFILES, name)
        offers_all = bool(profile.get("enable_all_context_servers", name == "write"))
        switches = _table(profile, "context_servers", subject.name, "tools")
        exceptions = {tool: not is_on for tool, is_on in switches.items() if is_on != offers_all}
        return Tools(exceptions, rest=not offers_all)

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        edits = []
        for document in map(host.read, self.files(host)):
            edits += renaming.in_table(document, _BY_TOOL, lambda rule: renaming.of_rule(_RULE_SYNTAX, rule))
            for profile in _table(document.data, *_PROFILES):
                edits += renaming.in_table(document, (*_PROFILES, profile, "context_servers"), renaming.of_name)
        return edits

    def _settings(self, host: Host, subject: Subject) -> Raw:
        settings: Raw = {}
        for document in self.documents(host, subject):
            settings = merged(settings, {"agent": _table(document.data, "agent")})
        return settings


def _default_profile(settings: Raw) -> str:
    return str(dig(settings, ("agent", "default_profile")) or "write")


def _permissions(settings: Raw, server: str) -> Iterator[Rule]:
    for key, permission in _table(settings, *_BY_TOOL).items():
        if not _RULE_SYNTAX.tools_in(key, server):
            continue
        if not isinstance(permission, dict) or str(permission.get("default", "deny")) not in _VERDICTS:
            yield unreadable(f"Zed's permission for {key}")
            continue
        for patterns, word in (("always_deny", "deny"), ("always_confirm", "confirm"), ("always_allow", "allow")):
            if permission.get(patterns):
                proviso = f"Zed's {patterns} for {key}, which depends on a call's arguments"
                yield from spelled_rules(_VERDICTS[word], key, _RULE_SYNTAX, server, proviso)
        if "default" in permission:
            yield from spelled_rules(_VERDICTS[permission["default"]], key, _RULE_SYNTAX, server)


ZED = Client(
    "zed",
    "Zed",
    ZedDialect(
        "zed",
        BASIC
        | {
            "client_id": "oauth.client_id",
            "client_secret": "oauth.client_secret",
            "enabled": "enabled",
            "timeout": "timeout",
        },
        {"stdio": "", "http": ""},
        bare_url="http",
        timeout_unit=1000,
        stdio_defaults={"args": []},
    ),
    user=lambda host: [_folder(host) / "settings.json"],
    project=[".zed/settings.json"],
    container=("context_servers",),
    program="zed",
    refuses=(),
    loader=Loader(),
    encloses=("remote",),  # It runs on the remote host, and not on this machine.
    rulebook=ZedRules(_settings_files, asks=always),
)
