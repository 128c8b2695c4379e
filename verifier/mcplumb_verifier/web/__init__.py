"""The one HTTP client, for registries, handshakes and sign-in.

Left to itself, httpx sets up every proxy in the environment and loads its certificates as soon as a client is made.
One bad variable then breaks requests that would never use it, and a server on loopback waits for certificates that it
does not need. Here each request finds its own route, and a route is set up when it is first taken.
"""

import ssl
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import httpx

from mcplumb_verifier.web import certificates
from mcplumb_verifier.web.proxies import Proxy, blaming, proxy_for, socks_deadline

Pool = TypeVar("Pool", httpx.HTTPTransport, httpx.AsyncHTTPTransport)

# With a limit, long tool calls would hold up their own cancellation.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


def client(**options: Any) -> httpx.Client:
    """A client that threads may share. The options are those of `httpx.Client`."""
    return httpx.Client(transport=_Transport(), **options)


def async_client(**options: Any) -> httpx.AsyncClient:
    """The same for asyncio."""
    return httpx.AsyncClient(transport=_AsyncTransport(), **options)


class _Routes(Generic[Pool]):
    """A pool of connections for each route that has been taken."""

    def __init__(self, new_pool: type[Pool], tls_context: Callable[[], ssl.SSLContext]) -> None:
        self.pools: dict[tuple[Proxy | None, str], Pool] = {}
        self._new_pool: type[Pool] = new_pool
        self._tls_context = tls_context
        self._lock = threading.Lock()

    def pool(self, proxy: Proxy | None, scheme: str) -> Pool:
        with self._lock:
            if (proxy, scheme) not in self.pools:
                self.pools[proxy, scheme] = self._open(proxy, scheme)
            return self.pools[proxy, scheme]

    def _open(self, proxy: Proxy | None, scheme: str) -> Pool:
        through = None
        if proxy:
            proxy_tls = self._tls_context() if proxy.url.scheme == "https" else None
            through = httpx.Proxy(proxy.url, ssl_context=proxy_tls)
        # httpx wants a context even for plain http. An empty one costs nothing, and trusts nobody.
        tls = self._tls_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return self._new_pool(verify=tls, proxy=through, limits=_LIMITS)


class _Transport(httpx.BaseTransport):
    def __init__(self) -> None:
        self._routes = _Routes(httpx.HTTPTransport, certificates.new_context)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        pool = self._routes.pool(proxy, request.url.scheme)
        with blaming(proxy, request.url), socks_deadline(request):
            return pool.handle_request(request)

    def close(self) -> None:
        for pool in self._routes.pools.values():
            pool.close()


class _AsyncTransport(httpx.AsyncBaseTransport):
    def __init__(self) -> None:
        self._routes = _Routes(httpx.AsyncHTTPTransport, certificates.shared_context)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(request.url)
        pool = self._routes.pool(proxy, request.url.scheme)
        with blaming(proxy, request.url):
            return await pool.handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._routes.pools.values():
            await pool.aclose()
