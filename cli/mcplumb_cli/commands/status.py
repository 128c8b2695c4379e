"""`status`: every server on the machine, by client."""

from typing import Annotated

from mcplumb_cli.declaring import Option
from mcplumb_cli.options import Flags, Names, takes_flags
from mcplumb_cli.views.grid import overview_json, show_overview
from mcplumb_cli.views.output import interactive, print_json, say, show_error
from mcplumb_cli.views.reports import watching
from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.overview import overview


@takes_flags("json", "timeout", "debug")
def status(
    flags: Flags,
    names: Names = None,
    all_projects: Annotated[bool, Option("--all-projects", help="Also each project that a client remembers.")] = False,
    connect: Annotated[bool, Option("--connect", help="Shake hands with each server.")] = False,
    browse: Annotated[bool, Option("--interactive", "-i", help="Pick a server, and test or change it.")] = False,
) -> None:
    """Show which servers each client has.

    It reads every client's files, and starts nothing without --connect. The exit status is 1 if a file cannot be read
    or a handshake fails.

    \b
    Examples:
      mcp status
      mcp status github --connect
      mcp status --all-projects --json
    """
    if browse:
        if flags.json or connect or not interactive():
            raise UsageError("--interactive needs a terminal, and goes with neither --json nor --connect.")
        from mcplumb_cli.prompts.browsing import browse_servers

        browse_servers(names or (), flags, all_projects=all_projects)
        return

    seen = overview(Host(), names or (), all_projects=all_projects)
    if connect:
        with watching(flags, "Shaking hands") as watcher:
            seen.connect(timeout=flags.timeout, watcher=watcher)
    if flags.json:
        print_json(overview_json(seen))
    elif seen.rows:
        show_overview(seen)
    else:
        say("No client has a server here. `mcp install` finds one.")
    for error in seen.errors:
        show_error(error)
    raise SystemExit(bool(seen.errors) or (connect and seen.has_failures))
