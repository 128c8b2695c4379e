"""What ties the clients to mcplumb still, going by their files. `eject` ends with this."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry, effective
from mcplumb_installer.clients.elsewhere import profile_entries
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.host import PROJECT_FILE, Host
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.launcher.program import environment_of
from mcplumb_installer.locking import lockfile
from mcplumb_installer.locking.request import request_of
from mcplumb_installer.locking.runners import with_version
from mcplumb_installer.planning.unwritable import command_for, command_words
from mcplumb_installer.secrets import leaving
from mcplumb_installer.server import Server
from mcplumb_installer.state import bundles
from mcplumb_installer.state.desired import Desired
from mcplumb_installer.state.projects import other_projects
from mcplumb_installer.values import HOME, Value

T = TypeVar("T")


class Unpinned(NamedTuple):
    """A locked server whose entry in the project's canonical file leaves the version to its runner."""

    name: str
    version: str  # The locked one.
    file: Path
    command: str  # Puts that version in the file.


class Remains(NamedTuple):
    """What would stop working if mcplumb and all its files were deleted now, and what projects would keep of it."""

    needing_mcplumb: dict[str, list[str]]  # By a server's name, the titles of the clients that start it through us.
    folders: dict[Path, list[str]]  # Those of ours from which servers run, each with their names.
    variables: list[leaving.Export]  # The stored secrets that entries expect to find in the environment.
    keyed_files: list[Path]  # The projects' canonical files that have our key.
    lock_files: list[Path]  # The projects' own.
    unpinned: list[Unpinned]


def find_remains(host: Host) -> Remains:
    """Look through the user's files and every project's."""
    remains = Remains({}, {}, [], [], [], [])
    exports = leaving.exports(host)
    for project in (host, *other_projects(host)):
        if _has_our_key(project):
            _add(remains.keyed_files, project.root / PROJECT_FILE)
        if (project.root / lockfile.FILE).is_file():
            _add(remains.lock_files, project.root / lockfile.FILE)
            remains.unpinned.extend(_unpinned_in(project))
        own_names = _own_names(project)
        for title, entry, server in _servers_in(project):
            name = own_names.get((entry.client.id, entry.name), entry.name)
            if entry.launcher or is_gateway(server):
                _add(remains.needing_mcplumb.setdefault(name, []), title)
            else:
                for export in exports:
                    if export.owner.realm in ("user", str(project.root)) and export.name in server.variables():
                        _add(remains.variables, export)
            for folder in _folders_under(project, server):
                _add(remains.folders.setdefault(folder, []), name)
    return remains


def _own_names(host: Host) -> dict[tuple[str, str], str]:
    """By a client's id and its name for a server, the server's own name, so that each server is counted once."""
    try:
        return {alias: id.name for alias, id in Desired.read(host).aliases().items()}
    except Error:  # `eject` has named each file that cannot be read.
        return {}


def _has_our_key(host: Host) -> bool:
    try:
        return host.read(host.root / PROJECT_FILE).get(("mcplumb",)) is not None
    except Error:  # `eject` has named each file that cannot be read.
        return False


def _unpinned_in(host: Host) -> Iterator[Unpinned]:
    """Eject leaves these to the user, because a change to the entry changes the lock, which the team must review."""
    with contextlib.suppress(Error):  # `eject` has named each file that cannot be read.
        for entry in CANONICAL.entries(host):
            server, owner = entry.server, host.owner("project", entry.name)
            if entry.scope != "project" or server is None or not (server.enabled and server.shared):
                continue
            lock = lockfile.lock_of(host, owner)
            if not (lock and lock.holds_code and lock.request == request_of(server)):
                continue
            if (pinned := with_version(server, lock.version)) != server:
                command = command_for(host, "edit", owner, command_words(pinned))
                yield Unpinned(entry.name, lock.version, entry.place.path, command)


def _servers_in(host: Host) -> Iterator[tuple[str, Entry, Server]]:
    for client in CLIENTS.values():
        with contextlib.suppress(Error):  # `eject` has named each file that cannot be read.
            entries = [*effective(client.entries(host)), *profile_entries(host, client)]
            for entry in entries:
                is_for_this_machine = entry.client is client or client.installed(host)
                if entry.server and is_for_this_machine:
                    yield client.title, entry, entry.server


def _folders_under(host: Host, server: Server) -> Iterator[Path]:
    """The folders of ours that a server runs from: that of bundles and crates, and the Python that we came with."""
    unpacked = bundles.folder(host)
    texts = [_as_text(host, text) for text in server.values()]
    if any(unpacked.as_posix() in text.replace("\\", "/") for text in texts):
        yield unpacked
    program = Path(_as_text(host, server.command))
    if program.is_absolute() and not is_gateway(server) and (environment := environment_of(program)):
        yield environment


def _as_text(host: Host, text: Value) -> str:
    home = (str(host.home) if part == HOME else part for part in text)
    return "".join(part for part in home if isinstance(part, str))


def _add(items: list[T], item: T) -> None:
    if item not in items:
        items.append(item)
