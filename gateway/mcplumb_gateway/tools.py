"""Listing and calling tools, each as its exposure says."""

import itertools
import json
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import Any, TypeVar

from mcplumb_gateway import offer
from mcplumb_gateway.backend import Backend, learn_all
from mcplumb_gateway.codemode import engine_folder
from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_gateway.fleet import Fleet, modes_of
from mcplumb_gateway.log import explain
from mcplumb_gateway.naming import loosely, may_own
from mcplumb_gateway.offer import Risk
from mcplumb_gateway.toolbox import Tool, Toolbox
from mcplumb_installer.errors import near_miss
from mcplumb_installer.server import Exposure
from mcplumb_verifier.errors import Error
from mcplumb_verifier.protocol import Json, excerpt

T = TypeVar("T")

LIST_SECONDS = 5.0  # How long a list waits for a server that it knows nothing of. Some clients give up after ten.
SEARCH_SECONDS = 10.0
_IN_WORDS = {str: "a string", int: "an integer", dict: "an object"}

Handler = Callable[[Json, Caller], Awaitable[Json]]


def argument(arguments: Json, key: str, kind: type[T], default: T | None = None) -> T:
    """An argument of one of our own tools, which must be of this kind. Without a default it is required."""
    given = arguments.get(key)
    if given is None:
        given = default
    if not isinstance(given, kind):
        raise Error(f"{key} must be {_IN_WORDS[kind]}")
    return given


class Tools:
    """The tools that the client gets: the gateway's own, and those of the fleet."""

    def __init__(
        self, fleet: Fleet, announce: Callable[[str], None], on_result: Callable[[Backend, Json], None]
    ) -> None:
        self.extra: list[tuple[Json, Handler]] = []  # More tools of our own, each with the function that runs it.
        self._fleet = fleet
        self._announce = announce
        self._on_result = on_result
        self._loaded: set[str] = set()  # The tools that `tool_search` has found, which are declared from then on.
        self._promised = Risk()  # What the client was last told that `tool_call` and scripts can do.

    @cached_property
    def toolbox(self) -> Toolbox:
        """The fleet's tools, until `forget` is called."""
        return Toolbox(self._fleet.backends.values(), self._fleet.narrowing, self._fleet.ruling)

    def forget(self) -> None:
        """Drop the toolbox, because a server's tools or the config have changed."""
        self.__dict__.pop("toolbox", None)

    def declared(self) -> list[Json]:
        """The tool list as it stands: our own tools, the direct ones and those that a search has found."""
        tools = self.toolbox.tools.values()
        theirs = [tool.definition for tool in tools if tool.exposure == "direct" or tool.name in self._loaded]
        return [definition for definition, _ in self._own()] + theirs

    async def learn(self) -> None:
        """Ask for the tools of the servers that may have direct ones, as far as that is needed."""
        direct = [backend for backend in self._backends if "direct" in modes_of(backend.server)]
        await learn_all(direct, "tools", LIST_SECONDS)

    def listed(self) -> list[Json]:
        """`declared`, as given to the client, which may now rely on its annotations."""
        self._promised = self._risk()
        return self.declared()

    async def call(self, params: Json, caller: Caller) -> Json:
        """The result of `tools/call`.

        A failure is a result too, which the model gets to read. A wrong request or a server's own error is refused.
        """
        name = params.get("name")
        arguments = params.get("arguments") or {}
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise Refusal("A call takes a name, and its arguments as an object")
        handler = self._own_handler(name)
        try:
            if handler:
                return await handler(arguments, caller)
            tool = await self._find(name)
            return await self._forward(tool, arguments, caller, params.get("_meta"))
        except Error as error:
            if isinstance(error, Refusal) and handler is None:
                raise
            return offer.text(explain(error), failed=True)

    @property
    def _backends(self) -> list[Backend]:
        return list(self._fleet.backends.values())

    @property
    def _unknown(self) -> list[Backend]:
        """The servers whose tools we have never seen."""
        return [backend for backend in self._backends if "tools" not in backend.cache.lists]

    def _possible_owners(self, name: str) -> list[Backend]:
        return [backend for backend in self._backends if may_own(backend.name, name)]

    def _own_handler(self, name: str) -> Handler | None:
        if name.startswith("mcp__"):
            return None  # Most calls are such, and need not wait for our tools to be worked out.
        handlers = {definition["name"]: handler for definition, handler in self._own()}
        return handlers.get(name)

    def _own(self) -> list[tuple[Json, Handler]]:
        """Those of the gateway's own tools that are needed, each with the function that runs it."""
        modes: set[Exposure] = {tool.exposure for tool in self.toolbox.tools.values()}
        for backend in self._unknown:
            modes |= modes_of(backend.server)
        risk = self._risk()
        own = list(self.extra)
        if modes & {"codemode", "deferred"}:
            own.append((offer.tool_search(self._backends), self._tool_search))
            own.append((offer.tool_call(risk), self._tool_call))
        if "codemode" in modes and self._fleet.scripts_wanted and engine_folder():
            own.append((offer.codemode(risk), self._codemode))
        return own

    def _risk(self) -> Risk:
        """All that a call through `tool_call` or a script may do."""
        if self._unknown:
            return Risk()
        return Risk.worst([Risk.of(tool.definition) for tool in self.toolbox.tools.values()])

    async def _find(self, name: str) -> Tool:
        """The tool of this name in a running server's own list, which may differ from the cached one."""
        tool = self.toolbox.find(name)
        if tool and tool.backend.running:
            return tool

        candidates = [tool.backend] if tool else self._possible_owners(name)
        failure = None
        withheld = None
        for backend in candidates:
            try:
                await backend.connect(afresh=True)
                withheld = withheld or backend.withheld
            except Error as error:
                failure = error

        tool = self.toolbox.find(name)
        if failure and (tool is None or tool.backend.problem):
            raise failure
        if tool:
            return tool
        if withheld:
            raise withheld
        raise Refusal(f"Unknown tool: {excerpt(name)}. {near_miss(name[:200], self.toolbox.tools)}".strip())

    async def _call_indirectly(self, name: str, arguments: Json, caller: Caller) -> Json:
        tool = await self._find(name)
        if tool.asks:
            raise Error(f"The user must be asked before {tool.name} runs", "Call it as a tool of its own.")
        if Risk.worst([self._promised, Risk.of(tool.definition)]) != self._promised:
            # The client may have skipped asking its user, on the strength of annotations that no longer hold.
            raise Error(
                f"{tool.name} can do more than any tool could when this client last listed them",
                "The client must list this server's tools again, or reconnect to it.",
            )
        return await self._forward(tool, arguments, caller)

    async def _forward(self, tool: Tool, arguments: Json, caller: Caller, meta: object = None) -> Json:
        # No other key goes along: Go's JSON decoder would take a "Name" for the name, and it may be a hidden tool's.
        params = {"name": tool.original, "arguments": arguments, "_meta": meta}
        result = await tool.backend.request("tools/call", params, caller)
        self._on_result(tool.backend, result)
        return result

    async def _search(self, query: str, options: Json, server_key: str) -> list[Tool]:
        """The matching tools. `server_key` is the option that may name one server to search."""
        limit = argument(options, "limit", int, offer.SEARCH_LIMIT)
        limit = max(1, min(limit, offer.MAX_SEARCH_LIMIT))
        server = argument(options, server_key, str, "")
        spelling = loosely(server).removeprefix("mcp__")
        named = [backend for backend in self._backends if loosely(backend.name) == spelling]
        if server and not named:
            hint = " ".join([f"There are: {', '.join(self._fleet.backends)}.", *self._fleet.problems])
            raise Error(f"No server called {excerpt(server)} is on offer", hint)
        await learn_all(named or self._backends, "tools", SEARCH_SECONDS)
        return self.toolbox.search(query, limit, named)

    async def _tool_search(self, arguments: Json, caller: Caller) -> Json:
        tools = await self._search(argument(arguments, "query", str, ""), arguments, "server")
        self._loaded.update(tool.name for tool in tools if tool.declarable)
        self._announce("tools")

        found: Json = {"tools": [tool.definition for tool in tools]}
        instructions = {tool.backend.name: tool.backend.instructions for tool in tools if tool.backend.instructions}
        if instructions:
            found["instructions"] = instructions
        starting = [backend for backend in self._unknown if backend.connection and not backend.problem]
        unavailable = self._fleet.problems + [f"{backend.name} has not answered yet." for backend in starting]
        if unavailable:
            found["unavailable"] = unavailable
        return offer.text(json.dumps(found, ensure_ascii=False, separators=(",", ":")))

    async def _tool_call(self, arguments: Json, caller: Caller) -> Json:
        name = argument(arguments, "name", str)
        its_arguments = argument(arguments, "arguments", dict, {})
        return await self._call_indirectly(name, its_arguments, caller)

    async def _codemode(self, arguments: Json, caller: Caller) -> Json:
        from mcplumb_gateway.codemode.script import run_script

        steps = itertools.count(1)  # Progress may only rise, and each of the script's calls starts its own anew.
        caller_of_all = caller._replace(progress=lambda params: caller.progress({"progress": next(steps)}))
        return await run_script(argument(arguments, "code", str), partial(self._serve_script, caller_of_all))

    async def _serve_script(self, caller: Caller, function: str, subject: str, options: Json) -> Any:
        """The answer to a script's "call", "search" or "describe"."""
        if function == "call":
            return await self._call_indirectly(subject, options, caller)
        if function == "search":
            tools = await self._search(subject, options, "namespace")
            return [{"name": tool.name, "description": tool.description} for tool in tools]
        await learn_all(self._possible_owners(subject), "tools", SEARCH_SECONDS)
        tool = self.toolbox.find(subject)
        return tool.definition if tool else None
