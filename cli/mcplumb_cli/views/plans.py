"""Showing a plan: before it is carried out, afterwards, and as JSON."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from mcplumb_cli.views.deeds import deeds_of, targets_of
from mcplumb_cli.views.notes import note_lines
from mcplumb_cli.views.output import Line, Span, counted, diff, fitted, paragraph, result, say, show, show_error, warn
from mcplumb_cli.views.reports import report_json, show_reports
from mcplumb_installer.clients.client import Client
from mcplumb_installer.commit import Committed
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import Change
from mcplumb_installer.host import Host
from mcplumb_installer.planning import disclosure
from mcplumb_installer.planning.copies import Edited
from mcplumb_installer.planning.step import Note, Plan, Step, Verdict
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.wording import listed
from mcplumb_installer.workspace import Outcome

_FEW_FILES = 3


def show_plan(plan: Plan, *, will_ask: bool = False) -> None:
    """Each server that is new to the user, whole. Then a summary of the rest, the files and the notes."""
    from mcplumb_cli.prompts.approval import approval_lines, show_in_screenfuls

    steps = [step for step in plan.ready if step.action]
    lines: list[Line] = []
    for alike in disclosure.to_be_shown(steps):
        for deed in deeds_of(alike):
            lines += fitted(f"{deed.planned()}:", style="bold")
        lines += approval_lines(*disclosure.of_step(plan.host, alike[0]))
    for deed in deeds_of(step for step in steps if not disclosure.is_new_to_the_user(step)):
        lines += _statement(f"{deed.planned()}.")
    for files in _files(plan.host, steps):
        lines += _statement(f"Write {files}")
    lines += note_lines(steps, _servers_to_tell_apart(plan))
    show_in_screenfuls(lines, pause=will_ask)


def show_outcome(plan: Plan) -> None:
    """What a plan has done, and which files it wrote."""
    for deed in deeds_of(step for step in plan.ready if step.action):
        result(f"{deed.done()}.", indent=2)
    for files in _files(plan.host, plan.ready):
        paragraph(files, "Wrote ", is_result=True)


def show_where_secrets_went(host: Host, committed: Committed) -> None:
    """Say whether new secrets went to the OS keyring or to files."""
    if committed.secrets_in_keyring:
        say(f"Kept {counted(committed.secrets_in_keyring, 'secret')} in the OS keyring.")
    if committed.secrets_in_files:
        secrets, folder = counted(committed.secrets_in_files, "secret"), host.show(store.folder(host))
        paragraph(f"With no OS keyring in use, {secrets} went to {folder}, which only you can read.")


def show_changes(host: Host, changes: Sequence[Change], *, as_json: bool) -> list[dict[str, Any]]:
    """Print the diffs, or for JSON only return them."""
    from mcplumb_installer.diffs import masked_diff

    diffs = {change.path: list(masked_diff(change, host.show(change.path))) for change in changes}
    if not as_json:
        diff(line for lines in diffs.values() for line in lines)
    return [{"path": path, "diff": "\n".join(lines)} for path, lines in diffs.items()]


def show_verdicts(verdicts: Sequence[Verdict], but: Collection[tuple[str, str]] = ()) -> None:
    """What each server said, once however many steps tried it. `but` has names and statuses that are shown later."""
    distinct = {}
    for step, _, report in verdicts:
        if (step.name, report.status) not in but:
            distinct[step.name, report.status, report.detail] = step.name, report
    show_reports(list(distinct.values()))
    _show_own_sign_ins(verdicts)


def _show_own_sign_ins(verdicts: Sequence[Verdict]) -> None:
    """A client that connects to a server by itself does not get our sign-in."""
    guarded = {step.name for step, _, report in verdicts if report.signed_in or report.status == "needs-login"}
    servers_by_client: dict[str, list[str]] = {}
    for step, _, _ in verdicts:
        for trial in step.trials:
            if step.name in guarded and trial.signs_in_itself:
                servers_by_client.setdefault(trial.signs_in_itself, []).append(step.name)
    for client, names in servers_by_client.items():
        paragraph(f"{client} will ask for its own sign-in to {listed(names)}.", Span("note: ", "dim"))


def show_the_rest(outcome: Outcome, *, previewed: bool) -> None:
    """The notes and problems that neither the plan nor the handshakes have shown."""
    plan = outcome.plan
    show(note_lines(_with_unseen_notes(plan, previewed=previewed), _servers_to_tell_apart(plan)))

    fatal = [each for each in outcome.verdicts if each.report.status == "failed" and not each.trial.may_fail]
    failed = {(verdict.step.name, verdict.step.target) for verdict in fatal}
    others = [step for step in plan.steps if (step.name, step.target) not in failed]
    show_problems(others, named=previewed or len(plan.steps) > 1)
    if failed:
        names = ", ".join(sorted({name for name, _ in failed}))
        consequence = "The rest went through." if plan.ready else "Nothing was written."
        show_error(Error(f"{names} failed the handshake. {consequence}", _way_past(plan, fatal)))
    _show_tolerated_failures(outcome)


def _way_past(plan: Plan, failures: Sequence[Verdict]) -> str:
    """For a server that is broken already, which every sync would otherwise go on failing over."""
    names = {verdict.step.name for verdict in failures if verdict.step.subject}
    if not names:
        return ""
    name = plan.host.shell.quote(names.pop()) if len(names) == 1 else "NAME"
    return f"Mend it with `mcp edit {name}`, or turn it off with `mcp disable {name}`."


def _with_unseen_notes(plan: Plan, *, previewed: bool) -> list[Step]:
    """A preview has the notes of the steps with an action. A general note among those is not said again."""
    possible = [step for step in plan.steps if not step.problem]
    if not previewed:
        return possible
    said = {note for step in possible if step.action for note in step.notes if note.is_general}
    return [_without(step, said) for step in possible if not step.action]


def _show_tolerated_failures(outcome: Outcome) -> None:
    """Again at the end, where the lines about what was done would otherwise read as if all were well."""
    failures: dict[Client | None, list[Step]] = {}
    for step, trial, report in outcome.verdicts:
        if report.status == "failed" and trial.may_fail:
            failures.setdefault(trial.copy_in, []).append(step)
    for client, steps in failures.items():
        names = _names(steps)
        if client:  # It may know them by other names.
            where, command = f" in {client.title}", f"mcp test --client {client.id}"
        else:
            where, command = "", " ".join(["mcp test", *map(outcome.plan.host.shell.quote, names)])
        warn(f"{listed(names)} failed the handshake{where}, but went through all the same. `{command}` shows why.")


def show_remarks(steps: Sequence[Step]) -> None:
    """Show the notes of steps that are never shown as a plan."""
    show(note_lines(steps, _names(steps)))


def show_problems(steps: Sequence[Step], *, named: bool = True) -> None:
    """Each cause once, with all that it keeps from being done."""
    causes: dict[tuple[str, str], list[Step]] = {}
    for step in steps:
        if step.problem:
            # Edits never share a cause, since each has parts of its own to show.
            distinction = step.name if isinstance(step.problem, Edited) else step.problem.hint
            causes.setdefault((step.problem.message, distinction), []).append(step)
    for alike in causes.values():
        for deed in deeds_of(step._replace(action="") for step in alike):
            verb = "is" if len(deed.names) == 1 else "are"
            subject = f"{listed(deed.names)} {verb} left out ({', '.join(deed.targets)})"
            assert alike[0].problem
            _show_problem(alike[0].problem, subject if named else "")
    for step in steps:
        for problem in step.left_behind:
            _show_problem(problem, step.name)


def _show_problem(problem: Error, subject: str) -> None:
    show_error(problem, subject)
    if isinstance(problem, Edited):
        from mcplumb_cli.views.edits import show_parts

        show_parts(problem, "       ")


def plan_json(steps: Iterable[Step], verdicts: Sequence[Verdict] = ()) -> list[dict[str, Any]]:
    """The steps, for --json, each with the report of its handshake."""
    reports = {(verdict.step.name, verdict.step.target): report_json(verdict.report) for verdict in verdicts}
    return [
        {
            "name": step.name,
            "action": "" if step.problem else step.action,
            "target": step.target,
            "files": [
                {"path": path, "clients": clients} for path, clients in step.user_files.items() if not step.problem
            ],
            "notes": [{"kind": note.kind, "text": mask(note.text)} for note in step.notes],
            "problems": [{"detail": mask(problem.message), "hint": problem.hint} for problem in step.problems],
            "check": reports.get((step.name, step.target)),
        }
        for step in steps
    ]


def _files(host: Host, steps: Sequence[Step]) -> list[str]:
    """The files, with the clients that read them unless the steps have named those. Many make one list."""
    readers = {host.show(path): clients for step in steps for path, clients in step.user_files.items()}
    everyone = [client for clients in readers.values() for client in clients]
    if not readers:
        return []
    already_named = {target for step in steps for target in targets_of(step)}
    if already_named.issuperset(everyone):
        return [", ".join(readers)]
    if len(readers) > _FEW_FILES:
        return [_read_by(", ".join(readers), everyone)]
    return [_read_by(file, clients) for file, clients in readers.items()]


def _read_by(files: str, clients: Sequence[str]) -> str:
    return f"{files} (read by {listed(clients)})" if clients else files


def _statement(text: str) -> list[Line]:
    verb, _, rest = text.partition(" ")
    return fitted(rest, Span(f"{verb} ", "bold"))


def _names(steps: Iterable[Step]) -> list[str]:
    return list(dict.fromkeys(step.name for step in steps))


def _servers_to_tell_apart(plan: Plan) -> list[str]:
    names = _names(plan.steps)
    return names if len(names) > 1 else []


def _without(step: Step, notes: Collection[Note]) -> Step:
    return step._replace(notes=tuple(note for note in step.notes if note not in notes))
