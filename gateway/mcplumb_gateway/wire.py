"""JSON-RPC on our own stdin and stdout, as a server."""

import asyncio
import itertools
import os
import sys
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from mcplumb_verifier import protocol
from mcplumb_verifier.channels.framing import Lines
from mcplumb_verifier.errors import Error
from mcplumb_verifier.protocol import Id, Json, dig
from mcplumb_verifier.tasks import Tasks

_LAST_REPLIES_SECONDS = 2.0


class Refusal(Error):
    """A JSON-RPC error: ours, or a server's on its way to the client."""

    def __init__(self, message: str, code: int = protocol.INVALID_PARAMS, data: Any = None) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Wire(ABC):
    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._fault: Error | None = None
        self._replies = Tasks()
        self._running: dict[Id, asyncio.Task[Any]] = {}
        self._asked: dict[Id, asyncio.Future[Json]] = {}
        self._ids = itertools.count(1)

    @abstractmethod
    async def respond(self, request: Json) -> Json:
        """The result of a request, or else a `Refusal`."""

    @abstractmethod
    async def on_notification(self, notification: Json) -> None: ...

    async def listen(self) -> None:
        """Answer until the client goes."""
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        try:
            await self.ended.wait()
            await self._replies.wait(_LAST_REPLIES_SECONDS)  # A script may write its requests and close the pipe.
        finally:
            await self._replies.cancel()
        if self._fault:
            raise self._fault

    async def ask(self, question: Json) -> Json:
        """The client's reply to a request, which gets an id of ours: several servers may use the same."""
        id = next(self._ids)
        reply = self._asked[id] = asyncio.Future()
        self._write(protocol.request(id, question["method"], question.get("params") or {}))
        try:
            return await reply
        finally:
            if self._asked.pop(id, None):
                self.notify("notifications/cancelled", {"requestId": id})

    def notify(self, method: str, params: Json) -> None:
        self._write(protocol.notification(method) | {"params": params})

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        # In a thread, since asyncio can watch neither a file nor a Windows pipe.
        lines = Lines()
        with suppress(RuntimeError):  # The loop has closed.
            try:
                while chunk := os.read(sys.stdin.fileno(), 65536):
                    for line in lines.feed(chunk):
                        loop.call_soon_threadsafe(self._take, line)
                loop.call_soon_threadsafe(self._take, lines.unfinished)
            except Error as error:
                self._fault = Error(f"The client broke a limit: {error.message}.")
            finally:
                loop.call_soon_threadsafe(self.ended.set)

    def _take(self, line: bytes) -> None:
        if not line.strip():
            return
        value = protocol.decode(line)
        if value is None:
            self._write(protocol.error(None, protocol.PARSE_ERROR, "Parse error"))
        elif isinstance(value, list) and value:
            self._replies.spawn(self._reply_to_batch([self._replies.spawn(self._handle(item)) for item in value]))
        else:
            self._replies.spawn(self._reply_to(value))

    async def _reply_to(self, message: Any) -> None:
        if reply := await self._handle(message):
            self._write(reply)

    async def _reply_to_batch(self, parts: list[asyncio.Task[Json | None]]) -> None:
        await asyncio.wait(parts)
        if replies := [reply for part in parts if not part.cancelled() and (reply := part.result())]:
            self._write(replies)

    async def _handle(self, message: Any) -> Json | None:
        if not protocol.is_message(message):
            return protocol.error(None, protocol.INVALID_REQUEST, "Invalid request")
        if protocol.is_request(message):
            return await self._handle_request(message)
        if "method" not in message:
            if (asked := self._asked.pop(message.get("id"), None)) and not asked.done():
                asked.set_result(message)
        elif message["method"] != "notifications/cancelled":
            await self.on_notification(message)
        elif isinstance(id := dig(message, "params", "requestId"), str | int) and id in self._running:
            self._running[id].cancel()
        return None

    async def _handle_request(self, request: Json) -> Json:
        id = request["id"]
        if id in self._running:
            return protocol.error(id, protocol.INVALID_REQUEST, "A request with this id is still running")
        self._running[id] = asyncio.current_task()  # type: ignore[assignment]
        try:
            return protocol.success(id, await self.respond(request))
        except Refusal as refusal:
            return {"jsonrpc": "2.0", "id": id, "error": refusal.error}
        finally:
            del self._running[id]

    def _write(self, value: Json | list[Json]) -> None:
        unwritten = memoryview(protocol.encode(value) + b"\n")
        try:
            while unwritten:
                unwritten = unwritten[os.write(sys.stdout.fileno(), unwritten) :]
        except OSError:  # The client has gone.
            self.ended.set()
