"""Streamable HTTP in both eras: one POST for each message, answered by JSON or by an event stream."""

import asyncio
from contextlib import suppress

import httpx

from mcplumb_verifier import limits, protocol
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.channels.endpoint import EVENT_STREAM
from mcplumb_verifier.channels.framing import Events
from mcplumb_verifier.channels.headers import Marks, marks_in, mirrored
from mcplumb_verifier.channels.remote import RemoteChannel
from mcplumb_verifier.diagnosis.network import media_type, unexpected
from mcplumb_verifier.errors import Error, Failure, Mismatch, NeedsLogin
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.protocol import INITIALIZED, Json, dig
from mcplumb_verifier.tokens import TokenStore

_SESSION = "Mcp-Session-Id"
_VERSION = "MCP-Protocol-Version"
_COURTESY_SECONDS = 0.5


class _SessionExpired(Failure):
    """The server has forgotten our session. A user sees this only if it forgets the next one too."""

    def __init__(self) -> None:
        super().__init__("session-lost", "the server keeps forgetting the session", "Look at the server's log.")


class HttpChannel(RemoteChannel):
    """A channel over streamable HTTP, which starts a new session when the server forgets the old one."""

    transport = "http"

    def __init__(self, remote: Remote, listener: Listener, tokens: TokenStore | None) -> None:
        super().__init__(remote, listener, tokens)
        self._session_headers: dict[str, str] = {}
        self._initialize: Json = {}  # The request that began the session.
        self._offered_session = ""
        self._renewing = asyncio.Lock()
        self._listening: asyncio.Task[None] | None = None
        self._stateless = False
        self._marks: dict[str, Marks] = {}  # By tool.

    async def request(self, message: Json) -> Json:
        if message["method"] == "initialize":
            return await self._start_session(message)
        session = self._session_headers
        try:
            reply = await super().request(message)
        except _SessionExpired:  # The server did not run the request, so it is safe to repeat.
            async with self._renewing:
                if self._session_headers is session:  # Otherwise another request has renewed it meanwhile.
                    await self._start_session(self._initialize)
                    await self.send(protocol.notification(INITIALIZED))
            reply = await super().request(message)
        if self._stateless and isinstance(tools := dig(reply, "result", "tools"), list):
            reply["result"]["tools"] = [tool for tool in tools if self._learn_marks(tool)]
        return reply

    async def _start_session(self, initialize: Json) -> Json:
        reply = await super().request(initialize)
        if version := dig(reply, "result", "protocolVersion"):
            self._initialize = initialize
            self._session_headers = {_VERSION: protocol.excerpt(version)}
            if self._offered_session:
                self._session_headers[_SESSION] = self._offered_session
        return reply

    def _learn_marks(self, tool: object) -> bool:
        """Note which of a tool's arguments go in headers, and say whether the tool may be offered."""
        marks = marks_in(dig(tool, "inputSchema"))
        self._marks[str(dig(tool, "name"))] = marks or {}
        return marks is not None

    async def _write(self, message: Json) -> None:
        if protocol.is_request(message):
            self._stateless = bool(protocol.stateless_version(message))
        elif self._stateless:
            return  # That era has only requests here; closing a response is how one is cancelled.

        events = Events()
        headers = self._headers_for(message)
        try:
            async with self._endpoint.stream("POST", headers, protocol.encode(message)) as response:
                if message.get("method") == "initialize":
                    self._offered_session = response.headers.get(_SESSION, "")
                if response.is_success and protocol.is_request(message) and media_type(response) == EVENT_STREAM:
                    await self._read_events(response, events)
                else:
                    await self._read_body(response, message)
        except Failure as failure:
            can_resume = failure.cause == "disconnected" and bool(events.last_id)
            if not can_resume:
                raise
        await self._resume(message, events)
        if message.get("method") == INITIALIZED and self.listener.wants_notifications:
            await self._start_listening()

    def _headers_for(self, message: Json) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
        if version := protocol.stateless_version(message):
            marks: Marks = {}
            if message["method"] == "tools/call":
                marks = self._marks.get(str(dig(message, "params", "name")), {})
            return headers | {_VERSION: version} | mirrored(message, marks)
        if message.get("method") == "initialize":
            return headers
        return headers | self._session_headers

    async def _read_body(self, response: httpx.Response, message: Json) -> None:
        if response.is_success and not protocol.is_request(message) and media_type(response) == EVENT_STREAM:
            return  # Nothing is owed, and the stream might never end.
        body = await self._endpoint.read(response)
        reply = protocol.decode(body)
        # The specification says 404, but many servers say 400 of a session that they have forgotten.
        forgotten = response.status_code == 404 or (response.status_code == 400 and b"session" in body.lower())
        if forgotten and _SESSION in response.request.headers:
            raise _SessionExpired
        if not protocol.is_request(message):
            if not response.is_success:
                raise unexpected(response, body)
            return
        if dig(reply, "error", "code") in protocol.STATELESS_ERRORS:
            self._receive(protocol.encode(reply | {"id": message["id"]}))  # These may come before the id is read.
        elif response.is_success or dig(reply, "id") == message["id"]:
            self._receive(body)
        if self._awaits_reply(message):
            raise unexpected(response, body)

    async def _read_events(self, response: httpx.Response, events: Events) -> None:
        async for name, data in self._endpoint.events(response, events):
            if name == b"endpoint":
                raise Mismatch("not-mcp", "the server answered a POST with a legacy event stream", "Check the URL.")
            if name == b"message":
                self._receive(data)

    async def _resume(self, message: Json, events: Events) -> None:
        """Follow a stream that ended before its reply, for as long as each attempt gets further."""
        resumed_at = ""
        while self._awaits_reply(message):
            if events.last_id == resumed_at or self._stateless:
                raise Failure(
                    "disconnected",
                    "the server ended its response without a reply",
                    "Try again, or look at the server's log.",
                )
            resumed_at = events.last_id
            await asyncio.sleep(events.retry_seconds)
            await self._get_events(events, asyncio.Event())

    async def _get_events(self, events: Events, opened: asyncio.Event) -> None:
        headers = self._session_headers | {"Accept": EVENT_STREAM}
        if events.last_id:
            headers["Last-Event-ID"] = events.last_id
        async with self._endpoint.stream("GET", headers) as response:
            opened.set()
            if not response.is_success or media_type(response) != EVENT_STREAM:
                raise unexpected(response)
            await self._read_events(response, events)

    async def _start_listening(self) -> None:
        if self._listening:
            self._listening.cancel()
        opened = asyncio.Event()
        self._listening = self._tasks.spawn(self._listen(opened))
        with suppress(TimeoutError):  # What a server says before this stream is open, it says to nobody.
            await asyncio.wait_for(opened.wait(), _COURTESY_SECONDS)

    async def _listen(self, opened: asyncio.Event) -> None:
        """Keep open the stream on which the server speaks unasked."""
        events = Events()
        backoff = 0.0
        while True:
            try:
                await self._get_events(events, opened)
                backoff = 0.0
            except (Mismatch, NeedsLogin):
                return  # The server offers no such stream, or not to this session.
            except Error:
                backoff = min(2 * backoff + 0.1, limits.RECONNECT_SECONDS)
            await asyncio.sleep(max(events.retry_seconds, 0.1) + backoff)

    async def _say_goodbye(self) -> None:
        # A DELETE can stop a server on Python SDK 1.9 for good, for every client. Sessions of its era are left open.
        if _SESSION in self._session_headers and self._session_headers[_VERSION] > "2025-03-26":
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(_COURTESY_SECONDS), self._endpoint.stream("DELETE", self._session_headers):
                    pass
