"""The step that makes one server's canonical entry, its secrets and all its copies agree with a new Desired."""

from collections.abc import Iterator, Sequence
from functools import partial

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.parts import differences
from mcplumb_installer.planning import locks, notes, operations
from mcplumb_installer.planning.copies import Edited, Request, choice_writes, copy_step
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.routes import gateway_of, reaches
from mcplumb_installer.planning.step import (
    Approval,
    Effect,
    Locking,
    Note,
    Pin,
    SignInMove,
    Step,
    Trial,
    attempt,
    records,
)
from mcplumb_installer.planning.tool_names import newly_named
from mcplumb_installer.planning.writing import client_writes
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server, Transport
from mcplumb_installer.state import trust, written
from mcplumb_installer.state.actual import launcher_entries
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.layering import off_here, off_in, projects_without
from mcplumb_installer.wording import in_words

REMOTE_TRANSPORTS: tuple[Transport, ...] = ("http", "sse")


def server_step(
    planner: Planner, desired: Desired, request: Request, action: str, clients: Sequence[Client] | None = None
) -> Step:
    """Carry out what `desired` says of one server. With `clients`, no other client's copy is touched."""
    id = request.id
    target = f"{id.scope} scope"

    def step_for(desired: Desired) -> Step:
        own = Step(id.name, action, target, desired.server(id))
        own = own.absorbing([canonical_step(planner, desired, request)])
        concerned = concerned_clients(planner, desired, request) if clients is None else clients
        step = _with_copies(planner, desired, request, own, concerned)
        if id in planner.before.intents and id in desired.intents and desired.intents[id].secrets:
            from mcplumb_installer.planning.rotation import on_rotation  # A new server has no need of it.

            step = step.plus(notes=on_rotation(planner, desired, id, step))
        return step

    step = attempt(id.name, target, lambda: step_for(desired))
    server = desired.server(id)
    if server and server.transport == "auto" and request.afresh and step.trials:
        variants = {}
        for spoken in REMOTE_TRANSPORTS:
            settled = operations.edit(desired, id, transport=spoken)
            variants[spoken] = attempt(id.name, target, partial(step_for, settled))
        step = step._replace(variants=variants)
    return step


def concerned_clients(planner: Planner, desired: Desired, request: Request) -> list[Client]:
    """The clients that are to have a server, have it now, or have been spoken of in connection with it."""
    id, was = request.id, request.was or request.id

    def is_concerned(client: Client) -> bool:
        if reaches(planner, desired, id, client) or reaches(planner, planner.before, was, client):
            return True
        if desired.choice(id, client) or planner.before.choice(was, client) or client in request.overwrite:
            return True
        return written.record_of(planner.host, was, client) is not None

    return [client for client in CLIENTS.values() if is_concerned(client)]


def canonical_step(planner: Planner, desired: Desired, request: Request) -> Step:
    """The part of a change that concerns no client: the entry itself, its secrets and the user's approval."""
    host, id = planner.host, request.id
    was = request.was or id
    step = Step(id.name).plus(planner.own_writes(_off_here_edits(planner, desired, id, was)))
    step = step.plus(notes=notes.on_what_outlives(planner.before.server(was), desired.server(id)))
    if id not in desired.intents or was != id:
        step = step.plus(_dropping(planner, was))
    server = desired.server(id)
    if server is None:
        return step.absorbing([locks.lock_step(planner, desired, id, was, None)])

    # Write the entry and its secrets.
    owner, secrets = host.owner(*id), desired.intents[id].secrets
    earlier = planner.before.server(id) if was == id else None
    if written.without_marks(server) != earlier or request.afresh:
        step = step.absorbing([_entry_step(planner, id, server, afresh=request.afresh)])
    step = step.plus(records(written.marks_edits(host, id, server)))
    storing = planner.storing(owner, {variable: text for variable, text in secrets.items() if text is not None})
    step = step.plus(storing)
    if was != id:
        step = step.plus([SignInMove(host.owner(*was), owner)])

    # What the user has agreed to is approved from now on.
    is_new_launch = request.afresh or _launches_otherwise(earlier, server)
    if request.agreed and step.effects:
        step = step.plus(_approvals(planner, desired, id, server))
        if is_new_launch:
            step = step.plus([Pin(owner, server)])

    gets_new_secret = bool(storing and server.variables() & secrets.keys())
    needs_trial = is_new_launch or gets_new_secret or _is_updated_or_turned_on(earlier, server)
    return _with_lock_and_trial(planner, desired, request, step, server, needs_trial=needs_trial)


def _dropping(planner: Planner, id: ServerId) -> list[Effect]:
    """The effects that take a server's entry out of its canonical file, if it has one."""
    intent = planner.before.intents.get(id)
    if intent is None or intent.entry is None:
        return []
    effects = client_writes(planner, CANONICAL, intent.entry.place, CANONICAL.drop(planner.host, intent.entry))
    return [*effects, *records(written.marks_edits(planner.host, id, None))]


def _launches_otherwise(earlier: Server | None, server: Server) -> bool:
    return earlier is None or bool(differences(earlier, server) or differences(server, earlier))


def _is_updated_or_turned_on(earlier: Server | None, server: Server) -> bool:
    if earlier is None:
        return False
    return not earlier.enabled or earlier.receipt != written.without_marks(server).receipt


def _with_lock_and_trial(
    planner: Planner, desired: Desired, request: Request, step: Step, server: Server, *, needs_trial: bool
) -> Step:
    """The step with what becomes of the lock, and with a handshake. Neither may start a server that is not trusted."""
    id, was = request.id, request.was or request.id
    may_start = request.agreed or id.scope == "user" or trust.is_approved(planner.host, id.name, server)
    is_asked_to_lock = desired.intents[id].locking in ("on", "anew")

    lock_trial = None
    if may_start and (needs_trial or is_asked_to_lock):
        lock_trial = _trial(planner, desired, request, server)
    step = step.absorbing([locks.lock_step(planner, desired, id, was, lock_trial)])

    is_locking = any(locking.trial for locking in step.effects_of(Locking))
    if server.enabled and may_start and (needs_trial or is_locking):
        step = step.plus(trials=[_trial(planner, desired, request, server)])
    return step


def _entry_step(planner: Planner, id: ServerId, server: Server, *, afresh: bool) -> Step:
    host, server = planner.host, written.without_marks(server)
    place, raw = CANONICAL.place(host, id.scope), DIALECT.write(server)
    spelled = server.map_references(lambda ref: ref if ref.kind == "project" else ref.as_variable())
    if garbled := differences(spelled._replace(env_file=()), DIALECT.read(raw)):
        raise Error(f"{in_words(*garbled)} cannot be written in {place.path.name}")
    existing = CANONICAL.find(host, *id)
    if existing and not afresh:
        raw = DIALECT.least_change(existing.raw, raw)
    effects = client_writes(planner, CANONICAL, place, CANONICAL.put(host, place, id.name, raw, server))
    return Step(id.name).plus(effects, notes=notes.on_canonical_file(host, place))


def _off_here_edits(planner: Planner, desired: Desired, id: ServerId, was: ServerId) -> Iterator[Edit]:
    """Note the projects in which a user's server is off. In other projects, that only follows its name."""
    host = planner.host
    document = host.read(CANONICAL.place(host, "user").path)
    for each in dict.fromkeys([was, id]):
        if each.scope == "user" and "project" in host.scopes:
            intent = desired.intents.get(each)
            mark = each.name if intent and intent.off_here else None
            yield from edit(document, off_here(host, each.name), mark, tidy=True)
    if was.scope == "user" and was.name != id.name:
        for root in projects_without(host, was.name):
            if root != str(host.root):
                yield from edit(document, off_in(root, id.name), id.name)
                yield from edit(document, off_in(root, was.name), None)


def _approvals(planner: Planner, desired: Desired, id: ServerId, server: Server) -> Iterator[Effect]:
    host = planner.host
    if id.scope == "user":
        return
    yield from map(Approval, trust.fingerprints(host, id.name, written.without_marks(server)))
    if not locks.is_to_be_locked(planner, desired, id):  # A lock is approved once it is known.
        yield from locks.approvals(host, host.owner(*id), None)


def _trial(planner: Planner, desired: Desired, request: Request, server: Server) -> Trial:
    host, id = planner.host, request.id
    secrets = planner.secrets(desired, id)
    is_read_directly = id.scope == "project" and server.shared and not secrets
    return Trial(
        host.owner(*(request.was or id)),  # Its sign-in moves only when the plan is carried out.
        server._replace(locked=locks.starts_locked(planner, desired, id)),
        host.root,
        host.env,
        secrets,
        signs_in_itself="Each client that reads .mcp.json" if is_read_directly else "",
        may_lack_variables=request.may_lack_variables,
        typed_tools=() if request.may_lack_variables else newly_named(server, planner.before.server(request.was or id)),
    )


def _with_copies(planner: Planner, desired: Desired, request: Request, step: Step, clients: Sequence[Client]) -> Step:
    id, was = request.id, request.was or request.id
    copies = []
    for client in clients:
        copy = copy_step(planner, desired, request, client)
        if client not in request.named and was == id:  # Otherwise the whole change stands or falls with it.
            copy = planner.gated(copy)
        # Half a rename would leave the server under two names.
        if copy.problem and (client in request.named or was != id):
            raise copy.problem
        # An edit to other parts is no fault of this change. `sync` is where it is settled.
        pending = [problem for problem in copy.left_behind if isinstance(problem, Edited)]
        copies.append(copy._replace(left_behind=()).plus(notes=[Note(_sentence(problem)) for problem in pending]))
        for each in dict.fromkeys([was, id]):
            copies.append(Step(id.name).plus(choice_writes(planner, desired, each, client)))
        if step.effects and reaches(planner, desired, id, client) and gateway_of(planner, desired, id.scope, client):
            copies.append(Step(id.name, notes=(Note(f"{client.title} gets it through the gateway."),)))
    step = step.absorbing(copies)

    server = desired.server(id)
    if was != id or server != planner.before.server(id):
        step = _without_unused_secrets(planner, step, was, server if was == id else None)
    return step


def _sentence(problem: Error) -> str:
    return f"{problem.message[0].upper()}{problem.message[1:]}. {problem.hint}"


def _without_unused_secrets(planner: Planner, step: Step, id: ServerId, server: Server | None) -> Step:
    """Also drop the secrets which a server no longer needs, lest a later one of its name get them."""
    host, owner = planner.host, planner.host.owner(*id)
    needed = server.variables() if server else set()
    holders = owner, store.saved_environment(owner)
    unused = [(holder, name) for holder in holders for name in store.items_of(host, holder) if name not in needed]
    if not unused:
        return step
    # An entry that was migrated, or that the user has edited, may still need one.
    for entry in launcher_entries(after_edits(host, step.edits), owner.name):
        if entry.server and entry.owner == owner:
            needed |= entry.server.variables()
    earlier = planner.before.server(id)
    for holder, name in unused:
        if name in needed:
            continue
        step = step.plus(records(store.assign(host, holder, name, None)))
        if server and holder == owner and not (earlier and name in earlier.variables()):  # The user may not expect it.
            note = Note(f"Nothing refers to the stored {name}, so it goes. `mcp undo` brings it back.")
            step = step.plus(notes=[note])
    return step
