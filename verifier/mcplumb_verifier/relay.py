"""Serving a remote or filtered server on our own stdin and stdout, for a client that only starts programs."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress

from mcplumb_verifier import limits, protocol, signals
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.diagnosis import commands, logs
from mcplumb_verifier.errors import Error, with_name
from mcplumb_verifier.hiding import Hiding
from mcplumb_verifier.launch import Launch, Remote
from mcplumb_verifier.protocol import Json, dig
from mcplumb_verifier.serving import StdioServer
from mcplumb_verifier.session import Session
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
    return signals.run(_Relay(launch, tokens, Hiding(hides) if hides else None, name).serve())


class _Relay(StdioServer, Listener):
    """A server to our client, and a listener to the real server."""

    wants_notifications = True

    def __init__(self, launch: Launch, tokens: TokenStore | None, hiding: Hiding | None, name: str) -> None:
        super().__init__()
        self._session = Session(launch, self, tokens)
        self._hiding = hiding
        self._name = name
        self._initialize: Json = {}  # The client's, once it has been answered.
        self._in_order = asyncio.Lock()  # Nothing may overtake `initialize` or a notification.
        self._status = 0

    async def serve(self) -> int:
        async with self._session:
            await self.listen(_LAST_REPLIES_SECONDS)
        return self._status

    # From the client.

    async def take_notification(self, notification: Json) -> None:
        if self._hiding and self._hiding.refusal(notification):
            return
        try:
            async with self._in_order:
                self.obey_cancellation(notification)
                if self._session.channel:
                    async with self._session.within(limits.START_SECONDS):
                        await self._session.send(notification)
        except Error as error:
            self._log(error)

    async def take_request(self, request: Json) -> Json:
        if self._hiding and (refusal := self._hiding.refusal(request)):
            return refusal
        try:
            reply = await self._forward(request)
        except Error as error:
            if self._status == 0:
                self._status = 1
            return protocol.error(request["id"], protocol.INTERNAL_ERROR, self._explain(error))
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
                await self._session.send(protocol.notification(protocol.INITIALIZED))
        return await self._session.exchange(request)

    def _lost_remote(self) -> bool:
        """Whether to connect again. A proxy, a restart or a laptop's sleep can end the one stream of legacy SSE."""
        session = self._session
        return isinstance(session.launch, Remote) and not (session.greeting and session.alive)

    async def _greet(self, initialize: Json) -> Json:
        async with self._session.within(commands.default_timeout(self._session.launch)):
            await self._session.greet(initialize)
        self._initialize = initialize
        greeting = self._session.greeting
        if self._session.stateless:  # The session translates, so the client may keep the version that it knows.
            greeting = greeting | {"protocolVersion": dig(initialize, "params", "protocolVersion")}
        return protocol.success(initialize["id"], greeting)

    # From the server.

    async def answer(self, request: Json) -> Json:
        return await self.ask_client(request)

    def on_notification(self, notification: Json) -> None:
        if self._initialize and notification["method"] == "notifications/subscriptions/acknowledged":
            return  # With a client of the handshake era, it was the session that subscribed.
        self.write(notification)

    def on_noise(self, line: bytes) -> None:
        self.on_stderr(line + b"\n")

    def on_stderr(self, chunk: bytes) -> None:
        with suppress(OSError):
            sys.stderr.buffer.write(chunk)
            sys.stderr.buffer.flush()

    def _end_with_server(self) -> None:
        """From now on, end when the server's process does.

        This waits until the server has worked, as until then the client may try again, in another era or after a login.
        """
        channel = self._session.channel
        if channel and channel.transport == "stdio":
            channel.broken.remove_done_callback(self._on_broken)  # So that it is there only once.
            channel.broken.add_done_callback(self._on_broken)

    def _on_broken(self, broken: asyncio.Future[Error]) -> None:
        if self._session.channel and self._session.channel.broken is broken:  # Or we closed it ourselves.
            error = broken.result()
            self._log(error)
            self._status = error.exit_status if isinstance(error, logs.Ended) else 1
            self.ended.set()

    def _log(self, error: Error) -> None:
        self.on_stderr(f"mcplumb: {self._explain(error)}\n".encode(errors="replace"))

    def _explain(self, error: Error) -> str:
        return f"{self._name}: {error.message}. {with_name(error.hint, self._name)}".strip()
