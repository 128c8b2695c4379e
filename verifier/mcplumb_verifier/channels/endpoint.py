"""HTTP requests to one remote server: its headers, its token, and redirects that stay on its origin."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager

import httpx

from mcplumb_verifier import limits, web
from mcplumb_verifier.channels.framing import Events, require_small
from mcplumb_verifier.channels.headers import TOKEN
from mcplumb_verifier.diagnosis.network import network_errors, parse_url
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.oauth.bearer import Bearer
from mcplumb_verifier.tokens import TokenStore
from mcplumb_verifier.urls import shown

EVENT_STREAM = "text/event-stream"


class Endpoint:
    """A remote server's address, with the HTTP client and the credentials for it."""

    def __init__(self, remote: Remote, tokens: TokenStore | None) -> None:
        self.url = parse_url(remote.url)
        headers = {name: _header_value(name, value) for name, value in remote.headers.items()}
        timeout = httpx.Timeout(None, connect=limits.CONNECT_SECONDS)  # A tool may rightly take hours.
        self._client = web.async_client(headers=headers, timeout=timeout)
        self.bearer = Bearer(remote, tokens)

    async def close(self) -> None:
        await self._client.aclose()

    @asynccontextmanager
    async def stream(
        self, method: str, headers: Mapping[str, str], body: bytes | None = None, url: httpx.URL | None = None
    ) -> AsyncIterator[httpx.Response]:
        """A response that is neither a redirect nor a refusal of our credentials."""
        url = url or self.url
        # Tokens are handled in threads: a keyring or a lock can block, and a refresh must not be cancelled half way.
        token = await asyncio.to_thread(self.bearer.current)
        renewed = False
        with network_errors(url):
            for _ in range(limits.REDIRECTS + 1):
                request = self._client.build_request(method, url, headers=httpx.Headers(headers, "utf-8"), content=body)
                if token:
                    request.headers["Authorization"] = f"Bearer {token}"
                async with aclosing(await self._client.send(request, stream=True)) as response:
                    challenge = response.headers.get("www-authenticate", "")
                    if response.has_redirect_location:
                        url = self._redirect(response)
                    elif response.status_code == 401:
                        token = await asyncio.to_thread(self.bearer.after_401, token, challenge, renewed=renewed)
                        renewed = True
                    elif response.status_code == 403:
                        raise await asyncio.to_thread(self.bearer.explain_403, challenge)
                    else:
                        yield response
                        return
        raise Failure("redirect", f"{shown(str(url))} redirects in a loop", "Check the URL.")

    async def read(self, response: httpx.Response) -> bytes:
        """A response's whole body, without any token of ours that it quotes."""
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            require_small(len(body))
        return self.bearer.scrub(bytes(body))

    async def events(self, response: httpx.Response, parser: Events) -> AsyncIterator[tuple[bytes, bytes]]:
        """The name and data of each event in a response, without any token of ours that it quotes."""
        parser.restart()
        async for chunk in response.aiter_bytes():
            for name, data in parser.feed(chunk):
                yield name, self.bearer.scrub(data)

    def same_origin(self, location: str, base: httpx.URL) -> httpx.URL:
        """Where the server sends us, provided that our headers and token may go there."""
        url = parse_url(location, base)
        if (url.scheme, url.netloc) != (self.url.scheme, self.url.netloc):
            raise Failure(
                "redirect",
                f"the server points to another origin, {shown(str(url))}",
                "If you trust that address with the entry's headers, make it the entry's URL.",
            )
        return url.copy_with(userinfo=self.url.userinfo)

    def _redirect(self, response: httpx.Response) -> httpx.URL:
        url = self.same_origin(response.headers["location"], response.url)
        if response.request.method != "GET" and response.status_code not in (307, 308):
            # Clients follow these with a GET, which loses the message.
            raise Failure(
                "redirect",
                f"the server redirects to {shown(str(url))} with HTTP {response.status_code}",
                "If that is its MCP endpoint, make it the entry's URL.",
            )
        return url


def _header_value(name: str, value: str) -> str:
    if not re.fullmatch(TOKEN, name):
        # Not quoted, since it is often a whole `Name: secret`.
        raise Failure("invalid-header", "a header's name is not valid", "Use letters, digits and `-` in header names.")
    if not re.fullmatch(r"[\t -~]*", value):
        raise Failure(
            "invalid-header",
            f"the value of the header {name} holds a line break, a control character or non-ASCII text",
            "Correct the value; a secret that was pasted or read from a file often ends in a newline.",
        )
    return value.strip()
