"""Written: what we last put in each client. It is this machine's own record, and never part of a project."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Host, Scope, per_host
from mcplumb_installer.server import Server
from mcplumb_installer.state.choices import has_scope
from mcplumb_installer.state.desired import ServerId

Digests = Mapping[str, str]  # One for each part of a server. No digests at all stand for no entry.
STAND_IN: Digests = {"stand-in": "yes"}  # It has no parts of its own, so it is ours whatever the records say.

# In a receipt: checksums of the launch as its listing made it. They mean nothing to a reader, so they are kept here.
MARKS = "listed"


class Record(NamedTuple):
    """One copy as we left it."""

    name: str  # In the client.
    digests: Digests
    container: str = ""  # Where it is, if other projects write there too.
    commit: str = ""  # For a tracked file: the commit that was checked out at the time.


def record_of(host: Host, id: ServerId, client: Client) -> Record | None:
    """What we last wrote for a server in a client, if we know."""
    stored = host.read(_path(host)).get((*_keys(host, id.scope, client), id.name))
    if not isinstance(stored, dict):
        return None
    return Record(stored.get("name", id.name), stored["parts"], stored.get("in", ""), stored.get("commit", ""))


def names_in(host: Host, scope: Scope, client: Client) -> list[str]:
    """The servers of a scope of which a client has a copy, as far as the records say."""
    records = host.read(_path(host)).get(_keys(host, scope, client)) or {}
    return [name for name, stored in records.items() if stored["parts"]]


def realms(host: Host) -> list[str]:
    """The projects for which we have written copies, beside the user's own realm."""
    return [realm.removeprefix("user in ") for realm in host.read(_path(host)).get(("copies",)) or ()]


def record_edits(host: Host, id: ServerId, client: Client, record: Record | None) -> list[Edit]:
    """The edits that store a record, or with None forget it."""
    stored = None
    if record:
        other_name = record.name if record.name != id.name else ""
        optional = {"name": other_name, "in": record.container, "commit": record.commit}
        stored = {"parts": dict(record.digests)} | {key: text for key, text in optional.items() if text}
    return edit(host.read(_path(host)), (*_keys(host, id.scope, client), id.name), stored, tidy=True)


def container_of(place: Place) -> str:
    """How a record names the container that its copy is in."""
    return json.dumps([str(place.path), *place.keys])


def serves_another_folder(host: Host, client: Client, place: Place, name: str) -> bool:
    """Whether another project has put the same entry there, as two folders of one repository can."""
    container = container_of(place)
    for realm, clients in (host.read(_path(host)).get(("copies",)) or {}).items():
        stored = clients.get(client.id, {}).get(name, {})
        if realm != str(host.root) and stored.get("in") == container and Path(realm).is_dir():
            return True
    return False


def is_set_aside(host: Host, id: ServerId) -> bool:
    """Whether it was we who put this server on a client's list of those that are off in this project."""
    return bool(host.read(_set_aside_path(host)).get((str(host.root), id.name)) == _set_aside_mark(id))


def set_aside_edits(host: Host, id: ServerId, *, aside: bool) -> list[Edit]:
    """The edits that make `is_set_aside` say so."""
    if aside == is_set_aside(host, id):
        return []
    mark = _set_aside_mark(id) if aside else None
    return edit(host.read(_set_aside_path(host)), (str(host.root), id.name), mark, tidy=True)


def without_marks(server: Server) -> Server:
    """A server as the canonical file holds it."""
    return server._replace(receipt={key: part for key, part in server.receipt.items() if key != MARKS})


def with_marks(host: Host, id: ServerId, server: Server) -> Server:
    """A server with the marks of its listing, if this machine has those of the version that it is at."""
    stored = host.read(_path(host)).get(_listing_keys(host, id))
    if MARKS in server.receipt or not stored or stored["of"] != _listing_of(server):
        return server
    return server._replace(receipt={**server.receipt, MARKS: stored[MARKS]})


def marks_edits(host: Host, id: ServerId, server: Server | None) -> list[Edit]:
    """The edits that keep the marks of a server's listing, if it has any, or with None forget them."""
    if server is None:
        return edit(host.read(_path(host)), _listing_keys(host, id), None, tidy=True)
    if MARKS not in server.receipt:
        return []
    stored = {"of": _listing_of(server), MARKS: server.receipt[MARKS]}
    return edit(host.read(_path(host)), _listing_keys(host, id), stored, tidy=True)


def _listing_of(server: Server) -> list[Any]:
    return [server.origin, dict(without_marks(server).receipt)]


def _listing_keys(host: Host, id: ServerId) -> Keys:
    return "listings", *host.owner(*id)


def _keys(host: Host, scope: Scope, client: Client) -> Keys:
    if scope == "project":
        return "copies", str(host.root), client.id
    if has_scope(host, client, "user"):
        return "copies", "user", client.id
    return "copies", f"user in {host.root}", client.id  # A client without a user's file gets a copy in each project.


def _set_aside_mark(id: ServerId) -> bool | str:
    return True if id.scope == "project" else id.scope


@per_host
def _path(host: Host) -> Path:
    return host.state_folder / "written.json"


@per_host
def _set_aside_path(host: Host) -> Path:
    return host.state_folder / "set-aside.json"
