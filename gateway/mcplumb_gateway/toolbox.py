"""The tools of many servers as they are known at one moment: named, narrowed and searchable."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mcplumb_gateway.backend import Backend
from mcplumb_gateway.naming import EVERYTHING, Narrowing, full_name, loosely, unique_names
from mcplumb_installer.clients.rules import Ruling
from mcplumb_installer.server import Exposure
from mcplumb_verifier.protocol import Json, dig

if TYPE_CHECKING:
    from mcplumb_registry.search.keywords import Ranking


class Tool(NamedTuple):
    """One server's tool, under the name that it has behind the gateway."""

    name: str
    backend: Backend
    original: str  # Its name at its server.
    definition: Json  # Under `name`.
    exposure: Exposure
    asks: bool = False  # The client must ask before it runs, and does so only if it is called by its own name.

    @property
    def description(self) -> str:
        return str(self.definition.get("description", ""))

    @property
    def parameters(self) -> Json:
        return parameters_of(self.definition)

    @property
    def declarable(self) -> bool:
        """Whether it may be declared. Some model providers fail every request over a parameter such as `$filter`."""
        return all(re.fullmatch(r"[\w.-]+", parameter, re.ASCII) for parameter in self.parameters)


def parameters_of(definition: Json) -> Json:
    """The schema of each of a tool's parameters, by name."""
    properties = dig(definition, "inputSchema", "properties")
    return properties if isinstance(properties, dict) else {}


class Toolbox:
    """The tools on offer, by name. Hidden, withheld and excluded ones are left out, so that nothing can reach them.

    `ruling` is what the client does with the gateway's own tools. It is None where the user calls them in person.
    """

    def __init__(
        self, backends: Collection[Backend], narrowing: Narrowing = EVERYTHING, ruling: Ruling | None = None
    ) -> None:
        offered = [(backend, tool) for backend in backends for tool in backend.cache.lists.get("tools", ())]
        self.tools: dict[str, Tool] = {}
        self._spellings: dict[str, list[str]] = {}  # By a loosely spelled full name: the tools that it may mean.
        # Hidden tools take part in naming, so that the name of one never leads to another.
        names = unique_names([(backend.name, tool["name"]) for backend, tool in offered])
        for name, (backend, definition) in zip(names, offered, strict=True):
            original = definition["name"]
            self._spellings.setdefault(loosely(full_name(backend.name, original)), []).append(name)
            exposure = backend.server.exposure_of(original) or "codemode"
            if exposure == "hidden" or backend.withholds("tools", definition):
                continue
            if not narrowing.keeps(backend.name, original, name):
                continue
            tool = Tool(name, backend, original, _well_formed(definition) | {"name": name}, exposure)
            if exposure == "direct" and not tool.declarable:
                tool = tool._replace(exposure="codemode")
            if ruling is None:
                self.tools[name] = tool
            elif permitted := _under(ruling, tool):
                self.tools[name] = permitted

    def find(self, name: str) -> Tool | None:
        """The tool of this name. Its unshortened name will do in any case and punctuation, if that leaves no doubt."""
        if name in self.tools:
            return self.tools[name]
        candidates = self._spellings.get(loosely(name), [])
        return self.tools.get(candidates[0]) if len(candidates) == 1 else None

    def search(self, query: str, limit: int, among: Collection[Backend] = ()) -> list[Tool]:
        """The best matches, of all servers or `among` some. With no words, the first tools."""
        tools = list(self.tools.values())
        if query.strip():
            if exact := self.find(query.strip()):
                tools = [exact]
            else:
                depth = len(tools) if among else limit  # The best may all be other servers'.
                tools = [tools[position] for position in self._ranking.search(query, depth)]
        if among:
            tools = [tool for tool in tools if tool.backend in among]
        return tools[:limit]

    @cached_property
    def _ranking(self) -> "Ranking":
        from mcplumb_registry.search.keywords import Entry, Ranking

        def entry(tool: Tool) -> Entry:
            about = f"{tool.backend.name} {tool.backend.server.description} {tool.description}"
            return Entry(tool.original, about, " ".join(tool.parameters))

        return Ranking([entry(tool) for tool in self.tools.values()])


def _under(ruling: Ruling, tool: Tool) -> Tool | None:
    """A tool as a client with these rules may have it. One that must be confirmed needs a client that will ask."""
    # A client that allows only some of the gateway's tools, such as `tool_call`, says nothing about this one.
    if tool.name in ruling.policy.denied and not ruling.policy.denied.rest:
        return None
    needs_confirming = tool.backend.server.asks_before(tool.original) or tool.name in ruling.policy.ask_first
    if not needs_confirming:
        return tool
    if tool.declarable and tool.name in ruling.confirmed:
        return tool._replace(exposure="direct", asks=True)
    return None


def _well_formed(definition: Json) -> Json:
    """A definition without its malformed fields. A strict client drops every server's tools over one of those."""
    kinds = {"title": str, "description": str, "annotations": dict, "inputSchema": dict, "outputSchema": dict}
    tool: Json = {key: item for key, item in definition.items() if isinstance(item, kinds.get(key, object))}
    if dig(tool, "outputSchema", "type") != "object":
        tool.pop("outputSchema", None)
    return tool | {"inputSchema": tool.get("inputSchema", {}) | {"type": "object"}}
