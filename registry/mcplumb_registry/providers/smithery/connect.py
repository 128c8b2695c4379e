"""Smithery Connect: a hosted server reached through Smithery, which the Smithery key alone then opens.

Smithery holds the server's own credentials and sees every call, so this is never the default. It is the way `connect`
of a hosted listing: `smithery:NAME#connect`, or in full `#connect/NAMESPACE/CONNECTION`.
"""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.secrets.masks import Verbatim
from mcplumb_installer.server import Server
from mcplumb_installer.values import value
from mcplumb_registry import loose
from mcplumb_registry.listing.listing import Config, Listing
from mcplumb_registry.listing.setting import Setting
from mcplumb_registry.net import audience
from mcplumb_registry.providers.provider import Context
from mcplumb_registry.providers.smithery.api import Session, api_url
from mcplumb_verifier import limits
from mcplumb_verifier.urls import require_safe

WAY = "connect"
POLL_INTERVAL = 2

_KEY = Setting("smitheryKey", "A Smithery key, in place of the one that you signed in with.", secret=True)
_WHO_HOLDS = (
    "Through Connect, Smithery holds your credentials for this server and sees every call to it. Whoever has your "
    "Smithery key can use them. The connection stays in your Smithery account until you delete it there."
)


def through_connect(listing: Listing, way: str, context: Context) -> Listing:
    """A hosted listing as reached by this way. Nothing is made at Smithery until the listing is prepared."""
    given = re.fullmatch(rf"{WAY}(?:/(?P<namespace>\w[\w-]*)(?:/(?P<connection>\w[\w-]*))?)?", way, re.ASCII)
    if not given:
        raise UsageError(f"{listing.id} has no way called {way}.", "Write #connect, or #connect/NAMESPACE/CONNECTION.")
    key = context.key()
    if not key:
        raise Error("Smithery Connect needs a Smithery key.", "Sign in with `mcp smithery-login`.")

    server = listing.id.removeprefix("smithery:")
    namespace = given["namespace"] or _only_namespace(listing, context)
    connection = given["connection"] or re.sub(r"[^A-Za-z0-9]+", "-", server)
    url = api_url(context.host, f"/connect/{namespace}/{connection}")

    def recipe(config: Config) -> Server:
        answers = config.values.get(_KEY.key)
        headers = {"Authorization": value("Bearer ", *answers[0])} if answers else {}
        return Server("http", url=value(f"{url}/mcp"), headers=headers)

    return replace(
        listing,
        source=f"{listing.source}, through Smithery Connect",
        way=f"{WAY}/{namespace}/{connection}",
        leaves=f"the connection {namespace}/{connection} in your Smithery account",
        settings=(_KEY,),  # Smithery's own page asks for the server's settings.
        supplied={_KEY.key: [value(key)]},
        warnings=(_WHO_HOLDS,),
        recipe=recipe,
        prepare=partial(_establish, url, server, context),
    )


def _only_namespace(listing: Listing, context: Context) -> str:
    """The account's one namespace. Others may share one and its connections, so among several the user chooses."""
    with Session(context.host, context.key(), strict=True) as session:
        answer = session.get(api_url(context.host, "/namespaces"))
    names = [loose.text(row, "name") for row in loose.tables(answer, "namespaces")]
    names = [name for name in names if re.fullmatch(r"\w[\w-]*", name, re.ASCII)]
    if not names:
        raise Error("Your Smithery account has no namespace to keep a connection in.", "Create one at smithery.ai.")
    if len(names) > 1:
        raise UsageError(
            f"Your Smithery account has several namespaces: {', '.join(names)}.",
            f"Name one, as in `mcp install '{listing.id}#{WAY}/{names[0]}'`.",
        )
    return names[0]


def _establish(url: str, server: str, context: Context) -> Callable[[], None]:
    """Make the connection, or find it made. It is never taken away again, as the user may have signed in through it."""
    with Session(context.host, context.key(), strict=True) as session:
        status = loose.table(session.put(url, {"server": server}), "status")
        if _needs_the_user(status):
            status = _await_setup(session, url, status)
    if status.get("state") == "error":
        reason = loose.text(status, "message") or "it gave no reason"
        raise Error(f"Smithery could not connect to {server}: {reason}", "Try again, or install it without #connect.")
    return lambda: None


def _needs_the_user(status: loose.Json) -> bool:
    return status.get("state") in ("auth_required", "input_required")


def _await_setup(session: Session, url: str, status: loose.Json) -> loose.Json:
    from mcplumb_verifier.browser import open_url

    page = loose.text(status, "setupUrl") or loose.text(status, "authorizationUrl")
    if not page:
        raise Error("Smithery needs more to make the connection.", "Finish it at smithery.ai, and run this again.")
    require_safe(page)
    if audience.show_page is None:
        raise Error("Smithery needs you to finish the connection.", Verbatim(f"Open {page} and run this again."))
    audience.show_page("Smithery", page)
    open_url(page)
    deadline = time.monotonic() + limits.LOGIN_SECONDS
    while _needs_the_user(status):
        if time.monotonic() > deadline:
            raise Error("The connection was not finished in time.", "Run this again.")
        time.sleep(POLL_INTERVAL)
        status = loose.table(session.get(url), "status")
    return status
