"""Prompts and resources: each server's lists side by side, and each request led back to its server."""

from collections import Counter
from os.path import commonprefix
from urllib.parse import quote

from mcplumb_gateway.backend import LISTS, Backend, learn_all
from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_gateway.fleet import Fleet
from mcplumb_gateway.naming import may_own, unique_names
from mcplumb_gateway.tools import LIST_SECONDS
from mcplumb_verifier.protocol import Json, dig, excerpt, strings

_REMEMBERED_LINKS = 10_000
_RESOURCE_KINDS = ("resources", "resourceTemplates")


class Materials:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._links: dict[str, str] = {}  # By URI: the server whose tool last pointed to it.

    async def learn(self, kind: str) -> None:
        await learn_all(self._backends, kind, LIST_SECONDS)

    def declared(self, kind: str) -> list[Json]:
        return [shown for shown, _, _ in self._items(kind)]

    async def forward(self, method: str, params: Json, caller: Caller) -> Json:
        """Any request about one prompt or one resource."""
        completes = method == "completion/complete"
        subject = params.get("ref") if completes else params
        key = "name" if method == "prompts/get" or dig(subject, "type") == "ref/prompt" else "uri"
        if not isinstance(subject, dict) or not isinstance(shown := subject.get(key), str):
            raise Refusal(f"{method} takes a {key}")
        backend, original = await (self._prompt(shown) if key == "name" else self._resource(shown))
        subject = subject | {key: original}
        if completes and not (await backend.connect()).offers("completions"):
            return {"completion": {"values": []}}
        result = await backend.request(method, params | {"ref": subject} if completes else subject, caller)
        if method == "resources/subscribe":
            backend.subscriptions[original] = shown
        elif method == "resources/unsubscribe":
            backend.subscriptions.pop(original, None)
        return result

    def note_links(self, backend: Backend, result: Json) -> None:
        """A tool may point to a resource that no list has."""
        for block in result["content"] if isinstance(result.get("content"), list) else ():
            if isinstance(uri := dig(block, "uri") or dig(block, "resource", "uri"), str):
                self._links[uri] = backend.name
                if len(self._links) > _REMEMBERED_LINKS:
                    del self._links[next(iter(self._links))]

    @property
    def _backends(self) -> list[Backend]:
        """Not those of which only some tools are let through."""
        backends, narrowing = self._fleet.backends.values(), self._fleet.narrowing
        return [b for b in backends if not b.server.policy.denied.rest and narrowing.keeps_whole(b.name)]

    def _items(self, kind: str) -> list[tuple[Json, Backend, str]]:
        """Each as the client sees it, with its server and what it is called there."""
        key = LISTS[kind][2]
        items = [(backend, item) for backend in self._backends for item in backend.cache.lists.get(kind, ())]
        if kind == "prompts":
            names = unique_names([(backend.name, item[key]) for backend, item in items])
        else:  # Other content refers to a URI, so it changes only where two servers have it.
            counts = Counter(item[key] for _, item in items)
            names = [item[key] if counts[item[key]] == 1 else _qualifier(b) + item[key] for b, item in items]
        named = zip(names, items, strict=True)
        return [(item | {key: name}, b, item[key]) for name, (b, item) in named if not b.withholds(kind, item)]

    async def _prompt(self, name: str) -> tuple[Backend, str]:
        await learn_all([b for b in self._backends if may_own(b.name, name)], "prompts", LIST_SECONDS)
        for shown, backend, original in self._items("prompts"):
            if shown["name"] == name:
                return backend, original
        raise Refusal(f"Unknown prompt: {excerpt(name)}")

    async def _resource(self, uri: str) -> tuple[Backend, str]:
        for backend in self._backends:
            if uri.startswith(_qualifier(backend)):
                return backend, uri.removeprefix(_qualifier(backend))
        if not (owner := self._owner(uri)):
            for kind in _RESOURCE_KINDS:
                await learn_all(self._backends, kind, LIST_SECONDS)
        if not (owner := owner or self._owner(uri)):
            raise Refusal(f"Unknown resource: {excerpt(uri)}")
        return owner, uri

    def _owner(self, uri: str) -> Backend | None:
        """The server that lists this URI, or else linked to it, or else lists the most like it in the same scheme."""
        scheme = f"{uri.partition(':')[0]}:"

        def claim(backend: Backend) -> tuple[bool, bool, int]:
            known = [item[LISTS[kind][2]] for kind in _RESOURCE_KINDS for item in backend.cache.lists.get(kind, ())]
            # The page that MCP Apps shows for a tool need not be among the resources.
            pages = [dig(tool, "_meta", "ui", "resourceUri") for tool in backend.cache.lists.get("tools", ())]
            known += strings(pages)
            alike = [commonprefix([uri, other]) for other in known if other.startswith(scheme)]  # noqa: RUF071
            likeness = max(map(len, alike), default=0)
            return uri in known, self._links.get(uri) == backend.name, likeness

        owner = max(self._backends, key=claim, default=None)
        return owner if owner and any(claim(owner)) else None


def _qualifier(backend: Backend) -> str:
    return f"mcplumb://{quote(backend.name, safe='')}/"
