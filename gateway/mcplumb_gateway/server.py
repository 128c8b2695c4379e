"""`mcp serve`: one MCP server, of both protocol eras, in front of many."""

import asyncio
import itertools
import os
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcplumb_gateway.backend import INSIDE, Audience, Backend
from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_gateway.fleet import Fleet, modes_of
from mcplumb_gateway.lists import LISTS
from mcplumb_gateway.log import explain, log
from mcplumb_gateway.materials import Materials
from mcplumb_gateway.naming import EVERYTHING, Narrowing
from mcplumb_gateway.rounds import Rounds
from mcplumb_gateway.tools import Tools
from mcplumb_installer.host import Host
from mcplumb_verifier import protocol, signals
from mcplumb_verifier.errors import Error
from mcplumb_verifier.processes.capacity import make_room
from mcplumb_verifier.protocol import HANDSHAKE_VERSIONS, META, STATELESS_VERSION, Id, Json, dig
from mcplumb_verifier.serving import StdioServer
from mcplumb_verifier.subscriptions import LIST_CHANGES
from mcplumb_verifier.tasks import Tasks

_POLL_SECONDS = 1.0
_LAST_REPLIES_SECONDS = 2.0
_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
_CAPABILITIES = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"listChanged": True, "subscribe": True},
    "completions": {},
    "logging": {},
}
_PASSED_ON = ("roots", "sampling", "elicitation", "extensions")  # Of the client's capabilities.
_TASKS = f"{META}tasks"  # An extension whose requests name a task and no server, so that we could not route them.
_KINDS = {LISTS[kind].method: kind for kind in LISTS}  # By method: the kind of list that it asks for.
_VERSIONS = [STATELESS_VERSION, *HANDSHAKE_VERSIONS]
_ASKING = ("tools/call", "prompts/get", "resources/read")  # The requests during which a server may ask something.
_FORWARDED = ("prompts/get", "resources/read", "resources/subscribe", "resources/unsubscribe", "completion/complete")
_CACHEABLE = (*_KINDS, "resources/read", "server/discover")


def serve(folder: Path, narrowing: Narrowing = EVERYTHING, *, client: str = "", manage: bool = False) -> None:
    """Serve on stdio until it closes. `folder` decides the project, and `client` is the id of the one served."""
    if Host(folder).env.get(INSIDE):
        raise Error("The gateway does not run behind itself.", "Remove this entry from the canonical config.")

    folder = folder.resolve()
    os.chdir(folder)  # A relative path in a listing's settings is meant from there.
    make_room()
    signals.run(_Gateway(folder, narrowing, client, manage).run())


def _end_stragglers() -> None:
    """Kill our remaining children. A thread cannot be cancelled, but one that waits for a process ends with it."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()


class _Gateway(StdioServer):
    """The server that the client sees. It leads each request to the tools or the materials of the fleet."""

    def __init__(self, folder: Path, narrowing: Narrowing, client: str, manage: bool) -> None:
        super().__init__()
        self._audience = Audience(
            hear=self._hear, on_change=self._on_change, on_failure=lambda failure: log(explain(failure))
        )
        self._fleet = Fleet(folder, self._audience, narrowing, client)
        self._materials = Materials(self._fleet)
        self._tools = Tools(self._fleet, self._announce, self._materials.note_links)
        if manage:
            from mcplumb_gateway.manage import Manager

            self._tools.extra = Manager(folder, self._audience).tools()
        self._background = Tasks()
        self._rounds = Rounds(self._background)
        self._audience.client = Caller(self._rounds.ask)
        self._shook_hands = False  # Unlike a client of the stateless era.
        self._level = "debug"
        self._listeners: dict[Id, Json] = {}  # The open `subscriptions/listen` requests, with what each wants.
        self._last_listed: dict[str, object] = {}  # By kind: the list that the client has.
        self._question_ids = itertools.count(1)

    async def run(self) -> None:
        self._background.spawn(self._watch())
        try:
            await self.listen(_LAST_REPLIES_SECONDS)
        finally:
            await self._background.cancel()
            await self._fleet.close()
            _end_stragglers()

    async def take_request(self, request: Json) -> Json:
        id, method = request["id"], request["method"]
        params = request.get("params") or {}
        progress = partial(self._progress, dig(params, "_meta", "progressToken"))
        try:
            self._follow_config()
            if version := protocol.stateless_version(request):
                result = await self._respond_statelessly(request, version, Caller(progress=progress))
            else:
                result = await self._dispatch(method, params, Caller(self.ask, progress))
            return protocol.success(id, result)
        except Refusal as refusal:
            return {"jsonrpc": "2.0", "id": id, "error": refusal.error}
        except Error as error:
            return protocol.error(id, protocol.INTERNAL_ERROR, explain(error))
        except Exception as bug:  # One request must not take the others with it, nor wait for ever.
            log(f"{method}: {type(bug).__name__} in {''.join(traceback.format_tb(bug.__traceback__))}")
            return protocol.error(id, protocol.INTERNAL_ERROR, "The gateway failed; `mcp doctor` names its log")

    async def take_notification(self, notification: Json) -> None:
        self.obey_cancellation(notification)
        if notification["method"] == "notifications/roots/list_changed":
            for backend in self._fleet.backends.values():
                if backend.connection and backend.running:
                    backend.connection.tell(notification["method"], {})

    async def _respond_statelessly(self, request: Json, version: str, caller: Caller) -> Json:
        method, params = request["method"], request["params"]
        if version != STATELESS_VERSION:
            data = {"supported": _VERSIONS, "requested": version}
            raise Refusal("Unsupported protocol version", protocol.UNSUPPORTED_VERSION, data)
        self._note_capabilities(params["_meta"].get(f"{META}clientCapabilities"))
        if method == "subscriptions/listen":
            result = await self._subscribe(request["id"], params.get("notifications"))
        elif method in _ASKING:
            result = await self._rounds.run(params, partial(self._dispatch, method, params), caller.progress)
        else:
            result = await self._dispatch(method, params, caller)
        defaults: Json = {"resultType": "complete"}
        if method in _CACHEABLE:
            defaults |= {"ttlMs": 0, "cacheScope": "private"}
        return defaults | result

    async def _dispatch(self, method: str, params: Json, caller: Caller) -> Json:
        if method == "tools/call":
            return await self._tools.call(params, caller)
        if method in _FORWARDED:
            return await self._materials.forward(method, params, caller)
        if method in _KINDS:
            return await self._answer_list(_KINDS[method])
        if method == "initialize":
            return self._shake_hands(params)
        if method == "server/discover":
            meta = {f"{META}serverInfo": protocol.CLIENT_INFO}
            return self._introduction() | {"supportedVersions": _VERSIONS, "_meta": meta}
        if method == "logging/setLevel":
            return self._set_level(params)
        if method == "ping":
            return {}
        raise Refusal("Method not found", protocol.METHOD_NOT_FOUND)

    async def _answer_list(self, kind: str) -> Json:
        self._last_listed.pop(kind, None)  # What we learn meanwhile is in the answer, and need not be announced.
        await self._learn(kind)
        items = self._tools.listed() if kind == "tools" else self._materials.declared(kind)
        self._last_listed[kind] = items
        return {kind: items}

    def _shake_hands(self, params: Json) -> Json:
        self._shook_hands = True
        self._audience.client = Caller(self.ask)
        self._note_capabilities(params.get("capabilities"))
        wanted = params.get("protocolVersion")
        version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
        return self._introduction() | {"protocolVersion": version, "serverInfo": protocol.CLIENT_INFO}

    def _set_level(self, params: Json) -> Json:
        if params.get("level") not in _LEVELS:
            raise Refusal(f"The level must be one of {', '.join(_LEVELS)}")
        self._level = params["level"]
        return {}

    def _note_capabilities(self, capabilities: object) -> None:
        """Servers are offered what the client can do and the gateway can pass on."""
        declared = {key: dig(capabilities, key) for key in _PASSED_ON}
        offered = {key: dict(settings) for key, settings in declared.items() if isinstance(settings, dict)}
        offered.get("extensions", {}).pop(_TASKS, None)
        self._audience.capabilities = offered

    def _introduction(self) -> Json:
        """Our capabilities, and the instructions of the servers whose tools are declared."""
        paragraphs = [
            f"About {backend.name}:\n{backend.instructions}"
            for backend in self._fleet.backends.values()
            if backend.instructions and "direct" in modes_of(backend.server)
        ]
        introduction: Json = {"capabilities": _CAPABILITIES}
        if paragraphs:
            introduction["instructions"] = "\n\n".join(paragraphs)
        return introduction

    async def _learn(self, kind: str) -> None:
        if kind == "tools":
            await self._tools.learn()
        else:
            await self._materials.learn(kind)

    def _list(self, kind: str) -> list[Json]:
        return self._tools.declared() if kind == "tools" else self._materials.declared(kind)

    # Towards the client, unasked.

    async def ask(self, question: Json) -> Json:
        """The client's reply to a request, which gets an id of ours: several servers may use the same."""
        id = next(self._question_ids)
        try:
            return await self.ask_client(protocol.request(id, question["method"], question.get("params") or {}))
        except asyncio.CancelledError:
            self.notify("notifications/cancelled", {"requestId": id})
            raise

    def notify(self, method: str, params: Json) -> None:
        self.write(protocol.notification(method, params))

    async def _subscribe(self, id: Id, wanted: object) -> Json:
        """Answer `subscriptions/listen`, which lasts until the client cancels it or goes."""
        agreed: Json = {flag: True for flag in LIST_CHANGES if dig(wanted, flag)}
        for uri in protocol.strings(dig(wanted, "resourceSubscriptions")):
            with suppress(Error):  # The acknowledgement leaves it out.
                await self._materials.forward("resources/subscribe", {"uri": uri}, Caller())
                agreed.setdefault("resourceSubscriptions", []).append(uri)
        self._listeners[id] = agreed
        meta = {f"{META}subscriptionId": id}
        self.notify("notifications/subscriptions/acknowledged", {"notifications": agreed, "_meta": meta})
        try:
            await self.ended.wait()
        finally:
            del self._listeners[id]
        return {"_meta": meta}

    def _broadcast(self, method: str, params: Json, topic: str = "") -> None:
        """Notify the client. One of the stateless era hears only of a topic that it has subscribed to."""
        if self._shook_hands:
            self.notify(method, params)
        for id, agreed in self._listeners.items():
            subscription = agreed.get(topic, ())  # True for a list's changes, and the URIs for resources.
            if subscription is True or params.get("uri") in subscription:
                self.notify(method, params | {"_meta": {f"{META}subscriptionId": id}})

    def _progress(self, token: object, params: Json) -> None:
        if token is not None:
            self.notify("notifications/progress", params | {"progressToken": token})

    def _hear(self, backend: Backend, notification: Json) -> None:
        """Pass on those of a server's notifications that concern the client."""
        method = notification["method"]
        wanted_levels = _LEVELS[_LEVELS.index(self._level) :]
        match method, notification.get("params") or {}:
            case "notifications/resources/updated", {"uri": str(uri)}:
                self._broadcast(method, {"uri": backend.subscriptions.get(uri, uri)}, "resourceSubscriptions")
            case "notifications/message", {"level": level} as params if level in wanted_levels:
                self._broadcast(method, {"logger": backend.name, **params})
            case "notifications/elicitation/complete", dict(params):
                self._broadcast(method, params)

    def _on_change(self, kind: str) -> None:
        if kind == "tools":
            self._tools.forget()
        asyncio.get_running_loop().call_soon(self._announce, kind)  # Once all that changes with it has.

    def _announce(self, kind: str) -> None:
        """Tell the client if a list that it has fetched is now different."""
        if kind not in self._last_listed:
            return
        current = self._list(kind)
        if current != self._last_listed[kind]:
            self._last_listed[kind] = current
            self._broadcast(LISTS[kind].change_method, {}, LISTS[kind].change_flag)

    def _follow_config(self) -> None:
        if self._fleet.follow_config():
            for kind in self._last_listed:  # What a new server adds to a list is not known until it has been asked.
                self._background.spawn(self._learn(kind))

    async def _watch(self) -> None:
        while True:
            self._follow_config()
            await asyncio.sleep(_POLL_SECONDS)
