"""Signing in to Smithery and out of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry import loose
from mcplumb_registry.net.transfer import NotFound, Unavailable
from mcplumb_registry.providers.smithery import keys
from mcplumb_registry.providers.smithery.api import Refused, Session, api_url, site_url
from mcplumb_verifier.tokens import TokenStore
from mcplumb_verifier.urls import require_safe

POLL_INTERVAL = 2

_STORED = "smithery:api-key"
_AGAIN = "Run `mcp smithery-login` again, or pass a key with --key-stdin."


@dataclass(frozen=True)
class Organization:
    """One that the user belongs to. A new key is made for one of them."""

    id: str
    name: str


@dataclass(frozen=True)
class Logout:
    """What signing out did, and where a key is left."""

    removed: bool  # Whether mcplumb had a key.
    variable: str | None  # The variable that still supplies one.
    cli_file: Path | None  # The file of Smithery's own CLI, if that still has one.


def api_key(store: TokenStore, host: Host | None = None) -> str | None:
    """The user's key: from the variable, or else the one that we stored, or else that of Smithery's own CLI."""
    host = host or Host()
    return keys.variable_key(host) or store.load(_STORED) or keys.cli_key(host)


def save_key(store: TokenStore, key: str, host: Host | None = None) -> None:
    """Keep a key, once Smithery has accepted it."""
    host = host or Host()
    key = key.strip()
    if not key:
        raise UsageError("The key is empty.", "Get one at https://smithery.ai/account/api-keys.")
    try:
        with Session(host, key, strict=True) as session:
            session.get(api_url(host, "/servers?pageSize=1"))
    except Refused as error:
        raise Error(error.message, "Get a key at https://smithery.ai/account/api-keys.") from None
    store.save(_STORED, key)


def logout(store: TokenStore, host: Host | None = None) -> Logout:
    """Delete the key that we stored."""
    host = host or Host()
    removed = store.load(_STORED) is not None
    if removed:
        store.delete(_STORED)
    variable = keys.VARIABLE if keys.variable_key(host) else None
    cli_file = keys.cli_file(host) if keys.cli_key(host) else None
    return Logout(removed, variable, cli_file)


def browser_login(
    store: TokenStore,
    *,
    show: Callable[[str], None],
    choose: Callable[[list[Organization]], Organization],
    timeout: float = 300,
    host: Host | None = None,
) -> None:
    """Have the user approve a new key in the browser. `show` gets the page's URL; `choose` is asked among several."""
    from mcplumb_verifier.browser import open_url  # A search imports this module too, and needs no subprocess.

    with Session(host or Host()) as session:
        started = session.post(site_url(session.host, "/api/auth/cli/session"))
        login_id, page = loose.text(started, "sessionId"), loose.text(started, "authUrl")
        if not (login_id and page):
            raise Error("Smithery did not start a sign-in.", _AGAIN)
        require_safe(page)
        show(page)
        open_url(page)
        try:
            key = _await_key(session, quote(login_id, safe=""), choose, deadline=time.monotonic() + timeout)
        except NotFound:
            raise Error("The sign-in expired.", _AGAIN) from None
    store.save(_STORED, key)


def _await_key(
    session: Session, login_id: str, choose: Callable[[list[Organization]], Organization], deadline: float
) -> str:
    while True:
        state = _poll(session, login_id)
        if state.get("status") == "organization_selection_required":
            chosen = {"organizationId": _pick(state, choose).id}
            state = session.post(site_url(session.host, f"/api/auth/cli/session/{login_id}/organization"), chosen)
        match state:
            case {"status": "success", "apiKey": str(key)} if key:
                return key
            case {"status": "success" | "error"}:
                raise Error(f"The sign-in failed: {loose.text(state, 'message') or 'Smithery gave no key'}", _AGAIN)
        left = deadline - time.monotonic()
        if left <= 0:
            raise Error("The sign-in was not finished in time.", _AGAIN)
        time.sleep(min(POLL_INTERVAL, left))


def _poll(session: Session, login_id: str) -> loose.Json:
    try:
        return session.get(site_url(session.host, f"/api/auth/cli/poll/{login_id}"))
    except Unavailable:  # The user may be half-way through the page, so an outage only counts as "not yet".
        return {}


def _pick(state: loose.Json, choose: Callable[[list[Organization]], Organization]) -> Organization:
    organizations = [
        Organization(row["id"], loose.text(row, "name") or loose.text(row, "slug") or row["id"])
        for row in loose.tables(state, "organizations")
        if loose.text(row, "id")
    ]
    if not organizations:
        raise Error("Your Smithery account belongs to no organization.", "Create one at https://smithery.ai.")
    return organizations[0] if len(organizations) == 1 else choose(organizations)
