"""Google's Antigravity: the app and the command `agy` share one file."""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, Dialect, Raw
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, always, permission_lists
from mcplumb_installer.notation import Notation
from mcplumb_installer.server import Server


class AntigravityDialect(Dialect):
    """It reads an empty list of enabled tools as no list at all."""

    def take(self, raw: Raw) -> Server:
        if not raw.get("enabledTools"):
            raw.pop("enabledTools", None)
        return super().take(raw)


ANTIGRAVITY = Client(
    "antigravity",
    "Antigravity",
    AntigravityDialect(
        "antigravity",
        BASIC
        | {
            "url": "serverUrl",
            "cwd": "cwd",
            "client_id": "oauth.clientId",
            "client_secret": "oauth.clientSecret",
            "disabled": "disabled",
            "timeout": "timeoutSeconds",
            "allow": "enabledTools",
            "deny": "disabledTools",
        },
        {"stdio": "", "http": ""},
        notation=Notation(hazard=r"\$"),  # It is not known to expand variables, nor known not to.
        # It always redirects to a page on its own site, which a client registered for this machine does not allow.
        unconfirmed=("client_id", "client_secret"),
        timeout_unit=1000,
    ),
    user=lambda host: [host.home / ".gemini/config/mcp_config.json"],
    project=[".agents/mcp_config.json"],
    program="agy",
    rulebook=Rulebook(
        lambda host: [host.home / ".gemini/antigravity-cli/settings.json"],
        permission_lists(RuleSyntax("mcp(", "/", ")")),
        asks=always,
    ),
)
