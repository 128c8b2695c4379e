"""`clients`, `import`, `migrate`, `sync` and `convert`: moving servers between clients."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mcplumb_cli import guide, plans
from mcplumb_cli.consent import offer_trust
from mcplumb_cli.flow import carry_out, planner_for
from mcplumb_cli.options import EVERY_FLAG, Flags, Json, Names, NativeOnly, client_option, pairs, takes_flags
from mcplumb_cli.output import Span, interactive, paragraph, print_json, result, say
from mcplumb_installer import converting
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import client_named, clients_named
from mcplumb_installer.documents import read_stream
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.planning import migrating
from mcplumb_installer.planning.gateways import plan_gateway
from mcplumb_installer.planning.syncing import drift, plan_sync
from mcplumb_installer.selection import only_named, select
from mcplumb_installer.sources import read_file, read_snippet
from mcplumb_installer.survey import survey

Source = Annotated[str | None, client_option("--from", "The client to take them from.")]
Targets = Annotated[list[str] | None, client_option("--to", "A client to write to. Repeat it for several.")]
Inputs = Annotated[list[str] | None, Option("--set", metavar="ID=VALUE", help="Fill an input or a variable.")]


def clients(json: Json = False) -> None:
    """Show the clients found here, with their files and servers."""
    host = Host()
    findings = survey(host)
    if json:
        rows = [
            {"id": client.id, "name": client.title, "found": found, "files": [file._asdict() for file in files]}
            for client, found, files in findings
        ]
        return print_json({"clients": rows})
    for client, _, files in (finding for finding in findings if finding.found):
        result(Span(client.id, "bold"), f" ({client.title})")
        for file in files:
            result(f"  {file.scope:<8} {host.show(file.path)}", Span("" if file.exists else " (not there yet)", "dim"))
            if file.servers or file.problem:
                text = file.problem or ", ".join(file.servers)
                paragraph(text, " " * 11, style="red" if file.problem else "green", is_result=True)
    absent = ", ".join(finding.client.id for finding in findings if not finding.found)
    return paragraph(absent, "Not found here: ", style="dim", is_result=True) if absent else None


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
        entries = only_named(_read(host, file, source), only or ())
        scope = host.scope(flags.scope)
    else:
        entries = _entries_of(host, source, only or (), flags._replace(scope=None), "--from CLIENT or a file")
    migrants = _migrants(host, entries, inputs, flags, pasted=bool(file))
    carry_out(host, migrating.plan_import(planner, migrants, scope if file else flags.scope), flags, confirm=True)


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


@takes_flags(*EVERY_FLAG)
def sync(
    flags: Flags,
    names: Names = None,
    to: Targets = None,
    only: Annotated[bool, Option("--only", help="Limit the named servers to these clients.")] = False,
    check: Annotated[bool, Option("--check", help="Change nothing, and exit with status 1 on drift.")] = False,
    gateway: Annotated[
        bool | None, Option("--gateway/--no-gateway", help="One entry, `mcp serve`, in place of the copies; or back.")
    ] = None,
) -> None:
    """Keep clients in step with your canonical config.

    Clients named with --to are remembered. Only entries that mcplumb put there are changed.

    \b
    Examples:
      mcp sync --to codex --to cursor
      mcp sync
      mcp sync --check
      mcp sync --gateway --to claude-code
    """
    if gateway is not None and (names or only or check):
        raise UsageError("--gateway and --no-gateway take no names, --only or --check.", "They cover every server.")
    planner = planner_for(flags)
    host = planner.host
    if not check:
        offer_trust(host, [entry for entry in select(host) if not names or entry.name in names], flags)
    if gateway is not None:
        plan = plan_gateway(planner, clients_named(to or ()), flags.scope, on=gateway)
        return carry_out(host, plan, flags, confirm=True)
    plan = plan_sync(planner, names or (), clients_named(to or ()), flags.scope, only=only, checking=check)
    if not check:
        return carry_out(host, plan, flags, confirm=True)

    drifted = drift(plan)
    if flags.json:
        print_json({"drift": plans.plan_json(plan._replace(steps=drifted))})
    else:
        for step in drifted:
            cause = step.problem or Error(f"`mcp sync` would {step.action} it")
            paragraph(f"{step.name} in {step.target}: {cause.message.rstrip('.')}. {cause.hint}", is_result=True)
        say("Some copies are out of step." if drifted else "Every copy is in step.")
    raise Exit(bool(drifted))


def convert(
    file: Annotated[str, Argument(metavar="FILE", help="Any client's config, or - for stdin.")],
    to: Annotated[str, client_option("--to", "The client to write for, or canonical.")],
    source: Annotated[str | None, client_option("--from", "Its client, if that is not recognised.")] = None,
    native_only: NativeOnly = False,
) -> None:
    """Print a config file in another client's form.

    It starts nothing and writes nothing. Secrets become references.

    \b
    Examples:
      mcp convert .vscode/mcp.json --to codex
    """
    host = Host()
    text, steps = converting.convert(host, _read(host, file, source), _format(to), native_only=native_only)
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    plans.show_remarks(steps, named=True)
    plans.show_problems(steps)
    raise Exit(any(step.problem for step in steps))


def _format(name: str) -> Client:
    return CANONICAL if name == CANONICAL.id else client_named(name)


def _read(host: Host, file: str, source: str | None) -> list[Entry]:
    client = _format(source) if source else None
    if file != "-":
        return read_file(host, Path(file), client)
    if sys.stdin.isatty():
        say("Paste the config, then press Ctrl-D on a line of its own.")
    return read_snippet(host, read_stream(sys.stdin.buffer, "stdin"), client)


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
