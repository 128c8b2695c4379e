"""Make a server's lock, and say how two locks differ."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.host import Host
from mcplumb_installer.locking import images, trees
from mcplumb_installer.locking.lockfile import Lock
from mcplumb_installer.locking.request import obstacle, request_of
from mcplumb_installer.locking.runners import run_of
from mcplumb_installer.locking.starting import job_of
from mcplumb_installer.server import Server
from mcplumb_verifier.launch import Launch


class Move(NamedTuple):
    """One package of a tree. A side with no versions does not have it."""

    package: str
    before: list[str]
    after: list[str]


def resolve(host: Host, server: Server, launch: Launch) -> Lock:
    """What the server's entry comes to today, not yet approved."""
    job = job_of(launch)
    if job is None or why_tools_alone(server, Path(job.launch.cwd or host.cwd)):
        return Lock(request_of(server))
    ecosystem = job.run.package.ecosystem
    with tempfile.TemporaryDirectory(prefix="mcplumb-") as folder:
        lock: Lock = trees.ECOSYSTEMS.get(ecosystem, images).resolve(job, Path(folder))
    return lock


def why_tools_alone(server: Server, folder: Path) -> str:
    """Why the code of a server that starts in `folder` cannot be locked, or nothing if it can."""
    if server.remote:
        return "it runs elsewhere"
    run = run_of(server)
    if run is None:
        return "its command does not name a registry's package"
    if run.package.ecosystem == "npm" and not run.package.version:
        own = (f"node_modules/{run.package.name}/package.json", f"node_modules/.bin/{run.package.name}")
        if any((folder / path).exists() for path in own):
            return f"{run.runner} runs the project's own copy of {run.package.name}"
    return obstacle(run)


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
