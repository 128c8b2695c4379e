"""Move entries from one client to the canonical config, or straight to other clients."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.errors import Error, NotAServer, UsageError, near_miss
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.planning import conditions
from mcplumb_installer.planning.adding import Addition, add_step
from mcplumb_installer.planning.equivalence import equivalent
from mcplumb_installer.planning.planner import Planner, name_for, problems_on, settled
from mcplumb_installer.planning.step import Note, Plan, Step
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.selection import entries_in, only_named
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.state import trust
from mcplumb_installer.values import Ref, variable_name

# What a README puts where the reader's own secret should go.
_PLACEHOLDER = r"(?i)<.*>|\[.*\]|\{.*\}|(.*[\W_])?(your|here|x{4,}|changeme|placeholder)([\W_].*)?|.*\.\.\."

Ask = Callable[[str, Ref], str | None]


class Migrant(NamedTuple):
    """An entry on its way out of its file."""

    name: str
    scope: Scope
    server: Server | None = None
    secrets: Mapping[str, str] = {}
    notes: Sequence[Note] = ()
    problem: Error | None = None
    was_private: bool = False  # It comes from a local scope, which no other client has.


def entries_to_move(host: Host, client: Client, names: Sequence[str] = (), scope: Scope | None = None) -> list[Entry]:
    # A local entry takes the place of the project entry that it overrides, unless it is only our launcher for that.
    chosen: dict[tuple[bool, str], Entry] = {}
    for entry in entries_in(host, client, scope):
        key = entry.scope == "user", entry.name
        if not (entry.launcher and key in chosen):
            chosen[key] = client.with_tool_rules(host, entry)
    return only_named(list(chosen.values()), names, client=client)


def migrants_of(
    host: Host,
    entries: Sequence[Entry],
    answers: Mapping[str, str] = {},
    ask: Ask = lambda name, ref: None,
    *,
    pasted: bool = False,
) -> list[Migrant]:
    """`answers` and then `ask` fill the inputs. Entries that were `pasted` may hold a README's placeholders."""
    migrants = [_migrant(host, entry, pasted) for entry in entries]
    given = {variable_name(key): answer for key, answer in answers.items()}
    refs = [ref for migrant in migrants if migrant.server for ref in migrant.server.references()]
    variables = {variable_name(name) for ref in refs for name in (ref.variable, ref.name if ref.asked else "") if name}
    unused = [key for key in answers if variable_name(key) not in variables]
    prompted: dict[Ref, str] = {}
    if unused and not any(migrant.problem for migrant in migrants):  # It may be meant for one that was not read.
        hint = near_miss(variable_name(unused[0]), variables)
        raise UsageError(f"No entry has an input or a variable called {unused[0]}.", hint)

    def filled(migrant: Migrant) -> Migrant:
        secrets = dict(migrant.secrets)
        for ref in migrant.server.references() if migrant.server else ():
            answer = given.get(variable_name(ref.variable))
            if ref.asked:
                answer = answers.get(ref.name, given.get(variable_name(ref.name), answer))
                if answer is None and ref not in prompted and ref.variable not in {*secrets, *host.env}:
                    prompted[ref] = ask(migrant.name, ref) or ""
            if answer := answer or prompted.get(ref):
                secrets[ref.variable] = answer
        return migrant._replace(secrets=secrets)

    return list(map(filled, migrants))


def _migrant(host: Host, entry: Entry, pasted: bool) -> Migrant:
    migrant = Migrant(entry.name, "user" if entry.scope == "user" else "project", was_private=entry.scope == "local")
    if isinstance(entry.problem, NotAServer):
        return migrant._replace(notes=[Note(f"Passed over: {entry.problem}.")])
    if entry.server and is_gateway(entry.server):
        return migrant._replace(notes=[Note("Passed over: it is the gateway, which `mcp sync --gateway` sets up.")])
    if entry.server is None or not trust.is_trusted(host, entry):
        return migrant._replace(problem=entry.problem or trust.untrusted())
    try:
        entry.server.check_inputs()
    except Error as problem:
        return migrant._replace(problem=problem)
    server = unwrapped(entry.server, host.platform).narrowed_by(entry.tool_rules)
    notes = [Note("It no longer goes through mcp-remote.")] if server.remote != entry.server.remote else []
    if server.policy != entry.server.policy:
        notes.append(Note("The tools that its client's settings deny stay hidden."))
    # A pasted launcher entry must not name some other server's secrets and be given them.
    secrets = store.secrets_of(host, entry.owner) if entry.owner and not pasted else {}
    if pasted:
        bare, lifted = extract_secrets(entry.name, server)
        if blanks := [variable for variable, text in lifted.items() if re.fullmatch(_PLACEHOLDER, text)]:
            server = bare.map_references(lambda ref: Ref(ref.name, "input") if ref.name in blanks else ref)
            secrets = {variable: text for variable, text in lifted.items() if variable not in blanks}
            notes.append(Note(f"A placeholder became a reference: {', '.join(blanks)}. --set NAME=VALUE fills it."))
    return migrant._replace(server=server, secrets=secrets, notes=notes)


def plan_import(planner: Planner, migrants: Sequence[Migrant], scope: Scope | None = None) -> Plan:
    """With no `scope`, each entry keeps its own."""
    unique = {(scope or migrant.scope, migrant.name): migrant for migrant in migrants}

    def step(migrant: Migrant, server: Server) -> Step:
        if (migrant.scope, scope) == ("project", "user") and conditions.depends_on(planner.host.root, server):
            server = conditions.pinned_to(planner.host.root, server)
        return add_step(planner, Addition(scope or migrant.scope, migrant.name, server, migrant.secrets, migrated=True))

    steps = [_carried(migrant, f"{scope or migrant.scope} scope", step) for migrant in unique.values()]
    return Plan(f"import {', '.join(dict.fromkeys(name for _, name in unique))}", steps)


def plan_migrate(planner: Planner, migrants: Sequence[Migrant], targets: Sequence[Client]) -> Plan:
    names = [migrant.name for migrant in migrants]
    steps = []
    for client in targets:

        def step(migrant: Migrant, server: Server, client: Client = client) -> Step:
            return _migrate(planner, migrant._replace(server=server), client, name_for(client, migrant.name, names))

        steps += [_carried(migrant, client.title, step) for migrant in migrants]
    return Plan(f"migrate to {', '.join(client.id for client in targets)}", steps)


def _carried(migrant: Migrant, target: str, plan: Callable[[Migrant, Server], Step]) -> Step:
    server = migrant.server
    step = plan(migrant, server) if server else Step(migrant.name, target=target, problem=migrant.problem)
    step.notes[:0] = migrant.notes
    if migrant.was_private and step.project_files:
        step.note("It was yours alone, and goes to a project file that team-mates may share.", "widens")
    if server and server.transport == "auto":
        step.settle = lambda spoken: _carried(migrant._replace(server=settled(server, spoken)), target, plan)
    return step


def _migrate(planner: Planner, migrant: Migrant, client: Client, name: str) -> Step:
    host, server = planner.host, migrant.server
    assert server
    # Claude Code's project file is the canonical one, and another client's may be a link to it.
    canonical = CANONICAL.place(host, migrant.scope).path.resolve()
    if any(place.path.resolve() == canonical for place in client.places(host)):
        addition = Addition(
            migrant.scope, migrant.name, server, migrant.secrets, [client], migrated=True, reaches_copies=False
        )
        return add_step(planner, addition)

    step = Step(migrant.name, "add", client.title, server)
    if not server.enabled and not client.can_disable:
        step.action = ""
        step.note(f"Left out: it is disabled, and {client.title} would start it.", "loss")
        return step
    with problems_on(step):
        place = client.place(host, migrant.scope)
        found = client.find(host, place.scope, name)
        place = found.place if found else place
        owner = host.owner(migrant.scope, migrant.name)
        stored = _without_clashes(store.secrets_of(host, owner), migrant, planner.force)
        translation = planner.translate(client, place, owner, server, stored)
        if found and found.server and equivalent(translation.runs, found.server) and not planner.force:
            step.action = ""
            step.note("It is there already.")
            return step
        if found and not planner.force:
            raise Error(f"{host.show(place.path)} already has a different {name}", "Pass --force to replace it.")
        step.action, step.server = "replace" if found else "add", translation.runs
        planner.put(step, client, place, name, owner, translation, stored, found)
        if not server.enabled:
            step.note("It is disabled, and was not started.")
    return step


def _without_clashes(stored: dict[str, str], migrant: Migrant, force: bool) -> dict[str, str]:
    clashes = [variable for variable, secret in migrant.secrets.items() if stored.get(variable, secret) != secret]
    if clashes and not force:
        raise Error(f"a different {clashes[0]} is already stored for it", "Pass --force to replace that.")
    return {**stored, **migrant.secrets}
