"""Who we are to an issuer: a client that the user registered, a metadata document, or a new one (RFC 7591)."""

from dataclasses import replace

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import OAuthClient
from mcplumb_verifier.oauth.discovery import Authority
from mcplumb_verifier.oauth.fetch import complaint, fetch
from mcplumb_verifier.oauth.store import SignIn
from mcplumb_verifier.protocol import CLIENT_INFO

_SECRET_METHODS = ("client_secret_basic", "client_secret_post")
_GIVE_CLIENT = "Register an app with the provider, and add the server with --client-id and --redirect-uri."


def identify(authority: Authority, known: OAuthClient, blank: SignIn) -> SignIn:
    """`blank` with a client, so that it lacks only its tokens."""
    if known.client_id:
        return as_client(blank, authority, known.client_id, known.client_secret)
    if known.client_metadata_url and authority.metadata.get("client_id_metadata_document_supported") is True:
        return as_client(blank, authority, known.client_metadata_url)
    if not authority.endpoint("registration"):
        raise Failure("client-id-needed", "the issuer does not let new clients register themselves", _GIVE_CLIENT)
    return _register(authority, blank)


def as_client(blank: SignIn, authority: Authority, client_id: str, secret: str | None = None) -> SignIn:
    """`blank` with a client that the issuer knows already."""
    if not secret:
        return replace(blank, client_id=client_id)
    return replace(blank, client_id=client_id, client_secret=secret, auth_method=_method(authority, _SECRET_METHODS))


def _register(authority: Authority, blank: SignIn) -> SignIn:
    # Every login registers afresh. An issuer that has forgotten a client tells only the browser, and we would wait.
    method = _method(authority, ("none", *_SECRET_METHODS))
    application = {
        "client_name": CLIENT_INFO["name"],
        "application_type": "native",
        "redirect_uris": [blank.redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    }
    if blank.scopes:
        application["scope"] = " ".join(blank.scopes)
    status, client = fetch("POST", authority.endpoint("registration"), json=application)
    if status not in (200, 201) or not client.get("client_id"):
        raise Failure(
            "client-id-needed", f"the issuer would not register us (HTTP {status}){complaint(client)}", _GIVE_CLIENT
        )
    registered = replace(blank, client_id=str(client["client_id"]))
    if not client.get("client_secret"):
        return registered
    method = str(client.get("token_endpoint_auth_method") or method)
    return replace(registered, client_secret=str(client["client_secret"]), auth_method=method)


def _method(authority: Authority, preferred: tuple[str, ...]) -> str:
    """The first of these ways to authenticate that the issuer offers, or else simply the first."""
    offered = authority.supported("token_endpoint_auth_methods")
    return next((method for method in preferred if method in offered), preferred[0])
