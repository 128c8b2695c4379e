"""Faults of a whole file."""

from collections.abc import Iterator, Sequence
from typing import Any

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.ignored import IgnoredFile
from mcplumb_installer.clients.recognition import CONTAINERS
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.errors import BadFile, Error
from mcplumb_installer.host import Host
from mcplumb_installer.planning.notes import awaits_folder_trust, refused_syntax
from mcplumb_installer.state import trust

_CORRECT_THE_FILE = "Correct the file, or move it aside."


def unreadable(host: Host, place: Place, error: Error) -> Finding:
    """The finding for an error in reading a place. It may lie in another file, such as a list of trusted folders."""
    if not isinstance(error, BadFile):
        return Finding("unreadable", error.message.rstrip("."), error.hint or _CORRECT_THE_FILE, path=place.path)
    fix = error.fix or ("Fix that line." if error.line else _CORRECT_THE_FILE)
    return Finding("unreadable", error.problem, fix, path=host.root / error.path, line=error.line)


def syntax(host: Host, client: Client, place: Place) -> Iterator[Finding]:
    """What we can read in a file and its client cannot."""
    known = client.loader is not None
    for fault, line in refused_syntax(host, client, place).items():
        problem = f"{client.title} {'rejects' if known else 'may reject'} a file with a {fault}"
        fix = "Save it as UTF-8 without one." if fault == "byte-order mark" else f"Remove every {fault}."
        yield Finding("syntax", problem, fix, line=line).warning_unless(known)


def containers(host: Host, client: Client, place: Place) -> Iterator[Finding]:
    """Servers under another client's key, or under none."""
    own = [other for other in client.places(host) if other.path == place.path]
    document = host.read(place.path)
    wanted = ".".join(map(str, client.container))
    for keys in (*CONTAINERS, ()):
        if place.legacy or any(keys == other.keys for other in own):
            continue
        found = document.get(keys)
        names = [name for name, raw in found.items() if _is_server(raw)] if isinstance(found, dict) else []
        # A file that lists a server under two keys is meant for two clients.
        if unseen := [str(name) for name in names if not any(name in client.names_at(host, other) for other in own)]:
            where = f'under "{".".join(map(str, keys))}"' if keys else "at the top level"
            problem = f"{client.title} does not look {where}, so it misses {', '.join(unseen)}"
            yield Finding("container", problem, f'Move them under "{wanted}".')


def ignored(host: Host, file: IgnoredFile) -> Iterator[Finding]:
    """Servers in a file that their client never looks in, unless it has them from elsewhere."""
    client, scope, path = file
    containers = (host.read(path).get(keys) for keys in CONTAINERS)
    names = [str(name) for each in containers if isinstance(each, dict) for name in each if _is_server(each[name])]
    known = {entry.name for entry in client.entries(host)} if names else set()
    if missed := [name for name in names if name not in known]:
        problem = f"{client.title} does not look for servers in this file, so it misses {', '.join(missed)}"
        command = f"mcp import {host.shell.quote(str(path))} --scope {scope} --client {client.id}"
        fix = f"Move them to {host.show(client.place(host, scope).path)}, or run `{command}`."
        yield Finding("ignored-file", problem, fix, path=path, client=client.id)


def _is_server(raw: Any) -> bool:
    return isinstance(raw, dict) and not {"command", "url", "serverUrl", "httpUrl"}.isdisjoint(raw)


def folder_trust(host: Host, client: Client, place: Place) -> Iterator[Finding]:
    """A client that will start nothing here until the user trusts the folder."""
    if client.installed(host) and awaits_folder_trust(host, client, place):
        problem = f"{client.title} will not start these servers here until you trust this folder"
        yield Finding("untrusted", problem, f"Start {client.title} in this folder and answer its question.", "warning")


def approval(host: Host, entries: Sequence[Entry]) -> Iterator[Finding]:
    """Project entries that the user has not approved."""
    if names := [entry.name for entry in entries if not trust.is_trusted(host, entry)]:
        problem = f"mcplumb will not start {', '.join(names)} until you approve"
        yield Finding("untrusted", problem, "Review them with `mcp trust`.", "warning")
