"""The clients that a declaration describes in full."""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, ENV_AND_HEADERS, EVERYWHERE, STDIO, Dialect
from mcplumb_installer.notation import BRACES, ENV_PREFIX

DROID = Client(
    "droid",
    "DROID+",
    Dialect("droid", STDIO, {"stdio": ""}, notation=BRACES, expands=("env",), may_expand=EVERYWHERE),
    project=["droid.yaml"],
    container=("mcp", "servers"),
)

KIRO = Client(
    "kiro",
    "Kiro",
    Dialect(
        "kiro",
        BASIC | {"disabled": "disabled", "deny": "disabledTools"},
        {"stdio": "", "http": "", "sse": "", "auto": ""},
        notation=BRACES,
        expands=ENV_AND_HEADERS,
        may_expand=EVERYWHERE,
    ),
    user=lambda host: [host.home / ".kiro/settings/mcp.json"],
    project=[".kiro/settings/mcp.json"],
    program="kiro",
)

WINDSURF = Client(
    "windsurf",
    "Windsurf",
    Dialect(
        "windsurf",
        BASIC | {"url": "serverUrl", "deny": "disabledTools"},
        {"stdio": "", "http": ""},
        notation=ENV_PREFIX,
        unconfirmed=("deny",),  # Its files have `disabledTools`, but its manual does not.
    ),
    user=lambda host: [host.home / ".codeium/windsurf/mcp_config.json"],
    program="windsurf",
)
