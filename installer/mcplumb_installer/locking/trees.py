"""The installed trees, which all of a user's projects share.

    trees/ID/build-1a2b/         One installation. Scripts and environments record their own path, so it never moves.
    trees/ID/build-1a2b/ready    Written last, and so the proof that the build is whole. It names the runtime.
    trees/ID/claim-5f0c...       A server that has used this tree, and the lock that needs it.

Each attempt builds in a new folder. So an installer that outlives a killed start can spoil nothing, and a server
keeps its files while a build for a newer Node or Python is made beside them.
"""

import contextlib
import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import read_document
from mcplumb_installer.files.drafts import replace_file
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import npm, pypi
from mcplumb_installer.locking.lockfile import Tree, lock_path, read_lock
from mcplumb_installer.locking.managers import Job, written_since

if TYPE_CHECKING:
    from filelock import BaseFileLock

ECOSYSTEMS = {"npm": npm, "pypi": pypi}
_READY = "ready"


def folder(host: Host) -> Path:
    """The folder that holds every tree."""
    return host.data_folder / "trees"


def build_of(host: Host, tree: Tree, job: Job) -> Path | None:
    """A whole installation of this tree that suits the Node or Python that is here now."""
    for ready in (folder(host) / tree.id).glob(f"build-*/{_READY}"):
        with contextlib.suppress(FileNotFoundError):  # It is being removed.
            bound_to = ready.read_text("utf-8")
            if not bound_to or bound_to == ECOSYSTEMS[tree.ecosystem].runtime(job, ready.parent):
                return ready.parent
    return None


def is_claimed(host: Host, tree: Tree, owner: Owner) -> bool:
    """Whether `collect` knows that this server needs this tree."""
    return _claim_path(host, tree, owner).exists()


def evidence(tree: Tree, build: Path) -> list[Path] | None:
    """The files that change if a build goes, or stops suiting its runtime. None if no file would tell."""
    ready = build / _READY
    if not ready.read_text("utf-8"):
        return [ready]
    runtime = ECOSYSTEMS[tree.ecosystem].runtime_files(build)
    return [ready, *runtime] if runtime else None


def restore(host: Host, tree: Tree, job: Job, owner: Owner) -> Path:
    """Install the tree for a server that the user has approved, unless it is here. Of many callers, one installs."""
    with _guard(host, tree.id):
        build = build_of(host, tree, job) or _build(host, tree, job)
        claim = {"lock": str(lock_path(host, owner)), "name": owner.name, "pid": os.getpid()}
        replace_file(_claim_path(host, tree, owner), json.dumps(claim))
    return build


def collect(host: Host, *, may_save: bool = True) -> list[Path]:
    """Remove the trees that no lock needs and no process runs. Returns the folders of data that was saved from them.

    For a caller that could not tell the user of those, a tree that holds data waits.
    """
    saved = []
    for home in folder(host).glob("*"):
        if home.name == "guards" or not home.is_dir() or _is_needed(home):
            continue
        if not may_save and _holds_data(home):
            continue
        # A tree that is being installed, or that Windows will not let go of, is left for the next time.
        with contextlib.suppress(OSError), _guard(host, home.name).acquire(timeout=0):
            if not _is_needed(home) and not _is_running(home):
                saved += _remove(host, home)
    return saved


def _build(host: Host, tree: Tree, job: Job) -> Path:
    home = folder(host) / tree.id
    for earlier in home.glob("build-*"):
        if not (earlier / _READY).exists():
            shutil.rmtree(earlier, ignore_errors=True)

    build = home / f"build-{os.urandom(3).hex()}"
    build.mkdir(parents=True)
    try:
        replace_file(build / _READY, ECOSYSTEMS[tree.ecosystem].install(job, tree.recipe, build))
    except BaseException:
        shutil.rmtree(build, ignore_errors=True)
        raise
    return build


def _guard(host: Host, tree_id: str) -> "BaseFileLock":
    """The file lock that guards a tree. Such a file can never be deleted safely, so trees share a few."""
    from filelock import FileLock

    folder(host).mkdir(parents=True, exist_ok=True, mode=0o700)
    return FileLock(folder(host) / "guards" / tree_id[:2])


def _claim_path(host: Host, tree: Tree, owner: Owner) -> Path:
    claimant = json.dumps([str(lock_path(host, owner)), owner.name])
    return folder(host) / tree.id / f"claim-{hashlib.sha256(claimant.encode()).hexdigest()[:24]}"


def _is_needed(home: Path) -> bool:
    return any(_is_live(claim, home.name) for claim in home.glob("claim-*"))


def _holds_data(home: Path) -> bool:
    """Whether a server has written anything into one of a tree's builds."""
    return any(any(written_since(ready, ready.parent)) for ready in home.glob(f"build-*/{_READY}"))


def _is_live(path: Path, tree_id: str) -> bool:
    """Whether a claim's lock has this tree, or another command may be about to write that it does."""
    import psutil

    try:
        claim = json.loads(path.read_bytes())
        document = read_document(Path(claim["lock"]))
        locks = [read_lock(document, name) for name in document.data.get("servers", ())]
    except (Error, OSError, ValueError):
        return True  # As in the middle of a merge. We cannot tell, so the tree stays.
    if any(lock and lock.tree and lock.tree.id == tree_id for lock in locks):
        return True
    return claim["pid"] != os.getpid() and psutil.pid_exists(claim["pid"])


def _is_running(home: Path) -> bool:
    import psutil

    lines = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
    return any(str(home) in word for line in lines for word in line)


def _remove(host: Host, home: Path) -> list[Path]:
    """Some servers keep their data beside their code. That is moved out first."""
    saved = []
    for ready in home.glob(f"build-*/{_READY}"):
        keep = host.data_folder / "saved" / f"{home.name[:8]}-{ready.parent.name}"
        written = list(written_since(ready, ready.parent))
        ready.unlink()
        for path in written:
            target = keep / path.relative_to(ready.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
        if written:
            saved.append(keep)
    shutil.rmtree(home, ignore_errors=True)
    return saved
