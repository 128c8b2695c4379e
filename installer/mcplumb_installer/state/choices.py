"""Which clients get which servers, as the files store it.

A choice stands in the canonical file if the client's own file is of the same scope, so that a team shares it together
with the copy. Any other choice concerns this machine alone and stands in the state folder: a file that came with a
clone has no say over files outside the project.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.amending import amend
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import PROJECT_FILE, Host, Scope, per_host
from mcplumb_installer.server import Server

SYNCED = "syncedClients"

# The words that a runner's command line may have or lack and still ask for the same package.
YES_FLAGS = ("-y", "--yes")
LATEST = "latest"
Spelling = tuple[str, ...]  # Those of them that one command line has.


class Choice(NamedTuple):
    """What the user has said about one server in one client."""

    wanted: bool = True  # If not, the client does without it although it gets the scope's other servers.
    enabled: bool = True  # If not, it is off in this client alone.
    name: str = ""  # What the client calls it, if that is not its own name.
    native_only: bool = False  # This client never starts it through the launcher.
    inline: bool = False  # Its entry has the stored secrets written out.
    forwards: bool = True  # If not, its entry need not hand on the variables that the server is likely to need.
    hands_on: tuple[str, ...] = ()  # Its entry hands on these of a runner's variables, whichever machine writes it.
    keeps: tuple[str, ...] = ()  # The parts in which the client's entry may differ.
    spelling: Spelling | None = None  # Of its entry's command line, if that is not the canonical entry's.


def allows(server: Server, client: Client) -> bool:
    """Whether a canonical entry lets a client have its server, whatever has been chosen on this machine."""
    if client.overrides_locally and not server.shared and server.stand_in is False:
        return False
    return client.id in server.only_clients or not server.only_clients


@per_host
def has_scope(host: Host, client: Client, scope: Scope) -> bool:
    """Whether the client has a file of its own in this scope."""
    return bool(client.project) if scope == "project" else bool(client.user(host))


def synced(host: Host, scope: Scope) -> list[str]:
    """The ids of the clients that get every server of a scope."""
    found = []
    for path, keys in _homes(host, scope):
        listed = host.read(path).get((*keys, SYNCED)) or []
        if not isinstance(listed, list):
            raise Error(f"{path}: {SYNCED} should be a list of clients.")
        found += [id for id in listed if _may_name(host, path, id)]
    return found


def read(host: Host, scope: Scope, name: str) -> dict[str, Choice]:
    """A server's choices, by client id."""
    found: dict[str, Choice] = {}
    for path, keys in _homes(host, scope):
        stored = CANONICAL.container_at(host, path, (*keys, "servers", name, "to"))
        found |= {id: _decoded(path, name, choice) for id, choice in stored.items() if _may_name(host, path, id)}
    return found


def choice_edits(host: Host, scope: Scope, name: str, client: Client, choice: Choice | None) -> list[Edit]:
    """The edits that store one choice, or with None forget it."""
    path, keys = _home_of(host, scope, client)
    encoded = None if choice is None else _encoded(choice)
    return amend(host.read(path), (*keys, "servers", name, "to", client.id), encoded, tidy=True)


def synced_edits(host: Host, scope: Scope, client: Client) -> list[Edit]:
    """The edits that have a client get every server of a scope."""
    path, keys = _home_of(host, scope, client)
    return edit(host.read(path), (*keys, SYNCED, Item("", client.id)), client.id, tidy=True)


def default_clients(host: Host) -> list[Client] | None:
    """The clients that the user has picked for new servers, while none gets every server. None until they have."""
    ids = host.read(_defaults_path(host)).get(("clients",))
    return None if ids is None else [CLIENTS[id] for id in ids if id in CLIENTS]


def remember_default_clients(host: Host, clients: Sequence[Client]) -> None:
    """Store that pick. It changes no client, so it is no part of the history."""
    from mcplumb_installer.files.drafts import replace_file  # A command that only reads need not wait for it.

    replace_file(_defaults_path(host), json.dumps({"clients": [client.id for client in clients]}) + "\n")


def _defaults_path(host: Host) -> Path:
    return host.config_folder / "new-servers.json"


def _homes(host: Host, scope: Scope) -> Iterator[tuple[Path, Keys]]:
    yield _shared_home(host, scope)
    yield _machine_home(host, scope)


def _home_of(host: Host, scope: Scope, client: Client) -> tuple[Path, Keys]:
    return _shared_home(host, scope) if has_scope(host, client, scope) else _machine_home(host, scope)


@per_host
def _shared_home(host: Host, scope: Scope) -> tuple[Path, Keys]:
    path = host.root / PROJECT_FILE if scope == "project" else host.config_folder / "mcp.json"
    return path, ("mcplumb",)


@per_host
def _machine_home(host: Host, scope: Scope) -> tuple[Path, Keys]:
    return host.state_folder / "choices.json", (str(host.root), scope)


def _may_name(host: Host, path: Path, id: object) -> bool:
    """Whether a file has a say over this client. One that we do not know may be of a team-mate's later release."""
    if not isinstance(id, str) or id not in CLIENTS:
        return False
    return bool(CLIENTS[id].project) or path != host.root / PROJECT_FILE


def _encoded(choice: Choice) -> Any:
    if not choice.wanted:
        return False
    members = {
        "disabled": not choice.enabled,
        "name": choice.name,
        "nativeOnly": choice.native_only,
        "inlineSecrets": choice.inline,
        "noForwarding": not choice.forwards,
        "handsOn": list(choice.hands_on),
        "keeps": list(choice.keeps),
    }
    given = {key: member for key, member in members.items() if member}
    if choice.spelling is not None:
        given["spelling"] = list(choice.spelling)
    if not given:
        return True
    return given


def _decoded(path: Path, name: str, stored: Any) -> Choice:
    if isinstance(stored, bool):
        return Choice(wanted=stored)
    if not isinstance(stored, dict) or not all(isinstance(stored.get(key, []), list) for key in ("keeps", "handsOn")):
        raise Error(f'{path}: each client under "to" for {name} should be true, false or an object of choices.')
    return Choice(
        enabled=not stored.get("disabled"),
        name=str(stored.get("name") or ""),
        native_only=bool(stored.get("nativeOnly")),
        inline=bool(stored.get("inlineSecrets")),
        forwards=not stored.get("noForwarding"),
        hands_on=tuple(map(str, stored.get("handsOn", []))),
        keeps=tuple(map(str, stored.get("keeps", []))),
        spelling=_decoded_spelling(stored.get("spelling")),
    )


def _decoded_spelling(stored: Any) -> Spelling | None:
    """No approval covers a choice, so a clone's must not be able to put any other word in a command line."""
    if not isinstance(stored, list):
        return None
    return tuple(word for word in (*YES_FLAGS, LATEST) if word in stored)
