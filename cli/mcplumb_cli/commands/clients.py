"""`clients`: which clients are on this machine."""

from mcplumb_cli.options import Json
from mcplumb_cli.views.output import Span, paragraph, print_json, result
from mcplumb_installer.host import Host
from mcplumb_installer.state.actual import Presence, find_clients

_INDENT = " " * 11  # Past a file's scope.


def clients(json: Json = False) -> None:
    """Show the clients found here, with their files and servers."""
    host = Host()
    presences = find_clients(host)
    if json:
        print_json({"clients": [_json(presence) for presence in presences]})
        return
    for presence in presences:
        if presence.found:
            _show(host, presence)
    if absent := [presence.client.id for presence in presences if not presence.found]:
        paragraph(", ".join(absent), "Not found here: ", style="dim", is_result=True)


def _show(host: Host, presence: Presence) -> None:
    result(Span(presence.client.id, "bold"), f" ({presence.client.title})")
    for file in presence.files:
        remark = "" if file.exists else " (not there yet)"
        result(f"  {file.scope:<8} {host.show(file.path)}", Span(remark, "dim"))
        if file.problem:
            paragraph(file.problem, _INDENT, style="red", is_result=True)
        elif file.servers:
            paragraph(", ".join(file.servers), _INDENT, style="green", is_result=True)


def _json(presence: Presence) -> dict[str, object]:
    client, found, files = presence
    return {"id": client.id, "name": client.title, "found": found, "files": [file._asdict() for file in files]}
