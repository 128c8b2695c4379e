"""A conversation with one server, in whichever protocol era and over whichever transport it has."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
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


class Session:
    """The client's side of a conversation. Its callers speak as in the handshake era, whatever the server's is."""

    def __init__(self, launch: Launch, listener: Listener | None = None, tokens: TokenStore | None = None) -> None:
        self.launch = launch
        self.listener = listener or Listener()
        self.tokens = tokens
        self.channel: Channel | None = None
        self.greeting: Json = {}  # The result of `initialize`, or that of `server/discover` in the same shape.
        self.warnings: list[str] = []
        self._hello: Json = {}  # The params of `initialize`.
        self._subscriptions = Subscriptions()
        self._ids = itertools.count(1)
        self._transport = "sse" if isinstance(self.launch, Remote) and self.launch.transport == "sse" else "http"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def stateless(self) -> bool:
        """Whether the server has turned out to be of the stateless era."""
        return self.greeting.get("protocolVersion") == STATELESS_VERSION

    @property
    def alive(self) -> bool:
        """Whether the process or the connection is still there. The server may have stopped answering even so."""
        return self.channel is not None and not self.channel.broken.done()

    @property
    def instructions(self) -> str:
        """What the server asks a client to tell the model."""
        text = self.greeting.get("instructions")
        return text if isinstance(text, str) else ""

    def log(self) -> tuple[str, ...]:
        """The useful lines of the server's stderr."""
        return self.channel.log() if self.channel else ()

    async def open(self, capabilities: Json | None = None) -> None:
        """Do the whole handshake in our own name."""
        version = self.launch.protocol if self.launch.protocol in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
        hello = {"protocolVersion": version, "capabilities": capabilities or {}, "clientInfo": protocol.CLIENT_INFO}
        await self.greet(protocol.request(next(self._ids), "initialize", hello))
        version = self.greeting["protocolVersion"]
        if version not in (*HANDSHAKE_VERSIONS, STATELESS_VERSION):
            raise Failure(
                "unsupported-protocol",
                f"the server speaks protocol version {protocol.excerpt(version)}, which is unknown here",
                "Update the server or mcplumb, whichever is older.",
            )
        await self.send(protocol.notification(INITIALIZED))

    async def greet(self, initialize: Json) -> None:
        """Find the server's transport and era, and set `greeting`."""
        self._hello = initialize.get("params") or {}
        self.greeting = {}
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
        stamped = protocol.as_stateless(request, self._hello)
        attempt = stamped
        for _ in range(limits.INPUT_ROUNDS):
            reply = await self._request(attempt)
            if dig(reply, "result", "resultType") != "input_required":
                return reply | {"id": request["id"]}
            inputs = await self._inputs(reply["result"])
            attempt = protocol.with_params(stamped, **inputs) | {"id": self._aside_id()}
        raise Failure(
            "bad-reply", f"the server still wants input after {limits.INPUT_ROUNDS} rounds", "Tell its maker."
        )

    async def call(self, method: str, params: Json | None = None) -> Json:
        """The result of a request of our own."""
        request = protocol.request(next(self._ids), method, params or {})
        return _result(method, await self.exchange(request))

    async def list_tools(self, meta: Json | None = None) -> list[Json]:
        """The definitions of all the server's tools."""
        return await self.list_all("tools/list", "tools", meta=meta)

    async def list_all(self, method: str, kind: str, key: str = "name", meta: Json | None = None) -> list[Json]:
        """The items on every page. `meta` is that of a relayed client, in whose name we then ask."""
        title = f"{kind.removesuffix('s')} list"
        items: dict[str, Json] = {}
        cursors: set[str] = set()
        params: Json = {"_meta": meta} if meta else {}
        for _ in range(limits.PAGES):
            id = self._aside_id() if meta else next(self._ids)
            page = _result(method, await self.exchange(protocol.request(id, method, params)))
            listed = page.get(kind)
            if not isinstance(listed, list) or not all(isinstance(dig(item, key), str) for item in listed):
                raise _bad_reply(method)
            items |= {item[key]: item for item in listed}
            cursor = page.get("nextCursor")
            if not isinstance(cursor, str):
                return list(items.values())
            if cursor in cursors:
                self.warnings.append(f"the server repeats a page of its {title}, so some clients may never finish it")
                return list(items.values())
            cursors.add(cursor)
            params = params | {"cursor": cursor}
        raise Failure("too-many-pages", f"the {title} goes on past {limits.PAGES} pages", "Tell the server's maker.")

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
        if not self.greeting and announces_port(self.log()):
            hint = "It seems to serve HTTP. Give it its arguments for stdio, or run it yourself and use --url."
        elif isinstance(self.launch, Stdio):
            hint = "Check that it serves MCP on stdio and waits for no prompt, or allow more with --timeout."
        else:
            hint = "Check that it is healthy, or allow more with --timeout."
        return Failure("timeout", f"the server {what} within {seconds:g} s", hint)

    async def close(self) -> None:
        """End the channel. The next request would open another."""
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
            self._transport = tried
            self.greeting = {}
            if isinstance(failure, Mismatch):
                raise mismatch from None  # Neither transport fits, so the first answer stands.
            raise failure from None

    async def _find_era(self, initialize: Json) -> None:
        # The specification opens with `server/discover`, but that crashes servers built on older SDKs.
        if self.launch.protocol == STATELESS_VERSION:
            with suppress(Mismatch):
                await self._discover()
                return
            await self.close()
        started = time.monotonic()
        try:
            reply = await self._connected().request(initialize)
            greeting = _result("initialize", reply)
        except Mismatch as mismatch:
            patience = limits.PROBE_SECONDS + time.monotonic() - started  # It may have to start again.
            await self._discover_instead(mismatch, patience)
            return
        if not isinstance(greeting.get("protocolVersion"), str):
            raise _bad_reply("initialize")
        self.greeting = greeting

    async def _discover_instead(self, mismatch: Mismatch, patience: float) -> None:
        """Try the stateless era. Unless the server turns out to know it, `mismatch` was its real answer."""
        log = self._connected().log()
        if await self._discovers_within(patience):
            return
        if isinstance(self.launch, Stdio):
            # A child may have exited on `initialize`, or be set in the era of its first message: start it once more.
            await self.close()
            if await self._discovers_within(patience):
                return
        mismatch.stderr = log
        raise mismatch

    async def _discovers_within(self, seconds: float) -> bool:
        """Whether the server takes `server/discover`. A refusal that shows that it knows the request is raised."""
        try:
            await asyncio.wait_for(self._discover(), seconds)
        except NeedsLogin:
            raise
        except Rejected as rejected:
            if rejected.code in protocol.STATELESS_ERRORS:
                raise
            return False
        except (Failure, TimeoutError):
            return False
        return True

    async def _discover(self, *, retry: bool = True) -> None:
        request = protocol.request(self._aside_id(), "server/discover", {})
        reply = await self._connected().request(protocol.as_stateless(request, self._hello))
        try:
            result = _result("server/discover", reply)
        except Rejected as rejected:
            if not retry or STATELESS_VERSION not in rejected.versions:
                raise
            await self._discover(retry=False)
            return
        if STATELESS_VERSION not in protocol.strings(result.get("supportedVersions")):
            raise Mismatch("unsupported-protocol", f"the server does not speak {STATELESS_VERSION}")
        greeting: Json = {key: result[key] for key in ("capabilities", "instructions") if key in result}
        greeting["protocolVersion"] = STATELESS_VERSION
        greeting["serverInfo"] = dig(result, "_meta", f"{META}serverInfo") or {"name": "", "version": ""}
        self.greeting = greeting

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
        params: Json = {}
        if "requestState" in result:
            params["requestState"] = result["requestState"]
        questions = result.get("inputRequests")
        if not isinstance(questions, dict):
            return params
        for key, question in questions.items():
            method = str(dig(question, "method"))
            request = protocol.request(self._aside_id(), method, dig(question, "params") or {})
            reply = await self.listener.answer(request)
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
    result = reply.get("result")
    if not isinstance(result, dict):
        raise _bad_reply(method)
    return result


def _bad_reply(method: str) -> Failure:
    return Failure(
        "bad-reply",
        f"the reply to {method} is not in the shape that MCP gives it",
        "Check that it is an MCP server; --debug shows the exchange.",
    )
