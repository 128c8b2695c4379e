"""What is kept of a sign-in, and under which key."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.tokens import TokenStore
from mcplumb_verifier.urls import shown

_LOCK_SECONDS = 60


@dataclass(frozen=True)
class SignIn:
    """Tokens with the issuer and client that they came from, so that they can never be shown to another."""

    issuer: str = ""
    resource: str = ""
    token_endpoint: str = ""
    revocation_endpoint: str = ""
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    auth_method: str = "none"
    access_token: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)
    renew_at: float | None = None  # Seconds since the epoch, a little before the access token expires.
    scopes: list[str] = field(default_factory=list)  # For the next login: those asked for, and those since demanded.

    @property
    def fresh(self) -> bool:
        return bool(self.access_token) and (self.renew_at is None or time.time() < self.renew_at)


class Draft:
    """A token store in memory, which keeps a sign-in from other processes until the server has accepted it."""

    def __init__(self, tokens: TokenStore) -> None:
        self._tokens = tokens
        self._values: dict[str, str] = {}

    def load(self, key: str) -> str | None:
        return self._values.get(key)

    def save(self, key: str, value: str) -> None:
        self._values[key] = value

    def delete(self, key: str) -> None:
        del self._values[key]

    def lock_path(self, key: str) -> Path:
        return self._tokens.lock_path(key)


class Slot:
    """One server's place in the token store."""

    def __init__(self, url: str, tokens: TokenStore) -> None:
        # The query can tell two servers apart, but may hold a secret, and keys are not secret.
        self._key = f"oauth {shown(url)} {hashlib.sha256(url.encode(errors='replace')).hexdigest()[:16]}"
        self._tokens = tokens

    def load(self) -> SignIn:
        """An empty sign-in if there is none, or a damaged one, which the next login replaces."""
        try:
            return SignIn(**json.loads(self._tokens.load(self._key) or "{}"))
        except (TypeError, ValueError):
            return SignIn()

    def save(self, sign_in: SignIn) -> None:
        self._tokens.save(self._key, json.dumps(asdict(sign_in)))

    def delete(self) -> None:
        self._tokens.delete(self._key)

    @contextmanager
    def locked(self) -> Iterator[None]:
        import filelock  # Here, as it is slow to import and most runs change nothing.

        try:
            lock = filelock.FileLock(self._tokens.lock_path(self._key)).acquire(_LOCK_SECONDS)
        except OSError as error:  # filelock's Timeout is one.
            raise Failure("token-store", f"cannot lock the stored sign-in: {error}", "Try again.") from None
        with lock:
            yield
