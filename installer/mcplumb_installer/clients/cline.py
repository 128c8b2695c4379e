"""Cline, and its fork Roo Code."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, Dialect, Raw
from mcplumb_installer.clients.vscode import CURSOR_NOTATION
from mcplumb_installer.host import Host
from mcplumb_installer.notation import ENV_PREFIX
from mcplumb_installer.server import Server
from mcplumb_installer.values import PROJECT

_KEYS = BASIC | {"cwd": "cwd", "disabled": "disabled", "timeout": "timeout"}
_MINIMAL_ENVIRONMENT = "HOME|LOGNAME|PATH|SHELL|TERM|USER"


class ClineDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        raw.pop("oauth", None)  # Live tokens.
        if isinstance(raw.get("transport"), dict):
            raw |= raw.pop("transport")
        return super().take(raw)


def _extension_settings(host: Host, extension: str) -> Path:
    return host.app_config / "Code/User/globalStorage" / extension / "settings"


def _cline_files(host: Host) -> list[Path]:
    name = "cline_mcp_settings.json"
    data = host.folder("CLINE_DATA_DIR", host.folder("CLINE_DIR", ".cline") / "data")
    current = host.folder("CLINE_MCP_SETTINGS_PATH", data / "settings" / name)
    older = _extension_settings(host, "saoudrizwan.claude-dev") / name
    return [older if older.exists() and not current.exists() else current]


CLINE = Client(
    "cline",
    "Cline",
    ClineDialect(
        "cline",
        _KEYS | {"client_id": "oauthClient.clientId", "client_secret": "oauthClient.clientSecret"},
        {"stdio": "stdio", "http": "streamableHttp", "sse": "sse"},
        bare_url="sse",
        notation=ENV_PREFIX,
        expands=(),  # The extension expands references, but the CLI, which shares its file, does not.
        may_expand=EVERYWHERE,
        timeout_unit=1000,
        longest_timeout=3_600_000,
    ),
    user=_cline_files,
    program="cline",
    passes=_MINIMAL_ENVIRONMENT,
)

ROO = Client(
    "roo",
    "Roo Code",
    Dialect(
        "roo",
        _KEYS | {"deny": "disabledTools"},
        {"stdio": "stdio", "http": "streamable-http", "sse": "sse"},
        bare_url="sse",
        notation=CURSOR_NOTATION._replace(
            write=lambda ref: "${workspaceFolder}" if ref == PROJECT else ENV_PREFIX.write(ref)
        ),
        timeout_unit=1000,
        longest_timeout=3_600_000,
    ),
    user=lambda host: [_extension_settings(host, "rooveterinaryinc.roo-cline") / "mcp_settings.json"],
    project=[".roo/mcp.json"],
    passes=_MINIMAL_ENVIRONMENT,
)
