"""Prompts and resources: each server's lists side by side, and each request led back to its server."""

from collections import Counter
from os.path import commonprefix
from typing import NamedTuple
from urllib.parse import quote

from mcplumb_gateway.backend import Backend, learn_all
from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_gateway.fleet import Fleet
from mcplumb_gateway.lists import LISTS
from mcplumb_gateway.naming import may_own, unique_names
from mcplumb_gateway.tools import LIST_SECONDS
from mcplumb_verifier.protocol import Json, dig, excerpt, strings

_REMEMBERED_LINKS = 10_000
_RESOURCE_KINDS = ("resources", "resourceTemplates")


class _Item(NamedTuple):
    """A prompt, a resource or a template."""

    definition: Json  # As the client sees it.
    backend: Backend
    original: str  # Its name or URI at its server.


class _Claim(NamedTuple):
    """How well a URI fits a server. An earlier field outweighs all that follow."""

    lists_it: bool
    linked_to_it: bool
    likeness: int  # The length of the longest start that it shares with a listed URI of the same scheme.


class Materials:
    """The prompts and resources of a fleet."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._links: dict[str, str] = {}  # By URI: the server whose tool last pointed to it.

    async def learn(self, kind: str) -> None:
        """Ask the servers for one kind of list, as far as that is needed."""
        await learn_all(self._backends, kind, LIST_SECONDS)

    def declared(self, kind: str) -> list[Json]:
        """One kind of list, as the client gets it."""
        return [item.definition for item in self._items(kind)]

    async def forward(self, method: str, params: Json, caller: Caller) -> Json:
        """The result of any request about one prompt or one resource."""
        if method == "completion/complete":
            return await self._complete(params, caller)
        backend, translated = await self._translate(method, params)
        result = await backend.request(method, translated, caller)
        if method == "resources/subscribe":
            backend.subscriptions[translated["uri"]] = params["uri"]
        elif method == "resources/unsubscribe":
            backend.subscriptions.pop(translated["uri"], None)
        return result

    def note_links(self, backend: Backend, result: Json) -> None:
        """Remember the resources that a tool's result points to, since no list need have them."""
        blocks = result.get("content")
        if not isinstance(blocks, list):
            return
        for block in blocks:
            uri = dig(block, "uri") or dig(block, "resource", "uri")
            if isinstance(uri, str):
                self._links[uri] = backend.name
            if len(self._links) > _REMEMBERED_LINKS:
                oldest = next(iter(self._links))
                del self._links[oldest]

    @property
    def _backends(self) -> list[Backend]:
        """The servers whose prompts and resources are offered. One that may offer only some tools is not among them."""
        return [
            backend
            for backend in self._fleet.backends.values()
            if not backend.server.policy.denied.rest and self._fleet.narrowing.keeps_whole(backend.name)
        ]

    async def _complete(self, params: Json, caller: Caller) -> Json:
        backend, reference = await self._translate("completion/complete", params.get("ref"))
        connection = await backend.connect()
        if not connection.offers("completions"):
            return {"completion": {"values": []}}
        return await backend.request("completion/complete", params | {"ref": reference}, caller)

    async def _translate(self, method: str, subject: object) -> tuple[Backend, Json]:
        """The server of the prompt or resource that `subject` names, and `subject` with that server's name for it."""
        is_prompt = method == "prompts/get" or dig(subject, "type") == "ref/prompt"
        key = "name" if is_prompt else "uri"
        if not isinstance(subject, dict) or not isinstance(subject.get(key), str):
            raise Refusal(f"{method} takes a {key}")
        if is_prompt:
            backend, original = await self._prompt(subject[key])
        else:
            backend, original = await self._resource(subject[key])
        return backend, subject | {key: original}

    def _items(self, kind: str) -> list[_Item]:
        key = LISTS[kind].key
        listed = [(backend, item) for backend in self._backends for item in backend.cache.lists.get(kind, ())]
        originals = [(backend.name, item[key]) for backend, item in listed]
        names = unique_names(originals) if kind == "prompts" else _unique_uris(originals)
        return [
            _Item(item | {key: name}, backend, item[key])
            for name, (backend, item) in zip(names, listed, strict=True)
            if not backend.withholds(kind, item)
        ]

    async def _prompt(self, name: str) -> tuple[Backend, str]:
        candidates = [backend for backend in self._backends if may_own(backend.name, name)]
        await learn_all(candidates, "prompts", LIST_SECONDS)
        for item in self._items("prompts"):
            if item.definition["name"] == name:
                return item.backend, item.original
        raise Refusal(f"Unknown prompt: {excerpt(name)}")

    async def _resource(self, uri: str) -> tuple[Backend, str]:
        for backend in self._backends:
            qualifier = _qualifier(backend.name)
            if uri.startswith(qualifier):
                return backend, uri.removeprefix(qualifier)
        owner = self._owner(uri)
        if owner is None:
            for kind in _RESOURCE_KINDS:
                await self.learn(kind)
            owner = self._owner(uri)
        if owner is None:
            raise Refusal(f"Unknown resource: {excerpt(uri)}")
        return owner, uri

    def _owner(self, uri: str) -> Backend | None:
        """The server with the best claim to a URI, if any has one."""
        claims = {backend: self._claim(backend, uri) for backend in self._backends}
        claimants = [backend for backend, claim in claims.items() if any(claim)]
        return max(claimants, key=lambda backend: claims[backend], default=None)

    def _claim(self, backend: Backend, uri: str) -> _Claim:
        known = _known_uris(backend)
        scheme = uri.partition(":")[0]
        shared_starts = [commonprefix([uri, other]) for other in known if other.startswith(f"{scheme}:")]  # noqa: RUF071
        return _Claim(
            lists_it=uri in known,
            linked_to_it=self._links.get(uri) == backend.name,
            likeness=max(map(len, shared_starts), default=0),
        )


def _known_uris(backend: Backend) -> list[str]:
    lists = backend.cache.lists
    uris = []
    for kind in _RESOURCE_KINDS:
        uris += [item[LISTS[kind].key] for item in lists.get(kind, ())]
    # The page that MCP Apps shows for a tool need not be among the resources.
    pages = [dig(tool, "_meta", "ui", "resourceUri") for tool in lists.get("tools", ())]
    return uris + strings(pages)


def _unique_uris(items: list[tuple[str, str]]) -> list[str]:
    """A URI for each server's resource. Other content refers to a URI, so it changes only where two servers have it."""
    counts = Counter(uri for _, uri in items)
    return [uri if counts[uri] == 1 else _qualifier(server) + uri for server, uri in items]


def _qualifier(server: str) -> str:
    """What is put before a URI to say whose it is."""
    return f"mcplumb://{quote(server, safe='')}/"
