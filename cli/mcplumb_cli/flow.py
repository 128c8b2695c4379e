"""The one path of every change: plan, consent, handshake, commit."""

from collections.abc import Sequence
from typing import Any

from typer import Exit

from mcplumb_cli.options import Flags
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import (
    counted,
    diff,
    interactive,
    nobody_to_ask,
    paragraph,
    print_json,
    say,
    show_error,
    warn,
)
from mcplumb_cli.views.reports import show_causes, show_status, watching
from mcplumb_installer.commit import Change, changes_of, commit, recover
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Plan, Verdict
from mcplumb_installer.secrets import store


def planner_for(flags: Flags) -> Planner:
    host = Host()
    if not flags.dry_run and (news := recover(host)):
        warn(news)
    return Planner(host, force=flags.force, native_only=flags.native_only)


def carry_out(host: Host, plan: Plan, flags: Flags, *, confirm: bool = False) -> None:
    """Exits with status 1 if anything is left out. `confirm` is for a plan with servers that the user did not type."""
    verdicts: list[Verdict] = []
    previewed = flags.dry_run or confirm
    if previewed:
        plans.show_plan(host, plan)
    if plan.ready and not flags.dry_run:
        if confirm:
            agree(flags)
        plan, verdicts = shake_hands(host, plan, flags)
    conclude(host, plan, verdicts, flags, previewed=previewed)


def agree(flags: Flags, question: str = "Go ahead?") -> None:
    if flags.yes:
        return
    if not interactive():
        raise nobody_to_ask()
    from mcplumb_cli.prompts import ask

    if not ask.confirm(question):
        say("Nothing was changed.")
        raise Exit(1)


def shake_hands(host: Host, plan: Plan, flags: Flags) -> tuple[Plan, list[Verdict]]:
    """The plan without the servers that failed. One that asks for a sign-in gets the offer of it."""
    names = dict.fromkeys(step.name for step in plan.ready if step.trials)
    if flags.no_verify or not names:
        return plan, []
    from mcplumb_installer import checking

    def verify() -> tuple[Plan, list[Verdict]]:
        with watching(flags, f"Shaking hands with {', '.join(names)}") as watcher:
            return checking.verify(host, plan, timeout=flags.timeout, watcher=watcher)

    checked, verdicts = verify()
    waiting = {verdict.step.name: verdict for verdict in verdicts if verdict.report.status == "needs-login"}
    if interactive() and not flags.yes and [name for name in waiting if _offer_sign_in(host, waiting[name])]:
        checked, verdicts = verify()
    _show_verdicts(verdicts)
    return checked, verdicts


def conclude(
    host: Host, plan: Plan, verdicts: Sequence[Verdict], flags: Flags, *, previewed: bool, **more: Any
) -> None:
    """Write what is left of a plan, or on a dry run show the changes, and say how it went. `more` joins the JSON."""
    outcome: dict[str, Any] = {
        "written": bool(plan.ready) and not flags.dry_run,
        "steps": plans.plan_json(plan, verdicts),
    }
    if flags.dry_run:
        shown = {path for step in plan.ready for path in (*step.readers, *step.project_files)}
        outcome["diffs"] = show_changes(host, [c for c in changes_of(host, plan) if c.path in shown], flags)
    elif plan.ready:
        _commit(host, plan, flags)

    unseen = [step for step in plan.steps if not step.problem and not (previewed and step.action)]
    plans.show_remarks(unseen, named=previewed or len(plan.steps) > 1)
    failed = {(verdict.step.name, verdict.step.target) for verdict in verdicts if verdict.report.status == "failed"}
    others = [step for step in plan.steps if (step.name, step.target) not in failed]
    plans.show_problems(others, named=previewed or len(plan.steps) > 1)
    if failed:
        names = ", ".join(sorted({name for name, _ in failed}))
        consequence = "The rest went through." if plan.ready else "Nothing was written."
        show_error(Error(f"{names} failed the handshake. {consequence}"))
    if flags.json:
        print_json(outcome | more)
    elif plan.complete and not any(step.action for step in plan.ready):
        say("Nothing to change.")
    if not plan.complete:
        raise Exit(1)


def show_changes(host: Host, changes: Sequence[Change], flags: Flags) -> list[dict[str, Any]]:
    """Print the diffs, or with --json only return them."""
    from mcplumb_installer.diffs import masked_diff

    diffs = {change.path: list(masked_diff(change, host.show(change.path))) for change in changes}
    if not flags.json:
        diff(line for lines in diffs.values() for line in lines)
    return [{"path": path, "diff": "\n".join(lines)} for path, lines in diffs.items()]


def _commit(host: Host, plan: Plan, flags: Flags) -> None:
    stored = commit(host, plan)
    if not flags.json:
        plans.show_outcome(host, plan)
    if stored.secrets_in_keyring:
        say(f"Kept {counted(stored.secrets_in_keyring, 'secret')} in the OS keyring.")
    if stored.secrets_in_files:
        secrets, folder = counted(stored.secrets_in_files, "secret"), host.show(store.folder(host))
        paragraph(f"There is no OS keyring here, so {secrets} went to {folder}, which only you can read.")


def _offer_sign_in(host: Host, verdict: Verdict) -> bool:
    from mcplumb_cli.prompts import ask
    from mcplumb_cli.prompts.signin import sign_in
    from mcplumb_installer.checking import prepare
    from mcplumb_verifier.launch import Remote

    remote = prepare(host, verdict.trial).launch
    if not isinstance(remote, Remote) or not ask.confirm(f"{verdict.step.name} asks you to sign in. Do it now?"):
        return False
    try:
        sign_in(verdict.step.name, remote)
    except Error as error:
        show_error(error)
        return False
    return True


def _show_verdicts(verdicts: Sequence[Verdict]) -> None:
    distinct = {(verdict.step.name, verdict.report.status, verdict.report.detail): verdict for verdict in verdicts}
    for step, _, report in distinct.values():
        show_status(step.name, report)
        show_causes(report)
        if report.signed_in or report.status == "needs-login":
            trials = (trial for other in verdicts if other.step.name == step.name for trial in other.step.trials)
            for client in dict.fromkeys(trial.signs_in_itself for trial in trials if trial.signs_in_itself):
                paragraph(f"{client} will ask for its own sign-in.", "  ")
