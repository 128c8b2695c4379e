"""Which clients are on this machine, and what their files hold."""

from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.host import PROJECT_FILE, Host, Scope


class File(NamedTuple):
    scope: Scope
    path: Path
    exists: bool
    servers: list[str]
    problem: str = ""


class Finding(NamedTuple):
    client: Client
    found: bool
    files: list[File]  # For each scope, those with servers, or else the one where the first would go.


def survey(host: Host) -> list[Finding]:
    findings = []
    for client in CLIENTS.values():
        files = [_file(host, client, place) for place in client.places(host)]
        in_use = [file for file in files if file.servers or file.problem]
        for scope in ("user", "project") if host.project else ("user",):
            unused = [file for file in files if file.scope == scope and all(other.scope != scope for other in in_use)]
            in_use += [file for file in unused if file.exists][:1] or unused[:1]
        # Our own project file is no sign of the clients that read it.
        own = [file for file in files if file.servers and file.path != host.root / PROJECT_FILE]
        in_use.sort(key=lambda file: host.scopes.index(file.scope))
        findings.append(Finding(client, bool(own) or client.installed(host), in_use))
    return findings


def _file(host: Host, client: Client, place: Place) -> File:
    try:
        return File(place.scope, place.path, place.path.exists(), client.names_at(host, place))
    except Error as error:
        return File(place.scope, place.path, True, [], error.message)
