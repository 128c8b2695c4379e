"""Kimi Code. As in 2.11.1, which expands nothing but can take a bearer token from a variable."""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, TYPED, Dialect, Raw, with_bearer
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref


class KimiDialect(Dialect):
    """A bearer token's variable has a key of its own."""

    def take(self, raw: Raw) -> Server:
        raw.pop("type", None)  # Without `transport`, it goes by `command` and `url` alone.
        return with_bearer(super().take(raw), raw, "bearerTokenEnvVar")

    def write(self, server: Server) -> Raw:
        raw = super().write(server)
        match server.headers.get("Authorization"):
            case ("Bearer ", Ref(name, "env", None)):
                raw["bearerTokenEnvVar"] = name
        return raw


_DIALECT = KimiDialect(
    "kimi",
    {"type": "transport"}
    | BASIC
    | {
        "cwd": "cwd",
        "enabled": "enabled",
        "startup_timeout": "startupTimeoutMs",
        "timeout": "toolTimeoutMs",
        "allow": "enabledTools",
        "deny": "disabledTools",
    },
    TYPED,
    bare_url="http",
)

KIMI = Client(
    "kimi",
    "Kimi Code",
    _DIALECT,
    user=lambda host: [host.folder("KIMI_CODE_HOME", ".kimi-code") / "mcp.json"],
    project=[".kimi-code/mcp.json"],
    program="kimi",
    also_reads={("canonical", "project"): _DIALECT},
    loader=Loader(types=(), strings_only=True, is_fatal=lambda raw: raw.keys() != {"enabled"}),
    signs=Signs(keys=("bearerTokenEnvVar", "toolTimeoutMs")),
)
