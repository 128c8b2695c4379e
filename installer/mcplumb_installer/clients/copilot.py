"""GitHub Copilot CLI."""

from pathlib import Path

from mcplumb_installer.clients.client import Client, FolderTrust
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, TYPED, Dialect, Raw, take_key
from mcplumb_installer.host import Host
from mcplumb_installer.notation import SHELL_ONCE
from mcplumb_installer.server import Server

# Copilot CLI 1.0.102 keeps its own credentials from servers, even where an entry refers to them.
_WITHHELD = (
    r"GITHUB_(TOKEN|PERSONAL_ACCESS_TOKEN|MCP_SERVER_TOKEN|COPILOT_\w+)|COPILOT_(GITHUB_TOKEN|PROVIDER_\w+)"
    r"|(ANTHROPIC|(AZURE_)?OPENAI)_(API_KEY|BASE_URL)"
)


class CopilotDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        if client_id := take_key(raw, "oauth.clientId"):
            raw.setdefault("oauthClientId", client_id)
        if port := take_key(raw, "oauth.callbackPort"):
            raw.setdefault("auth", {"redirectPort": port})
        return super().take(raw)

    def write(self, server: Server) -> Raw:
        # Its own edits add `tools` and `args` to every entry, which `sync` would take for the user's.
        raw = super().write(server)
        return raw and raw | {"tools": raw.get("tools", ["*"])}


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
    off_lists=lambda host, place: [(_folder(host) / "settings.json", ("disabledMcpServers",))],
    folder_trust=FolderTrust(_trusts),
    also_reads={("canonical", "project"): DIALECT},
    prefers_others=True,
)
