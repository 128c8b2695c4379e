"""Go through every file, and put each entry to every check."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL, DISABLED
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.ignored import ignored_files
from mcplumb_installer.clients.table import CLIENTS, PROJECT_FILE_OWNER
from mcplumb_installer.clients.translation import missed_by
from mcplumb_installer.doctor import files, invisible, packages, plain_http, programs, secrets, shape, variables
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.doctor.loaded import LoadedEntry
from mcplumb_installer.errors import Error, NotAServer
from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import log_path
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.planning.missing import advice_for_reader, any_essential, only_stored
from mcplumb_installer.planning.notes import other_readers
from mcplumb_installer.planning.syncing import stale_copies
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.wording import in_words


class Examination(NamedTuple):
    """What `doctor` found, and how much it looked at."""

    findings: list[Finding]
    files: list[Path]
    servers: int
    gateway_log: Path | None

    @property
    def faults(self) -> list[Finding]:
        """The findings that are more than warnings."""
        return [finding for finding in self.findings if finding.severity == "fault"]


def examine(host: Host, clients: Sequence[Client] = ()) -> Examination:
    """Look at these clients, or at all of them and the canonical config."""
    places: dict[tuple[Path, object], tuple[Client, Place]] = {}
    for client in clients or (CANONICAL, *CLIENTS.values()):
        for place in client.places(host):
            if place.path.exists():  # Where two clients read one place, it is the first one's.
                places.setdefault((place.path, place.keys), (client, place))

    findings: list[Finding] = []
    servers = 0
    for client, place in places.values():
        try:
            entries = list(client.entries_at(host, place))
            servers += sum(not isinstance(entry.problem, NotAServer) for entry in entries)
            for finding in _on_place(host, client, place, entries):
                findings.append(finding._replace(path=place.path, client=client.id))
        except Error as error:
            findings.append(files.unreadable(host, place, error)._replace(client=client.id))
    findings += _in_ignored_files(host, clients)
    findings += _out_of_step(host, clients)

    ignored = [finding.path for finding in findings if finding.kind == "ignored-file"]
    paths = list(dict.fromkeys([*(path for path, _ in places), *ignored]))
    gateway_log = log_path(host) if log_path(host).exists() else None
    return Examination(_distinct(findings), paths, servers, gateway_log)


def _distinct(findings: Sequence[Finding]) -> list[Finding]:
    """Of those that differ only in their client, the first. It stands where the last of them stood."""
    distinct: dict[Finding, Finding] = {}
    for finding in findings:
        key = finding._replace(client="")
        distinct[key] = distinct.pop(key, finding)
    return list(distinct.values())


def _in_ignored_files(host: Host, clients: Sequence[Client]) -> Iterator[Finding]:
    for file in ignored_files(host):
        if file.client in clients or not clients:
            with contextlib.suppress(Error):  # If the client reads it for anything else, that is reported there.
                yield from files.ignored(host, file)


def _out_of_step(host: Host, clients: Sequence[Client]) -> Iterator[Finding]:
    ids = {client.title: client.id for client in clients or CLIENTS.values()}
    for step in stale_copies(host):
        if step.target not in ids:
            continue
        problem = "this copy is out of date" if step.action == "update" else "this copy is no longer wanted"
        path = next(iter(step.user_files))
        yield Finding("out-of-step", problem, "Run `mcp sync`.", "fault", path, ids[step.target], step.name)


def _on_place(host: Host, client: Client, place: Place, entries: list[Entry]) -> Iterator[Finding]:
    # The client whose format the project's file has need not be here for its rules to count, since the file is shared.
    reader = PROJECT_FILE_OWNER if client is CANONICAL and place.scope == "project" else client
    if reader is not CANONICAL:
        yield from files.syntax(host, reader, place)
    yield from files.containers(host, reader, place)
    for entry in entries:
        hidden = secrets.literal_secrets(host, entry)
        for finding in (*secrets.exposed(host, entry, hidden), *_on_entry(host, reader, entry)):
            problem, fix = (mask(text, hidden) for text in (finding.problem, finding.fix))
            yield finding._replace(server=entry.name, problem=problem, fix=fix)
    if running := [entry for entry in entries if entry.server and entry.server.enabled]:
        for each in dict.fromkeys([reader, *(other for other, _ in other_readers(client, place))]):
            yield from files.folder_trust(host, each, place)
        if client is CANONICAL:
            yield from files.approval(host, running)


def _on_entry(host: Host, reader: Client, entry: Entry) -> Iterator[Finding]:
    if entry.server is None:
        if entry.problem:
            yield from shape.unusable(reader, entry, entry.problem)
        return

    loaded = LoadedEntry(host, entry, reader, entry.server, entry.client.interpret(host, entry))
    if reader is not CANONICAL and entry.keys[:-1] != DISABLED:
        yield from shape.skipped(loaded)
        yield from shape.starts_anyway(loaded)
    if not entry.server.enabled:
        return
    if not loaded.is_canonical:
        yield from shape.ignored_keys(loaded)
        yield from variables.withheld_references(loaded)
    yield from packages.on_package(loaded)
    yield from plain_http.credentials(loaded)
    yield from invisible.in_tools(loaded)
    foreign = list(variables.foreign_references(loaded))
    yield from foreign
    yield from variables.unset_variables(loaded)
    yield from variables.undefined_inputs(loaded)
    if not foreign:  # A path with such a reference in it is bound to be missing.
        yield from programs.missing(loaded)
    with contextlib.suppress(Error):  # A fault in another client's own file is reported in its turn.
        yield from _on_other_readers(loaded)


def _on_other_readers(loaded: LoadedEntry) -> Iterator[Finding]:
    """Other clients here that load this file too, and make less of the entry."""
    host, entry, _, server, _ = loaded
    readers = [(other, dialect) for other, dialect in other_readers(entry.client, entry.place) if other.installed(host)]
    if not readers:
        return
    stored = only_stored(host, entry.owner) if entry.owner else []
    if loaded.is_canonical and entry.owner and server.shared and (lock := lock_of(host, entry.owner)):
        server = server._replace(locked=lock.holds_code)
    for other, dialect in readers:
        misses = missed_by(host, dialect, entry.raw, server, stored)
        if not misses or other.keeps_off(host, entry.place, entry.name, server):
            continue
        own = (other.find(host, scope, entry.name) for scope in (entry.scope, "local"))
        if other.prefers_others or not any(each and each.client is other for each in own):
            problem = f"{other.title} reads this file too, and misses {in_words(*misses)}"
            if loaded.is_canonical:
                fix = advice_for_reader(host, other, entry.name, server, misses)
            else:
                fix = f"Turn it off in {other.title}, or move it to a file that {other.title} does not read."
            yield Finding("other-reader", problem, fix).warning_unless(any_essential(misses))
