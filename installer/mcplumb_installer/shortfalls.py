"""Where a client on this machine gets less of a project's server than a handshake tests."""

from typing import NamedTuple

from mcplumb_installer.clients.client import Client
from mcplumb_installer.host import Host
from mcplumb_installer.overview import overview
from mcplumb_installer.planning.missing import any_essential


class Shortfall(NamedTuple):
    """A client here starts one of the project's servers without something, and only a shared file can change that."""

    name: str
    client: Client
    misses: tuple[str, ...]
    advice: str

    @property
    def is_essential(self) -> bool:
        """Whether the server cannot be called set up in that client."""
        return any_essential(self.misses)


def find_shortfalls(host: Host) -> list[Shortfall]:
    """What `setup` cannot mend."""
    found = []
    for row in overview(host).rows:
        for cell in row.cells:
            if cell.misses and row.project:
                found.append(Shortfall(row.id.name, cell.client, cell.misses, row.advice(cell)))
    return found


def lacking_stand_ins(host: Host) -> dict[Client, list[str]]:
    """By client, the approved servers that it cannot start rightly from the project's file, as after a pulled lock."""
    lacking: dict[Client, list[str]] = {}
    for row in overview(host).rows:
        for cell in row.cells:
            if cell.route == "override" and cell.entry is None and row.report is None:
                lacking.setdefault(cell.client, []).append(row.id.name)
    return lacking
