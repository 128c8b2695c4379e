"""Actual: which clients are on this machine, and what their files hold now."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.host import PROJECT_FILE, Host, Scope, per_host, per_machine


class ClientFile(NamedTuple):
    """One of a client's files, and the names of the servers in it."""

    scope: Scope
    path: Path
    exists: bool
    servers: list[str]
    problem: str = ""


class Presence(NamedTuple):
    """What this machine has of one client."""

    client: Client
    found: bool
    files: list[ClientFile]  # For each scope, those with servers, or else the one where the first would go.


def find_clients(host: Host) -> list[Presence]:
    """Every client, whether or not it is here."""
    return [_presence(host, client) for client in CLIENTS.values()]


def client_entries(host: Host) -> Iterator[Entry]:
    """The entries in clients' own files, as far as those can be read. The canonical file's are not among them."""
    for client in CLIENTS.values():
        with contextlib.suppress(Error):
            yield from (entry for entry in client.entries(host) if entry.client is not CANONICAL)


def launcher_entries(host: Host, name: str) -> list[Entry]:
    """The launcher entries that go by this name or take the secrets stored under it."""
    entries = (entry for entry in client_entries(host) if entry.launcher)
    return [entry for entry in entries if entry.owner and name in (entry.name, entry.owner.name)]


@per_host
def is_canonical_file(host: Host, place: Place) -> bool:
    """Whether a client's file is a canonical one, as it is for a client that reads ours or links to it."""
    return any(_real(host, place.path) == _real(host, own.path) for own in CANONICAL.places(host))


@per_machine
def _real(host: Host, path: Path) -> Path:
    return path.resolve()


def _presence(host: Host, client: Client) -> Presence:
    files = [_file(host, client, place) for place in client.places(host)]
    shown = [file for file in files if file.servers or file.problem]
    # Our own project file is no sign of the clients that read it.
    has_servers = any(file.servers and file.path != host.root / PROJECT_FILE for file in shown)
    scopes: tuple[Scope, ...] = ("user", "project") if host.project else ("user",)
    for scope in scopes:
        has_scope = any(file.scope == scope for file in files)
        if has_scope and all(file.scope != scope for file in shown):
            shown.append(_file(host, client, client.place(host, scope)))
    shown.sort(key=lambda file: host.scopes.index(file.scope))
    return Presence(client, has_servers or client.installed(host), shown)


def _file(host: Host, client: Client, place: Place) -> ClientFile:
    try:
        return ClientFile(place.scope, place.path, place.path.exists(), client.names_at(host, place))
    except Error as error:
        return ClientFile(place.scope, place.path, True, [], error.message)
