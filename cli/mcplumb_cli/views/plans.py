"""Showing a plan: before it is carried out, afterwards, and as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from mcplumb_cli.views.output import Span, paragraph, say, show_error, warn
from mcplumb_cli.views.reports import report_json, show_fact, show_server
from mcplumb_installer.host import Host
from mcplumb_installer.planning.step import Plan, Step, Verdict
from mcplumb_installer.secrets.masks import mask

_DONE = {
    "add": "Added {name} to {target}.",
    "replace": "Replaced {name} in {target}.",
    "update": "Updated {name} in {target}.",
    "copy": "Copied {name} from {target}.",
    "remove": "Removed {name} from {target}.",
    "enable": "Enabled {name} in {target}.",
    "disable": "Disabled {name} in {target}.",
    "limit": "Limited {name} to {target}.",
    "store": "Stored {target} for {name}.",
    "erase": "Erased {target} of {name}.",
}


def show_plan(host: Host, plan: Plan) -> None:
    """What will run and which files will change."""
    shown = None
    for step in sorted((step for step in plan.ready if step.action), key=lambda step: step.name):
        say(Span(f"{step.action} {step.name}", "bold"), f" ({step.target})")
        if step.server and (step.name, step.server) != shown:
            shown = step.name, step.server
            show_server(step.server)
        for line in _files(host, [step]):
            show_fact("writes", line)
        _show_notes(step, "  ")


def show_outcome(host: Host, plan: Plan) -> None:
    done: dict[tuple[str, str], list[str]] = {}
    for step in (step for step in plan.ready if step.action):
        done.setdefault((step.action, step.target), []).append(step.name)
    for (action, target), names in done.items():
        line = _DONE.get(action, "{action} {name} ({target}).")
        paragraph(line.format(action=action, name=", ".join(dict.fromkeys(names)), target=target), is_result=True)
    for line in _files(host, plan.ready):
        paragraph(line, "Wrote ", is_result=True)


def show_remarks(steps: Iterable[Step], *, named: bool) -> None:
    for step in steps:
        _show_notes(step, subject=f"{step.name}: " if named else "")


def show_problems(steps: Iterable[Step], *, named: bool = True) -> None:
    for step in steps:
        if step.problem:
            show_error(step.problem, f"{step.name} is left out ({step.target})" if named else "")
        for problem in step.left_behind:
            show_error(problem, step.name)


def plan_json(plan: Plan, verdicts: Sequence[Verdict] = ()) -> list[dict[str, Any]]:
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
        for step in plan.steps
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
