"""Signing in to a private registry and out of it."""

from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.net import transfer
from mcplumb_registry.providers.official import LOCATION, account, api
from mcplumb_verifier.tokens import TokenStore


def private_registry(host: Host) -> str:
    """The address of the registry in use, which must not be the public one."""
    address = LOCATION.recorded(host)
    if not address:
        raise UsageError("The public registry needs no token.", f"Set {LOCATION.variable} to your registry's address.")
    return address


def save_token(host: Host, store: TokenStore, token: str) -> None:
    """Keep a token, once the registry has accepted it."""
    private_registry(host)
    token = token.strip().removeprefix("Bearer ")
    if not token:
        raise UsageError("The token is empty.", "Get one from whoever runs the registry.")
    with transfer.new_client() as client:
        api.get_with(token, client, host, limit=1)
    store.save(account.store_key(host), token)


def forget_token(host: Host, store: TokenStore) -> bool:
    """Delete the stored token. False if there was none."""
    private_registry(host)
    if store.load(account.store_key(host)) is None:
        return False
    store.delete(account.store_key(host))
    return True
