"""`exec`, as the help shows it. `main` hands the real thing straight to the launcher."""

from typing import Annotated

from mcplumb_cli.declaring import Argument


def launch(arguments: Annotated[list[str], Argument("ARGUMENTS...", help="As mcplumb wrote them.")]) -> None:
    """Start a server for a client that cannot express its entry.

    mcplumb writes this into a client's file where it is needed. It supplies references, stored secrets, a directory, a
    bridge to a remote server or a tool filter, and speaks MCP on stdin and stdout.
    """
    from mcplumb_installer.launcher.run import run

    raise SystemExit(run(arguments))
