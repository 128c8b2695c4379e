"""The secret store: the OS keyring, or owner-only files where there is none.

Each secret is an item with a random id. An index, which holds no secret, says which server's variable each item
fills. Plans edit the index like any other file, so `undo` brings back a removed server's secrets although the
history never holds one.
"""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mcplumb_installer.errors import Error
from mcplumb_installer.files.drafts import replace_file
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.files.sharing import patiently
from mcplumb_installer.host import Host, Owner, per_host
from mcplumb_installer.secrets import keychain, projects

_SAVED = " (saved environment)"


def folder(host: Host) -> Path:
    """The folder that holds the index and a file for each item."""
    return host.data_folder / "secrets"


@per_host
def index_path(host: Host) -> Path:
    """The index, which has item ids by realm, server and variable."""
    return folder(host) / "index.json"


def saved_environment(owner: Owner) -> Owner:
    """The holder of a server's variables that were saved for a client that cannot pass them on.

    Unlike a stored secret, such a variable gives way to one in the environment.
    """
    return Owner(owner.realm + _SAVED, owner.name)


def project_of(owner: Owner) -> str:
    """The realm of the server, for the holder of its secrets or of its saved variables."""
    return owner.realm.removesuffix(_SAVED)


def new_item() -> str:
    """An id for a secret that is about to be stored."""
    return f"secret-{os.urandom(12).hex()}"


def items_of(host: Host, owner: Owner) -> dict[str, str]:
    """Item ids by variable. A project gets none of those that were stored for another at the same path."""
    items = assigned(host, owner)
    if items and projects.is_taken_over(host, project_of(owner)):
        return {}
    return items


def assigned(host: Host, owner: Owner) -> dict[str, str]:
    """Item ids by variable, whichever project is at the owner's path now."""
    items = host.read(index_path(host)).get(owner) or {}
    return {variable: item for variable, item in items.items() if (folder(host) / item).exists()}


def names_in(host: Host, realm: str) -> list[str]:
    """The servers of one realm that have secrets."""
    return list(host.read(index_path(host)).get((realm,)) or ())


def abandoned_realms(host: Host) -> list[str]:
    """The projects that have secrets and are no longer in their folder."""
    realms = [realm for realm in host.read(index_path(host)).data if realm != "user" and not realm.endswith(_SAVED)]
    return [realm for realm in realms if not Path(realm).is_dir() or projects.is_taken_over(host, realm)]


def realm_edits(host: Host, old: str, new: str) -> list[Edit]:
    """The edits that file all of a project's secrets under another realm."""
    index = host.read(index_path(host))
    edits = []
    for suffix in ("", _SAVED):
        edits += edit(index, (new + suffix,), index.get((old + suffix,)))
        edits += edit(index, (old + suffix,), None)
    return edits


def secrets_of(host: Host, owner: Owner) -> dict[str, str]:
    """A server's secrets by variable, without those that cannot be read."""
    loaded = {variable: load(host, item) for variable, item in items_of(host, owner).items()}
    return {variable: secret for variable, secret in loaded.items() if secret is not None}


def listing(host: Host) -> Iterator[tuple[Owner, str, str]]:
    """Each secret's owner, its variable and where it is kept."""
    for realm, servers in host.read(index_path(host)).data.items():
        for name in servers:
            owner = Owner(realm, name)
            for variable, item in assigned(host, owner).items():
                yield owner, variable, where_kept(host, item)


def where_kept(host: Host, item: str) -> str:
    """Either "keyring" or "file"."""
    return "keyring" if _record(host, item).get("keyring") else "file"


def hide_from_git(host: Host) -> None:
    """Have git ignore the store, since many people keep their home folder in a repository."""
    rules = folder(host) / ".gitignore"
    if folder(host).is_dir() and not rules.exists():
        replace_file(rules, "*\n")


def assign(host: Host, owner: Owner, variable: str, item: str | None) -> list[Edit]:
    """The edits that make an item fill a server's variable, or with None, make none fill it."""
    return edit(host.read(index_path(host)), (*owner, variable), item, tidy=True)


def load(host: Host, item: str) -> str | None:
    """An item's secret, or None if it is gone or is in a keyring that the user has declined."""
    record = _record(host, item)
    if not record.get("keyring"):
        return record.get("value")
    if keychain.is_declined(host):
        return None
    return keychain.load(host, item, _services_in(record))


def save(host: Host, item: str, secret: str) -> bool:
    """Store an item's secret. Returns whether the OS keyring took it."""
    earlier = _services_in(_record(host, item))
    services = [] if keychain.is_declined(host) else keychain.save(host, item, secret)
    record = {"keyring": "yes", "services": services} if services else {"value": secret}
    replace_file(folder(host) / item, json.dumps(record))
    if outdated := [service for service in earlier if service not in services]:
        with contextlib.suppress(Error):  # The new value is saved, though the keyring may be out of reach.
            keychain.erase(host, item, outdated)
    return bool(services)


def erase(host: Host, item: str) -> None:
    """Delete an item's secret, from the keyring too."""
    if services := _services_in(_record(host, item)):
        if keychain.is_declined(host):
            return  # Its record stays, so that a session that has the keyring can erase it.
        keychain.erase(host, item, services)
    replace_file(folder(host) / item, None)


def unassigned_items(host: Host) -> Iterable[str]:
    """The stored items that fill no server's variable."""
    index = index_path(host).read_text(encoding="utf-8") if index_path(host).exists() else ""
    return [path.name for path in folder(host).glob("secret-*") if path.name not in index]


def _record(host: Host, item: str) -> dict[str, Any]:
    """An item's file, which holds either the secret or its place in the keyring."""
    try:
        return dict(json.loads(patiently((folder(host) / item).read_bytes)))
    except FileNotFoundError:
        return {}


def _services_in(record: dict[str, Any]) -> list[str]:
    if not record.get("keyring"):
        return []
    return list(record.get("services", [keychain.SERVICE]))


class Tokens:
    """Sign-ins and account keys. They bypass the index, and so the history."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.used_files = False  # Whether the last save found no keyring.

    def load(self, key: str) -> str | None:
        """The text that is stored under a key, if any is."""
        return load(self._host, self._item(key))

    def save(self, key: str, value: str) -> None:
        """Store text under a key."""
        self.used_files = not save(self._host, self._item(key), value)

    def delete(self, key: str) -> None:
        """Forget what is stored under a key."""
        erase(self._host, self._item(key))

    def lock_path(self, key: str) -> Path:
        """The file to lock while a key's text is being renewed."""
        folder(self._host).mkdir(parents=True, exist_ok=True, mode=0o700)
        return folder(self._host) / f"{self._item(key)}.lock"

    def _item(self, key: str) -> str:
        import hashlib  # It loads OpenSSL, which the launcher should not wait for.

        return f"token-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
