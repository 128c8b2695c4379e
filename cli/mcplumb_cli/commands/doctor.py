"""`doctor`: what is wrong in the config files, and how to fix it."""

from typing import Annotated

from typer import Exit

from mcplumb_cli.options import Json, client_option
from mcplumb_cli.views.output import Span, counted, paragraph, print_json, result
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.doctor.examination import Examination, examine
from mcplumb_installer.host import Host


def doctor(
    client: Annotated[list[str] | None, client_option("--client", "Only this client's files.")] = None,
    json: Json = False,
) -> None:
    """Find faults in your config and in every client's.

    It starts nothing and writes nothing. The exit status is 1 if there is a fault; warnings leave it at 0.

    \b
    Examples:
      mcp doctor
      mcp doctor --client codex --json
    """
    host = Host()
    examination = examine(host, clients_named(client or ()))
    if json:
        print_json(examination._asdict() | {"findings": [finding._asdict() for finding in examination.findings]})
    else:
        _show(host, examination)
    raise Exit(bool(examination.faults))


def _show(host: Host, examination: Examination) -> None:
    findings, files, servers, gateway_log = examination
    for path in dict.fromkeys(finding.path for finding in findings):
        result(Span(host.show(path), "bold"))
        for finding in (finding for finding in findings if finding.path == path):
            subject = f"line {finding.line}" if finding.line else finding.server
            lead = Span(f"  {finding.severity:<9}", "red" if finding.severity == "fault" else "yellow")
            paragraph(f"{subject}: {finding.problem}." if subject else f"{finding.problem}.", lead, is_result=True)
            paragraph(finding.fix, " " * len(lead.text), style="dim", is_result=True)
        result()

    faults = len(examination.faults)
    verdict = (
        f"{counted(faults, 'fault')} and {counted(len(findings) - faults, 'warning')}" if findings else "No faults"
    )
    result(f"{verdict} in {counted(len(files), 'file')} with {counted(servers, 'server')}.")
    if gateway_log:
        result(f"The gateway logs its errors in {host.show(gateway_log)}.")
    if servers and not faults:
        result(Span("Nothing was started: `mcp list` shows which servers answer.", "dim"))
