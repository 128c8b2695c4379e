"""Running npm, uv and docker, which do all the resolving, downloading and hash checking."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.locking.runners import Run
from mcplumb_installer.secrets.masks import mask
from mcplumb_verifier.diagnosis import commands
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes.command import command_for

SECONDS = 900
LEAVE_OUT = "Leave it out of the lock, with `mcp unlock NAME` or by adding it with --no-lock."
_LINES_SHOWN = 6


class Job(NamedTuple):
    """A runner's launch, whose folder, variables and options tell a package manager where packages come from."""

    launch: Stdio
    run: Run

    @property
    def words(self) -> tuple[str, ...]:
        """The whole command line."""
        return self.launch.command, *self.launch.args

    def env_with(self, *folders: Path) -> dict[str, str]:
        """The launch's variables, with `folders` first on PATH and the runner's own folder last."""
        env = dict(self.launch.env or {})
        key = next((key for key in env if key.upper() == "PATH"), "PATH")
        runner = Path(self.words[self.run.runner_at])
        beside_runner = [runner.parent] if runner.is_absolute() else []
        env[key] = os.pathsep.join(map(str, [*folders, env.get(key, os.defpath), *beside_runner]))
        return env


class Refused(Error):
    """A package manager failed. `output` is all that it printed."""

    def __init__(self, program: str, output: str) -> None:
        lines = [line.strip() for line in mask(output).splitlines() if line.strip()]
        lines = [line for line in lines if not line.startswith(("npm warn", "npm notice", "npm error A complete log"))]
        said = " ".join(line.removeprefix("npm error").strip() for line in lines[:_LINES_SHOWN])
        super().__init__(
            f"{program} failed: {said}", f"Check that {program} can reach its registry and has the package."
        )
        self.output = output


def changed_archive(package: str) -> Error:
    """The registry gave other bytes than the lock's hash allows."""
    return Error(
        f"the archive of {package} is not the one that was locked, so nothing was installed",
        "Find out why your registry or mirror serves other bytes before you go on.",
    )


def damaged_tree() -> Error:
    """The lock has been edited into something that we would never write."""
    return Error("its tree in the lock is damaged", "Run `mcp unlock NAME`, and lock it again.")


def run_program(job: Job, program: str, arguments: Sequence[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """Run a program that the runner's launch would find, in `folder`. It never touches our own streams."""
    launch = Stdio(program, tuple(arguments), job.env_with() | {"NO_COLOR": "1"}, job.launch.cwd)
    command = command_for(launch)
    try:
        done = subprocess.run(
            command.line,
            cwd=folder,
            env=command.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Error(f"{program} did not finish in {SECONDS // 60} minutes", "Check your network.") from None
    except (OSError, ValueError) as error:
        raise commands.cannot_start(launch, error) from None
    if done.returncode:
        raise Refused(Path(program).stem, done.stderr or done.stdout)
    return done


def written_since(mark: Path, root: Path) -> Iterator[Path]:
    """What a server has put among its installed files: those that are newer than `mark`, but for runtimes' caches."""
    installed_at = mark.stat().st_mtime_ns
    for parent, children, names in os.walk(root):
        children[:] = [child for child in children if child not in ("__pycache__", ".cache")]
        for name in names:
            path = Path(parent, name)
            if path.lstat().st_mtime_ns > installed_at:
                yield path
