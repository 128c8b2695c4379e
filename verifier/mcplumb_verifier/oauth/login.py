"""Signing in with the authorization code flow and PKCE, and signing out."""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable

from mcplumb_verifier import limits, signals
from mcplumb_verifier.browser import open_url
from mcplumb_verifier.check import check, examine
from mcplumb_verifier.diagnosis.network import parse_url
from mcplumb_verifier.errors import Failure, NeedsLogin
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth import grants
from mcplumb_verifier.oauth.bearer import has_own_credentials
from mcplumb_verifier.oauth.callback import Callback
from mcplumb_verifier.oauth.challenge import bearer_challenge
from mcplumb_verifier.oauth.discovery import Authority, advertises_oauth, discover
from mcplumb_verifier.oauth.fetch import complaint
from mcplumb_verifier.oauth.registration import identify
from mcplumb_verifier.oauth.store import Draft, SignIn, Slot
from mcplumb_verifier.report import Report
from mcplumb_verifier.session import Session
from mcplumb_verifier.tokens import TokenStore
from mcplumb_verifier.urls import require_safe

_REFUSALS = ("needs-login", "rejected-token", "forbidden")


def login(
    remote: Remote,
    tokens: TokenStore,
    *,
    show: Callable[[str], None],
    paste: bool = False,
    on_bad_paste: Callable[[], None] = lambda: None,
    timeout: float = limits.LOGIN_SECONDS,
) -> Report:
    """Sign in through the browser, and give the check of the server with the new token.

    `show` gets each URL that is being opened. With `paste`, the redirect's URL is also accepted on stdin.
    If there is no token, or the server refuses it, this raises and any earlier sign-in stays.
    """
    if has_own_credentials(remote):
        raise Failure(
            "oauth", "the entry has credentials of its own", "To sign in instead, take them out of the entry first."
        )
    require_safe(remote.url)
    slot, draft = Slot(remote.url, tokens), Draft(tokens)
    drafted = Slot(remote.url, draft)
    drafted.save(slot.load())

    # The server may meet the new token by asking for more scope, or by naming another issuer.
    tried: list[tuple[str, set[str]]] = []
    for _ in range(limits.LOGIN_ROUNDS):
        challenge = bearer_challenge(signals.run(_provoke(remote)))
        authority = discover(remote.url, challenge)
        scopes = _scopes(remote, authority, challenge, _carried_over(drafted.load(), remote, authority))
        if (authority.issuer, set(scopes)) in tried:
            break
        tried.append((authority.issuer, set(scopes)))
        with Callback(remote.oauth.callback_port) as callback:
            client = identify(authority, remote.oauth, callback.redirect_uri, scopes)
            verifier = secrets.token_urlsafe(48)
            url = _authorization_url(authority, client, callback, verifier)
            show(url)
            open_url(url)
            code = _code(authority, callback.wait(timeout, on_bad_paste if paste else None))
        drafted.save(grants.redeem(client, code, verifier, callback.redirect_uri))
        report = check(remote, tokens=draft)
        if report.cause not in _REFUSALS:
            with slot.locked():
                slot.save(drafted.load())
            return report
    raise Failure(
        "rejected-token",
        f"the server did not accept the new sign-in ({report.detail})",
        "Check that this account may use the server.",
    )


def logout(url: str, tokens: TokenStore) -> bool:
    """Forget the server's sign-in, and revoke it where the issuer offers that. False if there was none."""
    slot = Slot(url, tokens)
    with slot.locked():
        sign_in = slot.load()
        if sign_in != SignIn():
            slot.delete()
    grants.revoke(sign_in)
    return bool(sign_in.access_token)


async def _provoke(remote: Remote) -> str:
    """The challenge that the server gives a stranger."""
    async with Session(remote) as session:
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


def _carried_over(earlier: SignIn, remote: Remote, authority: Authority) -> SignIn:
    """What one issuer knew of us is never shown to another."""
    if earlier.issuer in ("", authority.issuer):
        return earlier
    if earlier.client_id == remote.oauth.client_id:
        raise Failure(
            "oauth",
            "the server has moved to another issuer than the one that knows the entry's client id",
            "If you expected that, run `mcp logout NAME`, update the client id and sign in again.",
        )
    return SignIn()


def _scopes(remote: Remote, authority: Authority, challenge: dict[str, str], earlier: SignIn) -> list[str]:
    wanted = list(remote.oauth.scopes) or challenge.get("scope", "").split() or authority.resource_scopes
    scopes = [*earlier.scopes, *wanted]
    # Some issuers give a refresh token only for this scope. Alone, it would replace their default scopes.
    if scopes and "offline_access" in authority.supported("scopes"):
        scopes.append("offline_access")
    return list(dict.fromkeys(scopes))


def _authorization_url(authority: Authority, client: SignIn, callback: Callback, verifier: str) -> str:
    query = {
        "response_type": "code",
        "client_id": client.client_id,
        "redirect_uri": callback.redirect_uri,
        "state": callback.state,
        "code_challenge": urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("="),
        "code_challenge_method": "S256",
        "resource": client.resource,
    } | ({"scope": " ".join(client.scopes)} if client.scopes else {})
    return str(parse_url(authority.endpoint("authorization")).copy_merge_params(query))


def _code(authority: Authority, redirect: dict[str, str]) -> str:
    # RFC 9207. This comes first, because not even the error text of an impostor may be shown.
    promised = authority.metadata.get("authorization_response_iss_parameter_supported") is True
    if redirect.get("iss", None if promised else authority.issuer) != authority.issuer:
        raise Failure("oauth", "the redirect does not name the issuer that we asked", "Tell the server's maker.")
    if "code" not in redirect or "error" in redirect:
        raise Failure("denied", f"the sign-in was refused{complaint(redirect)}", "Run `mcp login NAME` to try again.")
    return redirect["code"]
