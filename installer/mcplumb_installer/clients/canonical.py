"""Our own two files: the `mcpServers` JSON that most clients share, with what else we need under `mcplumb`."""

from collections.abc import Mapping
from typing import Any, get_args

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import TYPED, Dialect, Raw, expect, take_key, texts
from mcplumb_installer.errors import BadEntry, Error
from mcplumb_installer.fields import FIELDS, Field
from mcplumb_installer.files.amending import amend, changes_between
from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import PROJECT_FILE, Host
from mcplumb_installer.notation import CANONICAL_NOTATION, canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools
from mcplumb_installer.values import Kind, Ref

# The clients that read this file start whatever stands under `mcpServers`, so these entries stand apart.
DISABLED: Keys = ("mcplumb", "disabled")
UNSHARED: Keys = ("mcplumb", "unshared")

DETAILS: Keys = ("mcplumb", "servers")

_DETAIL_FIELDS = [field for field in FIELDS if not field.portable]
_DETAIL_KEYS = (
    *(field.key for field in _DETAIL_FIELDS),
    "eitherTransport",
    "askFirst",
    "unshared",
    "variables",
    "extras",
)
_ALLOW_LISTS = ("tools", "includeTools", "enabledTools")
_DENY_LISTS = ("excludeTools", "disabledTools")


class CanonicalDialect(Dialect):
    """It also honours other clients' tool lists, since entries get pasted and to ignore one would widen access."""

    def take(self, raw: Raw) -> Server:
        lists = [key for key in _ALLOW_LISTS if isinstance(raw.get(key), list)]
        allow = [texts(key, raw.pop(key)) for key in lists]
        deny = [tool for key in _DENY_LISTS for tool in texts(key, raw.pop(key, []))]
        return super().take(raw).narrowed_by(ToolPolicy.from_lists(allow[0] if allow else None, deny))


# Claude Code reads these entries as they stand, so a key that we do not know is taken to be one of its own.
DIALECT = CanonicalDialect(
    "claude-code",
    {field.name: field.key for field in FIELDS if field.portable}
    | {"exposure": "exposure", "tool_exposure": "toolExposure"},
    TYPED,
    notation=CANONICAL_NOTATION,
    scopes_as_text=True,
)


def portable(server: Server) -> Server:
    """A server without the extra fields that would mean something in our file, or make Claude Code skip it there."""
    meaningful = {key.partition(".")[0] for key in DIALECT.keys.values()} | {*_ALLOW_LISTS, *_DENY_LISTS}
    kept = {}
    for key, content in server.extras.get(DIALECT.id, {}).items():
        is_oauth_table = key == "oauth" and isinstance(content, dict)  # It holds only the members that we do not know.
        if is_oauth_table or key not in meaningful:
            kept[key] = content
    extras = {**server.extras, DIALECT.id: kept}
    return server._replace(extras={client: fields for client, fields in extras.items() if fields})


def details_of(server: Server) -> Raw:
    """What the entry itself has no portable place for."""
    encoded = {field.key: _encoded(field, getattr(server, field.name)) for field in _DETAIL_FIELDS}
    details = {key: detail for key, detail in encoded.items() if detail is not None}
    others = {
        "eitherTransport": server.transport == "auto",
        "askFirst": _patterns_of(server.policy.ask_first),
        "unshared": not (server.shared or server.enabled),  # For an enabled entry, its container says so.
        "variables": _sources_of(server),
        "extras": {client: dict(fields) for client, fields in server.extras.items() if client != DIALECT.id},
    }
    return details | {key: detail for key, detail in others.items() if detail}


def _encoded(field: Field, content: Any) -> Any:
    if field.kind == "flag":
        return content
    if not content:
        return None
    if field.kind == "value":
        return canonical_text(content)
    if field.kind == "words":
        return list(content)
    return dict(content) if field.kind == "data" else content


def _decoded(field: Field, found: Any) -> Any:
    if field.kind == "value":
        return CANONICAL_NOTATION.parse(expect(field.key, found, str))
    if field.kind == "words":
        return tuple(texts(field.key, found))
    if field.kind in ("number", "duration"):
        return found if isinstance(found, int) else None
    return expect(field.key, found, {"flag": bool, "data": dict, "text": str}[field.kind])


def _patterns_of(tools: Tools) -> list[str]:
    """A set of tools as a list in which the first match decides, and `!` marks an exception."""
    if not tools:
        return []
    patterns = [pattern if is_member else f"!{pattern}" for pattern, is_member in tools.rules.items()]
    return [*patterns, "*"] if tools.rest and "*" not in tools.rules else patterns


def _tools_in(patterns: list[str]) -> Tools:
    """The reverse of `_patterns_of`."""
    rest = patterns[-1:] == ["*"]
    if rest:
        patterns = patterns[:-1]
    rules: dict[str, bool] = {}
    for pattern in patterns:
        rules.setdefault(pattern.removeprefix("!"), not pattern.startswith("!"))
    return Tools(rules, rest)


def _sources_of(server: Server) -> dict[str, Raw]:
    """What each variable stands for that is really an input, a file or a command."""
    sources: dict[str, Raw] = {}
    for ref in server.references():
        if ref.kind not in ("env", "project"):
            sources[ref.variable] = {ref.kind: ref.name}
            if ref.question:
                sources[ref.variable]["question"] = dict(ref.question)
    return sources


def _with_details(server: Server, found: Mapping[str, Any]) -> Server:
    """The reverse of `details_of`: a server with what the file says of it apart from its entry."""
    details = dict(found)
    given = [field for field in _DETAIL_FIELDS if details.get(field.key) is not None]
    sources = take_key(details, "variables", dict) or {}
    extras = take_key(details, "extras", dict) or {}
    server = server._replace(
        transport="auto" if server.remote and details.get("eitherTransport") else server.transport,
        policy=server.policy._replace(ask_first=_tools_in(texts("askFirst", details.get("askFirst", [])))),
        shared=not details.get("unshared"),
        extras={**{client: expect("extras", fields, dict) for client, fields in extras.items()}, **server.extras},
        **{field.name: _decoded(field, details[field.key]) for field in given},
    )
    return server.map_references(lambda ref: _source(sources[ref.name]) if ref.name in sources else ref)


def _source(source: Any) -> Ref:
    for kind in get_args(Kind):
        if kind in expect("each of variables", source, dict):
            question = expect("question", source.get("question", {}), dict)
            return Ref(expect(kind, source[kind], str), kind, question=question)
    raise BadEntry("each of variables should name an input, a file or a command")


def _containers(place: Place) -> tuple[Keys, ...]:
    return place.keys, UNSHARED, DISABLED


def _unwrapped(document: Document) -> list[str]:
    """The servers at the top level of a file that has no container."""
    if "mcpServers" in document.data:
        return []
    return [name for name, raw in document.data.items() if isinstance(raw, dict) and {"command", "url"} & raw.keys()]


class Canonical(Client):
    """The canonical files, read and written as a client's are."""

    def names_at(self, host: Host, place: Place) -> list[str]:
        names = [name for keys in _containers(place) for name in self.container_at(host, place.path, keys)]
        return list(dict.fromkeys([*names, *_unwrapped(host.read(place.path))]))

    def keys_of(self, host: Host, place: Place, name: str) -> Keys:
        if name in _unwrapped(host.read(place.path)):
            return (name,)
        for keys in _containers(place):
            if name in self.container_at(host, place.path, keys):
                return (*keys, name)
        return (*place.keys, name)

    def entry_at(self, host: Host, place: Place, name: str) -> Entry | None:
        entry = super().entry_at(host, place, name)
        if entry is None or entry.owner:
            return entry
        return entry._replace(owner=host.owner(place.scope, name))

    def interpret(self, host: Host, entry: Entry) -> Server:
        if len(entry.keys) == 1:
            raise BadEntry('it is not under "mcpServers", so only Copilot CLI finds it', 'Move it under "mcpServers".')
        details = expect("its details", host.read(entry.place.path).get((*DETAILS, entry.name)) or {}, dict)
        server = DIALECT.read_on(host, entry.raw)
        if details:
            server = _with_details(server, details)
        if entry.keys[:-1] == DISABLED:
            return server._replace(enabled=False)
        if entry.keys[:-1] == UNSHARED:
            return server._replace(shared=False)
        return server if server.shared else server._replace(shared=True)

    @property
    def can_disable(self) -> bool:
        return True

    def put(self, host: Host, place: Place, name: str, raw: Raw, server: Server) -> list[Edit]:
        document = host.read(place.path)
        if "servers" in document.data and "mcpServers" not in document.data:
            raise Error(f'{place.path} has its servers under "servers".', 'Rename that key to "mcpServers".')
        if _unwrapped(document):
            raise Error(f"{place.path} has its servers at the top level.", 'Put them under a key "mcpServers".')
        if not server.enabled:
            container = DISABLED
        elif not server.shared:
            container = UNSHARED
        else:
            container = place.keys

        edits = []
        # Claude Code rejects a file without `mcpServers`, even if no server stands there.
        if container != place.keys and document.get(place.keys) is None:
            edits += edit(document, place.keys, {})
        edits += self._put_entry(host, place, (*container, name), raw)
        return edits + _put_details(document, name, details_of(server))

    def _put_entry(self, host: Host, place: Place, target: Keys, raw: Raw) -> list[Edit]:
        """An entry that changes its container moves there with its comments."""
        document, name = host.read(place.path), str(target[-1])
        source = self.keys_of(host, place, name)
        old = document.get(source)
        if old is None or source == target:
            return amend(document, target, raw)
        move = Edit(document.path, target, None, old, tidy=source[:-1] != place.keys, moved_from=source)
        return [*edit(document, target, None), move, *changes_between(document, target, old, raw)]

    def drop(self, host: Host, entry: Entry) -> list[Edit]:
        document = host.read(entry.place.path)
        return [
            Edit(document.path, entry.keys, entry.raw, None, tidy=entry.keys[:-1] in (DISABLED, UNSHARED)),
            *_put_details(document, entry.name, {}),
        ]


def _put_details(document: Document, name: str, details: Raw) -> list[Edit]:
    """Key by key, since the server's choice of clients stands beside these."""
    edits = []
    for key in dict.fromkeys([*details, *_DETAIL_KEYS]):
        edits += amend(document, (*DETAILS, name, key), details.get(key), tidy=True)
    return edits


CANONICAL = Canonical(
    "canonical",
    "mcplumb",
    DIALECT,
    user=lambda host: [host.config_folder / "mcp.json"],
    project=[PROJECT_FILE],
    names=".+",
)
