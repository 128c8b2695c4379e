"""Which clients a server goes to, as far as our own files say. `overview` looks in the clients, and takes longer."""

import contextlib

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.state import choices


def recipients(host: Host, entry: Entry) -> list[Client]:
    """The clients in which a canonical entry is to be on."""
    server = entry.server
    if entry.client is not CANONICAL or server is None or not server.enabled:
        return []
    found = []
    with contextlib.suppress(Error):  # `sync` and `status` report a choice that cannot be read.
        chosen, synced = choices.read(host, entry.scope, entry.name), choices.synced(host, entry.scope)
        for client in CLIENTS.values():
            reads_the_file = server.shared and (CANONICAL.id, entry.scope) in client.also_reads
            if choice := chosen.get(client.id):
                gets_it = choice.wanted and choice.enabled
            else:
                gets_it = client.id in synced
            is_allowed = choices.allows(server, client)
            if (gets_it and is_allowed) or (reads_the_file and not choice and client.installed(host)):
                found.append(client)
    return found
