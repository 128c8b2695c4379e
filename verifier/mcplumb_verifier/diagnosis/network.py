"""Naming what went wrong on the way to a remote server. Nothing here repeats a header, query or password."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Failure, Mismatch, causes
from mcplumb_verifier.urls import shown
from mcplumb_verifier.web import certificates

_CHECK_URL = "Check the URL; MCP endpoints usually end in /mcp or /sse."
_CHECK_PROXY = "Check the proxy's address and any user and password in it, or list the host in NO_PROXY."


def parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    """An http or https URL, which may be relative to `base`. Raises a `Failure` for any other text."""
    try:
        parsed = base.join(url) if base else httpx.URL(url)
        parsed.raw_host.decode().encode("idna")  # The resolver would raise on an empty or overlong label.
        if parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    raise Failure("invalid-url", "the URL is not a valid http or https one", "Write it like https://example.com/mcp.")


@contextmanager
def network_errors(url: httpx.URL) -> Iterator[None]:
    """Turns the errors of a request to `url` into a `Failure` that explains them."""
    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise explain(error, url) from None


def explain(error: Exception, url: httpx.URL) -> Failure:
    """Why a request to `url` brought no response."""
    place = url.netloc.decode()
    if isinstance(error, httpx.ProxyError):
        return Failure("proxy", protocol.excerpt(error), _CHECK_PROXY)
    for cause in causes(error):
        if isinstance(cause, socket.gaierror):
            return Failure("dns", f"cannot resolve {url.host}", "Check the host's spelling, and your network or proxy.")
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = getattr(cause, "verify_message", cause)  # The systems' own verifiers do not always give one.
            return Failure("tls", f"the certificate of {place} is not trusted: {reason}", certificates.advice())
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx.ConnectError | ssl.SSLError):
            if isinstance(cause, ssl.SSLWantReadError):
                continue  # Not a fault: it is what led to the read that failed.
            return Failure(
                "tls", f"the TLS handshake with {place} failed", "Check that this port serves https, not http."
            )
        if isinstance(cause, ConnectionRefusedError):
            return Failure("refused", f"{place} refused the connection", "Start the server, or check the port.")
    if isinstance(error, httpx.TimeoutException):
        return Failure("timeout", f"{place} did not respond in time", "Check the address, and your network or proxy.")
    if isinstance(error, httpx.ConnectError):
        return Failure(
            "network",
            f"cannot connect to {place}: {error}",
            "Check your network, and whether it needs HTTPS_PROXY.",
        )
    return Failure(
        "disconnected",
        f"{place} dropped the connection or does not speak HTTP ({type(error).__name__})",
        "Check the URL's scheme and port, and the server's log.",
    )


def unexpected(response: httpx.Response, body: bytes = b"") -> Failure:
    """Why a response holds no reply. 401, 403 and redirects are explained where they are met."""
    status = response.status_code
    answered = f"{shown(str(response.url))} answered HTTP {status}"
    reply = protocol.decode(body)
    if protocol.dig(reply, "error", "message"):
        answered += f": {protocol.error_text(reply)}"
    if status == 407:
        return Failure("proxy", "the proxy wants a user and password (HTTP 407)", _CHECK_PROXY)
    if status == 429:
        return Failure("rate-limited", answered, "Wait a while and try again.")
    if status >= 500 and status != 501:  # That one is a file server's answer to any POST.
        return Failure("server-error", answered, "Try again later, or look at the server's log.")
    if status in (404, 410):
        return Mismatch("wrong-path", answered, _CHECK_URL)
    if response.is_success:
        return Mismatch("not-mcp", f"{answered} with {media_type(response) or 'a body'} that is not MCP", _CHECK_URL)
    return Mismatch("not-mcp", answered, _CHECK_URL)


def media_type(response: httpx.Response) -> str:
    """A response's content type, without parameters such as its charset."""
    kind, _, _ = response.headers.get("content-type", "").partition(";")
    return protocol.excerpt(kind.lower())
