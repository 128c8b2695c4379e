"""The entries in clients that mcplumb does not manage, and which of them are one server."""

import contextlib
from collections import ChainMap
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, NotAServer
from mcplumb_installer.host import Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.parts import TOOL_FILTER, affects_launch
from mcplumb_installer.planning.comparing import compare
from mcplumb_installer.planning.digests import digest, digests_of
from mcplumb_installer.planning.holdings import ids_in
from mcplumb_installer.planning.names import simple_name
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.secrets.choices import reinstated
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.state.actual import is_canonical_file
from mcplumb_installer.state.desired import ServerId


class Twins(NamedTuple):
    """Entries of one scope that have the same name or start the same thing, at most one from each client."""

    id: ServerId  # The canonical entry that they match, or else the one that they would become.
    entries: list[Entry]


def unmanaged_entries(planner: Planner, clients: Sequence[Client] = ()) -> tuple[list[Entry], list[Error]]:
    """The entries that no canonical server accounts for, and the errors of the clients that cannot be read."""
    entries: list[Entry] = []
    errors = []
    for client in clients or CLIENTS.values():
        try:
            own = own_entries(planner, client, planner.host.canonical_scopes())
            managed = set(_managed(planner, client)) if own else set()
        except Error as error:
            errors.append(error)
            continue
        entries += [entry for entry in own if (entry.scope, entry.name) not in managed]
    return entries, errors


def own_entries(planner: Planner, client: Client, scopes: Sequence[Scope]) -> list[Entry]:
    """A client's entries that are, or could become, copies of servers in these canonical scopes."""
    host = planner.host
    places = client.places(host)
    if "user" not in scopes:
        # A project's servers stand among the user's only in a client that has no other place.
        places = [place for place in places if place.scope != "user"] or places
    places = [place for place in places if host.has(place.path) and not is_canonical_file(host, place)]
    entries = {(entry.scope, entry.name): entry for place in places for entry in client.entries_at(host, place)}
    return [entry for entry in entries.values() if _scope_of(entry) in scopes and _is_adoptable(planner, entry)]


def twin_groups(planner: Planner, entries: Sequence[Entry]) -> list[Twins]:
    """The entries as groups that are each one server."""
    if not entries:
        return []
    by_name: dict[ServerId, Twins] = {}
    for entry in entries:
        id = ServerId(_scope_of(entry), entry.name)
        twins = by_name.setdefault(id, Twins(id, []))
        # Of two entries in one client, the later overrides the earlier.
        twins.entries[:] = [other for other in twins.entries if other.client is not entry.client] + [entry]

    by_launch = _canonical_launches(planner, entries)
    groups: dict[ServerId, Twins] = {}
    # A managed server's name goes first, then the one that most clients use. The first becomes the server's.
    for twins in sorted(by_name.values(), key=lambda each: (each.id not in planner.before.intents, -len(each.entries))):
        launch = _launch_of(planner, twins)
        match = by_launch.get(launch) if launch and twins.id not in planner.before.intents else None
        if match and _may_join(planner, twins, groups.get(match, Twins(match, []))):
            groups.setdefault(match, Twins(match, [])).entries.extend(twins.entries)
            continue
        id = _free_id(planner, twins, ChainMap(groups, by_name))
        groups[id] = Twins(id, twins.entries)
        if launch:
            by_launch.setdefault(launch, id)
    return sorted(groups.values(), key=lambda twins: (twins.id.scope != "user", twins.id.name.lower()))


def _is_adoptable(planner: Planner, entry: Entry) -> bool:
    if entry.client is CANONICAL or entry.stands_in or isinstance(entry.problem, NotAServer):
        return False
    if entry.server and is_gateway(entry.server):
        return False
    # A client with no project files holds the copies of other projects among the user's own servers.
    if entry.scope == "user" and entry.owner:
        return entry.owner.realm in ("user", str(planner.host.root))
    return True


def _managed(planner: Planner, client: Client) -> Iterator[tuple[Scope, str]]:
    for scope in planner.host.canonical_scopes():
        for id in ids_in(planner, planner.before, scope, client):
            with contextlib.suppress(Error):
                comparison = compare(planner, planner.before, id, client)
                found = comparison.current.found
                if found and (comparison.has_history or comparison.decision.kind == "adopt"):
                    yield found.scope, found.name


def _scope_of(entry: Entry) -> Scope:
    belongs_to_project = entry.owner and entry.owner.realm != "user"
    return "user" if entry.scope == "user" and not belongs_to_project else "project"


def _canonical_launches(planner: Planner, entries: Sequence[Entry]) -> dict[tuple[Scope, str], ServerId]:
    """What each managed server starts: as its entry says it, and with its stored secrets written out."""
    outlines = {_outline(unwrapped(entry.server, planner.host.platform)) for entry in entries if entry.server}
    launches: dict[tuple[Scope, str], ServerId] = {}
    for id in planner.before.intents:
        server = planner.before.server(id)
        if server is None or _outline(server) not in outlines:  # Which spares most servers a call to the keyring.
            continue
        for version in (server, reinstated(server, planner.secrets(planner.before, id))):
            launches.setdefault((id.scope, _launch(version)), id)
    return launches


def _outline(server: Server) -> object:
    """Some of what twins have in common, whether their secrets are stored or written out."""
    return server.remote, frozenset(server.env), frozenset(server.headers)


def _launch_of(planner: Planner, twins: Twins) -> tuple[Scope, str] | None:
    """What all of these entries start, if they agree on that."""
    servers = [unwrapped(entry.server, planner.host.platform) for entry in twins.entries if entry.server]
    launches = set(map(_launch, servers))
    return (twins.id.scope, launches.pop()) if len(launches) == 1 else None


def _launch(server: Server) -> str:
    """A digest of what a server starts. Two accounts of one service differ only in a secret, so secrets count too."""
    from mcplumb_installer.planning.spelling import respelled  # Only a machine with unmanaged entries needs it.

    digests = digests_of(respelled(server, ()))
    deciding = [part for part in digests if affects_launch(part) and part not in ("transport", TOOL_FILTER)]
    return digest({part: digests[part] for part in deciding})


def _may_join(planner: Planner, twins: Twins, other: Twins) -> bool:
    """A client has one copy of each server, and a stand-in has no name but the server's own."""
    taken = {entry.client for entry in other.entries}
    for entry in twins.entries:
        has_a_copy = other.id in planner.before.intents and entry.client.find(planner.host, entry.scope, other.id.name)
        if entry.client in taken or has_a_copy or entry.scope == "local" or entry.launcher:
            return False
    return True


def _free_id(planner: Planner, twins: Twins, taken: Container[ServerId]) -> ServerId:
    """A new server's name is made one that every client accepts. Each of its clients goes on using its own."""
    id = twins.id
    if id in planner.before.intents or any(entry.scope == "local" for entry in twins.entries):
        return id
    simple = id._replace(name=simple_name(id.name))
    return id if simple in taken or simple in planner.before.intents else simple
