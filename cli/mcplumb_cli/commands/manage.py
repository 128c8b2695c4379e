"""`remove`, `enable`, `disable` and `trust`."""

from typing import Annotated

from typer import Exit

from mcplumb_cli.flow import carry_out, planner_for
from mcplumb_cli.options import EVERY_FLAG, WRITING, Flags, Name, Names, client_option, takes_flags
from mcplumb_cli.prompts.consent import review, warn_of_stale_copies
from mcplumb_cli.views.output import print_json, result, say, show_error
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.host import Host
from mcplumb_installer.planning.managing import plan_remove, plan_switch
from mcplumb_installer.selection import awaiting_trust


@takes_flags(*WRITING)
def remove(
    flags: Flags,
    name: Name,
    client: Annotated[list[str] | None, client_option("--client", "Only from this client's own file.")] = None,
) -> None:
    """Remove a server, and its copies in clients.

    \b
    Examples:
      mcp remove github
      mcp remove github --client cursor
    """
    planner = planner_for(flags)
    carry_out(planner.host, plan_remove(planner, name, flags.scope, clients_named(client or ())), flags)


@takes_flags(*EVERY_FLAG)
def enable(flags: Flags, name: Name) -> None:
    """Turn a server back on, once it has answered."""
    planner = planner_for(flags)
    carry_out(planner.host, plan_switch(planner, name, flags.scope, on=True), flags)


@takes_flags(*WRITING)
def disable(flags: Flags, name: Name) -> None:
    """Turn a server off and keep its settings.

    \b
    Examples:
      mcp disable github
      mcp disable github --scope project    a user server, here alone
    """
    planner = planner_for(flags)
    carry_out(planner.host, plan_switch(planner, name, flags.scope, on=False), flags)


@takes_flags("json", "dry_run", "yes")
def trust(
    flags: Flags,
    names: Names = None,
    client: Annotated[list[str] | None, client_option("--client", "Only this client's project files.")] = None,
) -> None:
    """Review and approve the servers that came with a project.

    Until then they are not started, contacted or copied. A change to an entry needs a new approval.
    """
    host = Host()
    entries, errors = awaiting_trust(host, names or (), clients_named(client or ()))
    for error in errors:
        show_error(error)
    approved = [entry.name for entry in review(host, entries, flags)]
    if flags.json:
        print_json({"trusted": approved})
    elif approved:
        result(f"Trusted {', '.join(dict.fromkeys(approved))}.")
    elif not entries:
        say("Nothing here awaits your approval.")
    warn_of_stale_copies(host)
    raise Exit(bool(errors) or (len(approved) < len(entries) and not flags.dry_run))
