"""Find the entries that a command is about."""

import contextlib
from collections.abc import Sequence

from mcplumb_installer import trust
from mcplumb_installer.clients.canonical import CANONICAL, active_entries
from mcplumb_installer.clients.client import Client, Entry, effective
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, near_miss
from mcplumb_installer.host import Host, Scope


def select(
    host: Host, names: Sequence[str] = (), *, scope: Scope | None = None, client: Client | None = None
) -> list[Entry]:
    """The named entries, or all, of the canonical config or a client. With no scope, those that apply here."""
    if client is None:
        entries = CANONICAL.entries(host, scope) if scope else active_entries(host)
    else:
        entries = effective(entries_in(host, client, scope))
    where = f" in {client.title}" if client else f" in {scope} scope" if scope else ""
    return only_named(entries, names, where)


def entries_in(host: Host, client: Client, scope: Scope | None) -> list[Entry]:
    """Claude Code's local scope counts as part of the project."""
    return client.entries(host, scope) + (client.entries(host, "local") if scope == "project" else [])


def only_named(entries: list[Entry], names: Sequence[str], where: str = "") -> list[Entry]:
    known = {entry.name for entry in entries}
    if unknown := [name for name in names if name not in known]:
        raise no_such_server(unknown[0], list(known), where)
    return [entry for entry in entries if not names or entry.name in names]


def no_such_server(name: str, known: Sequence[str], where: str = "") -> Error:
    return Error(f"There is no server called {name}{where}.", f"{near_miss(name, known)}`mcp list` shows them all.")


def launcher_entries(host: Host, name: str) -> list[Entry]:
    """Those, in any client's readable files, that go by this name or take the secrets stored under it."""
    entries = []
    for client in CLIENTS.values():
        with contextlib.suppress(Error):
            entries += [e for e in client.entries(host) if e.launcher and e.owner and name in (e.name, e.owner.name)]
    return entries


def awaiting_trust(
    host: Host, names: Sequence[str] = (), clients: Sequence[Client] = ()
) -> tuple[list[Entry], list[Error]]:
    """The unapproved entries of the project's files, and the files that could not be read."""
    entries: dict[object, Entry] = {}
    errors = []
    for client in clients or (CANONICAL, *CLIENTS.values()):
        try:
            entries |= {(entry.place.path, entry.name): entry for entry in client.entries(host, "project")}
        except Error as error:
            errors.append(error)
    found = only_named(list(entries.values()), names, " in this project")
    return [entry for entry in found if not trust.is_trusted(host, entry)], list(
        {e.message: e for e in errors}.values()
    )
