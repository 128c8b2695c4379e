"""`mcp.lock`: JSON with one member for each server, so that a plan edits it like any other file.

{
  "version": 1,
  "servers": {
    "notes": {
      "request": "npm:@acme/notes@latest",
      "version": "1.4.2",
      "program": "notes",
      "approved": {"tool search": ["5f0c..."]},
      "tree": {"npm": {...}}
    },
    "scratch": {"unlocked": true}
  }
}
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document
from mcplumb_installer.host import Host, Owner

Digests = Mapping[str, Sequence[str]]
"""By the label of a tool, a prompt or the instructions: each wording that is approved."""

FILE = "mcp.lock"
UNLOCKED = {"unlocked": True}
_MEND = "Restore the file from version control, or delete it and run `mcp trust` and `mcp lock`."


class Tree(NamedTuple):
    """A package and all that it depends on, on every platform, each with the hash of its archive."""

    ecosystem: str
    recipe: Mapping[str, Any]  # The ecosystem's module knows its shape.

    @property
    def id(self) -> str:
        """A name that is the same for the same code, in any project."""
        return _digest(self)[:24]


class Lock(NamedTuple):
    """What is locked of one server. With neither a tree nor an image, that is its tools alone."""

    request: str  # What its entry asked for.
    version: str = ""  # What that came to: the package's version, or the image's digest.
    program: str = ""  # The one in the tree to start.
    tree: Tree | None = None
    approved: Digests | None = None  # None until the server has answered, as when it waits for a sign-in.

    @property
    def holds_code(self) -> bool:
        """Whether the server starts from what the lock says, which takes the launcher."""
        return bool(self.version)

    @property
    def digest(self) -> str:
        """A hash that changes with anything in the lock, but not with the file's layout."""
        return _digest(self)


def lock_path(host: Host, owner: Owner) -> Path:
    """The lock file for a server, which is beside the canonical file that defines it."""
    folder = host.config_folder if owner.realm == "user" else host.root_of(owner)
    return folder / FILE


def lock_of(host: Host, owner: Owner) -> Lock | None:
    """A server's lock, if it has one."""
    return read_lock(host.read(lock_path(host, owner)), owner.name)


def members_of(document: Document) -> dict[str, Any]:
    """Every server that the file names, whether as locked or as left out on purpose."""
    members: dict[str, Any] = document.data.get("servers", {})
    return members


def read_lock(document: Document, name: str) -> Lock | None:
    """The lock of the server of this name, if the file has one."""
    member = members_of(document).get(name)
    if member is None or member == UNLOCKED:
        return None
    if not _is_well_formed(member):
        raise Error(f"{document.path}: the record of {name} is damaged.", _MEND)
    trees = [Tree(*pair) for pair in member.get("tree", {}).items()]
    return Lock(
        member["request"],
        member.get("version", ""),
        member.get("program", ""),
        trees[0] if trees else None,
        member.get("approved"),
    )


def member_of(lock: Lock) -> dict[str, Any]:
    """A lock as the file has it, with what a reviewer reads first at the top."""
    member: dict[str, Any] = {"request": lock.request}
    if lock.version:
        member["version"] = lock.version
    if lock.program:
        member["program"] = lock.program
    if lock.approved is not None:
        member["approved"] = dict(lock.approved)
    if lock.tree:
        member["tree"] = {lock.tree.ecosystem: lock.tree.recipe}
    return member


def _is_well_formed(member: Any) -> bool:
    if not isinstance(member, dict) or "request" not in member:
        return False
    if not all(isinstance(member.get(key, ""), str) for key in ("request", "version", "program")):
        return False
    approved, tree = member.get("approved", {}), member.get("tree", {})
    if not isinstance(approved, dict) or not all(isinstance(digests, list) for digests in approved.values()):
        return False
    if not isinstance(tree, dict) or not all(isinstance(recipe, dict) for recipe in tree.values()):
        return False
    return list(tree) in ([], ["npm"], ["pypi"])


def _digest(facts: object) -> str:
    import hashlib  # It loads OpenSSL, which a command that meets no lock can do without.

    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
