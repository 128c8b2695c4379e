"""Move entries from one client to the canonical config, or straight to other clients."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.errors import Error, NotAServer, UsageError, near_miss
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.one_string import split_command
from mcplumb_installer.parts import differences
from mcplumb_installer.planning import conditions
from mcplumb_installer.planning.adding import Addition, add_step
from mcplumb_installer.planning.changes import REMOTE_TRANSPORTS
from mcplumb_installer.planning.comparing import compare_alone
from mcplumb_installer.planning.garbling import garbled_by
from mcplumb_installer.planning.names import name_for
from mcplumb_installer.planning.notes import on_leaving
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import copy_at
from mcplumb_installer.planning.step import Note, Plan, Step, Write, attempt
from mcplumb_installer.planning.writing import put_entry
from mcplumb_installer.secrets import store
from mcplumb_installer.selection import entries_in, only_named
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.state import trust
from mcplumb_installer.values import Ref, variable_name
from mcplumb_installer.wording import in_words

WAS_PRIVATE = Note("It was yours alone, and goes to a project file that team-mates may share.", "loss")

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
    """The named entries of a client, or all, each with the rules that its settings put on it."""
    # A local entry takes the place of the project entry that it overrides, unless it is only our launcher for that.
    chosen: dict[tuple[bool, str], Entry] = {}
    for entry in entries_in(host, client, scope):
        key = entry.scope == "user", entry.name
        if not (entry.launcher and key in chosen):
            chosen[key] = client.with_tool_rules(host, entry)
    return only_named(list(chosen.values()), names, client=client)


def entries_from(host: Host, clients: Sequence[Client], names: Sequence[str], scope: Scope | None) -> list[Entry]:
    """The named entries, or all, of several clients. There is at least one."""
    entries = [entry for client in clients for entry in entries_to_move(host, client, scope=scope)]
    entries = only_named(entries, names, client=clients[0] if len(clients) == 1 else None)
    if not entries:
        titles = " or ".join(client.title for client in clients)
        raise Error(f"There are no servers in {titles} here.", "`mcp clients` shows which clients have some.")
    return entries


def migrants_of(
    host: Host,
    entries: Sequence[Entry],
    answers: Mapping[str, str] = {},
    ask: Ask = lambda name, ref: None,
    *,
    pasted: bool = False,
) -> list[Migrant]:
    """The entries, ready to leave their files.

    `answers` and then `ask` fill the inputs. Entries that were `pasted` bring no stored secrets along.
    """
    migrants = [_migrant(host, entry, pasted) for entry in entries]
    if not any(migrant.problem for migrant in migrants):  # Otherwise an answer may be for one that was not read.
        _refuse_unused(answers, migrants)
    prompted: dict[Ref, str] = {}  # Several servers may share an input, which is asked for once.

    def filled(migrant: Migrant) -> Migrant:
        secrets = dict(migrant.secrets)
        for ref in _references_of(migrant):
            answer = _answer_for(ref, answers)
            is_known = ref in prompted or ref.variable in {*secrets, *host.env}
            if ref.asked and answer is None and not is_known:
                prompted[ref] = ask(migrant.name, ref) or ""
            if secret := answer or prompted.get(ref):
                secrets[ref.variable] = secret
        return migrant._replace(secrets=secrets)

    return [filled(migrant) for migrant in migrants]


def _references_of(migrant: Migrant) -> list[Ref]:
    return migrant.server.references() if migrant.server else []


def _names_of(ref: Ref) -> list[str]:
    """What an answer may call a reference, as names of variables. An input's own name comes first."""
    names = [ref.name, ref.variable] if ref.asked else [ref.variable]
    return [variable_name(name) for name in names if name]


def _answer_for(ref: Ref, answers: Mapping[str, str]) -> str | None:
    if ref.asked and ref.name in answers:
        return answers[ref.name]
    by_variable = {variable_name(key): answer for key, answer in answers.items()}
    return next((by_variable[name] for name in _names_of(ref) if name in by_variable), None)


def _refuse_unused(answers: Mapping[str, str], migrants: Sequence[Migrant]) -> None:
    known = {name for migrant in migrants for ref in _references_of(migrant) for name in _names_of(ref)}
    for key in answers:
        if variable_name(key) not in known:
            raise UsageError(f"No entry has an input or a variable called {key}.", near_miss(variable_name(key), known))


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
    server = unwrapped(split_command(host, entry.server), host.platform).narrowed_by(entry.tool_rules)
    # How it reached its clients there does not hold here.
    server = server._replace(launcher=None, shared=True, stand_in=None)
    notes = [Note("It no longer goes through mcp-remote.")] if server.remote != entry.server.remote else []
    if server.policy != entry.server.policy:
        notes.append(Note("The rules on its tools in its client's settings go with it."))
    notes += on_leaving(entry)
    # A pasted launcher entry must not name some other server's secrets and be given them.
    secrets = store.secrets_of(host, entry.owner) if entry.owner and not pasted else {}
    return migrant._replace(server=server, secrets=secrets, notes=notes)


def plan_import(
    planner: Planner,
    migrants: Sequence[Migrant],
    scope: Scope | None = None,
    clients: Sequence[Client] = (),
) -> Plan:
    """Take servers into the canonical config, and to `clients`. With no `scope`, each keeps its own."""
    root = planner.host.root
    unique = _one_for_each_name(migrants, scope)
    steps = []
    for (own_scope, name), migrant in unique.items():
        step = Step(name, target=f"{own_scope} scope", problem=migrant.problem)
        if server := migrant.server:
            if (migrant.scope, own_scope) == ("project", "user") and conditions.depends_on(root, server):
                server = conditions.pinned_to(root, server)
            addition = Addition(own_scope, name, server, migrant.secrets, clients, migrated=True)
            step = add_step(planner, addition)
        steps.append(_with_notes(step, migrant))
    names = dict.fromkeys(name for _, name in unique)
    return planner.plan(f"import {', '.join(names)}", steps, needs_consent=True)


def plan_migrate(planner: Planner, migrants: Sequence[Migrant], targets: Sequence[Client]) -> Plan:
    """Copy servers straight to clients. Each copy is its client's own from then on, and nothing is remembered."""
    names = [migrant.name for migrant in migrants]
    steps = []
    for client in targets:
        for migrant in _one_for_each_name(migrants, None).values():
            step = Step(migrant.name, target=client.title, problem=migrant.problem)
            if migrant.server:
                step = _migrate(planner, migrant, client, name_for(client, migrant.name, names))
            steps.append(_with_notes(step, migrant))
    return planner.plan(f"migrate to {', '.join(client.id for client in targets)}", steps, needs_consent=True)


def _one_for_each_name(migrants: Sequence[Migrant], scope: Scope | None) -> dict[tuple[Scope, str], Migrant]:
    """A project's entry replaces the user's, as it does in its client. Two clients' entries must be the same server."""
    unique: dict[tuple[Scope, str], Migrant] = {}
    for migrant in migrants:
        key = scope or migrant.scope, migrant.name
        rival = unique.get(key)
        if rival and rival.scope == migrant.scope:
            migrant = _either(rival, migrant)
        unique[key] = migrant
    return unique


def _either(first: Migrant, second: Migrant) -> Migrant:
    """One migrant for two clients' entries of one name, or with a problem if they differ."""
    if first.server is None or second.server is None:
        return first if first.problem or first.server else second
    if parts := differences(first.server, second.server) or differences(second.server, first.server):
        hint = "Take it from one of them, or let `mcp adopt` merge them."
        return first._replace(server=None, problem=Error(f"the clients differ in {in_words(*parts)}", hint))
    enabled = first.server.enabled and second.server.enabled
    server = first.server._replace(enabled=enabled, extras={**second.server.extras, **first.server.extras})
    return first._replace(server=server.narrowed_by(second.server.policy), notes=[*first.notes, *second.notes])


def _with_notes(step: Step, migrant: Migrant) -> Step:
    step = step.plus(notes=migrant.notes)
    if migrant.was_private and any(write.kind == "project" for write in step.effects_of(Write)):
        return step.plus(notes=[WAS_PRIVATE])
    return step


def _migrate(planner: Planner, migrant: Migrant, client: Client, name: str) -> Step:
    host, server = planner.host, migrant.server
    assert server
    canonical = CANONICAL.place(host, migrant.scope).path.resolve()
    if any(place.path.resolve() == canonical for place in client.places(host)):  # It reads ours, or links to it.
        addition = Addition(migrant.scope, migrant.name, server, migrant.secrets, [client], migrated=True)
        return add_step(planner, addition._replace(only_these_clients=True))
    server = planner.choices.applied(migrant.name, server, migrant.secrets)
    if not server.enabled and not client.can_disable:
        note = Note(f"Left out: it is disabled, and {client.title} would start it.", "loss")
        return Step(migrant.name, target=client.title, notes=(note,))

    def step_for(server: Server) -> Step:
        return attempt(migrant.name, client.title, lambda: _copy_once(planner, migrant, server, client, name))

    step = step_for(server)
    if server.transport == "auto" and step.trials:
        return step._replace(variants={each: step_for(server._replace(transport=each)) for each in REMOTE_TRANSPORTS})
    return step


def _copy_once(planner: Planner, migrant: Migrant, server: Server, client: Client, name: str) -> Step:
    host = planner.host
    owner = host.owner(migrant.scope, migrant.name)
    secrets = _without_clashes(planner.stored(owner), migrant, planner.force)
    server = server._replace(launcher=bool(server.variables() & secrets.keys() or garbled_by(host, client, server)))
    if server.locked and lock_of(host, owner) is None:  # Its lock is under another name or in another scope.
        server = server._replace(locked=False)
    copy = copy_at(host, owner, client, client.place(host, migrant.scope), name)
    copy = copy._replace(server=server, secrets=secrets, native_only=planner.native_only)

    kind = compare_alone(copy).kind
    if kind == "adopt" and not planner.force:
        note = Note(f"{client.title} had it already.", client=client.title)
        return Step(migrant.name, target=client.title, notes=(note,))
    if kind == "conflict" and not planner.force:
        raise Error(f"{host.show(copy.place.path)} already has a different {name}", "Pass --force to replace it.")
    step = put_entry(planner, copy, copy.translation, afresh=True)
    step = step._replace(action="replace" if copy.found else "add", server=copy.translation.runs)
    return step if server.enabled else step.plus(notes=[Note("It is disabled, and was not started.")])


def _without_clashes(stored: dict[str, str], migrant: Migrant, force: bool) -> dict[str, str]:
    clashes = [variable for variable, secret in migrant.secrets.items() if stored.get(variable, secret) != secret]
    if clashes and not force:
        raise Error(f"a different {clashes[0]} is already stored for it", "Pass --force to replace that.")
    return {**stored, **migrant.secrets}
