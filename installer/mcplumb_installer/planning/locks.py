"""What a change to a server means for `mcp.lock`."""

from collections.abc import Iterator, Sequence

from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import approval
from mcplumb_installer.locking.lockfile import (
    UNLOCKED,
    Lock,
    lock_of,
    lock_path,
    member_of,
    members_of,
)
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Approval, Effect, Locking, Note, Step, Trial, Write, records
from mcplumb_installer.server import Server
from mcplumb_installer.state.desired import Desired, ServerId


def is_to_be_locked(planner: Planner, desired: Desired, id: ServerId) -> bool:
    """What the user has said goes. Otherwise a new server joins the lock if its scope has one."""
    intent = desired.intents.get(id)
    if intent is None or intent.server is None:
        return False
    if intent.locking:
        return intent.locking != "off"
    if id in planner.before.intents:
        return intent.lock is not None
    return intent.lock is not None or bool(_members(planner.host, id))


def starts_locked(planner: Planner, desired: Desired, id: ServerId) -> bool:
    """Whether a server is to start from what the lock says, which takes the launcher."""
    if not is_to_be_locked(planner, desired, id):
        return False
    from mcplumb_installer.locking.request import request_of, why_tools_alone

    intent = desired.intents[id]
    assert intent.server
    if intent.lock and intent.lock.request == request_of(intent.server):
        return intent.lock.holds_code
    return not why_tools_alone(intent.server, planner.host.root)


def lock_step(planner: Planner, desired: Desired, id: ServerId, was: ServerId, trial: Trial | None) -> Step:
    """Bring a server's member in line. `trial` is how to reach the server, if this change may lock it anew."""
    host, intent = planner.host, desired.intents.get(id)
    step = Step(id.name)
    if intent is None or was != id:
        step = step.plus(leaving(planner, desired, was))
    if intent is None or intent.server is None:
        return step
    if not is_to_be_locked(planner, desired, id):
        return step.plus(_unlocking(planner, desired, id)) if intent.locking == "off" else step

    from mcplumb_installer.locking.request import only_names_version, request_of

    earlier = planner.before.intents[was].lock if was in planner.before.intents else None
    lock, request = intent.lock, request_of(intent.server)
    # One that came with a clone or a pull is never built on, even for an entry that the user has just typed.
    is_approved = lock != earlier or approval.is_approved(host, host.owner(*was), lock)
    if lock and lock.tree and is_approved and only_names_version(intent.server, lock.request, lock.version):
        lock = lock._replace(request=request)  # To name the locked version must not move its dependencies.
    still_holds = lock is not None and lock.request == request and is_approved and intent.locking != "anew"
    kept = lock if still_holds else None

    if trial and (kept is None or kept.approved is None):
        draft = member_of(kept or Lock(request))
        step = step.plus([*member_writes(host, id, draft), Locking(host.owner(*id), kept, earlier, trial)])
        return step if kept else step.plus(notes=_on_what_is_locked(host, intent.server, earlier))
    if lock and (was != id or lock != intent.lock):
        step = step.plus(member_writes(host, id, member_of(lock)))
        if is_approved:
            step = step.plus([Locking(host.owner(*id), lock, lock), *approvals(host, host.owner(*id), lock)])
    return step


def member_writes(host: Host, id: ServerId, member: object) -> list[Write]:
    """The edits that give a server this member, or with None take its member away."""
    document = host.read(lock_path(host, host.owner(*id)))
    edits = edit(document, ("servers", id.name), member, tidy=True)
    return [Write(each, "project" if id.scope == "project" else "user") for each in edits]


def id_of_owner(owner: Owner) -> ServerId:
    """The server of the canonical config that a lock belongs to."""
    return ServerId("user" if owner.realm == "user" else "project", owner.name)


def approvals(host: Host, owner: Owner, lock: Lock | None) -> list[Effect]:
    """The user's approval of a project's lock, or with None of the server's having none."""
    if owner.realm == "user":
        return []
    noted = records(approval.note_edits(host, owner, lock))
    return [Approval(approval.fingerprint(owner, lock)), *noted] if lock else [*noted]


def leaving(planner: Planner, desired: Desired, id: ServerId) -> Sequence[Write]:
    """A server that stays out on purpose is marked so. The file goes with the last server that it locks."""
    host = planner.host
    if any(is_to_be_locked(planner, desired, other) for other in desired.ids(id.scope)):
        return member_writes(host, id, UNLOCKED if id in desired.intents else None)

    members = _members(host, id)
    # Each member that still locks something has a step of its own, which may yet be left out.
    names = [name for name, member in members.items() if name == id.name or member == UNLOCKED]
    writes = [write for name in names for write in member_writes(host, ServerId(id.scope, name), None)]
    return writes if id.name in members else []


def _unlocking(planner: Planner, desired: Desired, id: ServerId) -> Iterator[Effect]:
    """To unlock a server is no review of what a pull has done to its lock."""
    host, owner = planner.host, planner.host.owner(*id)
    yield from leaving(planner, desired, id)
    if approval.is_approved(host, owner, lock_of(host, owner)):
        yield from approvals(host, owner, None)


def _members(host: Host, id: ServerId) -> dict[str, object]:
    return members_of(host.read(lock_path(host, host.owner(*id))))


def _on_what_is_locked(host: Host, server: Server, earlier: Lock | None) -> Iterator[Note]:
    from mcplumb_installer.locking import npm
    from mcplumb_installer.locking.request import request_of, why_tools_alone
    from mcplumb_installer.locking.runners import package_of

    package = package_of(server)
    if request_of(server).startswith("bundle:"):
        yield Note("The lock holds its bundle's hash and its tools.")
    elif reason := why_tools_alone(server, host.root):
        yield Note(f"The lock holds its tools alone: {reason}.")
    elif earlier is None and package and package.ecosystem == "npm":
        paths = npm.data_in_npx_cache(host, package.name)
        if paths:
            text = f"It has kept data in npx's cache, which its locked copy will not see: {host.show(paths[0])}"
            yield Note(text, "loss")
