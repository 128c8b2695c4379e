"""Which project entries this user wrote or approved. Any other may have come with a cloned repository."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from mcplumb_installer.clients.canonical import DIALECT, details_of
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.fields import FIELDS
from mcplumb_installer.files.worktrees import counterparts
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import approval
from mcplumb_installer.locking.approval import folder as folder
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.server import Server


def fingerprint(host: Host, name: str, server: Server, owner: Owner | None = None) -> str:
    """Covers all that an entry does and whose secrets it gets, but not its layout or which client's file it is in."""
    records = {field.name: getattr(Server(), field.name) for field in FIELDS if field.role == "record"}
    server = server._replace(shared=True, **records)
    facts = str(host.root), name, owner or host.owner("project", name), DIALECT.write(server), details_of(server)
    # The order of tool patterns matters, unlike that of other keys.
    return _digest(json.dumps([*facts, list(server.modes()[1])], sort_keys=True))


def fingerprints(host: Host, name: str, server: Server, owner: Owner | None = None) -> list[str]:
    """With a second one for where `update` will get its next version, which no client's copy of the entry says."""
    own = fingerprint(host, name, server, owner)
    source = json.dumps([own, server.origin, dict(server.receipt)], sort_keys=True)
    return [own, _digest(source)] if server.origin else [own]


def link_fingerprint(link: Path, target: Path) -> str:
    """For the user's consent to writing through a link that leads out of a project."""
    return _digest(json.dumps(["link", str(link), str(target)]))


def has_approval(host: Host, mark: str) -> bool:
    """Whether the user has approved what this fingerprint stands for."""
    return (folder(host) / mark).exists()


def is_approved(host: Host, name: str, server: Server, owner: Owner | None = None) -> bool:
    """Whether the user has approved this server under this name, in this project, with its lock or its lack of one."""
    return has_approval(host, fingerprint(host, name, server, owner)) and _approves_lock(host, name, owner)


def checkouts(host: Host) -> Iterator[Host]:
    """This project, and the same one in the repository's other worktrees, which share a client's local scope."""
    yield host
    yield from map(host.at, counterparts(host.root))


def approving_checkouts(host: Host, name: str, server: Server) -> Iterator[Host]:
    """Those in which the user has approved this server, together with the lock that this checkout has for it."""
    lock = lock_of(host, host.owner("project", name))
    for each in checkouts(host):
        owner = each.owner("project", name)
        if has_approval(host, fingerprint(each, name, server)) and approval.is_approved(host, owner, lock):
            yield each


def _approves_lock(host: Host, name: str, owner: Owner | None) -> bool:
    owner = owner or host.owner("project", name)
    return approval.is_approved(host, owner, lock_of(host, owner))


def is_trusted(host: Host, entry: Entry) -> bool:
    """Whether an entry may be started, contacted and copied. A stand-in is as trusted as what it would start."""
    if entry.server is None or (entry.scope != "project" and not entry.stands_in):
        return True
    if entry.stands_in:
        return any(approving_checkouts(host, entry.name, entry.server))
    return is_approved(host, entry.name, entry.server, entry.owner)


def trusts_source(host: Host, entry: Entry, *spellings: Server) -> bool:
    """Whether the user has also approved the listing that an entry is updated from, in any spelling of its receipt."""
    if entry.server is None or entry.scope != "project":
        return True
    if not _approves_lock(host, entry.name, entry.owner):
        return False
    approvals = (fingerprints(host, entry.name, server, entry.owner) for server in (entry.server, *spellings))
    return any(all(has_approval(host, mark) for mark in marks) for marks in approvals)


def alike(host: Host, entries: Iterable[Entry]) -> list[list[Entry]]:
    """The entries in groups that do the very same, such as a server and its copies, whatever each file calls it.

    No group has two entries from one file, or entries that get the secrets of different servers.
    """
    details = {field.name: getattr(Server(), field.name) for field in FIELDS if field.role == "detail"}
    by_deed: dict[str, list[list[Entry]]] = {}
    groups: list[list[Entry]] = []
    for entry in entries:
        assert entry.server
        similar = by_deed.setdefault(fingerprint(host, "", entry.server._replace(**details)), [])
        fitting = [group for group in similar if all(_may_be_one(entry, other) for other in group)]
        namesakes = [group for group in fitting if group[0].name == entry.name]
        if fitting:
            (namesakes or fitting)[0].append(entry)
        else:
            groups.append([entry])
            similar.append(groups[-1])
    return groups


def _may_be_one(first: Entry, second: Entry) -> bool:
    owners = {first.owner, second.owner} - {None}
    return first.place.path != second.place.path and len(owners) < 2


class Untrusted(Error):
    """A project's entry that the user has not approved."""


def untrusted() -> Untrusted:
    """What to say of such an entry."""
    return Untrusted("you have not approved this project entry, or it has changed since", "Review it with `mcp trust`.")


def approve(host: Host, marks: Iterable[str]) -> None:
    """Store approvals. Only a commit does, so that `undo` can take them back."""
    for mark in marks:
        folder(host).mkdir(parents=True, exist_ok=True, mode=0o700)
        (folder(host) / mark).touch(mode=0o600)


def revoke(host: Host, marks: Iterable[str]) -> None:
    """Forget approvals."""
    for mark in marks:
        (folder(host) / mark).unlink(missing_ok=True)


def _digest(text: str) -> str:
    import hashlib  # It loads OpenSSL, which a command that meets no project entry can do without.

    return hashlib.sha256(text.encode()).hexdigest()
