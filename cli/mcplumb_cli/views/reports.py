"""Showing servers and what their handshakes found."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from mcplumb_cli.options import Flags
from mcplumb_cli.views.output import (
    MANY,
    Line,
    Span,
    Style,
    counted,
    fitted,
    paragraph,
    result,
    say,
    show,
    show_error,
    unwrapped,
)
from mcplumb_cli.views.progress import working
from mcplumb_installer.server import Server
from mcplumb_verifier.errors import Error, Failure

if TYPE_CHECKING:
    from mcplumb_installer.checking import Watcher
    from mcplumb_verifier.report import Report, Status

_STYLES: dict["Status", Style] = {
    "ok": "green",
    "failed": "red",
    "changed": "red",
    "needs-login": "yellow",
    "untrusted": "yellow",
}


@contextlib.contextmanager
def watching(flags: Flags, title: str) -> Iterator["Watcher"]:
    """Show that handshakes are under way, and with --debug what is said in them."""
    from mcplumb_installer.checking import Watcher

    def trace(name: str, line: str) -> None:
        unwrapped(Span(f"{name} {line.rstrip()}", "dim"))

    with working(title) as tell:
        yield Watcher(tell, trace if flags.debug else None)


def status_of(report: "Report") -> Span:
    """A report's status, in its colour."""
    return Span(report.status, _STYLES.get(report.status, "dim"))


def show_reports(reports: Sequence[tuple[str, "Report"]], *, is_result: bool = False) -> None:
    """Servers by name. Those that await approval stand together, and of many that are well there is only a count."""
    well = [(name, report) for name, report in reports if report.status == "ok" and not report.warnings]
    untrusted = [(name, report) for name, report in reports if report.status == "untrusted"]
    shown = [each for each in reports if each not in untrusted]
    if len(well) >= MANY:
        paragraph(f"{counted(len(well), 'server')} answered.", style="green", is_result=is_result)
        shown = [each for each in shown if each not in well]
    if untrusted:
        shown.append((", ".join(name for name, _ in untrusted), untrusted[0][1]))
    for name, report in shown:
        show_status(name, report, is_result=is_result)
        show_causes(report, is_result=is_result)


def show_status(name: str, report: "Report", *, is_result: bool = False) -> None:
    """A server's line, and if it works, what it said of itself."""
    measures = f" ({counted(len(report.tools), 'tool')}, {report.seconds:.1f} s)" if report.status == "ok" else ""
    print_line = result if is_result else say
    print_line(Span(name, "bold"), ": ", status_of(report), measures)
    if report.status == "ok":
        identity = f"{report.server_name or 'unnamed'} {report.server_version}".strip()
        show_fact("server", f"{identity}, protocol {report.protocol}", is_result=is_result)


def show_causes(report: "Report", *, is_result: bool = False) -> None:
    """Beneath a server's line: what went wrong, and what to do."""
    if report.detail:
        paragraph(report.detail, "  ", is_result=is_result)
    for line in report.stderr:
        paragraph(line, Span("  | ", "dim"), style="dim", is_result=is_result)
    if report.hint:
        paragraph(report.hint, "  ", is_result=is_result)
    for warning in report.warnings:
        paragraph(warning, Span("  warning: ", "yellow"), is_result=is_result)


def show_fact(label: str, text: str, *, is_result: bool = False) -> None:
    """One labelled line beneath a server's."""
    show(fact_lines(label, text, is_result=is_result), is_result=is_result)


def fact_lines(label: str, text: str, *, is_result: bool = False) -> list[Line]:
    """The lines that `show_fact` would print."""
    return fitted(text, Span(f"  {label:<9} ", "dim"), is_result=is_result)


def show_server(server: Server, *, is_result: bool = False) -> None:
    """Describe a server that is the user's own already. `prompts.approval` shows one that they are asked to approve."""
    from mcplumb_installer.planning.describing import describe

    for label, text in describe(server):
        show_fact(label, text, is_result=is_result)


def report_json(report: "Report") -> dict[str, Any]:
    """A report, for --json."""
    return {
        "status": report.status,
        "detail": report.detail,
        "tools": report.tools,
        "cause": report.cause,
        "hint": report.hint,
        "stderr": report.stderr,
        "warnings": report.warnings,
        "server": {"name": report.server_name, "version": report.server_version, "protocol": report.protocol},
        "seconds": round(report.seconds, 3),
    }


def show_failure(error: Error) -> None:
    """An error, with the last lines that its server wrote to stderr."""
    show_error(error)
    if isinstance(error, Failure):
        for line in error.stderr:
            paragraph(line, Span("       | ", "dim"), style="dim")
