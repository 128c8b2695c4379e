"""Turn a runner's launch into one that starts what the lock says, with no runner and no network."""

from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import approval, images, trees
from mcplumb_installer.locking.lockfile import Lock, Tree, lock_of
from mcplumb_installer.locking.managers import Job, damaged_tree
from mcplumb_installer.locking.request import obstacle, request_of_run
from mcplumb_installer.locking.runners import Package, read_run
from mcplumb_verifier.launch import Launch, Stdio


class Start(NamedTuple):
    """A locked server's launch."""

    launch: Stdio
    variables: tuple[str, ...] = ()  # Those that it sets, beyond the entry's.
    # The launch is right for as long as these files stay as they are. None where no file would tell.
    rests_on: list[Path] | None = None


def approved_lock(host: Host, owner: Owner) -> Lock:
    """The lock of a server whose entry says that it has one."""
    lock = lock_of(host, owner)
    if not approval.is_approved(host, owner, lock):
        raise approval.unapproved()
    if lock is None or not lock.holds_code:
        raise Error("its entry says that it is locked, and the lock does not have it", "Run `mcp sync`.")
    return lock


def locked_start(host: Host, owner: Owner, lock: Lock, launch: Launch) -> Start:
    """The start that an approved lock calls for. Its tree is restored first, if it is missing."""
    job = job_of(launch)
    if job is None or request_of_run(job.run) != lock.request:
        raise Error("its entry no longer asks for what was locked", "Run `mcp lock NAME`.")
    require_its_own_tree(lock, job.run.package)
    if lock.tree is None:
        return Start(job.launch._replace(args=images.arguments(job, lock.version)), rests_on=[])
    return _from_tree(host, owner, lock, lock.tree, job)


def require_its_own_tree(lock: Lock, package: Package) -> None:
    """Refuse a lock whose head, which is what people read, does not say what the rest of it would run."""
    if lock.tree is None:
        is_an_image = package.ecosystem == "oci" and lock.version.startswith("sha256:")
        if lock.holds_code and not is_an_image:
            raise damaged_tree()
        return

    if lock.tree.ecosystem != package.ecosystem:
        raise damaged_tree()
    if package.ecosystem == "npm" and package.is_exact and package.version.lstrip("v") != lock.version:
        raise damaged_tree()
    trees.ECOSYSTEMS[package.ecosystem].check(lock.tree.recipe, package.name, lock.version)


def job_of(launch: Launch) -> Job | None:
    """The launch as a runner's, if its code can be locked."""
    if not isinstance(launch, Stdio):
        return None
    run = read_run([launch.command, *launch.args])
    return Job(launch, run) if run and not obstacle(run) else None


def _from_tree(host: Host, owner: Owner, lock: Lock, tree: Tree, job: Job) -> Start:
    ecosystem = trees.ECOSYSTEMS[tree.ecosystem]
    build = trees.build_of(host, tree, job)
    if build is None or not trees.is_claimed(host, tree, owner):
        build = trees.restore(host, tree, job, owner)
    try:
        command, *words = ecosystem.command(tree.recipe, lock.program, build, host.platform)
    except OSError:
        raise Error("files are missing from its installed copy", f"Delete {build}, and it is restored.") from None

    defaults: dict[str, str] = ecosystem.variables(build)
    env = defaults | job.env_with(ecosystem.programs_folder(build, host.platform))
    launch = job.launch._replace(command=command, args=(*words, *job.words[job.run.arguments_at :]), env=env)
    added = [name for name in defaults if env[name] == defaults[name]]
    return Start(launch, ("PATH", *added), trees.evidence(tree, build))
