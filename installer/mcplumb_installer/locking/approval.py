"""The user's approval of a project's lock. It may have come with a clone or a pull, and it decides what code runs."""

import json
from pathlib import Path

from mcplumb_installer.files.worktrees import counterparts
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking.lockfile import Lock


def folder(host: Host) -> Path:
    """Holds an empty file for each fingerprint that the user has approved, of a lock or of an entry."""
    return host.state_folder / "trusted"


def fingerprint(owner: Owner, lock: Lock) -> str:
    """The name of the approval of this very lock, of this server in this project."""
    import hashlib  # It loads OpenSSL, which a command that meets no lock can do without.

    return hashlib.sha256(json.dumps(["lock", *owner, lock.digest]).encode()).hexdigest()


def is_approved(host: Host, owner: Owner, lock: Lock | None) -> bool:
    """Whether a lock may be used. The user's own always may, as may one approved in another worktree."""
    if lock is None or owner.realm == "user" or (folder(host) / fingerprint(owner, lock)).exists():
        return True
    others = (Owner(str(root), owner.name) for root in counterparts(Path(owner.realm)))
    return any((folder(host) / fingerprint(other, lock)).exists() for other in others)
