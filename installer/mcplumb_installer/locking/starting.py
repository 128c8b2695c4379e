"""Turn a runner's launch into one that starts what the lock says, with no runner and no network."""

from collections.abc import Callable
from dataclasses import replace

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import images, trees
from mcplumb_installer.locking.lockfile import Lock
from mcplumb_installer.locking.managers import Job
from mcplumb_installer.locking.request import obstacle, request_of_run
from mcplumb_installer.locking.runners import read_run
from mcplumb_verifier.launch import Launch, Stdio


def locked_launch(host: Host, owner: Owner, lock: Lock, launch: Launch, permit: Callable[[], None]) -> Launch:
    """`permit` is called before this server first runs the lock's code here, and raises unless the user approved it."""
    if not lock.holds_code:
        return launch
    job = job_of(launch)
    if job is None or request_of_run(job.run) != lock.request:
        raise Error("its entry no longer asks for what was locked", "Run `mcp lock NAME`, and then `mcp sync`.")
    if lock.tree is None:
        permit()
        return replace(job.launch, args=images.arguments(job, lock.version))

    build = trees.build_of(host, lock.tree, job)
    if build is None or not trees.is_claimed(host, lock.tree, owner):
        permit()
        build = trees.restore(host, lock.tree, job, owner)
    ecosystem = trees.ECOSYSTEMS[lock.tree.ecosystem]
    try:
        command, *words = ecosystem.command(lock.tree.recipe, lock.program, build, host.platform)
    except OSError:
        raise Error("files are missing from its installed copy", f"Delete {build}, and it is restored.") from None
    return replace(
        job.launch,
        command=command,
        args=(*words, *job.words[job.run.arguments_at :]),
        env=job.env_with(ecosystem.programs_folder(build, host.platform)),
    )


def job_of(launch: Launch) -> Job | None:
    """The launch as a runner's, if its code can be locked."""
    if not isinstance(launch, Stdio):
        return None
    run = read_run([launch.command, *launch.args])
    return Job(launch, run) if run and not obstacle(run) else None
