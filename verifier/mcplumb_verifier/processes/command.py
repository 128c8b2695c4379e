"""A launch in the form in which this system starts it.

Whatever runs a user's program, be it a server or a package manager, starts from here:

    command = command_for(launch)
    subprocess.run(command.line, env=command.env, cwd=command.cwd)
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mcplumb_verifier.diagnosis.commands import locate
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes.finding import fold_names


class Command(NamedTuple):
    """What `subprocess` is to be given."""

    line: list[str] | str  # The program's full path and its arguments. For a batch file, a line for cmd.exe.
    env: Mapping[str, str]
    cwd: str | None


def command_for(launch: Stdio) -> Command:
    """A launch's command. Raises a `Failure` if there is no such program, or if it cannot be given these arguments."""
    program = locate(launch)
    env = child_environment(os.environ if launch.env is None else launch.env)
    if sys.platform == "win32":
        from mcplumb_verifier.processes import batch

        if batch.is_batch_file(program):
            shell = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
            return Command(batch.command_line(shell, program, launch.args, env), env, launch.cwd)
    return Command([str(program), *launch.args], env, launch.cwd)


def child_environment(env: Mapping[str, str]) -> Mapping[str, str]:
    """The variables that a child is started with.

    On Windows it must be told not to look for programs in the current folder, as `npx.cmd` would for `node`.
    """
    if sys.platform == "win32":
        return fold_names({**env, "NoDefaultCurrentDirectoryInExePath": "1"})
    return env
