"""How to reach a server, with every reference already resolved."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Stdio(NamedTuple):
    """A server that is started as a process."""

    command: str
    args: tuple[str, ...] = ()
    env: Mapping[str, str] | None = None  # The whole environment; None inherits ours.
    cwd: str | None = None
    protocol: str | None = None  # "2026-07-28" skips the handshake era.

    def __repr__(self) -> str:
        return f"Stdio({self.command!r}, ...)"  # The rest may hold secrets, here and below.


class OAuthClient(NamedTuple):
    """What the user knows in advance about signing in. Discovery and registration supply the rest."""

    client_id: str | None = None
    client_secret: str | None = None
    scopes: tuple[str, ...] = ()
    callback_port: int | None = None
    client_metadata_url: str | None = None
    redirect_uri: str | None = None  # As the app registered it. Without a port it gets `callback_port`, or a free one.
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"

    @property
    def uses_client_credentials(self) -> bool:
        """Whether the client signs in as itself, with no person and no browser."""
        return self.grant == "client_credentials"

    def __repr__(self) -> str:
        return f"OAuthClient({self.client_id!r}, ...)"


class Remote(NamedTuple):
    """A server that is contacted at an address."""

    url: str
    headers: Mapping[str, str] = {}
    transport: Literal["http", "sse", "auto"] = "auto"  # "auto" is streamable HTTP, then legacy SSE.
    oauth: OAuthClient = OAuthClient()
    protocol: str | None = None
    account: str = ""  # Whose stored sign-in to use, so that two can share a URL. Any text that is not secret.

    def __repr__(self) -> str:
        return f"Remote({self.url!r}, ...)"


Launch = Stdio | Remote
