"""`serve`: the gateway."""

import sys
from pathlib import Path
from typing import Annotated

from mcplumb_cli.declaring import Option
from mcplumb_cli.options import client_option
from mcplumb_cli.views.output import say
from mcplumb_installer.errors import UsageError


def serve(
    only: Annotated[
        list[str] | None, Option("--tools", metavar="PATTERN", help="Only these servers or tools; * matches any text.")
    ] = None,
    exclude: Annotated[list[str] | None, Option("--exclude", metavar="PATTERN", help="Leave these out.")] = None,
    manage: Annotated[bool, Option("--manage", help="Add tools that find, test and install servers.")] = False,
    client: Annotated[str | None, client_option("--client", "Leave out servers limited to other clients.")] = None,
    project: Annotated[str | None, Option(metavar="FOLDER", help="Serve as if started there.")] = None,
) -> None:
    """Be one MCP server, on stdio, in front of all of yours.

    A model finds tools by searching and calls them from scripts, so that they need not all fill its context.
    `mcp sync --gateway --to CLIENT` sets a client up to start it.

    \b
    Examples:
      mcp serve --exclude playwright --exclude '*web_search*'
      mcp serve --tools 'mcp__github__get_*'
    """
    from mcplumb_gateway import server
    from mcplumb_gateway.naming import Narrowing
    from mcplumb_installer.clients.table import client_named

    if project is not None and not (project and Path(project).is_dir()):
        raise UsageError(f"--project takes a folder, and '{project}' is not one.")
    narrowing = Narrowing.from_options(only or (), exclude or ())
    if sys.stdin.isatty():
        say("Waiting for an MCP client on stdin. `mcp sync --gateway --to CLIENT` sets one up; Ctrl-C ends this.")
    folder = Path(project) if project else Path.cwd()
    server.serve(folder, narrowing, client=client_named(client).id if client else "", manage=manage)
