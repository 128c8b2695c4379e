"""The legacy transport: replies come down one event stream, whose first event says where to POST."""

import asyncio
from typing import Any

import httpx

from mcplumb_verifier import limits, protocol
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.channels.endpoint import EVENT_STREAM
from mcplumb_verifier.channels.framing import Events
from mcplumb_verifier.channels.remote import RemoteChannel
from mcplumb_verifier.diagnosis.network import media_type, unexpected
from mcplumb_verifier.errors import Error, Failure, Mismatch
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.protocol import Json
from mcplumb_verifier.tokens import TokenStore


class SseChannel(RemoteChannel):
    """A channel over legacy SSE, which lasts as long as its one event stream."""

    transport = "sse"

    def __init__(self, remote: Remote, listener: Listener, tokens: TokenStore | None) -> None:
        super().__init__(remote, listener, tokens)
        self._post_url: asyncio.Future[httpx.URL] = asyncio.Future()
        self._tasks.spawn(self._listen())

    async def _write(self, message: Json) -> None:
        outcomes: list[asyncio.Future[Any]] = [self._post_url, self.broken]
        await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
        if self.broken.done():
            raise self.broken.result()
        headers = {"Content-Type": "application/json"}
        body = protocol.encode(message)
        async with self._endpoint.stream("POST", headers, body, self._post_url.result()) as response:
            answer = await self._endpoint.read(response)
            if not response.is_success:
                raise unexpected(response, answer)

    async def _listen(self) -> None:
        try:
            async with self._endpoint.stream("GET", {"Accept": EVENT_STREAM}) as response:
                if not response.is_success or media_type(response) != EVENT_STREAM:
                    raise unexpected(response)
                await self._read(response)
        except Error as error:
            self._break(error)

    async def _read(self, response: httpx.Response) -> None:
        no_endpoint = Mismatch("not-mcp", "the event stream never said where to send messages", "Check the URL.")
        deadline = asyncio.get_running_loop().call_later(limits.PROBE_SECONDS, self._break, no_endpoint)
        async for name, data in self._endpoint.events(response, Events()):
            if name == b"message":
                self._receive(data)
            elif name == b"endpoint" and not self._post_url.done():
                self._post_url.set_result(self._endpoint.same_origin(data.decode(errors="replace"), response.url))
                deadline.cancel()
        if not self._post_url.done():
            raise no_endpoint
        raise Failure("disconnected", "the server closed its event stream", "Try again, or look at the server's log.")
