"""`setup`: from a fresh clone to working servers."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from mcplumb_cli.flow import TerminalUser, apply, conclude, workspace_for
from mcplumb_cli.options import Flags, client_option, takes_flags
from mcplumb_cli.prompts.consent import offer_to_carry_secrets, offer_trust, warn_of_stale_copies
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import counted, paragraph, print_json, result, show_error, warn
from mcplumb_cli.views.progress import working
from mcplumb_cli.views.reports import report_json, show_reports, watching
from mcplumb_installer import locked
from mcplumb_installer.checking import check_entries
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.planning import joining
from mcplumb_installer.planning.step import Plan, Verdict
from mcplumb_installer.selection import awaiting_trust
from mcplumb_installer.shortfalls import Shortfall, find_shortfalls
from mcplumb_installer.state import trust
from mcplumb_installer.wording import in_words, listed
from mcplumb_installer.workspace import Outcome, Workspace
from mcplumb_verifier.report import Report


class _Joiner(TerminalUser):
    """Is not told of the plan's handshakes, since every server is tested at the end."""

    def hear(self, plan: Plan, verdicts: Sequence[Verdict]) -> None:
        """Say nothing yet."""


@takes_flags("json", "dry_run", "yes", "allow_wider", "timeout", "debug")
def setup(
    flags: Flags,
    client: Annotated[list[str] | None, client_option("--client", "Also give the servers to this client.")] = None,
) -> None:
    """Make a project's servers work on this machine.

    It has you review them, asks for missing secrets, writes what your clients need and tests each server. It changes no
    tracked file. --yes approves no server: `mcp trust` does that.

    \b
    Examples:
      mcp setup
      mcp setup --client claude-desktop
    """
    workspace = workspace_for(flags)
    joining.project_entries(workspace.host)  # Outside a project there is nothing to ask.
    untrusted, _ = awaiting_trust(workspace.host)
    offer_trust(workspace, untrusted, flags)
    offer_to_carry_secrets(workspace, flags)

    clients = clients_named(client or ())
    secrets = {}
    if flags.may_ask and not flags.json:
        secrets = _ask_for_secrets(workspace.host)
        clients = clients or _ask_for_clients(workspace)
    if not flags.dry_run:
        _restore_locked_code(workspace.host)
    outcome = apply(workspace, workspace.setup(secrets, to=clients, **flags.planning), _Joiner(flags))
    if flags.dry_run:
        conclude(outcome, flags)
    else:
        _test_and_conclude(workspace.host, outcome, flags)


def _test_and_conclude(host: Host, outcome: Outcome, flags: Flags) -> None:
    """Say what was written, and whether each server now works in each client."""
    plan = outcome.plan
    if not flags.json:
        plans.show_outcome(plan)
    plans.show_where_secrets_went(plan.host, outcome.committed)
    reports = _test(host, flags)
    plans.show_verdicts(outcome.verdicts, but=[(name, report.status) for name, report in reports.items()])
    plans.show_the_rest(outcome, previewed=True)
    warn_of_stale_copies(host)
    shortfalls = find_shortfalls(host)
    if flags.json:
        servers = [_server_json(name, report, shortfalls) for name, report in reports.items()]
        print_json({"written": bool(plan.ready), "steps": plans.plan_json(plan.steps), "servers": servers})
    else:
        _show_readiness(reports, shortfalls)
    all_answer = all(report.status in ("ok", "disabled") for report in reports.values())
    falls_short = any(each.is_essential for each in shortfalls)
    raise SystemExit(falls_short or not all_answer or not plan.complete)


def _ask_for_secrets(host: Host) -> dict[str, dict[str, str]]:
    from mcplumb_cli.prompts import ask

    secrets: dict[str, dict[str, str]] = {}
    for entry in joining.project_entries(host):
        for variable in joining.missing_variables(host, entry):
            if text := ask.secret(f"{variable} for {entry.name} (enter skips):"):
                secrets.setdefault(entry.name, {})[variable] = text
    return secrets


def _ask_for_clients(workspace: Workspace) -> list[Client]:
    from mcplumb_cli.prompts import ask

    offered: Sequence[Client] = joining.clients_to_offer(workspace.planner())
    if not offered:
        return []
    paragraph("These clients know nothing of projects, so they would have this one's servers everywhere.")
    return ask.tick("Which are to get them?", [(client.title, client) for client in offered])


def _restore_locked_code(host: Host) -> None:
    """Install each locked server's code now, since a client would not wait for that."""
    for entry in joining.project_entries(host):
        if entry.server and entry.server.enabled and trust.is_trusted(host, entry):
            try:
                with working(f"Preparing {entry.name}"):
                    locked.restore(host, entry)
            except Error as error:
                show_error(error, entry.name)


def _test(host: Host, flags: Flags) -> dict[str, Report]:
    entries = joining.project_entries(host)
    with watching(flags, f"Testing {counted(len(entries), 'server')}") as watcher:
        checked = check_entries(host, entries, timeout=flags.timeout, watcher=watcher)
    return {entry.name: report for entry, report in zip(entries, checked, strict=True)}


def _show_readiness(reports: Mapping[str, Report], shortfalls: Sequence[Shortfall]) -> None:
    show_reports(list(reports.items()), is_result=True)
    alike: dict[tuple[str, str, str], list[str]] = {}
    for name, client, misses, advice in shortfalls:
        alike.setdefault((client.title, in_words(*misses), advice), []).append(name)
    for (title, missed, advice), names in alike.items():
        warn(f"{title} starts {listed(names)} without {missed}. {advice}")

    wanted = [report for report in reports.values() if report.status != "disabled"]
    answering = [report for report in wanted if report.status == "ok"]
    ready = f"Ready: {len(answering)} of {counted(len(wanted), 'server')}"
    if shortfalls:
        ready += f", but not all in {listed(each.client.title for each in shortfalls)}"
    result(f"{ready}.")


def _server_json(name: str, report: Report, shortfalls: Sequence[Shortfall]) -> dict[str, object]:
    own = [
        {"client": each.client.id, "misses": each.misses, "hint": each.advice}
        for each in shortfalls
        if each.name == name
    ]
    return {"name": name, **report_json(report), "shortfalls": own}
