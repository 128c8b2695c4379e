"""`sync`: keeping clients' copies in step with the canonical config."""

from typing import Annotated

from typer import Exit, Option

from mcplumb_cli.flow import carry_out, planner_for
from mcplumb_cli.options import EVERY_FLAG, Flags, Names, Targets, takes_flags
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import paragraph, print_json, say
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.planning.gateways import plan_gateway
from mcplumb_installer.planning.step import Plan
from mcplumb_installer.planning.syncing import drift, plan_sync
from mcplumb_installer.selection import select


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
    if gateway is None:
        plan = plan_sync(planner, names or (), clients_named(to or ()), flags.scope, only=only, checking=check)
    else:
        plan = plan_gateway(planner, clients_named(to or ()), flags.scope, on=gateway)
    if check:
        _report_drift(plan, flags)
    else:
        carry_out(host, plan, flags, confirm=True)


def _report_drift(plan: Plan, flags: Flags) -> None:
    drifted = drift(plan)
    if flags.json:
        print_json({"drift": plans.plan_json(plan._replace(steps=drifted))})
    else:
        for step in drifted:
            cause = step.problem or Error(f"`mcp sync` would {step.action} it")
            paragraph(f"{step.name} in {step.target}: {cause.message.rstrip('.')}. {cause.hint}", is_result=True)
        say("Some copies are out of step." if drifted else "Every copy is in step.")
    raise Exit(bool(drifted))
