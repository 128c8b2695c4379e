"""Showing what `doctor` found. A server has a copy in each client, so most findings come several times."""

from collections.abc import Sequence

from mcplumb_cli.views.output import Span, counted, paragraph, result
from mcplumb_installer.doctor.examination import Examination
from mcplumb_installer.doctor.finding import Finding
from mcplumb_installer.host import Host

_INDENT = " " * 11


def show_examination(host: Host, examination: Examination) -> None:
    """Each finding once, under the first file that has it, and then the count."""
    groups = _alike(examination.findings)
    for path in dict.fromkeys(group[0].path for group in groups):
        result(Span(host.show(path), "bold"))
        for group in groups:
            if group[0].path == path:
                _show_group(host, group)
        result()

    faults = sum(group[0].severity == "fault" for group in groups)
    verdict = "No faults"
    if groups:
        verdict = f"{counted(faults, 'fault')} and {counted(len(groups) - faults, 'warning')}"
    result(f"{verdict} in {counted(len(examination.files), 'file')} with {counted(examination.servers, 'server')}.")
    if examination.gateway_log:
        result(f"The gateway logs its errors in {host.show(examination.gateway_log)}.")
    if examination.servers and not faults:
        result(Span("Nothing was started: `mcp list` shows which servers answer.", "dim"))


def _alike(findings: Sequence[Finding]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        key: object = finding.severity, finding.server, finding.line, finding.problem, finding.fix
        if finding.kind == "no-version":  # Nearly every hand-written entry has it, and one remedy fits all.
            key = finding.kind, finding.severity
        groups.setdefault(key, []).append(finding)
    return list(groups.values())


def _show_group(host: Host, group: Sequence[Finding]) -> None:
    first = group[0]
    subject = f"line {first.line}" if first.line else first.server
    lead = Span(f"  {first.severity}".ljust(len(_INDENT)), "red" if first.severity == "fault" else "yellow")
    paragraph(f"{subject}: {first.problem}." if subject else f"{first.problem}.", lead, is_result=True)
    paragraph(first.fix, _INDENT, style="dim", is_result=True)

    if servers := dict.fromkeys(each.server for each in group if each.server != first.server):
        paragraph(f"The same goes for {', '.join(servers)}.", _INDENT, is_result=True)
    if files := dict.fromkeys(host.show(each.path) for each in group if each.path != first.path):
        paragraph(f"Also in {', '.join(files)}.", _INDENT, is_result=True)
