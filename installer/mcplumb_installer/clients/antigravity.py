"""Google's Antigravity: the app and the command `agy` share one file."""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, Dialect
from mcplumb_installer.notation import Notation

_UNCONFIRMED = {"cwd": "cwd", "allow": "enabledTools", "deny": "disabledTools"}

ANTIGRAVITY = Client(
    "antigravity",
    "Antigravity",
    Dialect(
        "antigravity",
        BASIC | {"url": "serverUrl"} | _UNCONFIRMED,
        {"stdio": "", "http": ""},
        notation=Notation(hazard=r"\$"),  # It is not known to expand variables, nor known not to.
        unconfirmed=tuple(_UNCONFIRMED),
    ),
    user=lambda host: [host.home / ".gemini/config/mcp_config.json"],
    program="agy",
)
