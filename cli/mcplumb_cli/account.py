"""What the registries need of the user: the Smithery key, and their attention. Every command imports this."""

from mcplumb_cli.views.output import interactive, paragraph
from mcplumb_registry.net import audience


def attend_to_registries() -> None:
    """Have the user told of a slow registry, and in a terminal shown the pages that a registry needs opened."""
    audience.on_slow = _say_slow
    audience.show_page = _show_page if interactive() else None


def smithery_key() -> str | None:
    """The user's Smithery key, if any. It is passed as a function, so the keyring is read only when needed."""
    from mcplumb_installer.host import Host
    from mcplumb_installer.secrets.store import Tokens
    from mcplumb_registry.providers.smithery.account import api_key

    return api_key(Tokens(Host()))


def _say_slow(host: str) -> None:
    paragraph(f"{host} is slow to answer. Still waiting; Ctrl-C stops.", style="dim")


def _show_page(service: str, url: str) -> None:
    from mcplumb_cli.prompts.signin import show_page

    show_page(service, url)
