"""Factory's Droid, as in 0.225.2. It has nothing to do with DROID+."""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, ENV_AND_HEADERS, TYPED, Dialect, Raw
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.notation import DEFAULTS
from mcplumb_installer.server import Server

_OAUTH = {"client_id": "oauth.clientId", "client_secret": "oauth.clientSecret", "callback_port": "oauth.callbackPort"}


class FactoryDialect(Dialect):
    """It reads an empty list of enabled tools as no list at all."""

    def take(self, raw: Raw) -> Server:
        if not raw.get("enabledTools"):
            raw.pop("enabledTools", None)
        return super().take(raw)


FACTORY = Client(
    "factory",
    "Factory Droid",
    FactoryDialect(
        "factory",
        BASIC
        | _OAUTH
        | {"disabled": "disabled", "timeout": "timeout", "startup_timeout": "connectTimeout"}
        | {"allow": "enabledTools", "deny": "disabledTools"},
        TYPED,
        notation=DEFAULTS,
        expands=ENV_AND_HEADERS,
        may_expand=tuple(_OAUTH),
        unconfirmed=tuple(_OAUTH),  # It has rules of its own on which of these go together.
    ),
    user=lambda host: [host.folder("FACTORY_HOME_OVERRIDE", "") / ".factory/mcp.json"],
    project=[".factory/mcp.json"],
    program="droid",
    checked="starts servers",
    names=r"[\w-]+",
    refuses=("trailing comma", "byte-order mark"),
    loader=Loader(types=(), needs_type=("url",), strings_only=True),
)
