"""Whose certificates are trusted: the system's authorities, the public ones, and those that variables add."""

import os
import ssl
from contextlib import suppress
from functools import cache
from pathlib import Path

# What OpenSSL, Node, requests and curl are told. In a company, some of these are usually set already.
VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def new_context() -> ssl.SSLContext:
    """A context for blocking connections. truststore locks it for a whole handshake, so a stalled one stalls all."""
    return _context(_named_places())


def shared_context() -> ssl.SSLContext:
    """The context for connections that never block. It is slow to make, and `list` may need it forty times."""
    return _cached_context(_named_places())


def advice() -> str:
    """What to do about a certificate that no trusted authority has signed."""
    for variable in VARIABLES:
        for place in _places_in(variable):
            try:
                _load(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), place)
            except OSError:
                return f"{variable} names {place}, which is not a readable file of PEM certificates. Correct it."
    return (
        "If your company's CA signed it, add that CA to the system's store, "
        "or name its PEM file in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE."
    )


def _context(named: tuple[Path, ...]) -> ssl.SSLContext:
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # On Linux truststore goes by OpenSSL's variables, which replace the system's store. They should only add to it.
    system = ssl.get_default_verify_paths()
    replaced = [system.openssl_cafile, system.openssl_capath] if named else []
    # The public roots are for a container that has no store.
    places = [Path(certifi.where()), *map(Path, replaced), *named]
    for place in dict.fromkeys(map(os.path.realpath, places)):
        with suppress(OSError):  # A stale variable matters only if a certificate is refused, and `advice` names it.
            _load(context, Path(place))
    return context


_cached_context = cache(_context)


def _named_places() -> tuple[Path, ...]:
    return tuple(place for variable in VARIABLES for place in _places_in(variable))


def _places_in(variable: str) -> list[Path]:
    text = os.environ.get(variable, "")
    if text.startswith("${"):  # A client has forwarded it although it is not set.
        return []
    names = text.split(os.pathsep)
    return [Path(os.path.expanduser(name)) for name in names if name]  # noqa: PTH111 (pathlib's raises on `~nobody`)


def _load(context: ssl.SSLContext, place: Path) -> None:
    if place.is_dir():
        context.load_verify_locations(capath=place)
    else:
        context.load_verify_locations(cafile=place)
