"""Signing in from a terminal."""

import shlex
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from mcplumb_cli.views.output import Span, interactive, paragraph, say
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.detection import secrets_in
from mcplumb_installer.secrets.masks import mask
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.limits import LOGIN_SECONDS


def sign_in(name: str, remote: Remote, timeout: float = LOGIN_SECONDS) -> None:
    from mcplumb_verifier.oauth.login import login  # Here, as it brings asyncio and httpx, and `--help` imports us.

    def show(url: str) -> None:
        show_page(name, url)
        if interactive():
            paragraph("If the browser is on another machine, paste here the address at which it ends up.", style="dim")

    tokens = store.Tokens(Host())
    complain = partial(paragraph, "That is not this sign-in's address. Paste all of the one that has /callback? in it.")
    try:
        login(remote, tokens, show=show, paste=interactive(), on_bad_paste=complain, timeout=timeout)
    except Error as error:
        hint = error.hint.replace(" NAME", f" {shlex.quote(name)}")
        raise Error(f"{name}: {mask(error.message, _quotable(remote))}.", hint) from None
    say_where_kept(tokens, "the sign-in")


def show_page(service: str, url: str) -> None:
    paragraph(f"Sign in to {service} in your browser. If it does not open, go to:")
    say(Span(url, "bold"))  # Unwrapped, so that it can be copied.


def say_where_kept(tokens: store.Tokens, what: str) -> None:
    if tokens.used_files:
        host = Host()
        folder = host.show(store.folder(host))
        paragraph(f"There is no OS keyring here, so {what} went to {folder}, which only you can read.")


def _quotable(remote: Remote) -> list[str]:
    """What we send that a server's error should not bring to the screen."""
    query = [value for _, value in parse_qsl(urlsplit(remote.url).query)]
    return [*remote.headers.values(), *query, *secrets_in(remote.url)]
