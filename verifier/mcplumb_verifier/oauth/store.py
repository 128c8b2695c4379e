"""What is kept of a sign-in, and under which key.

A sign-in belongs to an account at one exact URL. An account is whatever the caller names, such as an entry in a config
file. A sign-in that was made for no account belongs to the URL, and serves each account that has none of its own.
Release 0.1 stored them all that way.
"""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field

from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.tokens import TokenStore
from mcplumb_verifier.urls import shown

_LOCK_SECONDS = 60
_INDEX = "oauth accounts"  # A store cannot list its keys, so this one holds each account's URLs, as digests.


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
    redirect_uri: str = ""
    fingerprint: str = field(default="", repr=False)  # Of the client credentials, if they alone got the token.
    access_token: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)
    renew_at: float | None = None  # Seconds since the epoch, a little before the access token expires.
    scopes: list[str] = field(default_factory=list)  # For the next login: those asked for, and those since demanded.
    accepted: list[str] = field(default_factory=list)  # The keys of the departures that the user has accepted.

    @property
    def fresh(self) -> bool:
        """Whether there is an access token that need not be renewed yet."""
        return bool(self.access_token) and (self.renew_at is None or time.time() < self.renew_at)


class Slot:
    """One sign-in's place in the token store."""

    def __init__(self, key: str, tokens: TokenStore) -> None:
        self._key = key
        self._tokens = tokens

    @property
    def filled(self) -> bool:
        """Whether anything is stored here, be it only an empty sign-in."""
        return self._tokens.load(self._key) is not None

    def load(self) -> SignIn:
        """The sign-in. It is empty if there is none, or a damaged one, which the next login replaces."""
        try:
            return SignIn(**json.loads(self._tokens.load(self._key) or "{}"))
        except (TypeError, ValueError):
            return SignIn()

    def save(self, sign_in: SignIn) -> None:
        self._tokens.save(self._key, json.dumps(asdict(sign_in)))

    def delete(self) -> None:
        if self.filled:
            self._tokens.delete(self._key)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes from changing it."""
        with _locked(self._tokens, self._key):
            yield


class AccountSlot(Slot):
    """The place of an account's own sign-in at one URL. The index lists it while it is filled."""

    def __init__(self, account: str, url_digest: str, tokens: TokenStore) -> None:
        super().__init__(f"oauth of {account} at {url_digest}", tokens)
        self._row = [account, url_digest]

    def save(self, sign_in: SignIn) -> None:
        self._update_index(listed=True)
        super().save(sign_in)

    def delete(self) -> None:
        super().delete()
        self._update_index(listed=False)

    def _update_index(self, *, listed: bool) -> None:
        with _locked(self._tokens, _INDEX):
            before = _index(self._tokens)
            was_listed = self._row in before
            if was_listed == listed:
                return
            rows = [row for row in before if row != self._row]
            if listed:
                rows.append(self._row)
            if rows:
                self._tokens.save(_INDEX, json.dumps(rows))
            else:
                self._tokens.delete(_INDEX)


def url_slot(url: str, tokens: TokenStore) -> Slot:
    """The place of the sign-in that belongs to a URL rather than to an account."""
    return Slot(f"oauth {shown(url)} {_digest(url)}", tokens)


def own_slot(remote: Remote, tokens: TokenStore) -> Slot:
    """Where a new sign-in to this server goes."""
    if remote.account:
        return AccountSlot(remote.account, _digest(remote.url), tokens)
    return url_slot(remote.url, tokens)


def slot_in_use(remote: Remote, tokens: TokenStore) -> Slot:
    """Where this server's token comes from. It is renewed in place: a copy's refresh token would soon be spent."""
    own, shared = own_slot(remote, tokens), url_slot(remote.url, tokens)
    if remote.oauth.uses_client_credentials or not shared.filled or own.filled:
        return own
    return shared


def slots_at(url: str, tokens: TokenStore) -> list[Slot]:
    """The place of every sign-in at a URL, whoever's it is."""
    owned = [AccountSlot(account, digest, tokens) for account, digest in _index(tokens) if digest == _digest(url)]
    return [url_slot(url, tokens), *owned]


def accounts(tokens: TokenStore) -> list[str]:
    """Every account that has a sign-in of its own."""
    return list(dict.fromkeys(account for account, _ in _index(tokens)))


def move_account(tokens: TokenStore, old: str, new: str) -> None:
    """Give all of one account's sign-ins to another."""
    if old == new:
        return
    for account, digest in _index(tokens):
        if account == old:
            source, target = AccountSlot(old, digest, tokens), AccountSlot(new, digest, tokens)
            with source.locked(), target.locked():
                target.save(source.load())
                source.delete()


def _digest(url: str) -> str:
    """The query can tell two servers apart, but may hold a secret, and keys are not secret."""
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:16]


def _index(tokens: TokenStore) -> list[list[str]]:
    """Pairs of an account and a URL's digest. A damaged index is built anew as sign-ins are renewed."""
    try:
        return [[account, digest] for account, digest in json.loads(tokens.load(_INDEX) or "[]")]
    except (TypeError, ValueError):
        return []


@contextmanager
def _locked(tokens: TokenStore, key: str) -> Iterator[None]:
    import filelock  # Here, as it is slow to import and most runs change nothing.

    with ExitStack() as held:
        try:
            if path := tokens.lock_path(key):
                held.enter_context(filelock.FileLock(path).acquire(_LOCK_SECONDS))
        except OSError as error:  # filelock's Timeout is one.
            raise Failure("token-store", f"cannot lock the stored sign-in: {error}", "Try again.") from None
        yield
