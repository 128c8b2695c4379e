"""`remove`, `enable`, `disable` and `trust`."""

from typing import Annotated

from mcplumb_cli.declaring import Argument
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import EVERY_FLAG, WRITING, Flags, Name, Names, client_option, server_names, takes_flags
from mcplumb_cli.prompts.consent import offer_to_carry_secrets, review, warn_of_lacking_stand_ins, warn_of_stale_copies
from mcplumb_cli.views.output import print_json, result, say, show_error
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.selection import awaiting_trust

Servers = Annotated[list[str], Argument("NAME...", help="The servers' names.", completer=server_names)]
InClients = Annotated[list[str] | None, client_option("--client", "Only in this client.")]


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
    workspace = workspace_for(flags)
    plan = workspace.remove(name, scope=flags.scope, clients=clients_named(client or ()), **flags.planning)
    carry_out(workspace, plan, flags)


@takes_flags(*EVERY_FLAG)
def enable(flags: Flags, names: Servers, client: InClients = None) -> None:
    """Turn servers back on, once they have answered."""
    workspace = workspace_for(flags)
    plan = workspace.enable(*names, scope=flags.scope, clients=clients_named(client or ()), **flags.planning)
    carry_out(workspace, plan, flags)


@takes_flags(*WRITING)
def disable(flags: Flags, names: Servers, client: InClients = None) -> None:
    """Turn servers off and keep their settings.

    \b
    Examples:
      mcp disable github notes
      mcp disable github --client cursor    in one client alone
      mcp disable github --scope project    a user server, here alone
    """
    workspace = workspace_for(flags)
    plan = workspace.disable(*names, scope=flags.scope, clients=clients_named(client or ()), **flags.planning)
    carry_out(workspace, plan, flags)


@takes_flags("json", "dry_run", "yes")
def trust(
    flags: Flags,
    names: Names = None,
    client: Annotated[list[str] | None, client_option("--client", "Only this client's project files.")] = None,
) -> None:
    """Review and approve the servers that came with a project.

    Until then they are not started, contacted or copied. A change to an entry needs a new approval.
    """
    workspace = workspace_for(flags)
    host = workspace.host
    entries, errors = awaiting_trust(host, names or (), clients_named(client or ()))
    for error in errors:
        show_error(error)
    approved = [entry.name for entry in review(workspace, entries, flags)]
    if flags.json:
        print_json({"trusted": approved})
    elif approved:
        result(f"Trusted {', '.join(dict.fromkeys(approved))}.")
    elif not entries:
        say("Nothing here awaits your approval.")
    offer_to_carry_secrets(workspace, flags)
    warn_of_stale_copies(workspace.host)
    warn_of_lacking_stand_ins(workspace.host)
    declined_some = len(approved) < len(entries) and not flags.dry_run
    raise SystemExit(bool(errors) or declined_some)
