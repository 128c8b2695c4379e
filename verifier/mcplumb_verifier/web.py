"""HTTP clients that are cheap to make. Take `httpx` from here too, so that it is never imported the slow way."""

import ssl
import sys
from functools import cached_property
from typing import Any

from mcplumb_verifier.errors import Failure

# httpx imports its own command line, and with it rich and click, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx  # noqa: E402

__all__ = ["async_client", "client", "httpx"]


def client(**options: Any) -> httpx.Client:
    return httpx.Client(**_defaults() | options)


def async_client(**options: Any) -> httpx.AsyncClient:
    return httpx.AsyncClient(**_defaults() | options)


def _defaults() -> dict[str, Any]:
    # A proxy cannot reach this machine's loopback, whatever NO_PROXY leaves out.
    unproxied = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])
    return {"verify": _LazyTls(ssl.PROTOCOL_TLS_CLIENT), "mounts": unproxied}


class _LazyTls(ssl.SSLContext):
    """Stands in for httpx's default context, whose certificates are slow to load, until a connection needs it."""

    @cached_property
    def _context(self) -> ssl.SSLContext:
        try:
            return httpx.create_ssl_context()
        except OSError as error:
            hint = "Point SSL_CERT_FILE at a file of PEM certificates, or unset it."
            raise Failure("tls", f"cannot load the trusted certificates: {error.strerror}", hint) from None

    def wrap_socket(self, *args: Any, **kwargs: Any) -> ssl.SSLSocket:
        return self._context.wrap_socket(*args, **kwargs)

    def wrap_bio(self, *args: Any, **kwargs: Any) -> ssl.SSLObject:
        return self._context.wrap_bio(*args, **kwargs)
