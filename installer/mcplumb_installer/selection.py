"""Find the entries that a command is about."""

import contextlib
from collections.abc import Iterator, Sequence

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, effective
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, near_miss
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.state import trust
from mcplumb_installer.state.layering import active_entries


def select(
    host: Host, names: Sequence[str] = (), *, scope: Scope | None = None, client: Client | None = None
) -> list[Entry]:
    """The named entries, or all, of the canonical config or a client. With no scope, those that apply here."""
    if client is None:
        entries = CANONICAL.entries(host, scope) if scope else active_entries(host)
    else:
        entries = effective(entries_in(host, client, scope))
    return only_named(entries, names, f" in {scope} scope" if scope else "", client)


def entries_in(host: Host, client: Client, scope: Scope | None) -> list[Entry]:
    """Claude Code's local scope counts as part of the project."""
    return client.entries(host, scope) + (client.entries(host, "local") if scope == "project" else [])


def only_named(
    entries: list[Entry], names: Sequence[str], where: str = "", client: Client | None = None
) -> list[Entry]:
    known = {entry.name for entry in entries}
    if unknown := [name for name in names if name not in known]:
        raise no_such_server(unknown[0], list(known), where, client)
    return [entry for entry in entries if not names or entry.name in names]


def no_such_server(name: str, known: Sequence[str], where: str = "", client: Client | None = None) -> Error:
    whose, flag = (f" in {client.title}", f" --client {client.id}") if client else ("", "")
    hint = f"{near_miss(name, known)}`mcp list{flag}` shows them all."
    return Error(f"There is no server called {name}{whose}{where}.", hint)


def client_entries(host: Host) -> Iterator[Entry]:
    """Those of every client whose files can be read."""
    for client in CLIENTS.values():
        with contextlib.suppress(Error):
            yield from client.entries(host)


def launcher_entries(host: Host, name: str) -> list[Entry]:
    """Those that go by this name or take the secrets stored under it."""
    return [e for e in client_entries(host) if e.launcher and e.owner and name in (e.name, e.owner.name)]


def awaiting_trust(
    host: Host, names: Sequence[str] = (), clients: Sequence[Client] = ()
) -> tuple[list[Entry], list[Error]]:
    """The unapproved entries of the project's files, and the files that could not be read."""
    entries: dict[object, Entry] = {}
    errors: dict[str, Error] = {}  # Several clients may read one file.
    for client in clients or (CANONICAL, *CLIENTS.values()):
        try:
            entries |= {(entry.place.path, entry.name): entry for entry in client.entries(host, "project")}
        except Error as error:
            errors[error.message] = error
    found = only_named(list(entries.values()), names, " in this project")
    return [entry for entry in found if not trust.is_trusted(host, entry)], list(errors.values())
