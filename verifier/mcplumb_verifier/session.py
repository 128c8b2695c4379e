"""A conversation with one server, in whichever protocol era and over whichever transport it has."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Self

from mcplumb_verifier import limits, protocol
from mcplumb_verifier.channels.base import Channel, Listener
from mcplumb_verifier.diagnosis.logs import Ended, announces_port
from mcplumb_verifier.errors import Error, Failure, Mismatch, NeedsLogin
from mcplumb_verifier.launch import Launch, Remote, Stdio
from mcplumb_verifier.protocol import HANDSHAKE_VERSIONS, INITIALIZED, META, STATELESS_VERSION, Json, dig
from mcplumb_verifier.subscriptions import LIST_CHANGES, Subscriptions
from mcplumb_verifier.tokens import TokenStore


class Rejected(Mismatch):
    """The server replied with a JSON-RPC error."""

    def __init__(self, method: str, reply: Json) -> None:
        self.code = dig(reply, "error", "code")
        self.versions = protocol.strings(dig(reply, "error", "data", "supported"))
        super().__init__(
            "unsupported-protocol" if self.code == protocol.UNSUPPORTED_VERSION else "rejected",
            f"the server rejected {method}: {protocol.error_text(reply)}",
            "Check that it is an MCP server and has the settings that it needs; --debug shows the exchange.",
        )


@dataclass
class Session:
    launch: Launch
    listener: Listener = field(default_factory=Listener)
    tokens: TokenStore | None = None

    def __post_init__(self) -> None:
        self.channel: Channel | None = None
        self.greeting: Json = {}  # The result of `initialize`, or that of `server/discover` in the same shape.
        self.warnings: list[str] = []
        self._hello: Json = {}
        self._subscriptions = Subscriptions()
        self._ids = itertools.count(1)
        self._transport = "sse" if isinstance(self.launch, Remote) and self.launch.transport == "sse" else "http"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def stateless(self) -> bool:
        return self.greeting.get("protocolVersion") == STATELESS_VERSION

    async def open(self, capabilities: Json | None = None) -> None:
        """Do the whole handshake in our own name."""
        version = self.launch.protocol if self.launch.protocol in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
        hello = {"protocolVersion": version, "capabilities": capabilities or {}, "clientInfo": protocol.CLIENT_INFO}
        await self.greet(protocol.request(next(self._ids), "initialize", hello))
        if (version := self.greeting["protocolVersion"]) not in (*HANDSHAKE_VERSIONS, STATELESS_VERSION):
            raise Failure(
                "unsupported-protocol",
                f"the server speaks protocol version {protocol.excerpt(version)}, which is unknown here",
                "Update the server or mcplumb, whichever is older.",
            )
        await self.send(protocol.notification(INITIALIZED))

    async def greet(self, initialize: Json) -> None:
        """Find the server's transport and era, and set `greeting`."""
        self._hello, self.greeting = initialize.get("params") or {}, {}
        # Old servers do not survive the `server/discover` that a relayed client tries first: they hang or exit.
        if self.channel and (self.channel.broken.done() or not self.channel.has_replied):
            await self.close()
        probed = self.channel is not None
        try:
            await self._find_era(initialize)
        except Ended:
            if not probed:
                raise
            await self.greet(initialize)
        except Mismatch as mismatch:
            if isinstance(self.launch, Stdio) or isinstance(mismatch, Rejected):
                raise
            await self._try_other_transport(self.launch, initialize, mismatch)

    async def send(self, message: Json) -> None:
        """Send a notification."""
        if not self.stateless or message["method"] == "notifications/cancelled":
            await self._connected().send(message)
        elif message["method"] == INITIALIZED and self.listener.wants_notifications:
            self._subscribe("lists", LIST_CHANGES)

    async def exchange(self, request: Json) -> Json:
        """The reply to a request. One in the shape of the handshake era is translated for a stateless server."""
        if not self.stateless or protocol.stateless_version(request):
            return await self._request(request)
        if await self._stand_in(request):
            return protocol.success(request["id"], {})
        attempt = stamped = protocol.as_stateless(request, self._hello)
        for _ in range(limits.INPUT_ROUNDS):
            reply = await self._request(attempt)
            if dig(reply, "result", "resultType") != "input_required":
                return reply | {"id": request["id"]}
            attempt = protocol.with_params(stamped, **await self._inputs(reply["result"])) | {"id": self._aside_id()}
        raise Failure(
            "bad-reply", f"the server still wants input after {limits.INPUT_ROUNDS} rounds", "Tell its maker."
        )

    async def call(self, method: str, params: Json | None = None) -> Json:
        """The result of a request of our own."""
        return _result(method, await self.exchange(protocol.request(next(self._ids), method, params or {})))

    async def list_tools(self, meta: Json | None = None) -> list[Json]:
        return await self.list_all("tools/list", "tools", meta=meta)

    async def list_all(self, method: str, kind: str, key: str = "name", meta: Json | None = None) -> list[Json]:
        """The items on every page. `meta` is that of a relayed client, in whose name we then ask."""
        items: dict[str, Json] = {}
        cursors: set[str] = set()
        params: Json = {"_meta": meta} if meta else {}
        for _ in range(limits.PAGES):
            request = protocol.request(self._aside_id() if meta else next(self._ids), method, params)
            page = _result(method, await self.exchange(request))
            listed = page.get(kind)
            if not isinstance(listed, list) or not all(isinstance(dig(item, key), str) for item in listed):
                raise _bad_reply(method)
            items |= {item[key]: item for item in listed}
            cursor = page.get("nextCursor")
            if not isinstance(cursor, str):
                return list(items.values())
            if cursor in cursors:
                self.warnings.append("the server repeats a page of its tool list, so some clients may never finish it")
                return list(items.values())
            cursors.add(cursor)
            params = params | {"cursor": cursor}
        raise Failure("too-many-pages", f"the tool list goes on past {limits.PAGES} pages", "Tell the server's maker.")

    @asynccontextmanager
    async def within(self, seconds: float) -> AsyncIterator[None]:
        """A time limit, whose `Failure` says how far the server got."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise self._timed_out(seconds) from None

    def _timed_out(self, seconds: float) -> Failure:
        what = "shook hands, but then did not answer" if self.greeting else "did not answer"
        doubt = "it serves MCP on stdio and waits for no prompt" if isinstance(self.launch, Stdio) else "it is healthy"
        hint = f"Check that {doubt}, or allow more with --timeout."
        if not self.greeting and self.channel and announces_port(self.channel.log()):
            hint = "It seems to serve HTTP. Give it its arguments for stdio, or run it yourself and use --url."
        return Failure("timeout", f"the server {what} within {seconds:g} s", hint)

    async def close(self) -> None:
        channel, self.channel = self.channel, None
        try:
            await self._subscriptions.close()
        finally:
            if channel:
                await channel.close()

    async def _stand_in(self, request: Json) -> bool:
        """Act on a request that the stateless era does not have, and say whether it was one."""
        match request["method"], dig(request, "params", "uri"):
            case "resources/subscribe", str(uri):
                self._subscribe(f"resource {uri}", {"resourceSubscriptions": [uri]})
            case "resources/unsubscribe", str(uri):
                await self._subscriptions.cancel(f"resource {uri}")
            case method, _:
                return method in ("ping", "logging/setLevel")
        return True

    def _subscribe(self, topic: str, wanted: Json) -> None:
        request = protocol.request(self._aside_id(), "subscriptions/listen", {"notifications": wanted})
        self._subscriptions.open(topic, self._connected(), protocol.as_stateless(request, self._hello))

    def _connected(self) -> Channel:
        # Imported as needed, since a check of local servers should not wait for httpx, nor a remote one for psutil.
        if self.channel:
            return self.channel
        if isinstance(self.launch, Stdio):
            from mcplumb_verifier.channels.stdio import StdioChannel

            self.channel = StdioChannel(self.launch, self.listener)
        else:
            from mcplumb_verifier.channels.http import HttpChannel
            from mcplumb_verifier.channels.sse import SseChannel

            kind = SseChannel if self._transport == "sse" else HttpChannel
            self.channel = kind(self.launch, self.listener, self.tokens)
        return self.channel

    async def _try_other_transport(self, remote: Remote, initialize: Json, mismatch: Mismatch) -> None:
        """Fall back if the entry leaves the transport open. If it does not, find out whether it names the wrong one."""
        tried = self._transport
        other = "http" if tried == "sse" else "sse"
        await self.close()
        self._transport = other
        try:
            await self._find_era(initialize)
            if remote.transport != "auto":
                raise Failure(
                    "wrong-transport",
                    f"the server's transport is {other}, not {tried}",
                    f"Set the entry's type to {other} (--transport {other}).",
                )
        except Failure as failure:
            await self.close()
            self._transport, self.greeting = tried, {}
            raise (mismatch if isinstance(failure, Mismatch) else failure) from None

    async def _find_era(self, initialize: Json) -> None:
        # The specification opens with `server/discover`, but that crashes servers built on older SDKs.
        if self.launch.protocol == STATELESS_VERSION:
            with suppress(Mismatch):
                return await self._discover()
            await self.close()
        started = time.monotonic()
        try:
            reply = await self._connected().request(initialize)
            greeting = _result("initialize", reply)
        except Mismatch as mismatch:
            patience = limits.PROBE_SECONDS + time.monotonic() - started
            return await self._discover_instead(mismatch, patience)
        if not isinstance(greeting.get("protocolVersion"), str):
            raise _bad_reply("initialize")
        self.greeting = greeting
        return None

    async def _discover_instead(self, mismatch: Mismatch, patience: float) -> None:
        """Try the stateless era. Unless the server turns out to know it, `mismatch` was its real answer."""
        log = self._connected().log()
        # A child may have exited on `initialize`, or be set in the era of its first message: start it once more.
        for restart in (False, True) if isinstance(self.launch, Stdio) else (False,):
            if restart:
                await self.close()
            try:
                return await asyncio.wait_for(self._discover(), patience)
            except (Failure, TimeoutError) as error:
                if isinstance(error, NeedsLogin) or (
                    isinstance(error, Rejected) and error.code in protocol.STATELESS_ERRORS
                ):
                    raise
        mismatch.stderr = log
        raise mismatch

    async def _discover(self, *, retry: bool = True) -> None:
        request = protocol.request(self._aside_id(), "server/discover", {})
        reply = await self._connected().request(protocol.as_stateless(request, self._hello))
        try:
            result = _result("server/discover", reply)
        except Rejected as rejected:
            if retry and STATELESS_VERSION in rejected.versions:
                return await self._discover(retry=False)
            raise
        if STATELESS_VERSION not in protocol.strings(result.get("supportedVersions")):
            raise Mismatch("unsupported-protocol", f"the server does not speak {STATELESS_VERSION}")
        self.greeting = {key: result[key] for key in ("capabilities", "instructions") if key in result} | {
            "protocolVersion": STATELESS_VERSION,
            "serverInfo": dig(result, "_meta", f"{META}serverInfo") or {"name": "", "version": ""},
        }
        return None

    async def _request(self, request: Json) -> Json:
        reply = await self._connected().request(request)
        if request["method"] == "tools/call" and dig(reply, "error", "code") == protocol.HEADER_MISMATCH:
            # The call did not run: it lacked headers that the tool's schema asks for, and listing teaches us those.
            meta = dig(request, "params", "_meta") or {}
            await self.list_tools({key: value for key, value in meta.items() if key.startswith(META)})
            reply = await self._connected().request(request)
        return reply

    async def _inputs(self, result: Json) -> Json:
        """The params that answer an `input_required` result, got by asking the listener as an older server would."""
        params = {key: result[key] for key in ["requestState"] if key in result}
        questions = result.get("inputRequests")
        for key, question in questions.items() if isinstance(questions, dict) else ():
            method = str(dig(question, "method"))
            reply = await self.listener.answer(
                protocol.request(self._aside_id(), method, dig(question, "params") or {})
            )
            if "result" not in reply:
                raise Error(f"the server needs {protocol.excerpt(method)}, which the client did not answer")
            params.setdefault("inputResponses", {})[key] = reply["result"]
        return params

    def _aside_id(self) -> str:
        """An id that no relayed request will have."""
        return f"mcplumb-{next(self._ids)}"


def _result(method: str, reply: Json) -> Json:
    if reply.get("error") is not None:
        raise Rejected(method, reply)
    if not isinstance(result := reply.get("result"), dict):
        raise _bad_reply(method)
    return result


def _bad_reply(method: str) -> Failure:
    return Failure(
        "bad-reply",
        f"the reply to {method} is not in the shape that MCP gives it",
        "Check that it is an MCP server; --debug shows the exchange.",
    )
