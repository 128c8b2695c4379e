"""Being a server: JSON-RPC with a client on our own stdin and stdout."""

import asyncio
import os
import sys
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from mcplumb_verifier import protocol
from mcplumb_verifier.channels.framing import Messages, Overlong
from mcplumb_verifier.protocol import Id, Json, dig
from mcplumb_verifier.tasks import Tasks


class StdioServer(ABC):
    """A server on our own streams. A subclass says what to do with each request and notification.

    Each message is taken in a task of its own, and the tasks start in the order of the messages.
    """

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._tasks = Tasks()
        self._running: dict[Id, asyncio.Task[Any]] = {}  # The client's requests that we are answering.
        self._asked: dict[Id, asyncio.Future[Json]] = {}  # Ours that the client has yet to answer.

    @abstractmethod
    async def take_request(self, request: Json) -> Json:
        """The whole reply to one of the client's requests."""

    @abstractmethod
    async def take_notification(self, notification: Json) -> None:
        """Act on one of the client's notifications."""

    async def listen(self, last_replies_seconds: float) -> None:
        """Answer until `ended`, and then for a while longer: a script may write its requests and close the pipe."""
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        try:
            await self.ended.wait()
            await self._tasks.wait(last_replies_seconds)
        finally:
            await self._tasks.cancel()

    async def ask_client(self, request: Json) -> Json:
        """The client's reply to a request of ours."""
        reply: asyncio.Future[Json] = asyncio.Future()
        self._asked[request["id"]] = reply
        self.write(request)
        try:
            return await reply
        finally:
            self._asked.pop(request["id"], None)

    def obey_cancellation(self, notification: Json) -> None:
        """If the notification cancels a request, end that one without a reply."""
        id = dig(notification, "params", "requestId")
        if notification["method"] == "notifications/cancelled" and isinstance(id, str | int) and id in self._running:
            self._running[id].cancel()

    def write(self, value: Json | list[Json]) -> None:
        """Send the client a message or a batch."""
        unwritten = memoryview(protocol.encode(value) + b"\n")
        try:
            while unwritten:
                written = os.write(sys.stdout.fileno(), unwritten)
                unwritten = unwritten[written:]
        except OSError:  # The client has gone.
            self.ended.set()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        # In a thread, since asyncio can watch neither a file nor a Windows pipe.
        lines = Messages()
        with suppress(RuntimeError):  # The loop has closed.
            try:
                while chunk := os.read(sys.stdin.fileno(), 65536):
                    for line in lines.feed(chunk):
                        loop.call_soon_threadsafe(self._take_line, line)
                loop.call_soon_threadsafe(self._take_line, lines.unfinished)
            finally:
                loop.call_soon_threadsafe(self.ended.set)

    def _take_line(self, line: bytes | Overlong) -> None:
        if isinstance(line, Overlong):
            self._refuse(line)
            return
        if not line.strip():
            return
        value = protocol.decode(line)
        if value is None:
            self.write(protocol.error(None, protocol.PARSE_ERROR, "Parse error"))
        elif isinstance(value, list) and value:
            parts = [self._tasks.spawn(self._handle(item)) for item in value]
            self._tasks.spawn(self._reply_to_batch(parts))
        else:
            self._tasks.spawn(self._reply_to(value))

    def _refuse(self, message: Overlong) -> None:
        """Fail the one exchange that a message belongs to."""
        if message.is_request or message.id is None:
            self.write(message.refusal())
        else:
            self._tasks.spawn(self._handle(message.refusal()))

    async def _reply_to(self, message: Any) -> None:
        if reply := await self._handle(message):
            self.write(reply)

    async def _reply_to_batch(self, parts: list[asyncio.Task[Json | None]]) -> None:
        await asyncio.wait(parts)
        results = [part.result() for part in parts if not part.cancelled()]
        replies = [reply for reply in results if reply]
        if replies:
            self.write(replies)

    async def _handle(self, message: Any) -> Json | None:
        if not protocol.is_message(message):
            return protocol.error(None, protocol.INVALID_REQUEST, "Invalid request")
        if protocol.is_request(message):
            return await self._handle_request(message)
        if "method" in message:
            await self.take_notification(message)
            return None
        asked = self._asked.get(message.get("id"))
        if asked and not asked.done():
            asked.set_result(message)
        return None

    async def _handle_request(self, request: Json) -> Json:
        id = request["id"]
        if id in self._running:
            return protocol.error(id, protocol.INVALID_REQUEST, "A request with this id is still running")
        task = asyncio.current_task()
        assert task
        self._running[id] = task
        try:
            return await self.take_request(request)
        finally:
            del self._running[id]
