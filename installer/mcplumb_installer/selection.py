"""Find the entries that a command is about."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, effective
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, near_miss
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.state import trust
from mcplumb_installer.state.layering import active_entries

if TYPE_CHECKING:
    from mcplumb_installer.state.desired import Desired


def select(
    host: Host, names: Sequence[str] = (), *, scope: Scope | None = None, client: Client | None = None
) -> list[Entry]:
    """The named entries, or all, of the canonical config or a client. With no scope, those that apply here."""
    if client is None:
        return named_servers(host, CANONICAL.entries(host, scope) if scope else active_entries(host), names, scope)
    return only_named(effective(entries_in(host, client, scope)), names, _in_scope(scope), client)


def named_servers(host: Host, entries: list[Entry], names: Sequence[str], scope: Scope | None) -> list[Entry]:
    """As `only_named`, for canonical entries. For a name that a client has for one of them, the error says which."""
    for name in sorted(set(names) - {entry.name for entry in entries}):
        from mcplumb_installer.state.desired import Desired  # Only a wrong name need wait for it.

        refuse_alias(Desired.read(host, host.canonical_scopes(scope)), name)
    return only_named(entries, names, _in_scope(scope))


def _in_scope(scope: Scope | None) -> str:
    return f" in {scope} scope" if scope else ""


def select_in(host: Host, clients: Sequence[Client], names: Sequence[str], scope: Scope | None) -> list[Entry]:
    """As `select`, for any number of clients. With none, for the canonical config."""
    if len(clients) < 2:
        return select(host, names, scope=scope, client=clients[0] if clients else None)
    return only_named([entry for client in clients for entry in select(host, scope=scope, client=client)], names)


def entries_in(host: Host, client: Client, scope: Scope | None) -> list[Entry]:
    """A client's entries of one scope, or of all. A local scope counts as part of the project."""
    return client.entries(host, scope) + (client.entries(host, "local") if scope == "project" else [])


def only_named(
    entries: list[Entry], names: Sequence[str], where: str = "", client: Client | None = None
) -> list[Entry]:
    """The named entries, or with no names all. `where` and `client` go into the error for an unknown name."""
    known = {entry.name for entry in entries}
    if unknown := [name for name in names if name not in known]:
        raise no_such_server(unknown[0], list(known), where, client)
    return [entry for entry in entries if not names or entry.name in names]


def no_such_server(name: str, known: Sequence[str], where: str = "", client: Client | None = None) -> Error:
    """The error for a name that is not among the `known` ones."""
    whose, flag = (f" in {client.title}", f" --client {client.id}") if client else ("", "")
    hint = f"{near_miss(name, known)}`mcp list{flag}` shows them all."
    return Error(f"There is no server called {name}{whose}{where}.", hint)


def refuse_alias(desired: "Desired", name: str) -> None:
    """Raise if this is only the name that some client has for a server."""
    for (client_id, alias), id in desired.aliases().items():
        if alias == name:
            raise Error(f"{name} is what {CLIENTS[client_id].title} calls {id.name}.", f"Use the name {id.name}.")


def trusts_all_of(host: Host, entry: Entry) -> bool:
    """Whether the user has approved an entry, and the listing that it is updated from."""
    # Commands that only list need neither.
    from mcplumb_installer.state import written
    from mcplumb_installer.state.desired import ServerId

    if entry.server is None:
        return True
    # An approval from before the marks left the project's file covers them too.
    return trust.trusts_source(host, entry, written.with_marks(host, ServerId(entry.scope, entry.name), entry.server))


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
    return [entry for entry in found if not trusts_all_of(host, entry)], list(errors.values())
