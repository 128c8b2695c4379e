"""What each server offered when it last ran, so that listing it need not start it."""

import hashlib
import json
import time
from contextlib import suppress

from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.files.drafts import replace_file
from mcplumb_installer.host import Host
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.masks import mask_known
from mcplumb_installer.state import trust
from mcplumb_verifier import protocol
from mcplumb_verifier.protocol import Json, dig

FRESH_SECONDS = 24 * 3600


def identity(host: Host, entry: Entry) -> str:
    """A digest of all that decides what runs. How the server is presented is no part of it."""
    assert entry.server
    assert entry.owner
    server = entry.server.with_modes(None, {})._replace(description="", timeout=None)
    referred = [ref.variable for ref in server.references()]
    variables = [host.env.get(variable) for variable in referred]
    stored = store.items_of(host, entry.owner)
    secrets = {variable: item for variable, item in stored.items() if variable in referred}
    facts = [trust.fingerprint(host, entry.name, server, entry.owner), variables, secrets]
    lock = lock_of(host, entry.owner)
    if lock and lock.holds_code:
        facts.append(lock._replace(approved=None).digest)
    return _digest(*facts)


class Cache:
    """One server's lists by kind, and its instructions. A list that is absent is not known."""

    def __init__(self, host: Host, entry: Entry) -> None:
        self.identity = identity(host, entry)
        self.lists: dict[str, list[Json]] = {}
        self.instructions = ""
        self._saved_at = 0.0
        self._extensions: list[str] = []  # Those that the server was offered.
        # By project, since a server may offer other things in another folder.
        folder = host.cache_folder / "tools"
        self._path = folder / f"{_digest(str(host.root), entry.name)}.json"
        self._load()

    def suits(self, extensions: list[str]) -> bool:
        """Whether the lists are recent, and were made for a client with these extensions of the protocol."""
        return extensions == self._extensions and 0 <= time.time() - self._saved_at < FRESH_SECONDS

    def update(
        self, lists: dict[str, list[Json]], instructions: str, extensions: list[str], secrets: set[str]
    ) -> list[str]:
        """Take in what the server has just said, and give the kinds of list that changed."""
        changed = [kind for kind, items in lists.items() if self.lists.get(kind) != items]
        if changed or not self.suits(extensions) or instructions != self.instructions:
            self.lists = self.lists | lists
            self.instructions = instructions
            self._extensions = extensions
            self._saved_at = time.time()
            self._save(secrets)
        return changed

    def _load(self) -> None:
        try:
            stored = protocol.decode(self._path.read_bytes())
        except OSError:
            return
        if dig(stored, "identity") == self.identity:
            self.lists = stored["lists"]
            self.instructions = stored["instructions"]
            self._saved_at = stored["saved"]
            self._extensions = stored.get("extensions", [])

    def _save(self, secrets: set[str]) -> None:
        """A list that quotes a secret is kept only in memory."""
        stored = {
            "identity": self.identity,
            "saved": self._saved_at,
            "extensions": self._extensions,
            "instructions": mask_known(self.instructions, secrets),
            "lists": {kind: items for kind, items in self.lists.items() if mask_known(items, secrets) == items},
        }
        with suppress(Error):  # Without the file, the next start is only slower.
            replace_file(self._path, json.dumps(stored))


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]
