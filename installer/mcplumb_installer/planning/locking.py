"""`lock` and `unlock`, and moving a lock to newer code or other tools."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.locking.lockfile import (
    FILE,
    UNLOCKED,
    Digests,
    Lock,
    lock_path,
    member_of,
    members_of,
    read_lock,
)
from mcplumb_installer.locking.request import request_of
from mcplumb_installer.locking.runners import package_of
from mcplumb_installer.locking.starting import require_its_own_tree
from mcplumb_installer.planning import locks, notes, operations
from mcplumb_installer.planning.changes import concerned_clients, server_step
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.managing import id_of
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Locking, Note, Pin, Plan, Step
from mcplumb_installer.selection import only_named
from mcplumb_installer.state import pins, trust
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_verifier.errors import with_name


class Disagreement(NamedTuple):
    """One way in which a lock and its config differ."""

    scope: Scope
    name: str
    problem: Error


def plan_lock(planner: Planner, names: Sequence[str], scope: Scope | None) -> Plan:
    """Lock the named servers. With no names, all of one scope that were not left out on purpose."""
    host, desired = planner.host, planner.before
    if names:
        ids = [id_of(planner, name, scope) for name in dict.fromkeys(names)]
    else:
        ids = [id for id in desired.ids(host.scope(scope)) if _is_due(desired, id)]
    for id in ids:
        desired = operations.set_locking(desired, id, "on")
    steps = [_lock(planner, desired, id) for id in ids]
    if not names:
        steps += _strays(planner, desired, host.scope(scope))
    return planner.plan(" ".join(["lock", *names]), steps)


def plan_unlock(planner: Planner, names: Sequence[str], scope: Scope | None) -> Plan:
    """Take servers out of the lock, and give their clients the plain command back."""
    ids = [id_of(planner, name, scope) for name in dict.fromkeys(names)]
    desired = planner.before
    for id in ids:
        desired = operations.set_locking(desired, id, "off")
    steps = [_named(server_step(planner, desired, Request(id), "unlock")) for id in ids]
    return planner.plan(f"unlock {' '.join(names)}", steps)


def refresh_step(planner: Planner, entry: Entry, lock: Lock, news: Sequence[Note]) -> Step:
    """Move an unchanged entry to a lock that has just been resolved."""
    id = ServerId(entry.scope, entry.name)
    desired = planner.before.with_intent(id, planner.before.intents[id]._replace(lock=lock, locking="on"))
    step = server_step(planner, desired, Request(id), "update")
    assert entry.server
    return step.plus([Pin(planner.host.owner(*id), entry.server, replaces=entry)], notes=news)


def plan_accept(host: Host, owner: Owner, lock: Lock, approved: Digests) -> Plan:
    """Make these the approved tools of a locked server. Show them to the user first."""
    id, lock = locks.id_of_owner(owner), lock._replace(approved=approved)
    effects = [*locks.member_writes(host, id, member_of(lock)), *locks.approvals(host, owner, lock)]
    return Plan(host, f"accept the tools of {id.name}", [Step(id.name, "accept", FILE).plus(effects)])


def scope_to_check(host: Host, names: Sequence[str]) -> Scope:
    """The narrowest scope that has the named servers, or with no names the narrowest that has a lock."""
    for scope in reversed(host.canonical_scopes()):
        if names and all(CANONICAL.find(host, scope, name) for name in names):
            return scope
        if not names and lock_path(host, host.owner(scope, "")).exists():
            return scope
    return host.scope(None)


def disagreements(host: Host, names: Sequence[str], scope: Scope | None) -> list[Disagreement]:
    """Where the lock does not say what the config does. This reads two files, and needs no approval."""
    scope = host.scope(scope)
    document = host.read(lock_path(host, host.owner(scope, "")))
    members = members_of(document)
    if not members:
        raise Error(f"There is no {host.show(document.path)}.", "`mcp lock` makes it.")
    entries = CANONICAL.entries(host, scope)

    found = []
    for entry in only_named(entries, names, f" in {scope} scope"):
        if members.get(entry.name) == UNLOCKED:
            continue
        if problem := _differs(host, entry, read_lock(document, entry.name)):
            found.append(Disagreement(scope, entry.name, problem))
    if not names:
        for name in sorted(members.keys() - {entry.name for entry in entries}):
            problem = Error("it is in the lock, but not in the config", "Run `mcp lock`.")
            found.append(Disagreement(scope, name, problem))
    return found


def _differs(host: Host, entry: Entry, lock: Lock | None) -> Error | None:
    name = host.shell.quote(entry.name)
    if entry.server is None:
        return Error(f"its entry is not usable: {entry.problem}", "`mcp doctor` says more.")
    if lock is None and entry.server.enabled:
        return Error("it is not in the lock", f"Run `mcp lock {name}`, or `mcp unlock {name}` to leave it out.")
    if lock and lock.request != request_of(entry.server):
        problem = f"its entry asks for {request_of(entry.server)}, and the lock is for {lock.request}"
        return Error(problem, f"Run `mcp lock {name}`.")
    package = package_of(entry.server)
    if lock and package:
        try:
            require_its_own_tree(lock, package)
        except Error as error:
            return Error(error.message, with_name(error.hint, name))
    return None


def _is_due(desired: Desired, id: ServerId) -> bool:
    intent = desired.intents[id]
    return intent.locking != "off" and intent.server is not None and (intent.server.enabled or bool(intent.lock))


def _lock(planner: Planner, desired: Desired, id: ServerId) -> Step:
    host, entry = planner.host, planner.before.intents[id].entry
    assert entry
    if entry.server is None:
        return Step(id.name, target=f"{id.scope} scope", problem=_differs(host, entry, None))
    if not trust.is_trusted(host, entry):
        return Step(id.name, target=f"{id.scope} scope", problem=trust.untrusted())
    step = _named(server_step(planner, desired, Request(id), "lock"))
    if not step.effects_of(Locking):
        return step
    if locks.starts_locked(planner, desired, id):
        step = step.plus(notes=_on_runners_left(planner, desired, id, entry))
    if id.scope == "project":
        step = step.plus(notes=[notes.ON_A_SHARED_LOCK])
    # The lock must not quietly approve tools that have changed since the user last saw them.
    is_known = pins.approved(host, host.owner(*id), entry.server) is not None
    return step.plus([Pin(host.owner(*id), entry.server, replaces=entry if is_known else None)])


def _on_runners_left(planner: Planner, desired: Desired, id: ServerId, entry: Entry) -> Iterator[Note]:
    """Clients that find the plain entry by themselves go on starting its runner."""
    assert entry.server
    if entry.server.shared:
        served = concerned_clients(planner, desired, Request(id))
        server = entry.server._replace(locked=True)
        yield from notes.on_other_readers(planner.host, CANONICAL, entry.place, id.name, entry.raw, server, but=served)


def _named(step: Step) -> Step:
    """A step that changes no file of the user's is no news."""
    return step if step.user_files or step.effects_of(Locking) else step._replace(action="")


def _strays(planner: Planner, desired: Desired, scope: Scope) -> Iterator[Step]:
    """Drop the members of servers that were deleted from the config by hand."""
    host = planner.host
    for name in members_of(host.read(lock_path(host, host.owner(scope, "")))):
        id = ServerId(scope, name)
        if id not in planner.before.intents:
            yield Step(name, "remove", FILE).plus(locks.leaving(planner, desired, id))
