"""Make a server's lock, and say how two locks differ."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.locking import images, trees
from mcplumb_installer.locking.lockfile import Lock
from mcplumb_installer.locking.request import request_of
from mcplumb_installer.locking.starting import job_of
from mcplumb_installer.server import Server
from mcplumb_verifier.launch import Launch


class Move(NamedTuple):
    """One package of a tree. A side with no versions does not have it."""

    package: str
    before: list[str]
    after: list[str]

    def __str__(self) -> str:
        before = " and ".join(self.before) or "none"
        after = " and ".join(self.after) or "none"
        return f"{self.package} {before} -> {after}"


def resolve(launch: Launch) -> Lock:
    """What a runner's launch comes to today, with no tools approved yet."""
    job = job_of(launch)
    if job is None:
        raise Error("its entry no longer asks for what was locked", "Run `mcp lock NAME`.")
    ecosystem = trees.ECOSYSTEMS.get(job.run.package.ecosystem, images)
    with tempfile.TemporaryDirectory(prefix="mcplumb-") as folder:
        lock: Lock = ecosystem.resolve(job, Path(folder))
    return lock


def tools_alone(server: Server) -> Lock:
    """The lock of a server whose code it cannot hold, with no tools approved yet."""
    return Lock(request_of(server))


def describe(lock: Lock) -> str:
    """What code a lock holds, in a few words."""
    if lock.tree is None:
        return f"the image {lock.version}" if lock.holds_code else "its tools alone"
    count = len(_versions(lock))
    return f"version {lock.version}, in a tree of {count} package{'' if count == 1 else 's'}"


def describe_move(before: Lock | None, after: Lock) -> list[str]:
    """What code changes, in a sentence or two."""
    if not after.holds_code:
        return []
    if before is None or not before.holds_code:
        return [f"Locked at {describe(after)}."]

    lines = []
    if before.version != after.version:
        lines.append(f"The lock moves from {before.version} to {after.version}.")
    if changes := moves(before, after):
        lines.append(f"Packages: {', '.join(map(str, changes))}.")
    if not lines and before.tree != after.tree:
        lines.append("No version changes, but an archive or the tree's layout does. Read the lock's diff.")
    return lines


def moves(before: Lock | None, after: Lock | None) -> list[Move]:
    """The packages whose versions differ, by name."""
    old, new = _versions(before), _versions(after)
    found = [Move(name, sorted(old.get(name, ())), sorted(new.get(name, ()))) for name in sorted(old | new)]
    return [move for move in found if move.before != move.after]


def _versions(lock: Lock | None) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    if lock and lock.tree:
        for name, version in trees.ECOSYSTEMS[lock.tree.ecosystem].versions(lock.tree.recipe):
            found.setdefault(name, set()).add(version)
    return found
