"""The system's keyring: Secret Service on Linux, the Keychain on macOS, and Credential Manager on Windows.

The keyring knows an entry by a service and a user name. Our user name is the item's id. A secret is kept under one
service, or on Windows under several, and the caller remembers which.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host

SERVICE = "mcplumb"
STORE_VARIABLE = "MCPLUMB_SECRET_STORE"  # "file" does without the keyring, for a session that cannot unlock it.

_PIECE_CHARACTERS = 640  # Credential Manager holds 2,560 bytes of UTF-16, and a character can take four.


def is_declined(host: Host) -> bool:
    """Whether the user has asked for files in place of the keyring."""
    return host.env.get(STORE_VARIABLE) == "file"


def save(host: Host, item: str, secret: str) -> list[str]:
    """Put a secret in the keyring. Returns the services that hold it, in order, or none if there is no keyring."""
    import keyring.errors

    pieces = _pieces(host, item, secret)
    with _errors(host):
        try:
            for service, piece in pieces.items():
                keyring.set_password(service, item, piece)
        except keyring.errors.NoKeyringError:
            return []
    # The null backend takes anything and keeps nothing.
    return list(pieces) if load(host, item, list(pieces)) == secret else []


def load(host: Host, item: str, services: Sequence[str]) -> str | None:
    """The secret, or None if it or any piece of it has been deleted from the keyring."""
    import keyring

    secret = ""
    with _errors(host):
        for service in services:
            piece = keyring.get_password(service, item)
            if piece is None:
                return None
            secret += piece
    return secret


def erase(host: Host, item: str, services: Sequence[str]) -> None:
    """Delete whatever is left of a secret."""
    import keyring.errors

    with _errors(host):
        for service in services:
            with suppress(keyring.errors.PasswordDeleteError):
                keyring.delete_password(service, item)


def _pieces(host: Host, item: str, secret: str) -> dict[str, str]:
    """What to keep under each service."""
    if host.platform != "win32":
        return {SERVICE: secret}
    # Credential Manager has one slot for a service. The library shuffles users through it without a lock, so two
    # processes could lose each other's secrets. Each piece therefore has a service that no other write has used.
    version = os.urandom(4).hex()
    starts = range(0, len(secret), _PIECE_CHARACTERS)
    return {f"{SERVICE}/{item}/{version}/{start}": secret[start : start + _PIECE_CHARACTERS] for start in starts}


@contextmanager
def _errors(host: Host) -> Iterator[None]:
    import keyring.errors

    way_round = f"To keep secrets in a private file instead, set {STORE_VARIABLE} to `file` and give them again."
    try:
        yield
    except keyring.errors.NoKeyringError:  # Its own text advises installing an unsafe one.
        hint = f"Run this in the desktop session that has it. {way_round}"
        raise Error("The OS keyring cannot be used: it cannot be reached from here", hint) from None
    except Exception as error:  # The backends pass on their systems' own errors, as Windows's does over SSH.
        unlock = "Unlock it with `security unlock-keychain`" if host.platform == "darwin" else "Unlock it"
        raise Error(f"The OS keyring cannot be used: {error}", f"{unlock} and try again. {way_round}") from None
