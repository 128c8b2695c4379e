"""Take over the servers that clients have, so that they are managed and no client notices."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.parts import TOOL_FILTER, affects_launch, changed_parts, differences, parts_of, with_parts
from mcplumb_installer.planning import conditions, operations
from mcplumb_installer.planning.adding import for_the_canonical_file
from mcplumb_installer.planning.changes import server_step
from mcplumb_installer.planning.comparing import compare, withholds_a_need
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.describing import describe_part
from mcplumb_installer.planning.digests import referring_like
from mcplumb_installer.planning.managing import usable_server
from mcplumb_installer.planning.migrating import migrants_of
from mcplumb_installer.planning.notes import on_leaving
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import copy_of, reaches
from mcplumb_installer.planning.spelling import spelled_like, spelling_of
from mcplumb_installer.planning.step import Note, Plan, Step, Trial, attempt
from mcplumb_installer.planning.storing import on_clients_without
from mcplumb_installer.planning.twins import Twins, twin_groups, unmanaged_entries
from mcplumb_installer.planning.written_out import misplaced_secrets
from mcplumb_installer.secrets.choices import with_choices
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.selection import no_such_server
from mcplumb_installer.server import Server
from mcplumb_installer.state.choices import Spelling
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.wording import in_words, listed


class Dispute(NamedTuple):
    """A part in which the entries of one server differ."""

    name: str
    part: str
    versions: Mapping[Client, Server]  # The canonical entry, if there is one, is that of `CANONICAL`.


# Gives the client whose version of the part all are to have, or None for each to keep its own. It may also raise.
Settle = Callable[[Dispute], Client | None]


def preferring(client: Client | None, *, otherwise: str = "") -> Settle:
    """Settles each dispute for one client. With None, or where that client has no version, it settles none.

    `otherwise` is what the user can then do besides naming a client.
    """

    def settle(dispute: Dispute) -> Client:
        if client is None or client not in dispute.versions:
            titles = listed("the canonical config" if each is CANONICAL else each.title for each in dispute.versions)
            options = " or ".join(f"`--prefer {each.id}`" for each in dispute.versions)
            hint = f"Pass {options}, or {otherwise}." if otherwise else f"Pass {options}."
            raise Error(f"it differs in {in_words(dispute.part)} between {titles}", hint)
        return client

    return settle


def candidates(
    planner: Planner, names: Sequence[str] = (), clients: Sequence[Client] = ()
) -> tuple[list[Twins], list[Error]]:
    """The named servers, or all, that there is anything to take over of, and the files that could not be read.

    That is an entry which is not managed, or a secret which is written out where it should not be.
    """
    entries, errors = unmanaged_entries(planner, clients)
    groups = {twins.id: twins for twins in twin_groups(planner, entries)}
    for id in planner.before.intents:
        if holders := _holders_of_secrets(planner, id, clients, doubtful=bool(names)):
            twins = groups.setdefault(id, Twins(id, []))
            taken = {CANONICAL, *(entry.client for entry in twins.entries)}
            twins.entries.extend([entry for entry in holders if entry.client not in taken])

    known = {name for twins in groups.values() for name in _names_of(planner, twins)}
    managed = {name for id in planner.before.intents for name in _names_of(planner, Twins(id, []))}
    for name in names:
        if name not in known | managed:
            raise no_such_server(name, list(known), " in any client")
    return [twins for twins in groups.values() if not names or _names_of(planner, twins) & set(names)], errors


def entries_read(planner: Planner, groups: Sequence[Twins]) -> list[Entry]:
    """The entries that adopting these servers builds on, and so needs trust in. Canonical ones come first."""
    intents = [planner.before.intents.get(twins.id) for twins in groups]
    canonical = [intent.entry for intent in intents if intent and intent.entry]
    return canonical + [entry for twins in groups for entry in twins.entries]


def plan_adopt(planner: Planner, groups: Sequence[Twins], settle: Settle, errors: Sequence[Error] = ()) -> Plan:
    """Each server stays in exactly the clients that have it, under the name that each knows."""
    steps = [adopt_step(planner, twins, settle) for twins in groups]
    steps += [Step("a client's file", target="unreadable", problem=error) for error in errors]
    return planner.plan(f"adopt {', '.join(twins.id.name for twins in groups)}", steps, needs_consent=True)


def adopt_step(planner: Planner, twins: Twins, settle: Settle, *, spread: bool = False) -> Step:
    """The step that adopts one server. With `spread`, it also goes to the clients that get every server."""
    target = ", ".join(entry.client.title for entry in twins.entries) or f"{twins.id.scope} scope"
    step = attempt(twins.id.name, target, partial(_adopt, planner, twins, settle, spread))
    if spread:
        return step
    # It runs no worse for being managed, so a server that fails is adopted too, and named.
    return step._replace(trials=tuple(trial._replace(may_fail=True) for trial in step.trials))


def _names_of(planner: Planner, twins: Twins) -> set[str]:
    intent = planner.before.intents.get(twins.id)
    aliases = [choice.name for choice in intent.choices.values() if choice.name] if intent else []
    return {twins.id.name, *aliases, *(entry.name for entry in twins.entries)}


def _holders_of_secrets(planner: Planner, id: ServerId, clients: Sequence[Client], *, doubtful: bool) -> list[Entry]:
    """A managed server's entries that have a misplaced secret. A copy counts only for one that is its own."""
    desired = planner.before
    canonical, server = desired.intents[id].entry, desired.server(id)
    if canonical is None or server is None:
        return []
    secrets = misplaced_secrets(canonical, doubtful=doubtful)
    is_read = not clients or any(reaches(planner, desired, id, client) for client in clients)
    holders = [canonical] if secrets and is_read else []
    for client in clients or CLIENTS.values():
        with contextlib.suppress(Error):  # `unmanaged_entries` reports a file that cannot be read.
            if not reaches(planner, desired, id, client):
                continue
            found = copy_of(planner, desired, id, client).found
            if found is None or found.stands_in:
                continue
            own = misplaced_secrets(found, server.secrecy, doubtful=doubtful)
            if set(own) - set(secrets):
                holders.append(found)
    return holders


def _adopt(planner: Planner, twins: Twins, settle: Settle, spread: bool) -> Step:
    id = twins.id
    is_new = id not in planner.before.intents
    stays_where_it_is = is_new and not spread

    # One server for all the entries.
    versions, secrets = _versions(planner, twins)
    merged, overruled = _merged(id.name, versions, settle)
    rules_left_behind = _on_rules_left_behind(planner.host, twins)
    if stays_where_it_is:
        merged = _confined(merged, twins, has_client_rules=bool(rules_left_behind))

    # Its canonical entry.
    desired = planner.before
    if is_new or overruled or _has_secrets_to_store(planner, id, secrets):
        desired = _with_canonical_entry(planner, id, merged, secrets)
    if stays_where_it_is:
        desired = _kept_from_other_clients(planner, desired, twins)

    # Each client goes on with what it has, except in the parts in which it was overruled.
    overwritten: list[Client] = []
    notes = rules_left_behind if spread else []
    for entry in twins.entries:
        desired = _as_its_client_has_it(planner, desired, id, entry, overruled)
        choice = desired.choice(id, entry.client)
        if choice and not choice.wanted:
            text = f"{entry.name} in {entry.client.title} stays that client's own: no copy would be like it."
            notes.append(Note(text))
        elif overruled & set(changed_parts(versions[entry.client], merged)):
            overwritten.append(entry.client)
        notes += _on_kept_parts(desired, id, entry.client, versions[entry.client])
        if entry.scope == "local" and is_new:
            notes.append(Note("It was yours alone, and is now also in .mcp.json, which team-mates may share."))

    clients = tuple(entry.client for entry in twins.entries)
    request = Request(id, agreed=True, named=clients, own_file=True, overwrite=tuple(overwritten))
    step = server_step(planner, desired, request, "adopt")
    step = step.plus(notes=[*notes, *_on_stored_secrets(planner, desired, twins)])
    if not spread:
        untouched = [entry for entry in twins.entries if entry.client not in (CANONICAL, *overwritten)]
        secrets |= planner.secrets(desired, id)
        step = step.plus(trials=_trials_of(planner.host, id, untouched, versions, secrets))
    return _labelled(step, clients, desired.intents[id].secrets)


def _trials_of(
    host: Host, id: ServerId, entries: Sequence[Entry], versions: Mapping[Client, Server], secrets: Mapping[str, str]
) -> Iterator[Trial]:
    """Each client's own version as that client starts it, which may fail where the canonical entry works."""
    for entry in entries:
        client, server = entry.client, versions[entry.client]
        if server.enabled:
            yield Trial(
                host.owner(*id),
                server,
                host.root,
                conditions.inherited(host, client, entry.forwarded),
                secrets,
                client=client.title if client.withholds_from(server) else "",
                copy_in=client,
                may_lack_variables=True,
            )


def _on_rules_left_behind(host: Host, twins: Twins) -> list[Note]:
    """On the clients' restrictions that would not go with the server to another client."""
    ruled = [entry.client.with_tool_rules(host, entry) for entry in twins.entries]
    return [note for entry in ruled for note in on_leaving(entry)]


def _confined(server: Server, twins: Twins, *, has_client_rules: bool) -> Server:
    """A new server, so marked that no client gets it merely because it is now managed."""
    if twins.id.scope == "project":
        server = server._replace(shared=False, stand_in=False)  # Or every reader of the project's file would get it.
    if has_client_rules:  # Those hold only where it is now.
        server = server._replace(only_clients=tuple(entry.client.id for entry in twins.entries))
    return server


def _labelled(step: Step, clients: Sequence[Client], stored_variables: Collection[str]) -> Step:
    """The step with the action and target that the plan shows. With no client's entry, it is only about secrets."""
    if clients:
        return step._replace(target=", ".join(client.title for client in clients))
    if stored_variables:
        return step._replace(action="store", target=", ".join(stored_variables))
    return step._replace(action="update")  # The user has said that it is no secret.


def _on_kept_parts(desired: Desired, id: ServerId, client: Client, version: Server) -> Iterator[Note]:
    """The plan shows one definition, so say where a client goes on running another."""
    intent, choice = desired.intents[id], desired.choice(id, client)
    assert intent.server
    for part in filter(affects_launch, choice.keeps if choice else ()):
        if part == TOOL_FILTER and (offered := intent.server.policy.undenied_in(version.policy)):
            tools = "tools that others hide" if "*" in offered else listed(offered)
            yield Note(f"{client.title} will go on offering {tools}.", client=client.title)
            continue
        is_secret = with_parts(Server(), intent.server, [part]).variables() & intent.secrets.keys()
        own = "its own value" if is_secret else describe_part(version, part)
        yield Note(f"{client.title} will keep {in_words(part)} as it is there: {own}.", client=client.title)


def _has_secrets_to_store(planner: Planner, id: ServerId, secrets: Mapping[str, str]) -> bool:
    """For a server that has a canonical entry. `secrets` are those that its clients' entries have brought along."""
    entry = planner.before.intents[id].entry
    assert entry
    unstored = secrets.keys() - planner.stored(planner.host.owner(*id)).keys()
    return bool(unstored or misplaced_secrets(entry, doubtful=True))


def _with_canonical_entry(planner: Planner, id: ServerId, merged: Server, secrets: dict[str, str]) -> Desired:
    earlier = planner.before.server(id)
    server = planner.choices.applied(id.name, merged, secrets, earlier)
    if earlier:
        # The version of a secret that the user has preferred replaces the stored one.
        server, extracted = for_the_canonical_file(planner, id, server, spare={})
        server = server._replace(extras=earlier.extras)  # No secret in those can be stored, and none may be lost.
    else:
        spare = planner.stored(planner.host.owner(*id)) | secrets
        server, extracted = for_the_canonical_file(planner, id, server, spare=spare)
    secrets = {variable: text for variable, text in (secrets | extracted).items() if variable in server.variables()}
    return operations.put(planner.before, id, server, secrets)


def _on_stored_secrets(planner: Planner, desired: Desired, twins: Twins) -> Iterator[Note]:
    """On those that leave a project's files, though not the history of its repository."""
    shared = [entry for entry in entries_read(planner, [twins]) if entry.scope == "project"]
    texts = {text for entry in shared for text in misplaced_secrets(entry, doubtful=True)}
    for variable, text in desired.intents[twins.id].secrets.items():
        if text in texts:
            command = f"mcp secret set {planner.host.shell.quote(twins.id.name)} {variable}"
            yield Note(f"{variable} goes to the secret store. If it was ever committed, replace it with `{command}`.")
            yield from on_clients_without(planner, desired, twins.id, variable)


def _versions(planner: Planner, twins: Twins) -> tuple[dict[Client, Server], dict[str, str]]:
    """Each entry as a server, with the restrictions that its client puts on it, and the secrets stored for any."""
    host, id = planner.host, twins.id
    versions: dict[Client, Server] = {}
    secrets: dict[str, str] = {}
    if id in planner.before.intents:
        versions[CANONICAL] = usable_server(planner, id, needs_trust_to="adopt")
        secrets = planner.secrets(planner.before, id)
    for entry in twins.entries:
        (migrant,) = migrants_of(host, [entry.client.with_tool_rules(host, entry)])
        if migrant.problem:
            raise Error(f"{host.show(entry.place.path)}: {migrant.problem.message}", migrant.problem.hint)
        assert migrant.server
        versions[entry.client] = migrant.server._replace(enabled=_is_on(entry))

        # The first value that we meet for a variable stays.
        secrets = {**migrant.secrets, **secrets}
        if CANONICAL in versions:
            secrets = {**_filling(host, id.name, versions[CANONICAL], migrant.server), **secrets}
    return _written_alike(twins, versions, secrets), secrets


def _written_alike(twins: Twins, versions: dict[Client, Server], secrets: dict[str, str]) -> dict[Client, Server]:
    """Entries that differ only in how they write a secret, or a runner's command line, are not in dispute."""
    for model in [server for server in versions.values() if server.variables() & secrets.keys()]:
        versions = {client: referring_like(model, server, secrets.items()) for client, server in versions.items()}
    first = next(iter(versions.values()))
    for entry in twins.entries:
        if entry.scope != "local":  # A stand-in has no command line of its own.
            versions[entry.client] = spelled_like(first, versions[entry.client])
    return versions


def _filling(host: Host, name: str, canonical: Server, server: Server) -> dict[str, str]:
    """The secrets that a client has written out for the canonical entry's variables, unless the environment differs."""
    _, secrets = extract_secrets(name, with_choices(server, canonical.secrecy))
    wanted = {variable: text for variable, text in secrets.items() if variable in canonical.variables()}
    return {variable: text for variable, text in wanted.items() if host.env.get(variable, text) == text}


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
        is_on, policy = server.enabled or other.enabled, server.policy.narrowed_by(other.policy)
        server = with_parts(server, other, lacking)._replace(enabled=is_on, policy=policy)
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
    desired = operations.choose(operations.send_to(desired, id, client), id, client, name="")
    usual_name = copy_of(planner, desired, id, client).name
    name = "" if entry.name == usual_name else entry.name
    spelling = None if "args" in overruled else _own_spelling(entry, server)
    desired = operations.choose(desired, id, client, spelling=spelling)
    desired = operations.choose(desired, id, client, name=name, enabled=_is_on(entry) or not server.enabled)
    desired = operations.hand_on(desired, id, client, entry.forwarded)

    comparison = compare(planner, desired, id, client, own_file=True)
    if comparison.copy.route in ("absent", "shared"):
        return operations.choose(desired, id, client, wanted=False)
    if comparison.copy.route == "entry" and withholds_a_need(comparison.copy, entry):
        desired = operations.choose(desired, id, client, forwards=False)
    decision = comparison.decision
    differing = (*decision.disputed, *decision.theirs) if comparison.copy.route == "entry" else ()
    keeps = [part for part in (*comparison.copy.keeps, *differing) if part not in overruled]
    return operations.choose(desired, id, client, keeps=tuple(keeps))


def _own_spelling(entry: Entry, server: Server) -> Spelling | None:
    usual = spelling_of(server)
    if usual is None or entry.server is None or entry.scope == "local":
        return None
    own = spelling_of(entry.server)
    return None if own == usual else own
