"""The token for each request to one server, and what it means when the server refuses."""

import threading
from contextlib import suppress
from dataclasses import replace

from mcplumb_verifier.diagnosis.network import parse_url
from mcplumb_verifier.errors import Failure, NeedsLogin
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth import client_credentials, grants, terms
from mcplumb_verifier.oauth.challenge import bearer_challenge
from mcplumb_verifier.oauth.departures import Unaccepted, trust_nothing
from mcplumb_verifier.oauth.discovery import advertises_oauth
from mcplumb_verifier.oauth.store import SignIn, Slot, slot_in_use
from mcplumb_verifier.protocol import excerpt
from mcplumb_verifier.tokens import InMemory, TokenStore

_SHORTEST_SCRUBBED = 8  # A shorter token would match innocent text.


def has_own_credentials(remote: Remote) -> bool:
    """Whether the entry itself says who we are, in which case no sign-in is used."""
    return "authorization" in map(str.lower, remote.headers) or bool(parse_url(remote.url).userinfo)


class Bearer:
    """The holder of one server's token, which threads may share.

    It reads the store once, and again only when a token has expired or is refused.
    """

    def __init__(self, remote: Remote, tokens: TokenStore | None) -> None:
        self._remote = remote
        self._own_credentials = has_own_credentials(remote)
        self._tokens = InMemory() if tokens is None or self._own_credentials else tokens
        self._lapse = "the sign-in has expired or was revoked"  # Why a sign-in no longer works.
        self._sign_in: SignIn | None = None
        self._secrets: frozenset[bytes] = frozenset()
        self._lock = threading.Lock()

    @property
    def has_token(self) -> bool:
        """Whether a sign-in with an access token has been read."""
        return bool(self._sign_in and self._sign_in.access_token)

    def current(self) -> str:
        """The access token to send, or "" if there is none."""
        with self._lock:
            sign_in = self._sign_in or self._adopt(self._stored())
            if self._remote.oauth.uses_client_credentials:
                # Without a token we are challenged, and the challenge says where to get the next.
                return sign_in.access_token if client_credentials.serves(sign_in, self._remote.oauth) else ""
            if sign_in.refresh_token and not sign_in.fresh:
                with suppress(Failure):  # The old token may still do. If not, its refusal brings another attempt.
                    sign_in = self._renew(sign_in.access_token)
            return sign_in.access_token

    def after_401(self, refused: str, challenge: str, *, renewed: bool) -> str:
        """Another token to try. If there is none, raises the reason."""
        if self._own_credentials:
            raise Failure(
                "rejected-token",
                "the server rejected the entry's credentials (HTTP 401)",
                "Check that the token is complete and current. To sign in instead, take it out of the entry.",
            )
        if renewed:
            raise Failure(
                "rejected-token", "the server rejected a new token from its own issuer", "Run `mcp reauth NAME`."
            )
        with self._lock:
            if self._remote.oauth.uses_client_credentials:
                return self._sign_in_as_client(refused, challenge).access_token
            if refused or self._stored().access_token:
                token = self._renew(refused).access_token
                if token and token != refused:
                    return token
            if self._sign_in and self._sign_in.issuer:
                raise NeedsLogin(self._lapse, challenge)
        if "resource_metadata" in bearer_challenge(challenge) or advertises_oauth(self._remote.url):
            raise NeedsLogin("the server asks you to sign in", challenge)
        raise Failure(
            "unauthorized",
            "the server wants credentials (HTTP 401), and offers no OAuth sign-in",
            "Give the entry a valid key or token, with --header or --bearer-token-env-var.",
        )

    def explain_403(self, challenge: str) -> Failure:
        """Why the server denied access. If it wants more scopes, they are noted for the next sign-in."""
        parameters = bearer_challenge(challenge)
        if parameters.get("error") != "insufficient_scope":
            return Failure(
                "forbidden",
                "the server denied access (HTTP 403)",
                "Check that the account or key may use this server, and that no firewall stands between.",
            )
        scopes = parameters.get("scope", "").split()
        wanted = self.scrub(" ".join(scopes).encode()).decode()
        message = f"the server needs more access: {excerpt(wanted or '?')}"
        if self._own_credentials:
            return Failure("forbidden", message, "Give the entry a token with that scope.")
        slot = self._slot()
        with self._lock, slot.locked():
            stored = slot.load()
            missing = [scope for scope in scopes if scope not in stored.scopes]
            if missing:
                stored = replace(stored, scopes=stored.scopes + missing)
                if self._remote.oauth.uses_client_credentials:
                    stored = replace(stored, access_token="")  # The next request gets one with that scope by itself.
                slot.save(stored)
            self._sign_in = None  # The login that we ask for happens in another process, and the next request needs it.
        return NeedsLogin(message, challenge)

    def scrub(self, data: bytes) -> bytes:
        """`data` without our tokens, which a server may quote in an error."""
        for secret in self._secrets:
            data = data.replace(secret, b"***")
        return data

    def _stored(self) -> SignIn:
        return self._slot().load()

    def _slot(self) -> Slot:
        """Where the sign-in is. It is looked up each time, since a login in another process may have moved it."""
        return slot_in_use(self._remote, self._tokens)

    def _renew(self, stale_token: str) -> SignIn:
        slot = self._slot()
        # A refresh token may be good for one use, so look again under the lock: another process may have used it.
        with slot.locked():
            sign_in = slot.load()
            if sign_in.refresh_token and (sign_in.access_token == stale_token or not sign_in.fresh):
                try:
                    sign_in = grants.refresh(sign_in)
                except grants.GrantRefused as refusal:
                    sign_in = replace(sign_in, refresh_token="")
                    if refusal.code != "invalid_grant":
                        self._lapse = f"the sign-in could not be renewed, as {refusal.message}"
                slot.save(sign_in)
        return self._adopt(sign_in)

    def _sign_in_as_client(self, refused: str, challenge: str) -> SignIn:
        slot = self._slot()
        with slot.locked():
            sign_in = slot.load()
            if sign_in.access_token == refused or not client_credentials.serves(sign_in, self._remote.oauth):
                try:
                    authority, blank = terms.settle(self._remote, challenge, sign_in, trust_nothing)
                except Unaccepted as unaccepted:  # The server is well, and only a login can accept this.
                    raise NeedsLogin(unaccepted.message, challenge, unaccepted.hint) from None
                sign_in = client_credentials.sign_in(self._remote.oauth, authority, blank)
                slot.save(sign_in)
        return self._adopt(sign_in)

    def _adopt(self, sign_in: SignIn) -> SignIn:
        self._sign_in = sign_in
        if len(sign_in.access_token) >= _SHORTEST_SCRUBBED:
            self._secrets |= {sign_in.access_token.encode()}
        return sign_in
