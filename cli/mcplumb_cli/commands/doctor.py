"""`doctor`: what is wrong in the config files, and how to fix it."""

from typing import Annotated

from mcplumb_cli.declaring import Option
from mcplumb_cli.options import Json, client_option
from mcplumb_cli.views.findings import show_examination
from mcplumb_cli.views.output import print_json
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.doctor.examination import examine
from mcplumb_installer.doctor.repository import examine_repository
from mcplumb_installer.host import Host


def doctor(
    client: Annotated[list[str] | None, client_option("--client", "Only this client's files.")] = None,
    ci: Annotated[bool, Option("--ci", help="Judge only the repository's files, alike on any machine.")] = False,
    json: Json = False,
) -> None:
    """Find faults in your config and in every client's.

    It starts nothing and writes nothing. The exit status is 1 if there is a fault; warnings leave it at 0.

    \b
    Examples:
      mcp doctor
      mcp doctor --ci
      mcp doctor --client codex --json
    """
    host = Host()
    clients = clients_named(client or ())
    examination = examine_repository(host, clients) if ci else examine(host, clients)
    if json:
        print_json(examination._asdict() | {"findings": [finding._asdict() for finding in examination.findings]})
    else:
        show_examination(host, examination)
    raise SystemExit(bool(examination.faults))
