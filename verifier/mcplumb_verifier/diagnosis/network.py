"""Naming what went wrong on the way to a remote server. Nothing here repeats a header, query or password."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Failure, Mismatch
from mcplumb_verifier.urls import shown
from mcplumb_verifier.web import httpx

_CHECK_URL = "Check the URL; MCP endpoints usually end in /mcp or /sse."


def parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        parsed = base.join(url) if base else httpx.URL(url)
        parsed.raw_host.decode().encode("idna")  # The resolver would raise on an empty or overlong label.
        if parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    raise Failure("invalid-url", "the URL is not a valid http or https one", "Write it like https://example.com/mcp.")


@contextmanager
def proxy_errors() -> Iterator[None]:
    """Around making a client, which is when httpx reads the proxy variables."""
    try:
        yield
    except (ImportError, ValueError, httpx.InvalidURL):
        raise Failure(
            "proxy",
            "the proxy settings cannot be used",
            "Set HTTPS_PROXY and ALL_PROXY to http:// URLs, or unset them.",
        ) from None


@contextmanager
def network_errors(url: httpx.URL) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise _explain(error, url) from None


def _explain(error: Exception, url: httpx.URL) -> Failure:
    place = url.netloc.decode()
    for cause in _causes(error):
        if isinstance(cause, socket.gaierror):
            return Failure("dns", f"cannot resolve {url.host}", "Check the host's spelling, and your network or proxy.")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Failure(
                "tls",
                f"the certificate of {place} is not trusted: {cause.verify_message}",
                "If a private CA signed it, set SSL_CERT_FILE to that CA's certificate.",
            )
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx.ConnectError | ssl.SSLError):
            if isinstance(cause, ssl.SSLWantReadError):
                continue
            return Failure(
                "tls", f"the TLS handshake with {place} failed", "Check that this port serves https, not http."
            )
        if isinstance(cause, ConnectionRefusedError):
            return Failure("refused", f"{place} refused the connection", "Start the server, or check the port.")
    if isinstance(error, httpx.TimeoutException):
        return Failure("timeout", f"{place} did not respond in time", "Check the address, and your network or proxy.")
    if isinstance(error, httpx.ProxyError):
        return Failure("proxy", f"the proxy would not connect to {place}", "Check HTTPS_PROXY and NO_PROXY.")
    if isinstance(error, httpx.ConnectError):
        return Failure(
            "network", f"cannot connect to {place}: {error}", "Check your network, proxy and SSL_CERT_FILE settings."
        )
    return Failure(
        "disconnected",
        f"{place} dropped the connection or does not speak HTTP ({type(error).__name__})",
        "Check the URL's scheme and port, and the server's log.",
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        # anyio tries each of a host's addresses, and reports them as a group.
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__


def unexpected(response: httpx.Response, body: bytes = b"") -> Failure:
    """Why a response that holds no reply does not. 401, 403 and redirects are explained where they are met."""
    status = response.status_code
    answered = f"{shown(str(response.url))} answered HTTP {status}"
    reply = protocol.decode(body)
    if protocol.dig(reply, "error", "message"):
        answered += f": {protocol.error_text(reply)}"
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
    return protocol.excerpt(response.headers.get("content-type", "").partition(";")[0].lower())
