"""`mcp serve`: one MCP server, of both protocol eras, in front of many."""

import asyncio
import itertools
import os
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcplumb_gateway.backend import INSIDE, LISTS, Audience, Backend
from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_gateway.fleet import Fleet, modes_of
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
_KINDS = {method: kind for kind, (_, method, _) in LISTS.items()}
_ASKING = ("tools/call", "prompts/get", "resources/read")  # The requests during which a server may ask something.
_FORWARDED = ("prompts/get", "resources/read", "resources/subscribe", "resources/unsubscribe", "completion/complete")
_CACHEABLE = (*_KINDS, "resources/read", "server/discover")


def serve(folder: Path, narrowing: Narrowing = EVERYTHING, *, client: str = "", manage: bool = False) -> None:
    """Serve on stdio until it closes. `folder` decides the project, and `client` is the id of the one served."""
    if Host(folder).env.get(INSIDE):
        raise Error("The gateway does not run behind itself.", "Remove this entry from the canonical config.")

    os.chdir(folder := folder.resolve())  # A relative path in a listing's settings is meant from there.
    make_room()
    signals.run(_Gateway(folder, narrowing, client, manage).run())


def _end_stragglers() -> None:
    """Threads cannot be cancelled. One that still waits for a handshake or a command ends when its process does."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()


class _Gateway(StdioServer):
    def __init__(self, folder: Path, narrowing: Narrowing, client: str, manage: bool) -> None:
        super().__init__()
        self._audience = Audience(hear=self._hear, on_change=self._on_change, on_failure=lambda f: log(explain(f)))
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
        id, method, params = request["id"], request["method"], request.get("params") or {}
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
            data = {"supported": [STATELESS_VERSION, *HANDSHAKE_VERSIONS], "requested": version}
            raise Refusal("Unsupported protocol version", protocol.UNSUPPORTED_VERSION, data)
        self._note_capabilities(params["_meta"].get(f"{META}clientCapabilities"))
        if method == "subscriptions/listen":
            result = await self._subscribe(request["id"], params.get("notifications"))
        elif method in _ASKING:
            result = await self._rounds.run(params, partial(self._dispatch, method, params), caller.progress)
        else:
            result = await self._dispatch(method, params, caller)
        lifetime = {"ttlMs": 0, "cacheScope": "private"} if method in _CACHEABLE else {}
        return {"resultType": "complete"} | lifetime | result

    async def _dispatch(self, method: str, params: Json, caller: Caller) -> Json:
        if method == "tools/call":
            return await self._tools.call(params, caller)
        if method in _FORWARDED:
            return await self._materials.forward(method, params, caller)
        if kind := _KINDS.get(method):
            self._last_listed.pop(kind, None)
            await self._learn(kind)
            self._last_listed[kind] = self._tools.listed() if kind == "tools" else self._list(kind)
            return {kind: self._last_listed[kind]}
        if method == "initialize":
            self._shook_hands, self._audience.client = True, Caller(self.ask)
            self._note_capabilities(params.get("capabilities"))
            wanted = params.get("protocolVersion")
            version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
            return self._introduction() | {"protocolVersion": version, "serverInfo": protocol.CLIENT_INFO}
        if method == "server/discover":
            versions, meta = [STATELESS_VERSION, *HANDSHAKE_VERSIONS], {f"{META}serverInfo": protocol.CLIENT_INFO}
            return self._introduction() | {"supportedVersions": versions, "_meta": meta}
        if method == "logging/setLevel":
            if params.get("level") not in _LEVELS:
                raise Refusal(f"The level must be one of {', '.join(_LEVELS)}")
            self._level = params["level"]
        elif method != "ping":
            raise Refusal("Method not found", protocol.METHOD_NOT_FOUND)
        return {}

    def _note_capabilities(self, capabilities: object) -> None:
        """Servers are offered what the client can do and the gateway can pass on."""
        declared = {key: dig(capabilities, key) for key in _PASSED_ON}
        offered = {key: dict(settings) for key, settings in declared.items() if isinstance(settings, dict)}
        offered.get("extensions", {}).pop(_TASKS, None)
        self._audience.capabilities = offered

    def _introduction(self) -> Json:
        direct = [b for b in self._fleet.backends.values() if b.instructions and "direct" in modes_of(b.server)]
        paragraphs = [f"About {backend.name}:\n{backend.instructions}" for backend in direct]
        return {"capabilities": _CAPABILITIES} | ({"instructions": "\n\n".join(paragraphs)} if paragraphs else {})

    async def _learn(self, kind: str) -> None:
        await (self._tools.learn() if kind == "tools" else self._materials.learn(kind))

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
        """Lasts until the client cancels it or goes."""
        flags = {flag: True for flag in LIST_CHANGES if dig(wanted, flag)}
        uris = []
        for uri in protocol.strings(dig(wanted, "resourceSubscriptions")):
            with suppress(Error):  # The acknowledgement leaves it out.
                await self._materials.forward("resources/subscribe", {"uri": uri}, Caller())
                uris.append(uri)
        self._listeners[id] = agreed = flags | ({"resourceSubscriptions": uris} if uris else {})
        meta = {f"{META}subscriptionId": id}
        self.notify("notifications/subscriptions/acknowledged", {"notifications": agreed, "_meta": meta})
        try:
            await self.ended.wait()
        finally:
            del self._listeners[id]
        return {"_meta": meta}

    def _broadcast(self, method: str, params: Json, flag: str) -> None:
        if self._shook_hands:
            self.notify(method, params)
        for id, wanted in self._listeners.items():
            if wanted.get(flag) is True or params.get("uri") in wanted.get(flag, ()):
                self.notify(method, params | {"_meta": {f"{META}subscriptionId": id}})

    def _progress(self, token: object, params: Json) -> None:
        if token is not None:
            self.notify("notifications/progress", params | {"progressToken": token})

    def _hear(self, backend: Backend, notification: Json) -> None:
        method = notification["method"]
        match method, notification.get("params") or {}:
            case "notifications/resources/updated", {"uri": str(uri)}:
                self._broadcast(method, {"uri": backend.subscriptions.get(uri, uri)}, "resourceSubscriptions")
            case "notifications/message", {"level": level} as params if level in _LEVELS[_LEVELS.index(self._level) :]:
                self._broadcast(method, {"logger": backend.name, **params}, "")
            case "notifications/elicitation/complete", dict(params):
                self._broadcast(method, params, "")

    def _on_change(self, kind: str) -> None:
        if kind == "tools":
            self._tools.forget()
        asyncio.get_running_loop().call_soon(self._announce, kind)  # Once all that changes with it has.

    def _announce(self, kind: str) -> None:
        if kind in self._last_listed and self._last_listed[kind] != (current := self._list(kind)):
            self._last_listed[kind] = current
            self._broadcast(f"notifications/{LISTS[kind][0]}/list_changed", {}, f"{LISTS[kind][0]}ListChanged")

    def _follow_config(self) -> None:
        if self._fleet.follow_config():
            for kind in self._last_listed:  # What a new server adds to a list is not known until it has been asked.
                self._background.spawn(self._learn(kind))

    async def _watch(self) -> None:
        while True:
            self._follow_config()
            await asyncio.sleep(_POLL_SECONDS)
