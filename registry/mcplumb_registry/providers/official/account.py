"""The bearer token of a private registry. A stored one belongs to one address, and is never sent to another."""

from mcplumb_installer.host import Host
from mcplumb_installer.secrets.store import Tokens
from mcplumb_registry.providers.official import LOCATION

VARIABLE = "MCP_REGISTRY_TOKEN"


def token(host: Host) -> str | None:
    """The token for the registry in use. The public registry needs none, and gets none."""
    if not LOCATION.recorded(host):
        return None
    return variable_token(host) or Tokens(host).load(store_key(host))


def variable_token(host: Host) -> str | None:
    """The token in the environment, which beats a stored one."""
    return host.env.get(VARIABLE, "").strip() or None


def store_key(host: Host) -> str:
    """The key under which the token for the registry in use is stored."""
    return f"registry token {LOCATION.recorded(host)}"
