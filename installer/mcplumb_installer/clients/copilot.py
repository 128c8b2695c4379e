"""GitHub Copilot CLI."""

from pathlib import Path
from typing import Any

from mcplumb_installer.clients.client import Client, FolderTrust, Place
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, TYPED, Dialect, Raw, take_key
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rulebook import Rulebook, always
from mcplumb_installer.clients.rules import Rule
from mcplumb_installer.clients.server_lists import kept_out_by
from mcplumb_installer.clients.settings import Subject, items_at
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.clients.system import system_folder
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.notation import SHELL_ONCE
from mcplumb_installer.server import Server

# Copilot CLI 1.0.102 keeps its own credentials from servers, even where an entry refers to them.
_WITHHELD = (
    r"GITHUB_(TOKEN|PERSONAL_ACCESS_TOKEN|MCP_SERVER_TOKEN|COPILOT_\w+)|COPILOT_(GITHUB_TOKEN|PROVIDER_\w+)"
    r"|(ANTHROPIC|(AZURE_)?OPENAI)_(API_KEY|BASE_URL)"
)


class CopilotDialect(Dialect):
    """It also reads the `oauth` object that Claude Code writes."""

    def take(self, raw: Raw) -> Server:
        if client_id := take_key(raw, "oauth.clientId"):
            raw.setdefault("oauthClientId", client_id)
        if port := take_key(raw, "oauth.callbackPort"):
            raw.setdefault("auth", {"redirectPort": port})
        return super().take(raw)

    def write(self, server: Server) -> Raw:
        # Its own edits add `tools` and `args` to every entry, which `sync` would take for the user's.
        raw = super().write(server)
        if raw:
            raw.setdefault("tools", ["*"])
        return raw


DIALECT = CopilotDialect(
    "copilot",
    BASIC
    | {
        "cwd": "cwd",
        "client_id": "oauthClientId",
        "scopes": "oauthScopes",
        "callback_port": "auth.redirectPort",
        "grant_type": "oauthGrantType",
        "timeout": "timeout",
        "allow": "tools",
        "deny": "excludeTools",
    },
    TYPED,
    bare_url="http",
    redirect="http://127.0.0.1/",
    notation=SHELL_ONCE,
    expands=(*BASIC, "cwd"),
    may_expand=EVERYWHERE,
    bare_names=("env",),
    withheld=dict.fromkeys(EVERYWHERE, _WITHHELD),
    stdio_defaults={"args": []},
)


def _folder(host: Host) -> Path:
    return host.folder("COPILOT_HOME", ".copilot")


def _trusts(host: Host) -> bool:
    folders = host.read(_folder(host) / "config.json").get(("trustedFolders",))
    return isinstance(folders, list) and any(host.root.is_relative_to(str(folder)) for folder in folders)


def _off_lists(host: Host, place: Place) -> list[tuple[Path, Keys]]:
    in_project = [host.root / ".github/copilot" / name for name in ("settings.json", "settings.local.json")]
    return [(path, ("disabledMcpServers",)) for path in (_folder(host) / "settings.json", *in_project)]


def _forbids(host: Host, name: str, server: Server) -> bool:
    folder = system_folder(
        host,
        linux="etc/github-copilot",
        macos="Library/Application Support/GitHubCopilot",
        windows="Program Files/GitHubCopilot",
    )
    return kept_out_by([host.read(folder / "managed-settings.json")], name, server)


class Approvals(Rulebook):
    """The tools that the user has approved for good, folder by folder. None of the user's files can deny one."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        document = host.read(self.files(host)[0])
        rules = []
        for folder in (host.root, *host.root.parents):
            for approval in items_at(document, ("locations", str(folder), "tool_approvals")):
                if _is_about(approval, subject.name):
                    rules.append(Rule("allow", str(approval.get("toolName") or "*")))
        return rules

    def follow(self, host: Host, renaming: Renaming) -> list[Edit]:
        def renamed(approval: Raw) -> Raw:
            return approval | {"serverName": renaming.new} if _is_about(approval, renaming.subject.name) else approval

        document = host.read(self.files(host)[0])
        locations = document.get(("locations",))
        if not isinstance(locations, dict):
            return []
        edits = []
        for folder in locations:
            if renaming.project in (None, Path(folder)):
                edits += renaming.in_records(document, ("locations", folder, "tool_approvals"), renamed)
        return edits


def _is_about(approval: Any, server: str) -> bool:
    return isinstance(approval, dict) and (approval.get("kind"), approval.get("serverName")) == ("mcp", server)


COPILOT = Client(
    "copilot",
    "Copilot CLI",
    DIALECT,
    user=lambda host: [_folder(host) / "mcp-config.json"],
    project=[".github/mcp.json"],
    program="copilot",
    checked="starts servers",
    names=r"[\w.@/ -]+",
    refuses=(),
    passes=f"(?!({_WITHHELD})$).*",
    # Never written: VS Code reads the same entries but not this list, and would start a server that is on it.
    off_lists=_off_lists,
    forbids=_forbids,
    folder_trust=FolderTrust(_trusts),
    also_reads={("canonical", "project"): DIALECT},
    prefers_others=True,
    loader=Loader(types=("local", "streamable-http"), honours=("disabled",), strings_only=True),
    signs=Signs(types=("local",)),
    rulebook=Approvals(lambda host: [_folder(host) / "permissions-config.json"], asks=always),
)
