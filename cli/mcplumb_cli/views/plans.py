"""Showing a plan: before it is carried out, afterwards, and as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from mcplumb_cli.views.output import Span, counted, diff, paragraph, say, show_error, warn
from mcplumb_cli.views.reports import report_json, show_causes, show_fact, show_status
from mcplumb_installer.commit import Committed
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import Change
from mcplumb_installer.host import Host
from mcplumb_installer.planning import disclosure
from mcplumb_installer.planning.copies import Edited
from mcplumb_installer.planning.step import Plan, Step, Verdict
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.workspace import Outcome

_DONE = {
    "add": "Added {name} to {target}.",
    "replace": "Replaced {name} in {target}.",
    "update": "Updated {name} in {target}.",
    "copy": "Copied {name} from {target}.",
    "remove": "Removed {name} from {target}.",
    "enable": "Enabled {name} in {target}.",
    "disable": "Disabled {name} in {target}.",
    "lock": "Locked {name} in {target}.",
    "unlock": "Unlocked {name} in {target}.",
    "adopt": "Now managing {name} in {target}.",
    "rename": "Renamed {name} to {target}.",
    "move": "Moved {name} to {target}.",
    "carry": "Carried over {target} of {name}.",
    "limit": "Limited {name} to {target}.",
    "store": "Stored {target} for {name}.",
    "erase": "Erased {target} of {name}.",
}


def show_plan(plan: Plan, *, will_ask: bool = False) -> None:
    """What will run and which files will change."""
    from mcplumb_cli.prompts.approval import show_for_approval

    shown = None
    for step in sorted((step for step in plan.ready if step.action), key=lambda step: step.name):
        say(Span(f"{step.action} {step.name}", "bold"), f" ({step.target})")
        if step.server and (step.name, step.server) != shown:
            shown = step.name, step.server
            show_for_approval(*disclosure.of_step(plan.host, step), pause=will_ask)
        for line in _files(plan.host, [step]):
            show_fact("writes", line)
        _show_notes(step, "  ")


def show_outcome(plan: Plan) -> None:
    done: dict[tuple[str, str], list[str]] = {}
    for step in (step for step in plan.ready if step.action):
        done.setdefault((step.action, step.target), []).append(step.name)
    for (action, target), names in done.items():
        line = _DONE.get(action, "{action} {name} ({target}).")
        paragraph(line.format(action=action, name=", ".join(dict.fromkeys(names)), target=target), is_result=True)
    for line in _files(plan.host, plan.ready):
        paragraph(line, "Wrote ", is_result=True)


def show_where_secrets_went(host: Host, committed: Committed) -> None:
    if committed.secrets_in_keyring:
        say(f"Kept {counted(committed.secrets_in_keyring, 'secret')} in the OS keyring.")
    if committed.secrets_in_files:
        secrets, folder = counted(committed.secrets_in_files, "secret"), host.show(store.folder(host))
        paragraph(f"There is no OS keyring here, so {secrets} went to {folder}, which only you can read.")


def show_changes(host: Host, changes: Sequence[Change], *, as_json: bool) -> list[dict[str, Any]]:
    """Print the diffs, or for JSON only return them."""
    from mcplumb_installer.diffs import masked_diff

    diffs = {change.path: list(masked_diff(change, host.show(change.path))) for change in changes}
    if not as_json:
        diff(line for lines in diffs.values() for line in lines)
    return [{"path": path, "diff": "\n".join(lines)} for path, lines in diffs.items()]


def show_verdicts(verdicts: Sequence[Verdict]) -> None:
    """What each server said, once however many steps tried it."""
    distinct = {(verdict.step.name, verdict.report.status, verdict.report.detail): verdict for verdict in verdicts}
    for step, _, report in distinct.values():
        show_status(step.name, report)
        show_causes(report)
        if report.signed_in or report.status == "needs-login":
            trials = (trial for other in verdicts if other.step.name == step.name for trial in other.step.trials)
            for client in dict.fromkeys(trial.signs_in_itself for trial in trials if trial.signs_in_itself):
                paragraph(f"{client} will ask for its own sign-in.", "  ")


def show_the_rest(outcome: Outcome, *, previewed: bool) -> None:
    """The notes and problems that neither the plan nor the handshakes have shown."""
    plan = outcome.plan
    named = previewed or len(plan.steps) > 1
    show_remarks([step for step in plan.steps if not step.problem and not (previewed and step.action)], named=named)
    fatal = [each for each in outcome.verdicts if each.report.status == "failed" and not each.trial.may_fail]
    failed = {(verdict.step.name, verdict.step.target) for verdict in fatal}
    show_problems([step for step in plan.steps if (step.name, step.target) not in failed], named=named)
    if failed:
        names = ", ".join(sorted({name for name, _ in failed}))
        consequence = "The rest went through." if plan.ready else "Nothing was written."
        show_error(Error(f"{names} failed the handshake. {consequence}"))


def show_remarks(steps: Iterable[Step], *, named: bool) -> None:
    for step in steps:
        _show_notes(step, subject=f"{step.name}: " if named else "")


def show_problems(steps: Iterable[Step], *, named: bool = True) -> None:
    for step in steps:
        if step.problem:
            show_error(step.problem, f"{step.name} is left out ({step.target})" if named else "")
        for problem in step.left_behind:
            show_error(problem, step.name)
        for edit in (step.problem, *step.left_behind):
            if isinstance(edit, Edited):
                from mcplumb_cli.views.edits import show_parts

                show_parts(edit, "       ")


def plan_json(steps: Iterable[Step], verdicts: Sequence[Verdict] = ()) -> list[dict[str, Any]]:
    reports = {(verdict.step.name, verdict.step.target): report_json(verdict.report) for verdict in verdicts}
    return [
        {
            "name": step.name,
            "action": "" if step.problem else step.action,
            "target": step.target,
            "files": [{"path": path, "clients": clients} for path, clients in step.readers.items() if not step.problem],
            "notes": [{"kind": note.kind, "text": mask(note.text)} for note in step.notes],
            "problems": [
                {"detail": mask(problem.message), "hint": problem.hint}
                for problem in (step.problem, *step.left_behind)
                if problem
            ],
            "check": reports.get((step.name, step.target)),
        }
        for step in steps
    ]


def _files(host: Host, steps: Iterable[Step]) -> list[str]:
    readers = {path: clients for step in steps for path, clients in step.readers.items()}
    return [
        host.show(path) + (f" (read by {', '.join(clients)})" if clients else "") for path, clients in readers.items()
    ]


def _show_notes(step: Step, indent: str = "", subject: str = "") -> None:
    for text, kind in dict.fromkeys(step.notes):
        if kind == "info":
            paragraph(subject + mask(text), Span(f"{indent}note: ", "dim"))
        else:
            warn(subject + mask(text), indent)
