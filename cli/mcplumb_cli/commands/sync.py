"""`sync`: keeping clients' copies in step with the canonical config."""

from typing import TYPE_CHECKING, Annotated, NoReturn

from mcplumb_cli.declaring import Option
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import EVERY_FLAG, Flags, Names, Targets, client_option, takes_flags
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import paragraph, print_json, say
from mcplumb_installer.clients.table import client_or_canonical, clients_named
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.planning.copies import Edited
from mcplumb_installer.planning.step import Step
from mcplumb_installer.selection import awaiting_trust
from mcplumb_installer.workspace import Workspace

if TYPE_CHECKING:
    from mcplumb_installer.planning.pulling import Answer


@takes_flags(*EVERY_FLAG)
def sync(
    flags: Flags,
    names: Names = None,
    to: Targets = None,
    only: Annotated[bool, Option("--only", help="Limit the named servers to these clients.")] = False,
    check: Annotated[bool, Option("--check", help="Change nothing, and exit with status 1 on drift.")] = False,
    launcher: Annotated[bool, Option("--launcher", help="Let copies use the launcher, in shared files too.")] = False,
    pull: Annotated[bool, Option("--pull", help="Take the edits that were made in clients everywhere.")] = False,
    prefer: Annotated[str | None, client_option("--prefer", "Who wins a conflict: a client, or canonical.")] = None,
    gateway: Annotated[
        bool | None, Option("--gateway/--no-gateway", help="One entry, `mcp serve`, in place of the copies; or back.")
    ] = None,
) -> None:
    """Keep clients in step with your canonical config.

    Clients named with --to are remembered. An edit that was made in a client is shown and stays, unless you say what
    is to become of it.

    \b
    Examples:
      mcp sync --to codex --to cursor
      mcp sync
      mcp sync --pull
      mcp sync --check
      mcp sync --gateway --to claude-code
    """
    if gateway is not None and (names or only or check):
        raise UsageError("--gateway and --no-gateway take no names, --only or --check.", "They cover every server.")
    if pull and (check or only or launcher or flags.force or flags.native_only or gateway is not None):
        raise UsageError("--pull goes only with names, --to and --prefer.")
    if prefer and not pull:
        raise UsageError("--prefer is for --pull.")
    if launcher and flags.native_only:
        raise UsageError("--launcher and --native-only contradict each other.")
    names, clients = names or [], clients_named(to or ())
    if check:
        _report_drift(Workspace().drift(names, to=clients, scope=flags.scope, **flags.planning), flags)
    workspace = workspace_for(flags)
    if pull:  # It reads the clients' project files too.
        entries, _ = awaiting_trust(workspace.host)
    else:
        entries = workspace.servers()
    offer_trust(workspace, [entry for entry in entries if not names or entry.name in names], flags)

    has_a_say = flags.may_ask and not (flags.json or flags.force)
    if gateway is not None:
        plan = workspace.gateway(on=gateway, to=clients, scope=flags.scope, **flags.planning)
    elif pull:
        winner = client_or_canonical(prefer) if prefer else None
        plan = workspace.pull(names, to=clients, scope=flags.scope, prefer=winner, **flags.planning)
    elif has_a_say and not (only or launcher):
        plan = workspace.settle(_ask_about, names, to=clients, scope=flags.scope, **flags.planning)
    else:
        plan = workspace.sync(names, to=clients, scope=flags.scope, only=only, launcher=launcher, **flags.planning)
    carry_out(workspace, plan, flags)


def _ask_about(edit: Edited) -> "Answer":
    from mcplumb_cli.prompts.edits import what_to_do  # The prompts are slow to import, and seldom needed.

    return what_to_do(edit)


def _report_drift(drifted: list[Step], flags: Flags) -> NoReturn:
    if flags.json:
        print_json({"drift": plans.plan_json(drifted)})
    else:
        for step in drifted:
            cause = step.problems[0] if step.problems else Error(f"`mcp sync` would {step.action} it")
            paragraph(f"{step.name} in {step.target}: {cause.message.rstrip('.')}. {cause.hint}", is_result=True)
        say("Some copies are out of step." if drifted else "Every copy is in step.")
    raise SystemExit(bool(drifted))
