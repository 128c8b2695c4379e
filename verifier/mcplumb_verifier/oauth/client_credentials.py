"""Signing in as a program, with no browser: the extension `io.modelcontextprotocol/oauth-client-credentials`."""

import hashlib
import json
import secrets
import time
from dataclasses import replace

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import OAuthClient
from mcplumb_verifier.oauth import grants
from mcplumb_verifier.oauth.discovery import Authority
from mcplumb_verifier.oauth.registration import as_client
from mcplumb_verifier.oauth.store import SignIn

_ASSERTION_SECONDS = 300
_CURVES = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}


def sign_in(known: OAuthClient, authority: Authority, blank: SignIn) -> SignIn:
    """A new token for the entry's client. Its secret may be a PEM private key, which signs an assertion instead."""
    client_id, secret = known.client_id, known.client_secret
    if not (client_id and secret):
        raise Failure(
            "client-id-needed",
            "client credentials need a client id and a client secret",
            "Give the entry both, with --client-id and --client-secret.",
        )
    form = {"grant_type": "client_credentials"}
    if blank.scopes:
        form["scope"] = " ".join(blank.scopes)
    if "PRIVATE KEY-----" in secret:
        client = as_client(blank, authority, client_id)
        form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        form["client_assertion"] = _assertion(client_id, secret, authority.issuer)
    else:
        client = as_client(blank, authority, client_id, secret)
    signed_in = grants.first_token(client, form)
    # The entry supplies the secret every time, so no copy of it is kept, and there is nothing to refresh.
    return replace(signed_in, client_secret="", auth_method="none", refresh_token="", fingerprint=_fingerprint(known))


def serves(sign_in: SignIn, known: OAuthClient) -> bool:
    """Whether a stored token is fresh and came from these very credentials, so that a changed secret is tried."""
    return sign_in.fresh and sign_in.fingerprint == _fingerprint(known)


def _fingerprint(known: OAuthClient) -> str:
    return hashlib.sha256(json.dumps([known.client_id, known.client_secret, known.scopes]).encode()).hexdigest()


def _assertion(client_id: str, pem: str, issuer: str) -> str:
    """Proof that we hold the client's key (RFC 7523). It names the issuer, so that no other would take it."""
    try:
        import jwt
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric import ec, rsa
        from cryptography.hazmat.primitives.serialization import load_pem_private_key
    except ImportError:
        raise Failure("oauth", "signing with a private key needs an extra", "Install mcplumb[jwt].") from None

    unusable = Failure(
        "oauth",
        "the client's private key cannot be used",
        "Give an RSA or elliptic-curve key in PEM form, without a passphrase.",
    )
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        raise unusable from None
    if isinstance(key, rsa.RSAPrivateKey):
        algorithm = "RS256"
    elif isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVES:
        algorithm = _CURVES[key.curve.name]
    else:
        raise unusable

    now = int(time.time())
    claims = {
        "iss": client_id,
        "sub": client_id,
        "aud": issuer,
        "iat": now,
        "exp": now + _ASSERTION_SECONDS,
        "jti": secrets.token_urlsafe(16),
    }
    return jwt.encode(claims, key, algorithm)
