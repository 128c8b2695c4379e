"""What a change to a server means for `mcp.lock`."""

from collections.abc import Sequence

from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import approval
from mcplumb_installer.locking.lockfile import (
    UNLOCKED,
    Lock,
    lock_path,
    member_of,
    members_of,
)
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Approval, Effect, Locking, Note, Step, Trial, Write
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
        return step.plus(leaving(planner, desired, id)) if intent.locking == "off" else step

    from mcplumb_installer.locking.request import request_of

    earlier = planner.before.intents[was].lock if was in planner.before.intents else None
    is_approved = approval.is_approved(host, host.owner(*was), earlier)
    lock = intent.lock
    still_holds = lock and lock.request == request_of(intent.server) and intent.locking != "anew"
    if trial is None or (still_holds and is_approved and lock and lock.approved is not None):
        if lock is None or (was == id and lock == earlier):
            return step
        moved = Locking(host.owner(*id), lock, lock) if is_approved else None
        step = step.plus(member_writes(host, id, member_of(lock)))
        return step.plus([moved, *approvals(host, id, lock)]) if moved else step

    kept = lock if still_holds and (is_approved or lock != earlier) else None
    pending = kept or Lock(request_of(intent.server))
    step = step.plus([*member_writes(host, id, member_of(pending)), Locking(host.owner(*id), kept, earlier, trial)])
    return step.plus(notes=[] if kept else [_what_is_locked(host, intent.server)])


def member_writes(host: Host, id: ServerId, member: object) -> list[Write]:
    """The edits that give a server this member, or with None take its member away."""
    document = host.read(lock_path(host, host.owner(*id)))
    edits = edit(document, ("servers", id.name), member, tidy=True)
    return [Write(each, "project" if id.scope == "project" else "user") for each in edits]


def id_of_owner(owner: Owner) -> ServerId:
    """The server of the canonical config that a lock belongs to."""
    return ServerId("user" if owner.realm == "user" else "project", owner.name)


def approvals(host: Host, id: ServerId, lock: Lock) -> list[Effect]:
    """The user's approval of a lock that they have made."""
    return [Approval(approval.fingerprint(host.owner(*id), lock))] if id.scope == "project" else []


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


def _members(host: Host, id: ServerId) -> dict[str, object]:
    return members_of(host.read(lock_path(host, host.owner(*id))))


def _what_is_locked(host: Host, server: Server) -> Note:
    from mcplumb_installer.locking.request import request_of, why_tools_alone

    if request_of(server).startswith("bundle:"):
        return Note("The lock holds its bundle's hash and its tools.")
    if reason := why_tools_alone(server, host.root):
        return Note(f"The lock holds its tools alone: {reason}.")
    return Note("The lock holds its code and its tools, and clients start it through mcplumb.")
