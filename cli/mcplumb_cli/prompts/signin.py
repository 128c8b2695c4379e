"""Signing in from a terminal."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlsplit

from mcplumb_cli.views.output import Span, interactive, paragraph, say
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.detection import secrets_in
from mcplumb_installer.secrets.masks import Verbatim, mask
from mcplumb_verifier.errors import with_name
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.limits import LOGIN_SECONDS

if TYPE_CHECKING:
    from mcplumb_verifier.oauth.departures import Departure


def sign_in(
    name: str, remote: Remote, timeout: float = LOGIN_SECONDS, *, browser: bool = True, trust_issuer: bool = False
) -> None:
    """Take the user through a server's sign-in. Without `browser`, the redirect may also be piped in."""
    from mcplumb_verifier.oauth.login import login  # Here, as it brings asyncio and httpx, and `--help` imports us.

    can_paste = interactive() or not browser
    tokens = store.Tokens(Host())
    try:
        login(
            remote,
            tokens,
            show=partial(_show_sign_in, name, remote, browser=browser, can_paste=can_paste),
            browser=browser,
            paste=can_paste,
            on_bad_paste=partial(paragraph, "That is not this sign-in's address. Paste all of it, with its `state=`."),
            trust=partial(_accepts, name, already_said=trust_issuer),
            timeout=timeout,
        )
    except Error as error:
        hint = with_name(error.hint, Host().shell.quote(name))
        raise Error(f"{name}: {mask(error.message, _quotable(remote))}.", hint) from None
    say_where_kept(tokens, "the sign-in")


def _show_sign_in(name: str, remote: Remote, url: str, *, browser: bool, can_paste: bool) -> None:
    if browser:
        show_page(name, url)
    else:
        paragraph(f"To sign in to {name}, open this address in a browser on any machine:")
        say(Span(Verbatim(url), "bold"))
    redirect = dict(parse_qsl(urlsplit(url).query))["redirect_uri"]
    if remote.oauth.client_id:
        advice = "If the provider refuses that, put the app's own address in the entry's oauth.redirectUri."
        paragraph(f"The browser is to return to {redirect}. {advice}", style="dim")
    if not browser or redirect.startswith("https:"):
        paragraph("Then paste here the address at which the browser ends up, even if that page does not load.")
    elif can_paste:
        paragraph("If the browser is on another machine, paste here the address at which it ends up.", style="dim")


def _accepts(name: str, departures: "Sequence[Departure]", *, already_said: bool) -> bool:
    """Whether the user accepts these departures, by `--trust-issuer` or when asked."""
    if not (already_said or interactive()):
        return False
    paragraph(f"The provider of {name} departs from the OAuth specification:")
    for departure in departures:
        paragraph(f"{departure.fault}.", "  ")
        paragraph(departure.risk, "    ", style="dim")
    if already_said:
        return True
    from mcplumb_cli.prompts import ask

    return ask.confirm(f"Accept that for {name} from now on?", default=False)


def show_page(service: str, url: str) -> None:
    """Give the address of the page that is being opened in the browser."""
    paragraph(f"Sign in to {service} in your browser. If it does not open, go to:")
    say(Span(Verbatim(url), "bold"))  # Unwrapped, so that it can be copied.


def say_where_kept(tokens: store.Tokens, what: str) -> None:
    """Say so if `what` went to a file, for want of a keyring."""
    if tokens.used_files:
        host = Host()
        folder = host.show(store.folder(host))
        paragraph(f"With no OS keyring in use, {what} went to {folder}, which only you can read.")


def _quotable(remote: Remote) -> list[str]:
    """What we send that a server's error should not bring to the screen."""
    query = [value for _, value in parse_qsl(urlsplit(remote.url).query)]
    return [*remote.headers.values(), *query, *secrets_in(remote.url)]
