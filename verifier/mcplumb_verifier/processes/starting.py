"""Starting a server as our child, on pipes."""

import os
import sys

from mcplumb_verifier.diagnosis import commands
from mcplumb_verifier.launch import Stdio

if sys.platform == "win32":
    from mcplumb_verifier.processes.windows import Tree as Tree
else:
    from mcplumb_verifier.processes.posix import Tree as Tree


def start(launch: Stdio) -> Tree:
    """Raises a `Failure` that says why, if the server cannot start. The caller must end the tree."""
    try:
        program = commands.locate(launch)
        return Tree(program, launch.args, os.environ if launch.env is None else launch.env, launch.cwd)
    except (OSError, ValueError) as error:
        raise commands.cannot_start(launch, error) from None
