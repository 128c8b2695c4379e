"""Our own two files: the `mcpServers` JSON that most clients share, with our bookkeeping under `mcplumb`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import BASIC, TYPED, Dialect, Raw, expect, take_key, texts
from mcplumb_installer.errors import BadEntry, Error
from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import PROJECT_FILE, Host
from mcplumb_installer.meaning import exposure_of
from mcplumb_installer.notation import CANONICAL as NOTATION
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.values import Kind, Ref

DISABLED: Keys = ("mcplumb", "disabled")
DETAILS: Keys = ("mcplumb", "servers")

CLAUDE_KEYS = BASIC | {
    "headers_helper": "headersHelper",
    "timeout": "timeout",
    "client_id": "oauth.clientId",
    "callback_port": "oauth.callbackPort",
    "scopes": "oauth.scopes",
}
_ALLOW_LISTS = ("tools", "includeTools", "enabledTools")
_DENY_LISTS = ("excludeTools", "disabledTools")


class CanonicalDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        # Entries are often pasted from other clients, and to ignore one of their tool lists would widen access.
        lists = [key for key in _ALLOW_LISTS if isinstance(raw.get(key), list)]
        allow = [texts(key, raw.pop(key)) for key in lists]
        deny = [tool for key in _DENY_LISTS for tool in texts(key, raw.pop(key, []))]
        server = super().take(raw)
        exposure, tool_exposure = exposure_of(allow[0] if allow else None, deny)
        tool_exposure = {**tool_exposure, **server.tool_exposure, **dict.fromkeys(deny, "hidden")}
        return replace(server, exposure=exposure or server.exposure, tool_exposure=tool_exposure)


# Claude Code reads these entries as they stand, so a key that we do not know is taken to be one of its own.
DIALECT = CanonicalDialect(
    "claude-code",
    CLAUDE_KEYS
    | {
        "cwd": "cwd",
        "client_secret": "oauth.clientSecret",
        "client_metadata_url": "oauth.clientMetadataUrl",
        "description": "description",
        "protocol": "protocol",
        "exposure": "exposure",
        "tool_exposure": "toolExposure",
    },
    TYPED,
    notation=NOTATION,
    scopes_as_text=True,
)


def portable(server: Server) -> Server:
    """Without the fields that its source ignored and that would mean something here, or make Claude Code skip it."""
    taken = {key.partition(".")[0] for key in DIALECT.keys.values()} | {*_ALLOW_LISTS, *_DENY_LISTS}
    own = server.extras.get(DIALECT.id, {})
    kept = {
        key: field for key, field in own.items() if key not in taken or (key == "oauth" and isinstance(field, dict))
    }
    return replace(
        server, extras={client: fields for client, fields in {**server.extras, DIALECT.id: kept}.items() if fields}
    )


def details_of(server: Server) -> Raw:
    """What the entry itself has no portable place for."""
    sources = {
        ref.variable: {ref.kind: ref.name} | ({"question": dict(ref.question)} if ref.question else {})
        for ref in server.references()
        if ref.kind not in ("env", "project")
    }
    details = {
        "origin": server.origin,
        "receipt": dict(server.receipt),
        "clients": list(server.only_clients),
        "eitherTransport": server.transport == "auto",
        "envFile": canonical_text(server.env_file),
        "startupTimeout": server.startup_timeout,
        "variables": sources,
        "extras": {client: dict(fields) for client, fields in server.extras.items() if client != DIALECT.id},
    }
    return {key: detail for key, detail in details.items() if detail}


def _with_details(server: Server, found: Mapping[str, Any]) -> Server:
    details = dict(found)
    sources = take_key(details, "variables", dict) or {}
    extras = take_key(details, "extras", dict) or {}
    startup_timeout = details.get("startupTimeout")
    server = replace(
        server,
        origin=take_key(details, "origin", str) or "",
        receipt=take_key(details, "receipt", dict) or {},
        only_clients=tuple(texts("clients", details.get("clients", []))),
        transport="auto" if server.remote and details.get("eitherTransport") else server.transport,
        env_file=NOTATION.parse(take_key(details, "envFile", str) or ""),
        startup_timeout=startup_timeout if isinstance(startup_timeout, int) else None,
        extras={**{client: expect("extras", fields, dict) for client, fields in extras.items()}, **server.extras},
    )
    return server.map_references(lambda ref: _source(sources[ref.name]) if ref.name in sources else ref)


def _source(source: Any) -> Ref:
    for kind in get_args(Kind):
        if kind in expect("each of variables", source, dict):
            question = expect("question", source.get("question", {}), dict)
            return Ref(expect(kind, source[kind], str), kind, question=question)
    raise BadEntry("each of variables should name an input, a file or a command")


def _amend(document: Document, keys: Keys, after: Any, *, tidy: bool = False) -> list[Edit]:
    """As `edit`, but only the members that differ are touched, so that the others keep their comments and order."""
    before = document.get(keys)
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return edit(document, keys, after, tidy=tidy)
    return [change for key in after | before for change in _amend(document, (*keys, key), after.get(key))]


def _unwrapped(document: Document) -> list[str]:
    """The servers at the top level of a file that has no container."""
    members = {} if "mcpServers" in document.data else document.data
    return [name for name, raw in members.items() if isinstance(raw, dict) and {"command", "url"} & raw.keys()]


class Canonical(Client):
    def names_at(self, host: Host, place: Place) -> list[str]:
        names = [*super().names_at(host, place), *self.container_at(host, place.path, DISABLED)]
        return list(dict.fromkeys([*names, *_unwrapped(host.read(place.path))]))

    def keys_of(self, host: Host, place: Place, name: str) -> Keys:
        if name in _unwrapped(host.read(place.path)):
            return (name,)
        active = name in self.container_at(host, place.path, place.keys)
        return (*DISABLED, name) if not active and host.read(place.path).get((*DISABLED, name)) else (*place.keys, name)

    def entry_at(self, host: Host, place: Place, name: str) -> Entry | None:
        entry = super().entry_at(host, place, name)
        return entry and entry._replace(owner=entry.owner or host.owner(place.scope, name))

    def interpret(self, host: Host, entry: Entry) -> Server:
        if len(entry.keys) == 1:
            raise BadEntry('it is not under "mcpServers", so only Copilot CLI finds it', 'Move it under "mcpServers".')
        details = expect("its details", host.read(entry.place.path).get((*DETAILS, entry.name)) or {}, dict)
        server = DIALECT.read(entry.raw)
        server = _with_details(server, details) if details else server
        return replace(server, enabled=False) if entry.keys[:-1] == DISABLED else server

    @property
    def can_disable(self) -> bool:
        return True

    def put(self, host: Host, place: Place, name: str, raw: Raw, server: Server) -> list[Edit]:
        document = host.read(place.path)
        if "servers" in document.data and "mcpServers" not in document.data:
            raise Error(f'{place.path} has its servers under "servers".', 'Rename that key to "mcpServers".')
        if _unwrapped(document):
            raise Error(f"{place.path} has its servers at the top level.", 'Put them under a key "mcpServers".')
        # Claude Code rejects a file without the container, even if every server in it is disabled.
        needs_container = not server.enabled and document.get(place.keys) is None
        is_update = server.origin and document.get((*DETAILS, name, "origin")) == server.origin
        write = _amend if is_update else edit
        return [
            *(edit(document, place.keys, {}) if needs_container else []),
            *write(document, (*place.keys, name), raw if server.enabled else None),
            *write(document, (*DISABLED, name), None if server.enabled else raw, tidy=True),
            *edit(document, (*DETAILS, name), details_of(server) or None, tidy=True),
        ]

    def drop(self, host: Host, entry: Entry) -> list[Edit]:
        document = host.read(entry.place.path)
        return [
            Edit(document.path, entry.keys, entry.raw, None, tidy=entry.keys[:-1] == DISABLED),
            *edit(document, (*DETAILS, entry.name), None, tidy=True),
        ]

    def switch(self, host: Host, entry: Entry, *, on: bool) -> list[Edit]:
        """Claude Code starts an entry whatever its `enabled` says, so a disabled one moves out of its sight."""
        document = host.read(entry.place.path)
        target = (*(entry.place.keys if on else DISABLED), entry.name)
        edits = []
        if target != entry.keys:
            edits += edit(document, target, None)
            edits.append(Edit(document.path, target, None, entry.raw, tidy=on, moved_from=entry.keys))
        flags = [flag for flag in ("enabled", "disabled") if entry.raw.get(flag) == (flag == "disabled")]
        return edits + [Edit(document.path, (*target, flag), entry.raw[flag], None) for flag in flags]


CANONICAL = Canonical(
    "canonical",
    "mcplumb",
    DIALECT,
    user=lambda host: [host.config_folder / "mcp.json"],
    project=[PROJECT_FILE],
    names=".+",
)
