"""Take over the servers that clients have, so that they are managed and no client notices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.parts import TOOL_FILTER, affects_launch, changed_parts, differences, parts_of, with_parts
from mcplumb_installer.planning import operations
from mcplumb_installer.planning.adding import for_the_canonical_file
from mcplumb_installer.planning.changes import server_step
from mcplumb_installer.planning.comparing import compare, withholds_a_need
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.digests import referring_like
from mcplumb_installer.planning.managing import usable_server
from mcplumb_installer.planning.migrating import migrants_of
from mcplumb_installer.planning.notes import on_leaving
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import copy_of, reaches
from mcplumb_installer.planning.step import Note, Plan, Step, attempt
from mcplumb_installer.planning.twins import Twins, twin_groups, unmanaged_entries
from mcplumb_installer.selection import no_such_server
from mcplumb_installer.server import Server
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.wording import in_words, listed


class Dispute(NamedTuple):
    """A part in which the entries of one server differ."""

    name: str
    part: str
    versions: Mapping[Client, Server]  # The canonical entry, if there is one, is that of `CANONICAL`.


# Gives the client whose version of the part all are to have, or None for each to keep its own. It may also raise.
Settle = Callable[[Dispute], Client | None]


def preferring(client: Client | None) -> Settle:
    """Settles each dispute for one client. With None, or where that client has no version, it settles none."""

    def settle(dispute: Dispute) -> Client:
        if client is None or client not in dispute.versions:
            titles = listed("the canonical config" if each is CANONICAL else each.title for each in dispute.versions)
            options = " or ".join(f"`--prefer {each.id}`" for each in dispute.versions)
            raise Error(
                f"it differs in {in_words(dispute.part)} between {titles}",
                f"Pass {options}, or run this in a terminal.",
            )
        return client

    return settle


def candidates(
    planner: Planner, names: Sequence[str] = (), clients: Sequence[Client] = ()
) -> tuple[list[Twins], list[Error]]:
    """The named servers, or all, that are only in clients, and the files that could not be read."""
    entries, errors = unmanaged_entries(planner, clients)
    groups = twin_groups(planner, entries)
    known = {name for twins in groups for name in _names_of(twins)}
    managed = {id.name for id in planner.before.intents}
    for name in names:
        if name not in known | managed:
            raise no_such_server(name, list(known), " in any client")
    return [twins for twins in groups if not names or _names_of(twins) & set(names)], errors


def plan_adopt(planner: Planner, groups: Sequence[Twins], settle: Settle, errors: Sequence[Error] = ()) -> Plan:
    """Each server stays in exactly the clients that have it, under the name that each knows."""
    steps = [adopt_step(planner, twins, settle) for twins in groups]
    steps += [Step("a client's file", target="unreadable", problem=error) for error in errors]
    return planner.plan(f"adopt {', '.join(twins.id.name for twins in groups)}", steps, needs_consent=True)


def adopt_step(planner: Planner, twins: Twins, settle: Settle, *, spread: bool = False) -> Step:
    """With `spread`, the server also goes to the clients that get every server."""
    target = ", ".join(entry.client.title for entry in twins.entries)
    step = attempt(twins.id.name, target, partial(_adopt, planner, twins, settle, spread))
    if spread:
        return step
    # It runs no worse for being managed, so a server that fails is adopted too, and named.
    return replace(step, trials=tuple(trial._replace(may_fail=True) for trial in step.trials))


def _names_of(twins: Twins) -> set[str]:
    return {twins.id.name, *(entry.name for entry in twins.entries)}


def _adopt(planner: Planner, twins: Twins, settle: Settle, spread: bool) -> Step:
    id = twins.id
    is_new = id not in planner.before.intents
    versions, secrets = _versions(planner, twins)
    merged, overruled = _merged(id.name, versions, settle)

    ruled = [entry.client.with_tool_rules(planner.host, entry) for entry in twins.entries]
    left_behind = [note for entry in ruled for note in on_leaving(entry)]

    desired = planner.before
    if is_new or overruled:
        server = planner.choices.applied(id.name, merged, secrets, planner.before.server(id))
        spare = {**planner.stored(planner.host.owner(*id)), **secrets}
        server, extracted = for_the_canonical_file(planner, id, server, spare=spare)
        if is_new and id.scope == "project" and not spread:
            server = replace(server, shared=False)  # Or every reader of the project's file would get it.
        if is_new and left_behind and not spread:  # Those rules hold only where it is now.
            server = replace(server, only_clients=tuple(entry.client.id for entry in twins.entries))
        secrets = {variable: text for variable, text in (secrets | extracted).items() if variable in server.variables()}
        desired = operations.put(desired, id, server, secrets)
    if is_new and not spread:
        desired = _kept_from_other_clients(planner, desired, twins)

    overwritten: list[Client] = []
    notes = left_behind if spread else []
    for entry in twins.entries:
        desired = _as_its_client_has_it(planner, desired, id, entry, overruled)
        choice = desired.choice(id, entry.client)
        if choice and not choice.wanted:
            notes.append(
                Note(f"{entry.name} in {entry.client.title} stays that client's own: no copy would be like it.")
            )
        elif overruled & set(changed_parts(versions[entry.client], merged)):
            overwritten.append(entry.client)
        if entry.scope == "local" and is_new:
            notes.append(Note("It was yours alone, and is now also in .mcp.json, which team-mates may share."))

    clients = tuple(entry.client for entry in twins.entries)
    request = Request(id, agreed=True, named=clients, own_file=True, overwrite=tuple(overwritten))
    step = server_step(planner, desired, request, "adopt")
    return replace(step, target=", ".join(client.title for client in clients)).plus(notes=notes)


def _versions(planner: Planner, twins: Twins) -> tuple[dict[Client, Server], dict[str, str]]:
    """Each entry as a server, with the restrictions that its client puts on it, and the secrets stored for any."""
    host, id = planner.host, twins.id
    versions: dict[Client, Server] = {}
    secrets: dict[str, str] = {}
    if id in planner.before.intents:
        versions[CANONICAL] = usable_server(planner, id, needs_trust_to="add to")
        secrets = planner.secrets(planner.before, id)
    for entry in twins.entries:
        (migrant,) = migrants_of(host, [entry.client.with_tool_rules(host, entry)])
        if migrant.problem:
            raise Error(f"{host.show(entry.place.path)}: {migrant.problem.message}", migrant.problem.hint)
        assert migrant.server
        secrets = {**migrant.secrets, **secrets}
        versions[entry.client] = replace(migrant.server, enabled=_is_on(entry))
    for model in [server for server in versions.values() if server.variables() & secrets.keys()]:
        versions = {client: referring_like(model, server, secrets.items()) for client, server in versions.items()}
    return versions, secrets


def _is_on(entry: Entry) -> bool:
    """A switch for one project says nothing of the server itself."""
    return bool(entry.client.project_switch or (entry.server and entry.server.enabled))


def _merged(name: str, versions: Mapping[Client, Server], settle: Settle) -> tuple[Server, set[str]]:
    """One server for all, and the parts in which every client is to follow it."""
    (owner, server), *others = versions.items()
    overruled: set[str] = set()
    disputed = [part for _, other in others for part in (*differences(server, other), *differences(other, server))]
    for part in dict.fromkeys(part for part in disputed if part != TOOL_FILTER):
        if winner := settle(Dispute(name, part, versions)):
            parts = _with_what_follows(part, versions)
            server = with_parts(server, versions[winner], parts)
            overruled |= parts
    if owner is CANONICAL:
        return server, overruled

    # A new server has whatever any of its entries has besides, and is held back as far as any of them is.
    for _, other in others:
        lacking = [part for part in parts_of(other) if not affects_launch(part) and part not in parts_of(server)]
        is_on = server.enabled or other.enabled
        server = replace(
            with_parts(server, other, lacking), enabled=is_on, policy=server.policy.narrowed_by(other.policy)
        )
    return server, overruled


def _with_what_follows(part: str, versions: Mapping[Client, Server]) -> set[str]:
    """A local and a remote server have no part of their launch in common."""
    if part != "transport" or len({server.remote for server in versions.values()}) == 1:
        return {part}
    return {each for server in versions.values() for each in parts_of(server) if affects_launch(each)} - {TOOL_FILTER}


def _kept_from_other_clients(planner: Planner, desired: Desired, twins: Twins) -> Desired:
    holders = {entry.client for entry in twins.entries}
    for client in CLIENTS.values():
        if client not in holders and reaches(planner, desired, twins.id, client):
            desired = operations.choose(desired, twins.id, client, wanted=False)
    return desired


def _as_its_client_has_it(
    planner: Planner, desired: Desired, id: ServerId, entry: Entry, overruled: set[str]
) -> Desired:
    """Choose the server for the entry's client, under the entry's name and with whatever else it has differently."""
    client, server = entry.client, desired.server(id)
    assert server
    desired = operations.send_to(desired, id, client)
    usual_name = copy_of(planner, desired, id, client).name
    name = "" if entry.name == usual_name else entry.name
    desired = operations.choose(desired, id, client, name=name, enabled=_is_on(entry) or not server.enabled)

    comparison = compare(planner, desired, id, client, own_file=True)
    if comparison.copy.route in ("absent", "shared"):
        return operations.choose(desired, id, client, wanted=False)
    if comparison.copy.route == "entry" and withholds_a_need(comparison.copy, entry):
        desired = operations.choose(desired, id, client, forwards=False)
    decision = comparison.decision
    differing = (*decision.disputed, *decision.theirs) if comparison.copy.route == "entry" else ()
    return operations.choose(desired, id, client, keeps=tuple(part for part in differing if part not in overruled))
