"""Serving a remote or filtered server on our own stdin and stdout, for a client that only starts programs."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mcplumb_verifier import limits, protocol, signals
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.channels.framing import Lines
from mcplumb_verifier.diagnosis import commands, logs
from mcplumb_verifier.errors import Error
from mcplumb_verifier.hiding import Hiding
from mcplumb_verifier.launch import Launch, Remote
from mcplumb_verifier.protocol import Id, Json, dig
from mcplumb_verifier.session import Session
from mcplumb_verifier.tasks import Tasks
from mcplumb_verifier.tokens import TokenStore

_LAST_REPLIES_SECONDS = 10.0


def relay(
    launch: Launch,
    *,
    tokens: TokenStore | None = None,
    hides: Callable[[str], bool] | None = None,
    name: str = "NAME",
) -> int:
    """Relay every message until the client or the server ends, and give the exit status.

    Tools for which `hides` is true can be neither listed nor called. `name` is the server's, for messages.
    """

    async def serve() -> int:
        return await _Relay(launch, tokens, Hiding(hides) if hides else None, name).serve()

    return signals.run(serve())


class _Relay(Listener):
    wants_notifications = True

    def __init__(self, launch: Launch, tokens: TokenStore | None, hiding: Hiding | None, name: str) -> None:
        self._session = Session(launch, self, tokens)
        self._hiding = hiding
        self._name = name
        self._initialize: Json = {}  # The client's, once it has been answered.
        self._tasks = Tasks()
        self._client_requests: dict[Id, asyncio.Task[Any]] = {}
        self._server_requests: dict[Id, asyncio.Future[Json]] = {}
        self._in_order = asyncio.Lock()  # Nothing may overtake `initialize` or a notification.
        self._ended = asyncio.Event()
        self._status = 0

    async def serve(self) -> int:
        async with self._session:
            threading.Thread(target=self._read_stdin, args=[asyncio.get_running_loop()], daemon=True).start()
            try:
                await self._ended.wait()
                await self._tasks.wait(_LAST_REPLIES_SECONDS)  # A script may write its requests and close the pipe.
            finally:
                await self._tasks.cancel()
        return self._status

    # From the client.

    def _read_stdin(self, loop: asyncio.AbstractEventLoop) -> None:
        # In a thread, since asyncio can watch neither a file nor a Windows pipe.
        lines = Lines()
        with suppress(RuntimeError):  # The loop has closed.
            try:
                while chunk := os.read(sys.stdin.fileno(), 65536):
                    for line in lines.feed(chunk):
                        loop.call_soon_threadsafe(self._take_line, line)
                loop.call_soon_threadsafe(self._take_line, lines.unfinished)
            except Error as error:
                self._log(self._explain(error))
                self._status = 1
            finally:
                loop.call_soon_threadsafe(self._ended.set)

    def _take_line(self, line: bytes) -> None:
        if not line.strip():
            return
        value = protocol.decode(line)
        if value is None:
            self._write(protocol.error(None, protocol.PARSE_ERROR, "Parse error"))
        elif isinstance(value, list) and value:
            self._tasks.spawn(self._reply_to_batch([self._tasks.spawn(self._handle(item)) for item in value]))
        else:
            self._tasks.spawn(self._reply_to(value))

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
        if "method" not in message:
            if (asked := self._server_requests.pop(message.get("id"), None)) and not asked.done():
                asked.set_result(message)
            return None
        if self._hiding and (refusal := self._hiding.refusal(message)):
            return refusal if protocol.is_request(message) else None
        if protocol.is_request(message):
            return await self._handle_request(message)
        await self._handle_notification(message)
        return None

    async def _handle_notification(self, message: Json) -> None:
        cancelled = dig(message, "params", "requestId") if message["method"] == "notifications/cancelled" else None
        try:
            async with self._in_order:
                if isinstance(cancelled, str | int) and (task := self._client_requests.get(cancelled)):
                    task.cancel()
                if self._session.channel:
                    await asyncio.wait_for(self._session.send(message), limits.START_SECONDS)
        except TimeoutError:
            self._log(self._explain(self._session.timed_out(limits.START_SECONDS)))
        except Error as error:
            self._log(self._explain(error))

    async def _handle_request(self, request: Json) -> Json:
        id = request["id"]
        if id in self._client_requests:
            return protocol.error(id, protocol.INVALID_REQUEST, "A request with this id is still running")
        self._client_requests[id] = asyncio.current_task()  # type: ignore[assignment]
        try:
            reply = await self._forward(request)
        except Error as error:
            self._status = self._status or 1
            return protocol.error(id, protocol.INTERNAL_ERROR, self._explain(error))
        finally:
            del self._client_requests[id]
        if "result" in reply:
            self._status = 0
            self._end_with_server()
        return self._hiding.censor(reply) if self._hiding else reply

    async def _forward(self, request: Json) -> Json:
        async with self._in_order:
            if request["method"] == "initialize":
                return await self._greet(request)
            if self._initialize and self._lost_remote():
                await self._greet(self._initialize)
                await self._session.send(protocol.notification("notifications/initialized"))
        return await self._session.exchange(request)

    def _lost_remote(self) -> bool:
        """Legacy SSE has no session but its stream, which a proxy, a restart or a laptop's sleep can end."""
        session = self._session
        connected = session.greeting and session.channel and not session.channel.broken.done()
        return isinstance(session.launch, Remote) and not connected

    async def _greet(self, initialize: Json) -> Json:
        seconds = commands.default_timeout(self._session.launch)
        try:
            async with asyncio.timeout(seconds):
                await self._session.greet(initialize)
        except TimeoutError:
            raise self._session.timed_out(seconds) from None
        self._initialize, greeting = initialize, self._session.greeting
        if self._session.stateless:  # The session translates, so the client may keep the version that it knows.
            greeting = greeting | {"protocolVersion": dig(initialize, "params", "protocolVersion")}
        return protocol.success(initialize["id"], greeting)

    # From the server.

    async def answer(self, request: Json) -> Json:
        reply = self._server_requests[request["id"]] = asyncio.Future()
        self._write(request)
        return await reply

    def on_notification(self, notification: Json) -> None:
        self._write(notification)

    def on_noise(self, line: bytes) -> None:
        self.on_stderr(line + b"\n")

    def on_stderr(self, chunk: bytes) -> None:
        with suppress(OSError):
            sys.stderr.buffer.write(chunk)
            sys.stderr.buffer.flush()

    def _end_with_server(self) -> None:
        """Not before the server has worked: until then the client may try again, in another era or after a login."""
        if (channel := self._session.channel) and channel.transport == "stdio":
            channel.broken.remove_done_callback(self._on_broken)
            channel.broken.add_done_callback(self._on_broken)

    def _on_broken(self, broken: asyncio.Future[Error]) -> None:
        if self._session.channel and self._session.channel.broken is broken:  # Or we closed it ourselves.
            error = broken.result()
            self._log(self._explain(error))
            self._status = error.exit_status if isinstance(error, logs.Ended) else 1
            self._ended.set()

    # Plumbing.

    def _write(self, value: Json | list[Json]) -> None:
        unwritten = memoryview(protocol.encode(value) + b"\n")
        try:
            while unwritten:
                unwritten = unwritten[os.write(sys.stdout.fileno(), unwritten) :]
        except OSError:  # The client has gone.
            self._ended.set()

    def _log(self, text: str) -> None:
        self.on_stderr(f"mcplumb: {text}\n".encode(errors="replace"))

    def _explain(self, error: Error) -> str:
        return f"{self._name}: {error.message}. {error.hint.replace('NAME', self._name)}".strip()
