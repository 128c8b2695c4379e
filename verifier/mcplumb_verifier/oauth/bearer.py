"""The token for each request to one server, and what it means when the server refuses."""

import threading
from contextlib import suppress
from dataclasses import replace

from mcplumb_verifier.diagnosis.network import parse_url
from mcplumb_verifier.errors import Failure, NeedsLogin
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth import grants
from mcplumb_verifier.oauth.challenge import bearer_challenge
from mcplumb_verifier.oauth.discovery import advertises_oauth
from mcplumb_verifier.oauth.store import SignIn, Slot
from mcplumb_verifier.protocol import excerpt
from mcplumb_verifier.tokens import TokenStore

_SHORTEST_SCRUBBED = 8  # A shorter token would match innocent text.


def has_own_credentials(remote: Remote) -> bool:
    return "authorization" in map(str.lower, remote.headers) or bool(parse_url(remote.url).userinfo)


class Bearer:
    """Reads the store once, and again only when a token has expired or is refused. Safe to share between threads."""

    def __init__(self, remote: Remote, tokens: TokenStore | None) -> None:
        self._url = remote.url
        self._own_credentials = has_own_credentials(remote)
        self._slot = Slot(remote.url, tokens) if tokens is not None and not self._own_credentials else None
        self._sign_in: SignIn | None = None
        self._secrets: frozenset[bytes] = frozenset()
        self._lock = threading.Lock()

    @property
    def has_token(self) -> bool:
        return bool(self._sign_in and self._sign_in.access_token)

    def current(self) -> str:
        """The access token to send, or "" if there is none."""
        with self._lock:
            if not self._slot:
                return ""
            sign_in = self._sign_in or self._adopt(self._slot.load())
            if sign_in.refresh_token and not sign_in.fresh:
                with suppress(Failure):  # The old token may still do. If not, its refusal brings another attempt.
                    sign_in = self._renew(self._slot, sign_in.access_token)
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
            if self._slot and (refused or self._slot.load().access_token):
                token = self._renew(self._slot, refused).access_token
                if token and token != refused:
                    return token
            if self._sign_in and self._sign_in.issuer:
                raise NeedsLogin("the sign-in has expired or was revoked", challenge)
        if "resource_metadata" in bearer_challenge(challenge) or advertises_oauth(self._url):
            raise NeedsLogin("the server asks you to sign in", challenge)
        raise Failure(
            "unauthorized",
            "the server wants credentials (HTTP 401), and offers no OAuth sign-in",
            "Give the entry a valid key or token, with --header or --bearer-token-env-var.",
        )

    def explain_403(self, challenge: str) -> Failure:
        parameters = bearer_challenge(challenge)
        if parameters.get("error") != "insufficient_scope":
            return Failure(
                "forbidden",
                "the server denied access (HTTP 403)",
                "Check that the account or key may use this server, and that no firewall stands between.",
            )
        scopes = parameters.get("scope", "").split()
        message = f"the server needs more access: {excerpt(self.scrub(' '.join(scopes).encode()).decode() or '?')}"
        if self._own_credentials:
            return Failure("forbidden", message, "Give the entry a token with that scope.")
        if self._slot:
            with self._slot.locked():
                stored = self._slot.load()
                if missing := [scope for scope in scopes if scope not in stored.scopes]:
                    self._slot.save(replace(stored, scopes=stored.scopes + missing))
            self._sign_in = None  # The login that we ask for happens in another process, and the next request needs it.
        return NeedsLogin(message, challenge)

    def scrub(self, data: bytes) -> bytes:
        """`data` without our tokens, which a server may quote in an error."""
        for secret in self._secrets:
            data = data.replace(secret, b"***")
        return data

    def _renew(self, slot: Slot, stale_token: str) -> SignIn:
        # A refresh token may be good for one use, so look again under the lock: another process may have used it.
        with slot.locked():
            sign_in = slot.load()
            if sign_in.refresh_token and (sign_in.access_token == stale_token or not sign_in.fresh):
                try:
                    sign_in = grants.refresh(sign_in)
                except grants.GrantRefused:
                    sign_in = replace(sign_in, refresh_token="")
                slot.save(sign_in)
        return self._adopt(sign_in)

    def _adopt(self, sign_in: SignIn) -> SignIn:
        self._sign_in = sign_in
        if len(sign_in.access_token) >= _SHORTEST_SCRUBBED:
            self._secrets |= {sign_in.access_token.encode()}
        return sign_in
