"""What every transport shares: matching replies to requests, and handing the rest to a listener."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Error
from mcplumb_verifier.protocol import Id, Json
from mcplumb_verifier.tasks import Tasks

_DRAIN_SECONDS = 1.0


class Listener:
    """Hears all that a server says besides replies. This one offers the server nothing."""

    wants_notifications = False  # Whether to open the stream on which a server speaks unasked.
    trace: Callable[[str], None] | None = None  # Gets the whole exchange, line by line.

    async def answer(self, request: Json) -> Json:
        """The whole reply to one of the server's requests."""
        if request["method"] == "ping":
            return protocol.success(request["id"], {})
        return protocol.error(request["id"], protocol.METHOD_NOT_FOUND, "Method not found")

    def on_notification(self, notification: Json) -> None:
        """A message from the server that wants no reply."""

    def on_sent(self, data: bytes) -> None:
        """A message on its way to the server."""
        if self.trace:
            self.trace(f"-> {data.decode()}")

    def on_received(self, data: bytes) -> None:
        """A line, event or body, be it a message or not. Raising a `Failure` ends the channel."""
        if self.trace:
            self.trace(f"<- {data.decode(errors='replace')}")

    def on_noise(self, line: bytes) -> None:
        """A line on a child's stdout that is not a message."""

    def on_stderr(self, chunk: bytes) -> None:
        """A piece of a child's log. Raising a `Failure` ends the channel."""


class Channel(ABC):
    """One connection to a server. A subclass writes messages, and gives what arrives to `_receive`."""

    transport: Literal["stdio", "http", "sse"]

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.has_replied = False
        self.broken: asyncio.Future[Error] = asyncio.Future()  # Gets the reason when the channel ends.
        self._waiting: dict[Id, asyncio.Future[Json]] = {}
        self._tasks = Tasks()

    @property
    def signed_in(self) -> bool:
        """Whether requests carry an OAuth token."""
        return False

    @abstractmethod
    async def _write(self, message: Json) -> None: ...

    async def send(self, message: Json) -> None:
        """Send a message without waiting for a reply."""
        if self.broken.done():
            raise self.broken.result()
        self.listener.on_sent(protocol.encode(message))
        await self._write(message)

    async def request(self, message: Json) -> Json:
        """The reply to `message`, be it a result or an error."""
        reply: asyncio.Future[Json] = asyncio.Future()
        ids = {message["id"]}
        if message["method"] in ("initialize", "server/discover"):
            ids.add(None)  # A server of the other era may not get as far as the id of an opening request.
        for id in ids:
            self._waiting[id] = reply
        sending = self._tasks.spawn(self._send_for(reply, message))
        try:
            return (await reply) | {"id": message["id"]}
        finally:
            for id in ids:
                self._waiting.pop(id, None)
            # Closing an HTTP response cancels its request; reading it to the end keeps the connection for the next.
            delay = 0 if reply.cancelled() else _DRAIN_SECONDS
            asyncio.get_running_loop().call_later(delay, sending.cancel)

    async def close(self) -> None:
        """End the connection, and fail the requests that still wait."""
        self._break(Error("the connection to the server was closed"))
        await self._tasks.cancel()

    def log(self) -> tuple[str, ...]:
        """The useful lines of the server's stderr."""
        return ()

    async def _send_for(self, reply: asyncio.Future[Json], message: Json) -> None:
        try:
            await self.send(message)
        except Exception as error:
            if not reply.done():
                reply.set_exception(error)

    def _awaits_reply(self, message: Json) -> bool:
        return protocol.is_request(message) and self._pending(message["id"]) is not None

    def _pending(self, id: Id) -> asyncio.Future[Json] | None:
        """Where the reply to a request goes, if that request still waits for one."""
        reply = self._waiting.get(id)
        if reply is None or reply.done():
            return None
        return reply

    def _receive(self, data: bytes) -> bool:
        """Take in a message or a batch, and say whether it was one."""
        self.listener.on_received(data)
        value = protocol.decode(data)
        batch = value if isinstance(value, list) else [value]
        messages = [item for item in batch if protocol.is_message(item)]
        for message in messages:
            # The server numbers its requests as it likes, so only a message without a method can be a reply.
            if "method" in message:
                self._tasks.spawn(self._deliver(message))
            elif reply := self._pending(message.get("id")):
                self.has_replied = True
                reply.set_result(message)
        return bool(messages)

    async def _deliver(self, message: Json) -> None:
        if not protocol.is_request(message):
            self.listener.on_notification(message)
            return
        with suppress(Error):  # Nobody waits for this, and our next request will meet the same failure.
            await self.send(await self.listener.answer(message))

    def _break(self, error: Error) -> None:
        if not self.broken.done():
            self.broken.set_result(error)
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(error)
