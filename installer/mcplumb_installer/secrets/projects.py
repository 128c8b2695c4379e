"""Which project a folder holds. Secrets are stored by a project's path, and another project may come to have that path.

A repository gets a mark inside `.git` when its first secret is stored. The mark moves with the folder, and no clone
has it. A folder that is in no repository is known by its inode.
"""

import re
from itertools import count
from pathlib import Path

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.files.worktrees import git_folder
from mcplumb_installer.host import Host


def is_taken_over(host: Host, realm: str) -> bool:
    """Whether the secrets stored under this path are those of a project that is no longer there."""
    recorded = host.read(_index_path(host)).get((realm,))
    return recorded is not None and recorded not in _identities(host, Path(realm))


def former_realms(host: Host) -> list[str]:
    """The paths under which this project stored secrets before its folder was moved."""
    identities = _identities(host, host.root)
    recorded = host.read(_index_path(host)).data
    return [realm for realm, known in recorded.items() if known in identities and realm != str(host.root)]


def claim_edits(host: Host) -> list[Edit]:
    """The edits that tie the secrets stored under this project's path to this very project."""
    identity = _inode(host.root)
    edits = []
    if mark := _mark_of(host.root):
        path, keys = mark
        document = host.read(path)
        identity = document.get(keys) or f"{host.root} {identity}"  # Not random, so that two commands write the same.
        edits += edit(document, keys, identity, stays=True)
    return edits + edit(host.read(_index_path(host)), (str(host.root),), identity, stays=True)


def displaced_realm(host: Host) -> tuple[str, list[Edit]]:
    """Another name for the project that had this path before, and the edits that file it under that name."""
    index = host.read(_index_path(host))
    names = (f"{host.root} (earlier project {number})" for number in count(1))
    realm = next(name for name in names if not index.get((name,)))
    old_keys = (str(host.root),)
    return realm, edit(index, (realm,), index.get(old_keys)) + edit(index, old_keys, None)


def folder_of(realm: str) -> str:
    """The folder that a project's realm stands for, whether or not `displaced_realm` has renamed it."""
    return re.sub(r" \(earlier project \d+\)$", "", realm)


def _identities(host: Host, root: Path) -> list[str]:
    """Both ways in which a folder may be known, since it can have become a repository in the meantime."""
    try:
        identities = [_inode(root)]
        if mark := _mark_of(root):
            path, keys = mark
            identities.append(host.read(path).get(keys))
    except (Error, OSError):
        return []
    return identities


def _inode(root: Path) -> str:
    return f"inode {root.stat().st_ino}"


def _mark_of(root: Path) -> tuple[Path, Keys] | None:
    """The file and the keys at which a project's mark belongs, if the project is in a repository."""
    for checkout in (root, *root.parents):
        if folder := git_folder(checkout):
            return folder / "mcplumb.json", (root.relative_to(checkout).as_posix(),)
    return None


def _index_path(host: Host) -> Path:
    return host.data_folder / "secrets/projects.json"
