"""The user's Smithery key, looked up only when Smithery is asked."""


def smithery_key() -> str | None:
    from mcplumb_installer.host import Host
    from mcplumb_installer.secrets.store import Tokens
    from mcplumb_registry.providers.smithery.account import api_key

    return api_key(Tokens(Host()))
