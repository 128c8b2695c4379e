"""Who we are to an issuer: a client that the user registered, a metadata document, or a new one (RFC 7591)."""

from dataclasses import replace

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import OAuthClient
from mcplumb_verifier.oauth.discovery import Authority
from mcplumb_verifier.oauth.fetch import complaint, fetch
from mcplumb_verifier.oauth.store import SignIn
from mcplumb_verifier.protocol import CLIENT_INFO

_SECRET_METHODS = ("client_secret_basic", "client_secret_post")
_GIVE_CLIENT = "Register an app with the provider, and add the server with --client-id and --callback-port."


def identify(authority: Authority, known: OAuthClient, redirect_uri: str, scopes: list[str]) -> SignIn:
    """A sign-in that lacks only its tokens."""
    blank = SignIn(
        issuer=authority.issuer,
        resource=authority.resource,
        token_endpoint=authority.endpoint("token"),
        revocation_endpoint=authority.endpoint("revocation"),
        scopes=scopes,
    )
    if known.client_id:
        return _as_client(blank, authority, known.client_id, known.client_secret)
    if known.client_metadata_url and authority.metadata.get("client_id_metadata_document_supported") is True:
        return _as_client(blank, authority, known.client_metadata_url)
    if not authority.endpoint("registration"):
        raise Failure("client-id-needed", "the issuer does not let new clients register themselves", _GIVE_CLIENT)

    # Every login registers afresh. An issuer that has forgotten a client tells only the browser, and we would wait.
    application = {
        "client_name": CLIENT_INFO["name"],
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": _method(authority, ("none", *_SECRET_METHODS)),
    } | ({"scope": " ".join(scopes)} if scopes else {})
    status, client = fetch("POST", authority.endpoint("registration"), json=application)
    if status not in (200, 201) or not client.get("client_id"):
        raise Failure(
            "client-id-needed", f"the issuer would not register us (HTTP {status}){complaint(client)}", _GIVE_CLIENT
        )
    method = client.get("token_endpoint_auth_method") or application["token_endpoint_auth_method"]
    return _as_client(blank, authority, client["client_id"], client.get("client_secret"), method)


def _as_client(blank: SignIn, authority: Authority, id: object, secret: object = None, method: object = None) -> SignIn:
    if not secret:
        return replace(blank, client_id=str(id))
    method = method or _method(authority, _SECRET_METHODS)
    return replace(blank, client_id=str(id), client_secret=str(secret), auth_method=str(method))


def _method(authority: Authority, preferred: tuple[str, ...]) -> str:
    offered = authority.supported("token_endpoint_auth_methods")
    return next((method for method in preferred if method in offered), preferred[0])
