"""Starting a server as our child, on pipes."""

import sys

from mcplumb_verifier.diagnosis import commands
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes.command import command_for

if sys.platform == "win32":
    from mcplumb_verifier.processes.windows import Tree as Tree
else:
    from mcplumb_verifier.processes.posix import Tree as Tree


def start(launch: Stdio) -> Tree:
    """The running server, whose tree the caller must end. Raises a `Failure` that says why, if it cannot start."""
    try:
        return Tree(command_for(launch))
    except (OSError, ValueError) as error:
        raise commands.cannot_start(launch, error) from None
