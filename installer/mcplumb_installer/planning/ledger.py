"""The record of which clients follow which entries, with the digest of each copy as we left it.

It lives in the canonical file, so that it reaches team-mates together with the copies, unless the copy is in another
scope and so on this machine alone.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.host import PROJECT_FILE, Host, Scope

# In place of a digest:
NO_COPY = "none"  # The client follows this entry but has no copy of ours: it needs none, or cannot hold one disabled.
REMOVED = "removed"  # The user took the copy away, and it comes back only if they ask.
# In place of a name:
EVERY_SERVER = "*"  # The client gets new entries too, even those that were added for other clients.


def ledgers(host: Host, scope: Scope) -> tuple[tuple[Path, Keys], tuple[Path, Keys]]:
    beside_the_entries = CANONICAL.place(host, scope).path, ("mcplumb", "copies")
    return beside_the_entries, (host.state_folder / "copies.json", (str(host.root), scope))


def remembered(host: Host, scope: Scope) -> dict[Client, list[str]]:
    """The clients that follow a scope, each with the names that it follows."""
    found: dict[Client, list[str]] = {}
    for path, keys in ledgers(host, scope):
        # A file that came with a clone has no say over files outside the project.
        eligible = {id for id, client in CLIENTS.items() if client.project or path != host.root / PROJECT_FILE}
        for client in CANONICAL.container_at(host, path, keys).keys() & eligible:
            found.setdefault(CLIENTS[client], []).extend(CANONICAL.container_at(host, path, (*keys, client)))
    return {client: found[client] for client in CLIENTS.values() if client in found}


def digest_of(raw: Any, switched_off: bool) -> str:
    return hashlib.sha256(json.dumps([raw, switched_off], sort_keys=True, default=str).encode()).hexdigest()[:16]
