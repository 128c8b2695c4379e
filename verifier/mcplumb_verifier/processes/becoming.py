"""Giving our place to a server, so that whoever started us talks to it directly.

Clients wait for this at every start, so on Linux and macOS it imports next to nothing.
"""

import os
import signal
import sys
from typing import NoReturn

from mcplumb_verifier.diagnosis import commands
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes.command import Command, command_for


def become(launch: Stdio) -> NoReturn:
    """Run the server on our own streams and end with its status. Raises a `Failure` if it cannot start."""
    try:
        _become(command_for(launch))
    except (OSError, ValueError) as error:
        raise commands.cannot_start(launch, error) from None


def _become(command: Command) -> NoReturn:
    if sys.platform == "win32":
        from mcplumb_verifier.processes.windows import Tree

        # Windows has no exec, and its imitation would leave the client watching a process that has ended. So we wait,
        # and when we end, in whatever way, the tree does.
        tree = Tree(command, piped=False)
        sys.exit(tree.process.wait())
    else:
        os.chdir(command.cwd or ".")
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the server would inherit that.
            signal.signal(number, signal.SIG_DFL)
        os.execve(command.line[0], list(command.line), command.env)
