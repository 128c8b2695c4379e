"""Remove, enable and disable servers, everywhere or in some clients."""

from collections.abc import Sequence

from mcplumb_installer.clients.canonical import CANONICAL, DISABLED
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Scope
from mcplumb_installer.planning import notes, operations
from mcplumb_installer.planning.changes import server_step
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.routes import copy_of, reaches
from mcplumb_installer.planning.step import Note, Plan, Step
from mcplumb_installer.planning.writing import client_writes, drop_entry
from mcplumb_installer.selection import no_such_server, refuse_alias, select
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust, written
from mcplumb_installer.state.actual import client_entries
from mcplumb_installer.state.desired import ServerId
from mcplumb_installer.state.layering import adjustment

_HERE = "this project"


def id_of(planner: Planner, name: str, scope: Scope | None) -> ServerId:
    """The canonical server of this name. With no scope, the project's comes before the user's."""
    host = planner.host
    scopes = host.canonical_scopes(scope)
    for each in reversed(scopes):
        if ServerId(each, name) in planner.before.intents:
            return ServerId(each, name)
    refuse_alias(planner.before, name)
    holders = dict.fromkeys(entry.client for entry in client_entries(host) if entry.name == name)
    if holders and not scope:
        quoted, flags = host.shell.quote(name), " ".join(f"--client {client.id}" for client in holders)
        problem = f"{name} is not in your canonical config, but in {', '.join(client.title for client in holders)}."
        raise Error(problem, f"`mcp adopt {quoted}` takes it over, and `mcp remove {quoted} {flags}` removes it there.")
    known = [id.name for id in planner.before.intents if id.scope in scopes]
    raise no_such_server(name, known, f" in {scope} scope" if scope else "")


def usable_server(planner: Planner, id: ServerId, *, needs_trust_to: str = "") -> Server:
    """The server of an entry that a command is about to change."""
    intent = planner.before.intents[id]
    assert intent.entry
    if intent.server is None:
        hint = f"Fix it in {planner.host.show(intent.entry.place.path)}, or remove it."
        raise Error(f"{id.name} is not a usable server: {intent.entry.problem}.", hint)
    if needs_trust_to and not trust.is_trusted(planner.host, intent.entry):
        raise Error(f"Cannot {needs_trust_to} {id.name}: {trust.untrusted().message}.", trust.untrusted().hint)
    return intent.server


def plan_remove(planner: Planner, name: str, scope: Scope | None = None, clients: Sequence[Client] = ()) -> Plan:
    """Remove a server and its copies. With `clients`, remove it from those alone."""
    if clients:
        steps = _remove_from_clients(planner, name, scope, clients)
    else:
        steps = [_remove(planner, id_of(planner, name, scope))]
    return planner.plan(f"remove {name}", steps)


def _remove_from_clients(planner: Planner, name: str, scope: Scope | None, clients: Sequence[Client]) -> list[Step]:
    host, id = planner.host, ServerId("project", name)
    entries = {
        client: entry for client in clients for entry in select(host, scope=scope, client=client) if entry.name == name
    }
    readers = [client for client, entry in entries.items() if _is_the_projects_entry(planner, entry)]
    if not readers:
        named = [entry for client in clients for entry in select(host, [name], scope=scope, client=client)]
        return [_remove_from(planner, entry) for entry in named]

    # A client that reads the project's file loses the server only if the project does.
    if others := [each.title for each in CLIENTS.values() if each not in clients and _has_it(planner, id, each)]:
        raise Error(
            f"{readers[0].title} reads {name} from .mcp.json, which {', '.join(others)} also follow.",
            f"`mcp remove {name}` removes it from all of them, and `mcp disable {name} --client {readers[0].id}` "
            "turns it off there alone.",
        )
    # Its copies go with it. An entry that only shares its name needs a step of its own.
    namesakes = {
        client: entry for client, entry in entries.items() if client not in readers and _source_of(planner, entry) != id
    }
    removal = _remove(planner, id, [each for each in CLIENTS.values() if each not in namesakes])
    return [removal, *(_remove_from(planner, entry) for entry in namesakes.values())]


def _is_the_projects_entry(planner: Planner, entry: Entry) -> bool:
    """Whether a client's entry is the one in the project's file, or only overrides that."""
    server = planner.before.server(ServerId("project", entry.name))
    return entry.client is CANONICAL or bool(entry.stands_in and server and server.shared)


def _has_it(planner: Planner, id: ServerId, client: Client) -> bool:
    return reaches(planner, planner.before, id, client) and bool(copy_of(planner, planner.before, id, client).found)


def _remove(planner: Planner, id: ServerId, watched: Sequence[Client] = ()) -> Step:
    """Remove a server, and say where it still runs: in any client, or in those that are `watched`."""
    step = server_step(planner, operations.remove(planner.before, id), Request(id), "remove")
    return _naming_what_still_runs(planner, id, step, watched)


def _remove_from(planner: Planner, entry: Entry) -> Step:
    """Take one entry out of its client, and remember that if it was a copy."""
    client = entry.client
    id = _source_of(planner, entry)
    if id is None:
        return Step(entry.name, "remove", client.title).plus(drop_entry(planner, entry))
    desired = planner.before
    if id in desired.intents:
        desired = operations.take_from(desired, id, client)
    step = server_step(planner, desired, Request(id, overwrite=(client,)), "remove", [client])
    return step._replace(name=entry.name, target=client.title, server=None)


def _source_of(planner: Planner, entry: Entry) -> ServerId | None:
    """The canonical server of which a client's entry is the copy, even if that server is gone."""
    host, client = planner.host, entry.client
    for scope in reversed(host.canonical_scopes()):
        recorded = [ServerId(scope, name) for name in written.names_in(host, scope, client)]
        followed = [id for id in planner.before.ids(scope) if reaches(planner, planner.before, id, client)]
        for id in (*followed, *recorded):
            copy = copy_of(planner, planner.before, id, client)
            if copy.found and (copy.found.place, copy.found.name) == (entry.place, entry.name):
                return id
    return None


def _naming_what_still_runs(planner: Planner, id: ServerId, step: Step, only: Sequence[Client] = ()) -> Step:
    """What we report must be true in the clients, so look at them as the step will leave them."""
    if step.problem:
        return step
    names = {id.name, *(choice.name for choice in planner.before.intents[id].choices.values())}
    return step.plus(notes=notes.on_remaining_entries(after_edits(planner.host, step.edits), names, only))


def plan_switch(
    planner: Planner, names: Sequence[str], scope: Scope | None = None, clients: Sequence[Client] = (), *, on: bool
) -> Plan:
    """Turn servers on or off. With `clients`, in those alone."""
    action = "enable" if on else "disable"
    if clients:
        steps = [_switch_in(planner, id_of(planner, name, scope), clients, on=on) for name in dict.fromkeys(names)]
    else:
        steps = [_switch(planner, name, scope, on=on) for name in dict.fromkeys(names)]
    where = " in this project" if steps[0].target == _HERE else ""
    return planner.plan(f"{action} {' '.join(names)}{where}", steps)


def _switch(planner: Planner, name: str, scope: Scope | None, *, on: bool) -> Step:
    intents = planner.before.intents
    action = "enable" if on else "disable"
    user_id = ServerId("user", name)
    user, project = intents.get(user_id), intents.get(ServerId("project", name))
    change = None  # The project's entry may be no server, but only a switch for the user's.
    if user and project and project.entry:
        change = adjustment(project.entry)
        if change and not change.enabled and on and scope != "user":
            return _without_the_projects_switch(planner, project.entry)
    if user and (change or not project):
        is_off_only_here = user.off_here and user.server and user.server.enabled
        if scope == "project" or (on and not scope and is_off_only_here):
            return _switch_here(planner, user_id, on=on)

    id = user_id if change else id_of(planner, name, scope)
    server = usable_server(planner, id, needs_trust_to=action if on else "")
    desired = operations.edit(planner.before, id, enabled=on)
    # An entry that only says that it is off must still move out of the sight of the clients that ignore that.
    entry = intents[id].entry
    is_in_sight = entry is not None and entry.keys[:-1] != DISABLED
    stays_off = not on and not server.enabled
    request = Request(id, afresh=is_in_sight and stays_off, may_lack_variables=False)
    step = server_step(planner, desired, request, action)._replace(server=None)
    if server.enabled == on:
        step = step.plus(notes=[Note(f"It is already {action}d.")])
        step = step._replace(action=action if step.user_files else "")
    return step if on else _naming_what_still_runs(planner, id, step)


def _switch_here(planner: Planner, id: ServerId, *, on: bool) -> Step:
    """Turn a user's server off, or back on, for this project alone."""
    planner.host.scope("project")  # It raises in the home folder.
    is_on = not planner.before.intents[id].off_here
    if is_on == on:
        note = Note(f"It is {'not' if on else 'already'} disabled for this project.")
        return Step(id.name, target=_HERE, notes=(note,))
    desired = operations.switch_here(planner.before, id, on=on)
    step = server_step(planner, desired, Request(id), "enable" if on else "disable")
    return step._replace(target=_HERE, server=None)


def _without_the_projects_switch(planner: Planner, entry: Entry) -> Step:
    """For a user's server that the project's file turns off by an entry of the same name."""
    rest = {key: field for key, field in entry.raw.items() if key not in ("enabled", "disabled")}
    edits = edit(planner.host.read(entry.place.path), entry.keys, rest or None)
    return Step(entry.name, "enable", _HERE).plus(client_writes(planner, CANONICAL, entry.place, edits))


def _switch_in(planner: Planner, id: ServerId, clients: Sequence[Client], *, on: bool) -> Step:
    """Turn a server on or off in some clients. One that did not have it gets it when it is turned on."""
    action = "enable" if on else "disable"
    desired = planner.before
    server = usable_server(planner, id, needs_trust_to=action if on else "")
    if on and not server.enabled:
        raise Error(f"{id.name} is disabled everywhere.", f"`mcp enable {id.name}` turns it on.")
    for client in clients:
        if on:
            desired = operations.choose(operations.send_to(desired, id, client), id, client, enabled=True)
        elif reaches(planner, desired, id, client) or _reads_it_anyway(id, server, client):
            desired = operations.choose(desired, id, client, enabled=False)
    step = server_step(planner, desired, Request(id, named=tuple(clients) if on else ()), action, clients)
    step = step._replace(target=", ".join(client.title for client in clients), server=None)
    if not step.effects and not step.problem:
        step = step._replace(action="").plus(notes=[Note(f"It is already {'on' if on else 'off'} there.")])
    if on:
        return step
    for client in clients:
        if _reads_it_anyway(id, server, client) and client.project_switch is None:
            problem = f"{client.title} reads it from .mcp.json, so it still runs there"
            return step._replace(problem=Error(problem, "Turn it off in that client."))
    return _naming_what_still_runs(planner, id, step, clients)


def _reads_it_anyway(id: ServerId, server: Server, client: Client) -> bool:
    return server.enabled and server.shared and (CANONICAL.id, id.scope) in client.also_reads
