"""Signing in as a person: the authorization code flow, always with PKCE and S256."""

import hashlib
import re
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from mcplumb_verifier.browser import open_url
from mcplumb_verifier.diagnosis.network import parse_url
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import OAuthClient
from mcplumb_verifier.oauth import grants
from mcplumb_verifier.oauth.callback import Callback
from mcplumb_verifier.oauth.discovery import Authority
from mcplumb_verifier.oauth.fetch import complaint
from mcplumb_verifier.oauth.registration import identify
from mcplumb_verifier.oauth.store import SignIn


@dataclass(frozen=True)
class Person:
    """How to reach whoever signs in. `login` says what each field means."""

    show: Callable[[str], None]
    has_browser: bool
    on_bad_paste: Callable[[], None] | None  # None if they cannot paste.
    timeout: float


def sign_in(known: OAuthClient, authority: Authority, blank: SignIn, earlier: SignIn, person: Person) -> SignIn:
    """Send the person to the issuer's page, and redeem the code that they come back with."""
    verifier = secrets.token_urlsafe(48)
    with Callback(_redirect_address(known, earlier), known.callback_port, person.on_bad_paste) as callback:
        client = identify(authority, known, replace(blank, redirect_uri=callback.redirect_uri))
        url = _authorization_url(authority, client, callback.state, verifier)
        person.show(url)
        if person.has_browser:
            open_url(url)
        code = _code(authority, callback.wait(person.timeout))
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "code_verifier": verifier,
        "redirect_uri": client.redirect_uri,
    }
    return grants.first_token(client, form)


def _redirect_address(known: OAuthClient, earlier: SignIn) -> str:
    """Where the browser returns to. An issuer compares it letter by letter with the one that the app registered."""
    if known.redirect_uri:
        return known.redirect_uri
    if not known.client_id:
        return "http://127.0.0.1/callback"
    # Release 0.1 always used 127.0.0.1, and did not record it. An app that took that address keeps getting it.
    if earlier.client_id == known.client_id and urlsplit(earlier.redirect_uri).hostname in (None, "127.0.0.1"):
        return "http://127.0.0.1/callback"
    return "http://localhost/callback"  # What providers that publish a client id and a port mean by them.


def _authorization_url(authority: Authority, client: SignIn, state: str, verifier: str) -> str:
    digest = hashlib.sha256(verifier.encode()).digest()
    query = {
        "response_type": "code",
        "client_id": client.client_id,
        "redirect_uri": client.redirect_uri,
        "state": state,
        "code_challenge": urlsafe_b64encode(digest).decode().rstrip("="),
        "code_challenge_method": "S256",
        "resource": client.resource,
    }
    if client.scopes:
        query["scope"] = " ".join(client.scopes)
    return str(parse_url(authority.endpoint("authorization")).copy_merge_params(query))


def _code(authority: Authority, redirect: dict[str, str]) -> str:
    # This comes first, because not even the error text of an impostor may be shown.
    if not _comes_from(authority, redirect.get("iss")):
        raise Failure("oauth", "the redirect does not name the issuer that we asked", "Tell the server's maker.")
    if "code" not in redirect or "error" in redirect:
        raise Failure("denied", f"the sign-in was refused{complaint(redirect)}", "Run `mcp login NAME` to try again.")
    return redirect["code"]


def _comes_from(authority: Authority, named: str | None) -> bool:
    """Whether a redirect that names this issuer, or none, is from the one that we asked (RFC 9207).

    If the issuer claims another name than its own, the user has accepted that by now.
    """
    if named is None:
        return authority.metadata.get("authorization_response_iss_parameter_supported") is not True
    # An issuer that Entra's tenants share leaves a gap in its name for the user's tenant.
    claimed = re.escape(authority.claimed_issuer).replace(re.escape("{tenantid}"), r"[\w.-]+")
    return named == authority.issuer or bool(re.fullmatch(claimed, named))
