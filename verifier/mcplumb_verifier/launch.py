"""How to reach a server, with every reference already resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Stdio:
    command: str
    args: tuple[str, ...] = ()
    env: Mapping[str, str] | None = field(default=None, repr=False)  # The whole environment; None inherits ours.
    cwd: str | None = None
    protocol: str | None = None  # "2026-07-28" skips the handshake era.


@dataclass(frozen=True)
class OAuthClient:
    """What the user knows in advance about signing in. Discovery and registration supply the rest."""

    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    scopes: tuple[str, ...] = ()
    callback_port: int | None = None
    client_metadata_url: str | None = None


@dataclass(frozen=True)
class Remote:
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    transport: Literal["http", "sse", "auto"] = "auto"  # "auto" is streamable HTTP, then legacy SSE.
    oauth: OAuthClient = field(default_factory=OAuthClient)
    protocol: str | None = None


Launch = Stdio | Remote
