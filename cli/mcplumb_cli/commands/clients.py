"""`clients`: which clients are on this machine."""

from mcplumb_cli.options import Json
from mcplumb_cli.views.output import Span, paragraph, print_json, result
from mcplumb_installer.host import Host
from mcplumb_installer.state.actual import survey


def clients(json: Json = False) -> None:
    """Show the clients found here, with their files and servers."""
    host = Host()
    findings = survey(host)
    if json:
        rows = [
            {"id": client.id, "name": client.title, "found": found, "files": [file._asdict() for file in files]}
            for client, found, files in findings
        ]
        print_json({"clients": rows})
        return
    for client, _, files in (finding for finding in findings if finding.found):
        result(Span(client.id, "bold"), f" ({client.title})")
        for file in files:
            result(f"  {file.scope:<8} {host.show(file.path)}", Span("" if file.exists else " (not there yet)", "dim"))
            if file.servers or file.problem:
                text = file.problem or ", ".join(file.servers)
                paragraph(text, " " * 11, style="red" if file.problem else "green", is_result=True)
    if absent := [finding.client.id for finding in findings if not finding.found]:
        paragraph(", ".join(absent), "Not found here: ", style="dim", is_result=True)
