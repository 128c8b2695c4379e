"""Where a client on this machine gets less of a project's server than a handshake tests."""

from typing import NamedTuple

from mcplumb_installer.clients.client import Client
from mcplumb_installer.host import Host
from mcplumb_installer.overview import overview
from mcplumb_installer.planning.notes import advice_for_reader


class Shortfall(NamedTuple):
    """A client here starts one of the project's servers without something, and only a shared file can change that."""

    name: str
    client: Client
    misses: tuple[str, ...]
    advice: str


def find_shortfalls(host: Host) -> list[Shortfall]:
    """What `setup` cannot mend."""
    found = []
    for row in overview(host).rows:
        for cell in row.cells:
            if cell.misses and row.entry and row.entry.server:
                advice = advice_for_reader(host, cell.client, row.id.name, row.entry.server, cell.misses)
                found.append(Shortfall(row.id.name, cell.client, cell.misses, advice))
    return found
