"""Bring every client in line with the canonical config."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import product

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.restrictions import carried_by
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.parts import TOOL_FILTER
from mcplumb_installer.planning import access, notes, operations
from mcplumb_installer.planning.changes import REMOTE_TRANSPORTS, canonical_step
from mcplumb_installer.planning.copies import Request, choice_writes, copy_step
from mcplumb_installer.planning.glancing import Glance
from mcplumb_installer.planning.holdings import ids_in
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import reaches
from mcplumb_installer.planning.step import Note, Plan, Step, attempt
from mcplumb_installer.selection import no_such_server, refuse_alias
from mcplumb_installer.state import trust
from mcplumb_installer.state.choices import has_scope, synced_edits
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.layering import adjustment


def plan_sync(
    planner: Planner,
    names: Sequence[str] = (),
    to: Sequence[Client] = (),
    scope: Scope | None = None,
    *,
    only: bool = False,
    launcher: bool = False,
    checking: bool = False,
) -> Plan:
    """Bring the copies of the named servers, or of all, in step. Clients named in `to` are remembered for those.

    `only` limits the named servers to those clients, and `launcher` lets their copies use the launcher. A plan for
    `checking` is never carried out, and so needs no trust.
    """
    if only and not (names and to):
        raise UsageError("--only needs servers and clients.", "As in `mcp sync NAME --to CLIENT --only`.")
    _, steps = sync_steps(planner, names, to, scope, only=only, launcher=launcher, checking=checking)
    summary = " ".join(["sync", *names, *(f"--to {client.id}" for client in to)])
    return planner.plan(summary, steps, needs_consent=True)


def sync_steps(
    planner: Planner,
    names: Sequence[str],
    to: Sequence[Client],
    scope: Scope | None,
    *,
    only: bool = False,
    launcher: bool = False,
    checking: bool = False,
) -> tuple[Desired, list[Step]]:
    """What is desired once the clients in `to` are remembered, and one step for each copy."""
    scopes = planner.host.canonical_scopes(scope)
    require_known(planner, names, scopes)

    desired = planner.before
    steps: list[Step] = []
    if not (names or checking or any(map(desired.ids, scopes))):
        steps += _for_later_servers(planner, to, scope)
    for each in scopes:
        ids = [id for id in desired.ids(each) if desired.server(id) and (not names or id.name in names)]
        desired = _with_clients(planner, desired, ids, to, as_a_whole=not names)
        for id in ids:
            if not checking and _is_trusted(planner, desired, id):
                desired = operations.set_apart_if_restricted(desired, id)
            if only:
                desired = operations.limit(desired, id, to)
            desired = _with_launcher_rule(planner, desired, id, to, allow=launcher)
            steps += _definition_steps(planner, desired, id)
        # A limit or a new rule for the launcher holds for every client, and not just for those that were named.
        clients = list(CLIENTS.values()) if only or launcher or not to else to
        for client in clients:
            # To check a fresh clone is to check its files. What overrides them here comes with the user's approval.
            is_local_override = each == "project" and client.overrides_locally
            needs_no_trust = checking and not is_local_override
            found = client_steps(planner, desired, each, client, names, named=client in to, agreed=needs_no_trust)
            steps += [step for step in found if not (checking and isinstance(step.problem, trust.Untrusted))]
    return desired, steps


def drift(plan: Plan) -> list[Step]:
    """The steps that show a client to be out of step."""
    return [step for step in plan.steps if step.action not in ("", "adopt") or step.problems]


def stale_copies(host: Host) -> list[Step]:
    """The copies that no longer run what their entries say, as after a pull. A file that does not parse has none."""
    try:
        planner = Planner(host)
        names = Glance(planner).doubtful_names()
        steps = plan_sync(planner, names, checking=True).steps if names else []
    except Error:
        return []
    return [step for step in steps if step.action in ("update", "remove") and step.user_files and not step.problem]


def remembered_clients(planner: Planner, desired: Desired, scope: Scope) -> list[Client]:
    """The clients that have been chosen for a scope's servers, all or some."""
    chosen = {client for id in desired.ids(scope) for client in desired.intents[id].choices}
    chosen |= {client for each, client in desired.synced if each == scope}
    return [client for client in CLIENTS.values() if client.id in chosen]


def require_known(planner: Planner, names: Sequence[str], scopes: Sequence[Scope]) -> None:
    """Refuse a name that is neither a canonical server's nor that of a copy which one left behind."""
    known = {id.name for id in planner.before.intents if id.scope in scopes}
    if set(names) - known:
        for scope, client in product(scopes, CLIENTS.values()):
            with contextlib.suppress(Error):  # A file that cannot be read gets a step that says so.
                known |= {id.name for id in ids_in(planner, planner.before, scope, client)}
    for name in names:
        if name not in known:
            refuse_alias(planner.before, name)
            raise no_such_server(name, list(known))


def client_steps(
    planner: Planner,
    desired: Desired,
    scope: Scope,
    client: Client,
    names: Sequence[str] = (),
    *,
    named: bool = False,
    agreed: bool = False,
) -> Iterator[Step]:
    """One step for each server of a scope in one client."""
    try:
        ids = ids_in(planner, desired, scope, client)
    except Error as problem:  # A file that cannot be read yields no decision.
        yield Step(", ".join(names) or "every server", target=client.title, problem=problem)
        return
    if any(id not in desired.intents for id in ids):
        _require_container(planner.host, scope)
    named_servers = set(names)
    for id in ids:
        if not names or id.name in named_servers:
            request = Request(id, agreed=agreed, named=(client,) if named else ())
            yield pair_step(planner, desired, request, client)._replace(subject=id)


def pair_step(planner: Planner, desired: Desired, request: Request, client: Client) -> Step:
    """The step for one server in one client, with what is to be remembered about that."""
    id = request.id
    intent = desired.intents.get(id)
    if intent and intent.entry and intent.server is None:
        problem = None if adjustment(intent.entry) else intent.entry.problem
        return Step(id.name, target=client.title, problem=problem)

    step = copy_step(planner, desired, request, client)
    if intent and intent.server and intent.server.transport == "auto" and step.trials:
        variants = {}
        for transport in REMOTE_TRANSPORTS:
            variants[transport] = copy_step(planner, desired, request._replace(spoken=transport), client)
        step = step._replace(variants=variants)
    if intent is None:
        return step
    given_up = access.on_rules_given_up(planner, desired, id, client)
    return step.plus(choice_writes(planner, desired, id, client), notes=given_up)


def _for_later_servers(planner: Planner, to: Sequence[Client], scope: Scope | None) -> Iterator[Step]:
    """With no server yet there is no copy whose step would remember a client, so that takes a step of its own."""
    host = planner.host
    for each in dict.fromkeys([scope or "user", host.scope(scope)]):
        for client in to:
            if (each, client.id) not in planner.before.synced:
                edits = synced_edits(host, each, client)
                if has_scope(host, client, each):  # Then they go to the canonical file, which may be new.
                    edits = [*_container_edits(host, each), *edits]
                yield Step(f"{each} scope", "remember", client.title).plus(planner.own_writes(edits))


def _container_edits(host: Host, scope: Scope) -> list[Edit]:
    """A client that reads the canonical file rejects one with no place for servers."""
    _require_container(host, scope)
    place = CANONICAL.place(host, scope)
    document = host.read(place.path)
    return [] if document.data else edit(document, place.keys, {})


def _is_trusted(planner: Planner, desired: Desired, id: ServerId) -> bool:
    server = desired.server(id)
    assert server
    return id.scope == "user" or trust.is_approved(planner.host, id.name, server)


def _require_container(host: Host, scope: Scope) -> None:
    """A mistyped key must not read as the removal of every server."""
    place = CANONICAL.place(host, scope)
    document = host.read(place.path)
    if document.data and document.get(place.keys) is None:
        raise Error(f'{host.show(place.path)} has no "mcpServers".', "Mend that key, or every copy would be removed.")


def _with_clients(
    planner: Planner, desired: Desired, ids: Sequence[ServerId], to: Sequence[Client], *, as_a_whole: bool
) -> Desired:
    if not ids:
        return desired
    if not to:
        return _with_new_servers_spread(planner, desired, ids)
    for client in to:
        if as_a_whole:
            desired = operations.sync_all_to(desired, ids[0].scope, client)
        for id in ids:
            if as_a_whole:
                desired = operations.tell_the_team(desired, id, client, wanted=True)
            else:
                desired = operations.send_to(desired, id, client)
    return desired


def _with_new_servers_spread(planner: Planner, desired: Desired, ids: Sequence[ServerId]) -> Desired:
    """Where no client gets every server, one that has no client yet goes to those that were chosen for others."""
    scope = ids[0].scope
    remembered = remembered_clients(planner, desired, scope)
    # Only what the canonical file says counts, or a choice made on this machine would reach tracked files.
    clients = [client for client in remembered if has_scope(planner.host, client, scope)]
    if any((scope, client.id) in desired.synced for client in clients):
        return desired
    for id in ids:
        if _is_unclaimed(desired, id, clients):
            for client in clients:
                desired = operations.choose(desired, id, client)
    return desired


def _is_unclaimed(desired: Desired, id: ServerId, clients: Sequence[Client]) -> bool:
    server = desired.server(id)
    assert server
    is_for_all = server.shared or carried_by(server).restricts
    return is_for_all and not server.only_clients and not any(desired.choice(id, client) for client in clients)


def _with_launcher_rule(
    planner: Planner, desired: Desired, id: ServerId, to: Sequence[Client], *, allow: bool
) -> Desired:
    """Remember --native-only for the clients concerned, or with `allow` take it back."""
    server = desired.server(id)
    assert server
    if not (allow or planner.native_only):
        return desired
    if allow:
        uses_the_store = id.scope == "project" and bool(server.references())
        desired = operations.edit(desired, id, launcher=uses_the_store or None)
    for client in to or CLIENTS.values():
        if not reaches(planner, desired, id, client):
            continue
        if not allow:
            desired = operations.choose(desired, id, client, native_only=True)
        elif choice := desired.choice(id, client):
            keeps = choice.keeps
            if choice.native_only and desired.intents[id].lock:  # `eject` named the locked version in its arguments.
                keeps = tuple(part for part in keeps if part != "args")
            if TOOL_FILTER in keeps and access.cannot_hide(planner, desired, id, client):  # And names for patterns.
                keeps = tuple(part for part in keeps if part != TOOL_FILTER)
            desired = operations.choose(desired, id, client, native_only=False, inline=False, keeps=keeps)
    return desired


def _definition_steps(planner: Planner, desired: Desired, id: ServerId) -> Iterator[Step]:
    """The step that stores a change in how the server reaches its clients, if there is one."""
    server, earlier = desired.server(id), planner.before.server(id)
    assert server
    assert earlier
    if server == earlier:
        return
    step = attempt(id.name, f"{id.scope} scope", lambda: canonical_step(planner, desired, Request(id)))
    if server.only_clients == earlier.only_clients:
        step = step.plus(notes=notes.on_standing_apart(server, earlier))
        yield step._replace(action="update", target=f"{id.scope} scope")
        return
    titles = [client.title for client in CLIENTS.values() if client.id in server.only_clients]
    step = step._replace(action="limit", target=", ".join(titles))
    if id.scope == "project" and server.shared:
        step = step.plus(notes=[Note("The limit applies to copies. Whatever reads .mcp.json still sees it.")])
    yield step
