"""The user's approval of a project's lock. It may have come with a clone or a pull, and it decides what code runs.

A pull can also take a lock away. So we note which servers were locked when the user last approved them, and for those
the lack of a lock is a change like any other.
"""

import json
from pathlib import Path

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.files.worktrees import counterparts
from mcplumb_installer.host import Host, Owner, per_host
from mcplumb_installer.locking.lockfile import Lock


def folder(host: Host) -> Path:
    """Holds an empty file for each fingerprint that the user has approved, of a lock or of an entry."""
    return host.state_folder / "trusted"


def fingerprint(owner: Owner, lock: Lock) -> str:
    """The name of the approval of this very lock, of this server in this project."""
    import hashlib  # It loads OpenSSL, which a command that meets no lock can do without.

    return hashlib.sha256(json.dumps(["lock", *owner, lock.digest]).encode()).hexdigest()


def is_approved(host: Host, owner: Owner, lock: Lock | None) -> bool:
    """Whether a lock, or the lack of one, may be used. The user's always may, as may one approved in a worktree."""
    if owner.realm == "user":
        return True
    if lock is None:
        return last_version(host, owner) is None
    if (folder(host) / fingerprint(owner, lock)).exists():
        return True
    others = (Owner(str(root), owner.name) for root in counterparts(Path(owner.realm)))
    return any((folder(host) / fingerprint(other, lock)).exists() for other in others)


def unapproved() -> Error:
    """What to say of a lock that is not."""
    return Error("you have not approved its lock, or that has changed or gone since", "Review it with `mcp trust`.")


def last_version(host: Host, owner: Owner) -> str | None:
    """That of the lock which the user last approved. Empty if it held tools alone, and None if there was no lock."""
    version: str | None = _notes(host).get(tuple(owner))
    return version


def note_edits(host: Host, owner: Owner, lock: Lock | None) -> list[Edit]:
    """The edits that note this lock, or the lack of one, as what the user last approved."""
    return edit(_notes(host), tuple(owner), lock.version if lock else None, tidy=True)


def _notes(host: Host) -> Document:
    return host.read(_notes_path(host))


@per_host
def _notes_path(host: Host) -> Path:
    return host.state_folder / "approved-locks.json"
