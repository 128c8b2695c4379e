"""Bring what an earlier release, or an earlier project at this path, has stored into today's form.

Planning sees the files as if that were done. The edits go out with the next change, and `undo` takes them back with it.

Format 1 kept under `copies`, in the canonical file and in the state folder, one slot for each client and name. It held
a digest of the whole copy, or one of the words below. Its receipts held their listing's marks.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL, DETAILS
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import reading
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import PROJECT_FILE, Host, Scope
from mcplumb_installer.launcher.entry import stand_in
from mcplumb_installer.launcher.program import launcher_program
from mcplumb_installer.parts import differences
from mcplumb_installer.planning.digests import digests_of
from mcplumb_installer.planning.names import name_for
from mcplumb_installer.planning.step import Write
from mcplumb_installer.secrets import projects, store
from mcplumb_installer.server import Server
from mcplumb_installer.state import choices, commits, written
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.desired import ServerId

_NO_COPY = "none"  # The client followed the entry and needed no copy.
_REMOVED = "removed"  # The user had taken the copy away.
_EVERY_SERVER = "*"  # In place of a name: the client got new entries too.


def upgrade(host: Host) -> list[Write]:
    """Every edit that is due. A canonical file that cannot be read has none, and fails whatever needs it."""
    edits = list(_of_an_earlier_project(host))
    moves: list[Edit] = []
    for scope in host.canonical_scopes():
        with contextlib.suppress(Error):
            edits += [*_of_copies(host, scope), *_of_receipts(host, scope)]
            if scope == "project":
                moves += _of_moving_copies(host)

    kinds: dict[Path, Any] = {place.path: place.scope for place in CANONICAL.places(host)}
    writes = []
    for each in edits:
        kind = kinds.get(each.path, "record")
        writes.append(Write(each, kind, waits=kind == "project"))
    for each in moves:
        writes.append(Write(each, kinds.get(each.path, "record"), waits=True))
    return writes


def _of_an_earlier_project(host: Host) -> Iterator[Edit]:
    """Its secrets make way for this project's. Those from before projects were told apart are this one's."""
    realm = str(host.root)
    if projects.is_taken_over(host, realm):
        new_realm, edits = projects.displaced_realm(host)
        yield from (*edits, *store.realm_edits(host, realm, new_realm))
    elif "project" in host.scopes and store.names_in(host, realm):
        yield from projects.claim_edits(host)


def _of_receipts(host: Host, scope: Scope) -> Iterator[Edit]:
    document = host.read(CANONICAL.place(host, scope).path)
    for name in CANONICAL.container_at(host, document.path, DETAILS):
        keys = (*DETAILS, name, "receipt", written.MARKS)
        entry = CANONICAL.find(host, scope, name) if document.get(keys) else None
        if entry and entry.server:
            yield from written.marks_edits(host, ServerId(scope, name), entry.server)
            yield from edit(document, keys, None, tidy=True)


def _of_copies(host: Host, scope: Scope) -> Iterator[Edit]:
    ledgers: list[tuple[Path, Keys]] = [
        (CANONICAL.place(host, scope).path, ("mcplumb", "copies")),
        _machine_ledger(host, scope),
    ]
    for path, keys in ledgers:
        ledger = CANONICAL.container_at(host, path, keys)
        moving = _moving_clients(host) if (path, keys) == _machine_ledger(host, "project") else []
        clients = [CLIENTS[id] for id in ledger if id in CLIENTS and CLIENTS[id] not in moving]
        for client in clients:
            # A file that came with a clone has no say over files outside the project.
            if client.project or path != host.root / PROJECT_FILE:
                yield from _of_client(host, scope, client, CANONICAL.container_at(host, path, (*keys, client.id)))
        if moving:  # Their slots stay until `_of_moving_copies` has had its turn.
            for client in clients:
                yield from edit(host.read(path), (*keys, client.id), None, tidy=True)
        else:
            yield from edit(host.read(path), keys, None, tidy=True)


def _machine_ledger(host: Host, scope: Scope) -> tuple[Path, Keys]:
    return host.state_folder / "copies.json", (str(host.root), scope)


def _moving_clients(host: Host) -> list[Client]:
    """Those that got this project's servers in the user's file, because we knew of no project file of theirs."""
    ledger = CANONICAL.container_at(host, *_machine_ledger(host, "project"))
    return [CLIENTS[id] for id in ledger if id in CLIENTS and CLIENTS[id].project]


def _of_moving_copies(host: Host) -> Iterator[Edit]:
    """Record each where it is, so that `sync` moves it. Its choice goes to the project's file, so it all waits."""
    path, keys = _machine_ledger(host, "project")
    names = CANONICAL.names_at(host, CANONICAL.place(host, "project")) if host.read(path).get(keys) else []
    for client in _moving_clients(host):
        slots = CANONICAL.container_at(host, path, (*keys, client.id))
        yield from _of_client(host, "project", client, slots)
        for name, slot in slots.items():
            found = client.find(host, "user", name_for(client, name, names))
            if found and slot == _old_digest(host, found) and not client.find(host, "project", found.name):
                yield from _of_moving_copy(host, ServerId("project", name), found)
        yield from edit(host.read(path), (*keys, client.id), None, tidy=True)


def _of_moving_copy(host: Host, id: ServerId, found: Entry) -> Iterator[Edit]:
    if found.server is None:
        return
    secrets = store.secrets_of(host, host.owner(*id))
    record = written.Record(found.name, digests_of(found.server, secrets.items()), written.container_of(found.place))
    yield from written.record_edits(host, id, found.client, record)
    source = CANONICAL.find(host, *id)
    if source and found.server.variables() & secrets.keys():  # Or its tracked copy would be native, and miss them.
        yield from edit(host.read(source.place.path), (*DETAILS, id.name, "launcher"), True)


def _of_client(host: Host, scope: Scope, client: Client, slots: Mapping[str, Any]) -> Iterator[Edit]:
    is_synced = _EVERY_SERVER in slots
    if is_synced:
        yield from choices.synced_edits(host, scope, client)
    names = CANONICAL.names_at(host, CANONICAL.place(host, scope))
    for name, slot in slots.items():
        if name in names and (slot == _REMOVED or not is_synced):
            yield from choices.choice_edits(host, scope, name, client, Choice(wanted=slot != _REMOVED))
        if slot in (_NO_COPY, _REMOVED):
            continue
        with contextlib.suppress(Error):  # With no record, nothing in a file that we cannot read is overwritten.
            if scope == "project" and client.overrides_locally:
                found = client.find(host, "local", name)
            else:
                found = client.find(host, client.place(host, scope).scope, name_for(client, name, names))
            if found:
                yield from _of_copy(host, ServerId(scope, name), found, slot)


def _of_copy(host: Host, id: ServerId, found: Entry, old_digest: str) -> Iterator[Edit]:
    if found.server is None:
        return
    source = CANONICAL.find(host, *id)
    is_ours = old_digest == _old_digest(host, found)
    if is_ours and found.scope == "local" and source and source.server and _starts(found.server, source.server):
        yield from _as_stand_in(host, id, found, source.server)
    elif written.record_of(host, id, found.client) is None:
        digests = {"edited": "yes"}  # We know that it was ours, and not what it was.
        if is_ours:
            digests = digests_of(found.server, store.secrets_of(host, host.owner(*id)).items())
        commit = commits.head(host) if found.scope == "project" else ""
        yield from written.record_edits(host, id, found.client, written.Record(found.name, digests, commit=commit))

    # A tracked copy that the client could have said natively went through the launcher for a stored secret.
    if source and found.launcher and found.scope == id.scope == "project":
        dialect = found.place.dialect
        _, misses = reading(host, dialect, dialect.write(found.server), found.server)
        if not misses and found.server.references():
            yield from edit(host.read(source.place.path), (*DETAILS, id.name, "launcher"), True)


def _starts(copy: Server, source: Server) -> bool:
    """Whether a launcher entry starts this server. The launcher has a variable for whatever an editor would ask."""
    return not differences(source.map_references(lambda ref: ref.as_variable() if ref.asked else ref), copy)


def _as_stand_in(host: Host, id: ServerId, found: Entry, server: Server) -> Iterator[Edit]:
    """An entry in a local scope held its whole server, and so went on starting it after the project had changed."""
    outer = stand_in(launcher_program(host, shared=False), id.name, found.client.id, server)
    yield from edit(host.read(found.place.path), found.keys, found.place.dialect.write(outer))
    record = written.Record(id.name, written.STAND_IN, written.container_of(found.place))
    yield from written.record_edits(host, id, found.client, record)


def _old_digest(host: Host, found: Entry) -> str:
    client = found.client
    is_off = client.writes_off_list and client.switched_off(host, found.place, found.name)
    return hashlib.sha256(json.dumps([found.raw, is_off], sort_keys=True, default=str).encode()).hexdigest()[:16]
