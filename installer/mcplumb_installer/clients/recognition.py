"""Tell whose config a document is, by the signs that the clients declare."""

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.signs import SURENESS, Sample
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.files.documents import Document, Keys


def _owners() -> dict[Keys, Client]:
    owners: dict[Keys, Client] = {CANONICAL.container: CANONICAL}
    for client in CLIENTS.values():
        owners |= dict.fromkeys(client.signs.owns, client)
    for client in CLIENTS.values():
        owners.setdefault(client.container, client)
    return owners


_OWNERS = _owners()

# Wherever some client keeps its servers. A container comes before the one that it stands in.
CONTAINERS = sorted(_OWNERS, key=lambda keys: any(other[:-1] == keys for other in _OWNERS))


def recognise(document: Document, keys: Keys) -> Client:
    """The client whose spelling the servers under these keys have."""
    owner = _OWNERS[keys]
    if owner is CANONICAL and "mcplumb" in document.data:
        return owner
    sample = Sample(document, keys)
    candidates = [client for client in CLIENTS.values() if keys in (client.container, *client.signs.visits)]
    for shows in SURENESS:
        for client in candidates:
            if shows(client.signs, sample):
                return client
    return owner
