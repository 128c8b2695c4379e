"""`import` and `migrate`: taking servers out of a client or a file."""

from collections.abc import Sequence
from typing import Annotated

from mcplumb_cli.declaring import Argument, Option
from mcplumb_cli.files import reading_of
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import EVERY_FLAG, SECRECY, Flags, Names, Targets, client_option, pairs, takes_flags
from mcplumb_cli.prompts import guide
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.prompts.defaults import ask_for_default_clients
from mcplumb_cli.views.output import interactive
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning import migrating
from mcplumb_installer.selection import only_named
from mcplumb_installer.workspace import Workspace

Sources = Annotated[list[str] | None, client_option("--from", "A client to take them from.")]
Inputs = Annotated[list[str] | None, Option("--set", metavar="ID=VALUE", help="Fill an input or a variable.")]


@takes_flags(*EVERY_FLAG, *SECRECY)
def import_servers(
    flags: Flags,
    file: Annotated[str | None, Argument("[FILE]", help="A config, a bundle, or - for stdin.")] = None,
    sources: Sources = None,
    only: Annotated[list[str] | None, Option("--only", metavar="NAME", help="Take just this server.")] = None,
    inputs: Inputs = None,
    client: Annotated[list[str] | None, client_option("--client", "Also write them to this client.")] = None,
) -> None:
    """Take servers from a client, a file or a pasted snippet.

    It reads every form that `mcp install` does. A client's entries keep their scopes unless you give --scope.

    \b
    Examples:
      mcp import --from cursor
      mcp import team/mcp.json --scope user
      pbpaste | mcp import - --yes
    """
    workspace = workspace_for(flags)
    clients = clients_named(client or ())
    if file:
        if sources and len(sources) > 1:
            raise UsageError("A file is in one client's format.", "Give --from once.")
        reading = reading_of(workspace.host, file, sources[0] if sources else None)
        reading = reading._replace(entries=only_named(list(reading.entries), only or ()))
        offer_trust(workspace, reading.entries, flags)

        # These load the registries, which taking servers from a client does without.
        from mcplumb_cli.commands.install import install_offer
        from mcplumb_cli.prompts.listings import offer_of

        offer = offer_of(workspace.host, reading)
        summary = f"import {', '.join(offer.names)}"
        install_offer(offer, flags, named=pairs("--set", inputs), clients=clients, summary=summary)
        return

    entries = _entries_of(workspace.host, sources, only or (), None, "--from CLIENT or a file")
    migrants = _migrants(workspace, entries, inputs, flags)
    ask_for_default_clients(workspace, clients, flags)
    plan = workspace.import_servers(migrants, scope=flags.scope, clients=clients, **flags.planning)
    carry_out(workspace, plan, flags)


@takes_flags(*EVERY_FLAG, *SECRECY)
def migrate(
    flags: Flags, names: Names = None, sources: Sources = None, to: Targets = None, inputs: Inputs = None
) -> None:
    """Copy one client's servers straight to other clients.

    Each server keeps its scope, and is checked as the target will run it.

    \b
    Examples:
      mcp migrate
      mcp migrate --from vscode --to codex --to opencode
    """
    workspace = workspace_for(flags)
    host = workspace.host
    targets = clients_named(to or ())
    entries = _entries_of(host, sources, names or (), flags.scope, "--from CLIENT")
    targets = targets or guide.pick_targets(host, entries[0].client)
    migrants = _migrants(workspace, entries, inputs, flags)
    carry_out(workspace, workspace.migrate(migrants, to=targets, **flags.planning), flags)


def _entries_of(
    host: Host, sources: list[str] | None, names: Sequence[str], scope: Scope | None, flag: str
) -> list[Entry]:
    """The entries to take. The user is asked for what the command line leaves open, or told to pass `flag`."""
    if not sources and not interactive():
        raise UsageError("Where should the servers come from?", f"Pass {flag}.")
    clients = clients_named(sources) if sources else [guide.pick_source(host)]
    entries = migrating.entries_from(host, clients, names, scope)
    if sources or names:
        return entries
    return guide.pick_entries(entries)


def _migrants(
    workspace: Workspace, entries: Sequence[Entry], inputs: list[str] | None, flags: Flags
) -> list[migrating.Migrant]:
    """The entries as servers, once the user has had the chance to trust them and to fill their inputs."""
    offer_trust(workspace, entries, flags)
    host = workspace.host
    ask = guide.ask_input if flags.may_ask else lambda name, ref: None
    return migrating.migrants_of(host, entries, dict(pairs("--set", inputs)), ask)
