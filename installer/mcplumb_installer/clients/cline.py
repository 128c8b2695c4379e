"""Cline, its fork Roo Code, and Zoo Code, which carries on from Roo Code."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, Dialect, Raw
from mcplumb_installer.clients.environment import SDK_VARIABLES, SDK_VARIABLES_ON_WINDOWS
from mcplumb_installer.clients.loader import Loader, every_entry
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, RuleList, always
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.clients.vscode import CURSOR_NOTATION
from mcplumb_installer.host import Host
from mcplumb_installer.notation import ENV_PREFIX
from mcplumb_installer.server import Server
from mcplumb_installer.values import PROJECT

_KEYS = BASIC | {"cwd": "cwd", "disabled": "disabled", "timeout": "timeout"}


class ClineDialect(Dialect):
    """It also reads the nested `transport` and the `transportType` of Cline's other releases."""

    def take(self, raw: Raw) -> Server:
        raw.pop("oauth", None)  # Live tokens.
        if isinstance(raw.get("transport"), dict):
            raw |= raw.pop("transport")
        if older_key := raw.pop("transportType", None):
            raw.setdefault("type", older_key)
        return super().take(raw)


def _extension_settings(host: Host, extension: str) -> Path:
    return host.app_config / "Code/User/globalStorage" / extension / "settings"


def _cline_settings(host: Host) -> Path:
    return host.folder("CLINE_DATA_DIR", host.folder("CLINE_DIR", ".cline") / "data") / "settings"


def _cline_files(host: Host) -> list[Path]:
    name = "cline_mcp_settings.json"
    current = host.folder("CLINE_MCP_SETTINGS_PATH", _cline_settings(host) / name)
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
    passes=SDK_VARIABLES,
    passes_on_windows=SDK_VARIABLES_ON_WINDOWS,
    loader=Loader(types=(), is_fatal=every_entry),
    signs=Signs(types=("streamableHttp",), keys=("transportType",)),
    # The extension asks before a tool, but the CLI, which shares its file, need not.
    rulebook=Rulebook(
        lambda host: [_cline_settings(host) / "global-settings.json"],
        [RuleList("deny", ("disabledTools",), RuleSyntax("", "__", names_servers=False))],
    ),
    waivers=("autoApprove",),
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
    passes=SDK_VARIABLES,
    passes_on_windows=SDK_VARIABLES_ON_WINDOWS,
    loader=Loader(types=(), is_fatal=every_entry),
    signs=Signs(keys=("alwaysAllow",)),
    rulebook=Rulebook(asks=always),
    waivers=("alwaysAllow",),
)

# It kept Roo Code's format and project file.
ZOO = ROO._replace(
    id="zoo",
    title="Zoo Code",
    user=lambda host: [_extension_settings(host, "zoocodeorganization.zoo-code") / "mcp_settings.json"],
    signs=Signs(),
)
