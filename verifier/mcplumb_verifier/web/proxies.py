"""Which proxy a request goes through, and what to say when that proxy fails."""

import socket
import ssl
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from mcplumb_verifier.errors import Failure, causes
from mcplumb_verifier.web.no_proxy import is_exempt, is_this_machine

_SCHEMES = ("http", "https", "socks5", "socks5h")


@dataclass(frozen=True)
class Proxy:
    """A proxy, with the setting that named it."""

    url: httpx.URL = field(repr=False)  # It may hold a password.
    setting: str  # Such as "HTTPS_PROXY".

    def __str__(self) -> str:
        return f"the proxy {self.url.netloc.decode()} ({self.setting})"


def proxy_for(url: httpx.URL) -> Proxy | None:
    """The proxy that the variables, or else the settings of macOS or Windows, name for this URL."""
    if is_this_machine(url.host):
        return None  # A proxy would reach its own loopback, not ours.
    # A client that forwards an unset variable to the launcher may give the reference itself, such as `${ALL_PROXY}`.
    settings = {kind: text for kind, text in urllib.request.getproxies().items() if not text.startswith("${")}
    kind = url.scheme if url.scheme in settings else "all"
    if not settings.get(kind, "").strip() or is_exempt(url, settings.get("no", "")):
        return None
    if urllib.request.getproxies_environment():
        return _parse(settings[kind], f"{kind.upper()}_PROXY")
    if urllib.request.proxy_bypass(url.host):
        return None
    return _parse(settings[kind], "the system's settings")


def _parse(address: str, setting: str) -> Proxy:
    address = address.strip().strip("\"'")  # cmd.exe's `set` keeps the quotes.
    if "://" not in address:
        address = f"http://{address}"
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(address)
        url.raw_host.decode().encode("idna")  # The resolver would raise on an empty or overlong label.
        if url.scheme == "socks":  # As GNOME writes it.
            url = url.copy_with(scheme="socks5")
        if url.scheme in _SCHEMES and url.host and 0 <= (url.port or 0) < 2**16:
            return Proxy(url, setting)
    raise Failure(
        "proxy",
        f"the proxy in {setting} is not an http, https or socks5 address",
        "Write it like http://proxy.example.com:8080, with any special character of a password percent-encoded.",
    )


@contextmanager
def blaming(proxy: Proxy | None, url: httpx.URL) -> Iterator[None]:
    """Turns the proxy's own failures into a `ProxyError` that names it. httpx reports most as if the server's."""
    if proxy is None:
        yield
        return
    from socksio import SOCKSError

    try:
        yield
    except httpx.ProxyError as error:
        raise httpx.ProxyError(f"{proxy} would not connect to {url.netloc.decode()}: {error}".rstrip(". ")) from None
    except SOCKSError:
        raise httpx.ProxyError(f"{proxy} does not answer as a SOCKS5 proxy") from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        if any(isinstance(cause, ssl.SSLError) for cause in causes(error)):
            raise
        raise httpx.ProxyError(f"cannot connect through {proxy}: {str(error) or 'timed out'}") from None


@contextmanager
def socks_deadline(request: httpx.Request) -> Iterator[None]:
    """Limits the time for greeting a SOCKS proxy.

    httpcore sets no timeout for that, and an HTTP proxy that was taken for a SOCKS one never answers.
    """
    timers: list[threading.Timer] = []

    def hang_up(connection: socket.socket) -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def watch(event: str, facts: dict[str, Any]) -> None:
        if event == "socks.setup_socks5_connection.started":
            seconds = request.extensions["timeout"]["connect"]
            connection = facts["stream"].get_extra_info("socket")
            timer = threading.Timer(seconds, hang_up, [connection])
            timers.append(timer)
            timer.start()
        elif event == "socks.setup_socks5_connection.complete":
            timers[-1].cancel()

    request.extensions["trace"] = watch
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
