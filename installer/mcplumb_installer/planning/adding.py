"""Put a server in the canonical config, and in the clients that are to have it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT, portable
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Scope
from mcplumb_installer.launcher.entry import is_stand_in, unwrap
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.parts import changed_parts, parts_of
from mcplumb_installer.planning import garbling, locks, notes, operations
from mcplumb_installer.planning.changes import concerned_clients, server_step
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.digests import with_references
from mcplumb_installer.planning.disclosure import with_code_shown
from mcplumb_installer.planning.names import check_name
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import reaches
from mcplumb_installer.planning.step import Note, Pin, Plan, Step, attempt
from mcplumb_installer.secrets.extraction import extract_secrets, refuse_secrets_in_commands
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import for_any_system
from mcplumb_installer.state import choices, written
from mcplumb_installer.state.desired import Desired, ServerId


class Addition(NamedTuple):
    """A server to add, and where."""

    scope: Scope
    name: str
    server: Server
    secrets: Mapping[str, str] = {}  # By variable.
    clients: Sequence[Client] = ()  # These get it, besides the clients that get every server.
    migrated: bool = False  # It comes from another file, where it may rightly be disabled or lack its variables.
    only_these_clients: bool = False  # No other client is brought in step now.


def plan_add(planner: Planner, addition: Addition) -> Plan:
    """Plan one new server, whose name every client must accept."""
    check_name(addition.name)
    return planner.plan(f"add {addition.name}", [add_step(planner, addition)])


def add_step(planner: Planner, addition: Addition) -> Step:
    """The step that adds a server, or says why it cannot."""
    return attempt(addition.name, f"{addition.scope} scope", lambda: _add(planner, addition))


def update_step(planner: Planner, installed: Entry, server: Server, secrets: Mapping[str, str]) -> Step:
    """The step that replaces a server by its next version. The user compares their tools before it is written."""
    id = ServerId(installed.scope, installed.name)
    server = _inheriting(server, planner.before.server(id))
    desired = operations.put(planner.before, id, server, secrets)
    if planner.before.intents[id].lock:
        desired = operations.set_locking(desired, id, "anew")
    step = server_step(planner, desired, Request(id, agreed=True, may_lack_variables=False), "update")
    owner = planner.host.owner(*id)
    effects = [effect for effect in step.effects if not isinstance(effect, Pin)]
    step = step._replace(effects=(*effects, Pin(owner, server, replaces=installed)))
    return step.plus(notes=notes.on_replacement(installed.server, server))


def for_the_canonical_file(
    planner: Planner, id: ServerId, source: Server, *, spare: Mapping[str, str]
) -> tuple[Server, dict[str, str]]:
    """A server without its secrets, and those by variable. None of them displaces a different one in `spare`."""
    file = CANONICAL.place(planner.host, id.scope).path.name
    if id.scope == "project" and is_gateway(source):
        raise Error(f"{file} holds servers, never the gateway to them", "Use `mcp sync --gateway --to CLIENT`.")
    if is_stand_in(source) or unwrap(planner.host, source)[1]:
        raise Error(f"{file} holds servers, never the launcher", "Add the server that it starts.")
    refuse_secrets_in_commands(source)
    if id.scope == "project":
        source = for_any_system(source)
    server, secrets = extract_secrets(id.name, portable(source._replace(locked=False)), spare)
    if secrets and not planner.force:
        _refuse_to_displace(planner, id, secrets)
    return server, secrets


def _refuse_to_displace(planner: Planner, id: ServerId, secrets: Mapping[str, str]) -> None:
    """A value that merely stood in the file must not replace a stored one, which may well be the newer."""
    host, earlier = planner.host, planner.before.server(id)
    if earlier is None:
        return
    stored = planner.stored(host.owner(*id))
    for variable, text in secrets.items():
        was_there = with_references(earlier, [(variable, text)]) != earlier
        if was_there and stored.get(variable, text) != text:
            file, words = host.show(CANONICAL.place(host, id.scope).path), f"{host.shell.quote(id.name)} {variable}"
            raise Error(
                f"{id.name} has one {variable} written out in {file}, and another in the secret store.",
                f"`mcp secret set {words}` asks for the right one, and `mcp secret remove {words}` keeps the file's.",
            )


def _add(planner: Planner, addition: Addition) -> Step:
    id = ServerId(addition.scope, addition.name)
    server, extracted = _without_its_secrets(planner, id, addition)
    secrets = {name: text for name, text in {**addition.secrets, **extracted}.items() if name in server.variables()}

    exists = id in planner.before.intents
    if exists and not planner.force:
        _require_the_same_server(planner, id, addition, server, secrets)
        return _to_more_clients(planner, id, addition)

    desired = operations.put(planner.before, id, _inheriting(server, planner.before.server(id)), secrets)
    desired = _with_lock_and_clients(planner, desired, id, addition.clients)
    request = _request(id, addition, afresh=True)
    step = server_step(planner, desired, request, "replace" if exists else "add", _only_clients(addition))
    if step.problem:
        return step
    step = step._replace(server=with_code_shown(step.server or server, extracted))
    return step.plus(notes=_notes(planner, desired, request, addition))


def _without_its_secrets(planner: Planner, id: ServerId, addition: Addition) -> tuple[Server, dict[str, str]]:
    """The server as its canonical entry will have it, and the secrets that were written out in it."""
    stored = planner.stored(planner.host.owner(*id))
    spare = addition.secrets if planner.force else {**stored, **addition.secrets}
    source = planner.choices.applied(id.name, addition.server, addition.secrets, planner.before.server(id))
    server, extracted = for_the_canonical_file(planner, id, source, spare=spare)
    if planner.native_only:
        server = server._replace(launcher=False)
    return server, extracted


def _require_the_same_server(
    planner: Planner, id: ServerId, addition: Addition, server: Server, secrets: Mapping[str, str]
) -> None:
    """A name that is taken is refused, unless the same server is only imported again or sent to more clients."""
    host, existing = planner.host, planner.before.server(id)
    stored = planner.stored(host.owner(*id))
    is_same = existing and _adds_nothing(server, existing) and secrets.items() <= stored.items()
    if is_same and (addition.migrated or addition.clients):
        return
    file = host.show(CANONICAL.place(host, id.scope).path)
    hint = "Pass --force to replace it" + ("." if addition.migrated else ", or choose another name.")
    raise Error(f"{file} already has a server called {id.name}", hint)


def _to_more_clients(planner: Planner, id: ServerId, addition: Addition) -> Step:
    """The step for a server whose entry is there already, and stays."""
    desired = _with_lock_and_clients(planner, planner.before, id, addition.clients)
    step = server_step(planner, desired, _request(id, addition, afresh=False), "", _only_clients(addition))
    if step.problem:
        return step
    if step.user_files:
        return step._replace(action="copy")
    return step.plus(notes=[Note("It is there already.")])


def _with_lock_and_clients(planner: Planner, desired: Desired, id: ServerId, named: Sequence[Client]) -> Desired:
    if planner.lock is not None:
        desired = operations.set_locking(desired, id, "on" if planner.lock else "off")
    for client in _recipients(planner, id, named):
        desired = operations.send_to(desired, id, client)
    if id.scope == "project":
        reached = [client for client in CLIENTS.values() if reaches(planner, desired, id, client)]
        desired = garbling.protected(planner.host, desired, id, reached)
        for client in reached:  # A tracked copy must follow from the commit, so that says what a runner needs here.
            desired = operations.hand_on(desired, id, client, planner.host.env)
    return desired


def _request(id: ServerId, addition: Addition, *, afresh: bool) -> Request:
    named = tuple(addition.clients)
    return Request(id, agreed=True, afresh=afresh, may_lack_variables=addition.migrated, named=named, own_file=True)


def _only_clients(addition: Addition) -> Sequence[Client] | None:
    return addition.clients if addition.only_these_clients else None


def _recipients(planner: Planner, id: ServerId, named: Sequence[Client]) -> list[Client]:
    """The clients to choose for a server that is being added."""
    if id in planner.before.intents:
        return list(named)
    # Its entry may have been deleted by hand. To add it again must not take it from its clients.
    records = {client: written.record_of(planner.host, id, client) for client in CLIENTS.values()}
    holders = [client for client, record in records.items() if record and record.digests]
    return [*holders, *(named or _default_clients(planner, id.scope))]


def _adds_nothing(server: Server, existing: Server) -> bool:
    """Whether an existing entry says all that a new one does. It may have clients' own fields besides."""
    if server.remote and existing.remote and "auto" in (server.transport, existing.transport):
        server = server._replace(transport=existing.transport)
    own = parts_of(server)
    return all(part.startswith("extras.") and part not in own for part in changed_parts(server, existing))


def _inheriting(server: Server, replaced: Server | None) -> Server:
    """A new definition does not change how the server reaches its clients."""
    if replaced is None:
        return server
    launcher = replaced.launcher if server.launcher is None else server.launcher
    return server._replace(
        launcher=launcher,
        shared=replaced.shared,
        stand_in=replaced.stand_in,
        only_clients=replaced.only_clients,
    )


def lacks_default_clients(planner: Planner, scope: Scope) -> bool:
    """Whether nothing says yet which clients are to get a new server."""
    return not _syncs_any_client(planner, scope) and choices.default_clients(planner.host) is None


def _default_clients(planner: Planner, scope: Scope) -> list[Client]:
    if _syncs_any_client(planner, scope):
        return []
    return choices.default_clients(planner.host) or []


def _syncs_any_client(planner: Planner, scope: Scope) -> bool:
    return any(each == scope for each, _ in planner.before.synced)


def _notes(planner: Planner, desired: Desired, request: Request, addition: Addition) -> list[Note]:
    host, id = planner.host, request.id
    server, place = desired.server(id), CANONICAL.place(host, id.scope)
    assert server
    found = list(notes.on_omissions(place.path.name, addition.server, server))
    if id in planner.before.intents:
        found += notes.on_replacement(planner.before.server(id), server)
    found += notes.on_standing_apart(server, planner.before.server(id))
    if not server.enabled:
        return [*found, Note("It is disabled, and was not started.")]
    if server.shared:
        served, secrets = concerned_clients(planner, desired, request), planner.secrets(desired, id)
        runs = server._replace(locked=locks.starts_locked(planner, desired, id))
        found += notes.on_other_readers(host, CANONICAL, place, id.name, DIALECT.write(server), runs, secrets, served)
    is_in_no_client = not any(reaches(planner, desired, id, client) for client in CLIENTS.values())
    if id.scope == "user" and is_in_no_client and not addition.migrated:
        found.append(Note(f"No client reads this file. Copy the server to one with `mcp sync {id.name} --to CLIENT`."))
    return found
