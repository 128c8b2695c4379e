"""`import` and `migrate`: taking servers out of a client or a file."""

from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from mcplumb_cli.files import entries_in_file
from mcplumb_cli.flow import carry_out, planner_for
from mcplumb_cli.options import EVERY_FLAG, Flags, Names, Targets, client_option, pairs, takes_flags
from mcplumb_cli.prompts import guide
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views.output import interactive
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.table import client_named, clients_named
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning import migrating
from mcplumb_installer.selection import only_named

Source = Annotated[str | None, client_option("--from", "The client to take them from.")]
Inputs = Annotated[list[str] | None, Option("--set", metavar="ID=VALUE", help="Fill an input or a variable.")]


@takes_flags(*EVERY_FLAG)
def import_servers(
    flags: Flags,
    file: Annotated[str | None, Argument(metavar="[FILE]", help="Any client's config, or - for stdin.")] = None,
    source: Source = None,
    only: Annotated[list[str] | None, Option("--only", metavar="NAME", help="Take just this server.")] = None,
    inputs: Inputs = None,
) -> None:
    """Take servers from a client, a file or a pasted snippet.

    A client's entries keep their scopes unless you give --scope.

    \b
    Examples:
      mcp import --from cursor
      mcp import team/mcp.json --scope user
      pbpaste | mcp import - --yes
    """
    planner = planner_for(flags)
    host = planner.host
    if file:
        entries = only_named(entries_in_file(host, file, source), only or ())
        scope: Scope | None = host.scope(flags.scope)
    else:
        entries = _entries_of(host, source, only or (), flags._replace(scope=None), "--from CLIENT or a file")
        scope = flags.scope
    migrants = _migrants(host, entries, inputs, flags, pasted=bool(file))
    carry_out(host, migrating.plan_import(planner, migrants, scope), flags, confirm=True)


@takes_flags(*EVERY_FLAG)
def migrate(
    flags: Flags, names: Names = None, source: Source = None, to: Targets = None, inputs: Inputs = None
) -> None:
    """Copy one client's servers straight to other clients.

    Each server keeps its scope, and is checked as the target will run it.

    \b
    Examples:
      mcp migrate
      mcp migrate --from vscode --to codex --to opencode
    """
    planner = planner_for(flags)
    host = planner.host
    targets = clients_named(to or ())
    entries = _entries_of(host, source, names or (), flags, "--from CLIENT")
    targets = targets or guide.pick_targets(host, entries[0].client)
    migrants = _migrants(host, entries, inputs, flags)
    carry_out(host, migrating.plan_migrate(planner, migrants, targets), flags, confirm=True)


def _entries_of(host: Host, source: str | None, names: Sequence[str], flags: Flags, flag: str) -> list[Entry]:
    if not source and not interactive():
        raise UsageError("Where should the servers come from?", f"Pass {flag}.")
    client = client_named(source) if source else guide.pick_source(host)
    if not (entries := migrating.entries_to_move(host, client, names, flags.scope)):
        raise Error(f"{client.title} has no servers here.", "`mcp clients` shows which clients do.")
    return entries if source or names else guide.pick_entries(entries)


def _migrants(
    host: Host, entries: Sequence[Entry], inputs: list[str] | None, flags: Flags, *, pasted: bool = False
) -> list[migrating.Migrant]:
    offer_trust(host, entries, flags)
    asks = interactive() and not (flags.yes or flags.dry_run)
    ask = guide.ask_input if asks else lambda name, ref: None
    return migrating.migrants_of(host, entries, dict(pairs("--set", inputs)), ask, pasted=pasted)
