"""`sync`: keeping clients' copies in step with the canonical config."""

from typing import Annotated

from typer import Exit, Option

from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import EVERY_FLAG, Flags, Names, Targets, takes_flags
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import paragraph, print_json, say
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.planning.step import Step
from mcplumb_installer.workspace import Workspace


@takes_flags(*EVERY_FLAG)
def sync(
    flags: Flags,
    names: Names = None,
    to: Targets = None,
    only: Annotated[bool, Option("--only", help="Limit the named servers to these clients.")] = False,
    check: Annotated[bool, Option("--check", help="Change nothing, and exit with status 1 on drift.")] = False,
    launcher: Annotated[bool, Option("--launcher", help="Let copies use the launcher, in shared files too.")] = False,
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
    if launcher and flags.native_only:
        raise UsageError("--launcher and --native-only contradict each other.")
    names, clients = names or [], clients_named(to or ())
    if check:
        _report_drift(Workspace().drift(names, to=clients, scope=flags.scope, **flags.planning), flags)
    workspace = workspace_for(flags)
    offer_trust(workspace, [entry for entry in workspace.servers() if not names or entry.name in names], flags)
    if gateway is None:
        plan = workspace.sync(names, to=clients, scope=flags.scope, only=only, launcher=launcher, **flags.planning)
    else:
        plan = workspace.gateway(on=gateway, to=clients, scope=flags.scope, **flags.planning)
    carry_out(workspace, plan, flags)


def _report_drift(drifted: list[Step], flags: Flags) -> None:
    if flags.json:
        print_json({"drift": plans.plan_json(drifted)})
    else:
        for step in drifted:
            cause = step.problem or next(iter(step.left_behind), Error(f"`mcp sync` would {step.action} it"))
            paragraph(f"{step.name} in {step.target}: {cause.message.rstrip('.')}. {cause.hint}", is_result=True)
        say("Some copies are out of step." if drifted else "Every copy is in step.")
    raise Exit(bool(drifted))
