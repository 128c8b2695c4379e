"""VS Code, and Cursor, which shares its variables."""

import os
import re
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import BASIC, TYPED, Dialect, Raw, likely_transport, texts
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, RuleList, always, spelled_rules
from mcplumb_installer.clients.rules import Rule, unreadable
from mcplumb_installer.clients.settings import Subject, last_setting, where
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Host
from mcplumb_installer.notation import DEFAULTS, ENV_PREFIX, NAME, Notation
from mcplumb_installer.one_string import split_command
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, PROJECT, PROJECT_NAME, Ref, Value, literal, value

_CONSTANTS: dict[str, str | Ref] = {
    "workspaceFolder": PROJECT,
    "workspaceRoot": PROJECT,
    "workspaceFolderBasename": PROJECT_NAME,
    "userHome": HOME,
    "pathSeparator": os.sep,
    "/": os.sep,
}
_COMMON = rf"\$\{{(?:env:(?P<name>{NAME})|(?P<constant>{'|'.join(_CONSTANTS)})"


def _read(match: re.Match[str]) -> str | Ref:
    found = match.groupdict()
    if found.get("editor"):
        kind, _, name = found["editor"].partition(":")
        return Ref(name, "input") if kind == "input" else Ref(found["editor"], "editor")
    if found["constant"]:
        return _CONSTANTS[found["constant"]]
    return Ref(found["name"] or found["plain"])


def _write(ref: Ref) -> str | None:
    if ref.asked:
        return f"${{input:{ref.name}}}" if ref.kind == "input" else f"${{{ref.name}}}"
    for name, known in _CONSTANTS.items():
        if known == ref:
            return f"${{{name}}}"
    return ENV_PREFIX.write(ref)


NOTATION = Notation(
    _COMMON + r"|(?P<editor>(?:input|config|command|workspaceFolder):[^${}]++))\}", _read, _write, hazard=r"\$\{"
)
CURSOR_NOTATION = NOTATION._replace(pattern=_COMMON + rf"|(?P<plain>{NAME}))\}}")


class VSCodeDialect(Dialect):
    """VS Code appends `env.PATH` to the PATH that it has, and takes null as a variable to unset."""

    _INHERITED_PATH = value(Ref("PATH"), os.pathsep)

    def take(self, raw: Raw) -> Server:
        env = raw["env"] if isinstance(raw.get("env"), dict) else {}
        if unset := [key for key in env if env[key] is None]:
            raw["env"] = {key: env[key] for key in env if key not in unset}
            raw["unsetEnv"] = unset  # A key of our own, which travels among the extras until `write` takes it back.
        server = super().take(raw)
        if "PATH" in server.env:
            return server._replace(env={**server.env, "PATH": value(*self._INHERITED_PATH, *server.env["PATH"])})
        # It falls back to SSE whatever the type says.
        return server._replace(transport="auto") if server.remote and likely_transport(server) == "sse" else server

    def write(self, server: Server) -> Raw:
        match server.env.get("PATH"):
            case (Ref("PATH", "env", None), str(start), *rest) if start.startswith(os.pathsep):
                server = server._replace(env={**server.env, "PATH": value(start[1:], *rest)})
        raw = super().write(server)
        if unset := texts("unsetEnv", raw.pop("unsetEnv", [])):
            raw["env"] = dict.fromkeys(unset) | raw.get("env", {})
        return raw

    def spell(self, name: str, text: Value) -> str | None:
        folder = literal(text) if name == "cwd" else None
        if folder and not re.match(r"[/\\~]|\w:", folder):  # It is relative.
            text = value(PROJECT, "/", *text)
        return super().spell(name, text)


DIALECT = VSCodeDialect(
    "vscode",
    BASIC | {"cwd": "cwd", "env_file": "envFile", "client_id": "oauth.clientId"},
    TYPED,
    notation=NOTATION,
    tilde=("command", "args", "cwd"),
)
# In other clients' files it speaks no SSE, and expands nothing in an address.
_SHARED_FILES = Dialect(
    "vscode",
    BASIC,
    {"stdio": "stdio", "http": "http"},
    notation=DEFAULTS,
    expands=("command", "args", "env", "headers"),
)


def _user_file(host: Host) -> Path:
    stable, insiders = (host.app_config / name for name in ("Code", "Code - Insiders"))
    return (insiders if insiders.is_dir() and not stable.is_dir() else stable) / "User/mcp.json"


def _input_keys(place: Place, name: str) -> Keys:
    return (*place.keys[:-1], "inputs", Item("id", name))


def _settings_files(host: Host) -> list[Path]:
    return [_user_file(host).with_name("settings.json"), host.root / ".vscode/settings.json"]


def _setting(host: Host, key: str) -> Any:
    return last_setting(map(host.read, _settings_files(host)), (key,))


def _asks(host: Host) -> bool:
    return not (_setting(host, "chat.tools.global.autoApprove") or _setting(host, "chat.tools.autoApprove"))


_NEVER_UNASKED = ("chat.tools.eligibleForAutoApproval",)
_RULE_SYNTAX = RuleSyntax("", "/")


class VSCodeRules(Rulebook):
    """The tools that are off, or approved for good, are in the editor's own state and not in any file of settings."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        rules = []
        for document in map(host.read, self.files(host)):
            table = document.get(_NEVER_UNASKED) or {}
            if not isinstance(table, dict):
                rules.append(unreadable(where(host, document, _NEVER_UNASKED)))
                continue
            for rule, is_eligible in table.items():
                if is_eligible is False:
                    rules += spelled_rules("ask", rule, _RULE_SYNTAX, subject.name)
        return rules

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        edits = []
        for document in map(host.read, self.files(host)):
            edits += renaming.in_table(document, _NEVER_UNASKED, lambda rule: renaming.of_rule(_RULE_SYNTAX, rule))
        return edits


class VSCode(Client):
    """VS Code, which once kept servers in `settings.json`, and defines inputs apart from the entries."""

    def find_places(self, host: Host) -> list[Place]:
        places = []
        for place in super().find_places(host):
            in_settings = place.path.with_name("settings.json")
            places += [place._replace(path=in_settings, keys=("mcp", "servers"), legacy=True), place]
        return places

    def interpret(self, host: Host, entry: Entry) -> Server:
        def defined(ref: Ref) -> Ref:
            question = host.read(entry.place.path).get(_input_keys(entry.place, ref.name))
            if ref.kind == "input" and isinstance(question, dict):
                return Ref(ref.name, ref.kind, ref.default, question)
            return ref

        return super().interpret(host, entry).map_references(defined)

    def put(self, host: Host, place: Place, name: str, raw: Raw, server: Server) -> list[Edit]:
        edits = super().put(host, place, name, raw, server)
        document = host.read(place.path)
        for ref in server.references():
            # Inputs belong to the whole file, so one that is there already stays as it is.
            if ref.kind == "input" and document.get(keys := _input_keys(place, ref.name)) is None:
                question = ref.question or {"type": "promptString", "description": ref.name, "password": True}
                edits += edit(document, keys, {**question, "id": ref.name})
        return edits


VSCODE = VSCode(
    "vscode",
    "VS Code",
    DIALECT,
    user=lambda host: [_user_file(host)],
    project=[".vscode/mcp.json"],
    container=("servers",),
    program="code",
    names=".+",
    refuses=(),
    also_reads={("canonical", "project"): _SHARED_FILES, ("copilot", "user"): _SHARED_FILES},
    loader=Loader(),
    signs=Signs(owns=[("servers",), ("mcp", "servers")], visits=[("mcpServers",)], spelling=r"\$\{input:"),
    forbids=lambda host, name, server: _setting(host, "chat.mcp.access") == "none",
    rulebook=VSCodeRules(_settings_files, asks=_asks),
    encloses=("sandboxEnabled",),
)


def _cursor_rule_files(host: Host) -> list[Path]:
    """The editor's list of tools that run unasked, and the CLI's permissions."""
    user = [host.home / ".cursor/permissions.json", host.folder("CURSOR_CONFIG_DIR", ".cursor") / "cli-config.json"]
    return [*user, host.root / ".cursor/permissions.json", host.root / ".cursor/cli.json"]


_CURSOR_LISTS = (
    RuleList("deny", ("permissions", "deny"), RuleSyntax("Mcp(", ":", ")")),
    RuleList("allow", ("permissions", "allow"), RuleSyntax("Mcp(", ":", ")")),
    RuleList("allow", ("mcpAllowlist",), RuleSyntax("", ":", ignores_case=True)),
)


class Cursor(Client):
    """Cursor takes a whole command line for the `command`, and its install links often write one."""

    def interpret(self, host: Host, entry: Entry) -> Server:
        return split_command(host, super().interpret(host, entry))


CURSOR = Cursor(
    "cursor",
    "Cursor",
    Dialect(
        "cursor",
        BASIC
        | {
            "cwd": "cwd",
            "env_file": "envFile",
            "client_id": "auth.CLIENT_ID",
            "client_secret": "auth.CLIENT_SECRET",
            "scopes": "auth.scopes",
        },
        {"stdio": "stdio", "http": "", "sse": "", "auto": ""},
        notation=CURSOR_NOTATION,
        expands=(*BASIC, "env_file"),
        may_expand=("cwd", "client_id", "client_secret"),
        unconfirmed=("cwd",),  # Common in its users' files, but not in its manual.
    ),
    user=lambda host: [host.home / ".cursor/mcp.json"],
    project=[".cursor/mcp.json"],
    program="cursor",
    names=r"[\w. -]+",
    signs=Signs(common_spelling=r"\$\{(env:|workspaceFolder|userHome)"),
    rulebook=Rulebook(_cursor_rule_files, _CURSOR_LISTS, asks=always),
)
