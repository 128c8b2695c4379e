"""Signing in and out."""

from collections.abc import Callable

from mcplumb_verifier import limits, signals
from mcplumb_verifier.check import check, examine
from mcplumb_verifier.errors import Failure, NeedsLogin
from mcplumb_verifier.launch import OAuthClient, Remote
from mcplumb_verifier.oauth import authorization_code, client_credentials, grants, terms
from mcplumb_verifier.oauth.authorization_code import Person
from mcplumb_verifier.oauth.bearer import has_own_credentials
from mcplumb_verifier.oauth.departures import Trust, trust_nothing
from mcplumb_verifier.oauth.discovery import advertises_oauth
from mcplumb_verifier.oauth.store import SignIn, own_slot, slot_in_use, slots_at, url_slot
from mcplumb_verifier.report import Report
from mcplumb_verifier.session import Session
from mcplumb_verifier.tokens import InMemory, TokenStore
from mcplumb_verifier.urls import require_safe

_REFUSALS = ("needs-login", "rejected-token", "forbidden")


def login(
    remote: Remote,
    tokens: TokenStore,
    *,
    show: Callable[[str], None],
    browser: bool = True,
    paste: bool = False,
    on_bad_paste: Callable[[], None] = lambda: None,
    trust: Trust = trust_nothing,
    timeout: float = limits.LOGIN_SECONDS,
) -> Report:
    """Sign in, and give the check of the server with the new token.

    `show` gets the URL of each page that the user must visit, which with `browser` is also opened. With `paste`, the
    redirect's URL is accepted on stdin too. `trust` decides on an issuer that departs from the specification.
    If there is no token, or the server refuses it, this raises and any earlier sign-in stays.
    """
    if has_own_credentials(remote):
        raise Failure(
            "oauth", "the entry has credentials of its own", "To sign in instead, take them out of the entry first."
        )
    require_safe(remote.url)
    person = Person(show, browser, on_bad_paste if paste else None, timeout)
    draft = InMemory()  # Other processes get the sign-in only once the server has accepted it.
    drafted = own_slot(remote, draft)
    drafted.save(slot_in_use(remote, tokens).load())

    # The server may meet the new token by asking for more scope, or by naming another issuer.
    tried: list[tuple[str, set[str]]] = []
    for _ in range(limits.LOGIN_ROUNDS):
        earlier = drafted.load()
        challenge = signals.run(_provoke(remote))
        authority, blank = terms.settle(remote, challenge, earlier, trust)
        attempt = blank.issuer, set(blank.scopes)
        if attempt in tried:
            break
        tried.append(attempt)
        if remote.oauth.uses_client_credentials:
            drafted.save(client_credentials.sign_in(remote.oauth, authority, blank))
        else:
            drafted.save(authorization_code.sign_in(remote.oauth, authority, blank, earlier, person))
        report = check(remote, tokens=draft)
        if report.cause not in _REFUSALS:
            slot = own_slot(remote, tokens)
            with slot.locked():
                slot.save(drafted.load())
            return report
    raise Failure(
        "rejected-token",
        f"the server did not accept the new sign-in ({report.detail})",
        "Check that this account may use the server.",
    )


def logout(remote: Remote, tokens: TokenStore) -> bool:
    """Forget the sign-in that a server uses, and revoke it where the issuer offers that. False if there was none."""
    slot = slot_in_use(remote, tokens)
    with slot.locked():
        sign_in = slot.load()
        slot.delete()
        # An empty sign-in keeps what the user accepted, and keeps the account from falling back on the URL's.
        if sign_in.accepted or url_slot(remote.url, tokens).filled:
            slot.save(SignIn(accepted=sign_in.accepted))
    grants.revoke(sign_in)
    return bool(sign_in.access_token)


def forget(url: str, tokens: TokenStore) -> bool:
    """Sign every account out of a URL, and keep nothing, not even what was accepted. False if none was signed in."""
    signed_in = False
    for slot in slots_at(url, tokens):
        with slot.locked():
            sign_in = slot.load()
            slot.delete()
        grants.revoke(sign_in)
        if sign_in.access_token:
            signed_in = True
    return signed_in


async def _provoke(remote: Remote) -> str:
    """The challenge that the server gives a stranger."""
    async with Session(remote._replace(oauth=OAuthClient())) as session:
        try:
            async with session.within(limits.START_SECONDS):
                await examine(session)
        except NeedsLogin as needed:
            return needed.challenge
        except Failure as failure:
            if failure.cause == "unauthorized":
                return ""  # It may yet have the default endpoints of protocol 2025-03-26.
            raise
    if not advertises_oauth(remote.url):
        raise Failure("oauth", "the server answers without a sign-in, and offers none", "Use it as it is.")
    return ""
