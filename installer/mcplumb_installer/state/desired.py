"""Desired: each server, and the clients that should have it. It is what the user has asked for."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple, Self

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.locking.lockfile import UNLOCKED, Lock, lock_path, members_of, read_lock
from mcplumb_installer.server import Server
from mcplumb_installer.state import choices
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.layering import off_here

# What the user has said about locking a server. "anew" is to lock it afresh, though its entry asks for the same.
LockChoice = Literal["", "on", "off", "anew"]


class ServerId(NamedTuple):
    """A server of the canonical config, as seen from one project."""

    scope: Scope
    name: str


class Intent(NamedTuple):
    """All that the user has said about one server."""

    server: Server | None  # None for an entry that cannot be read as one.
    choices: Mapping[str, Choice] = {}  # By client id.
    off_here: bool = False  # It is a user's server that is turned off in this project.
    # Changes to its stored secrets, by variable. None erases one.
    secrets: Mapping[str, str | None] = {}
    lock: Lock | None = None  # What `mcp.lock` has for it.
    locking: LockChoice = ""
    entry: Entry | None = None  # Where it was read from, if it is not new.

    def __repr__(self) -> str:
        return "Intent(...)"  # It may hold secrets.


class Desired(NamedTuple):
    """The canonical config of both scopes. Operations make a new one, and a plan makes the files agree with it."""

    intents: Mapping[ServerId, Intent]
    synced: frozenset[tuple[Scope, str]]  # The clients that get every server of a scope, by scope and client id.
    # The gateway entries that are being added or, with None, removed. Otherwise a client's file is the only record.
    gateways: Mapping[tuple[Scope, str], Server | None] = {}

    @classmethod
    def read(cls, host: Host, scopes: Collection[Scope] = ("user", "project")) -> Self:
        """What the files say now of the servers of these scopes."""
        intents = {}
        entries = [entry for scope in scopes for entry in CANONICAL.entries(host, scope)]
        for entry in entries:
            is_off_here = entry.scope == "user" and bool(host.read(entry.place.path).get(off_here(host, entry.name)))
            chosen = choices.read(host, entry.scope, entry.name)
            locks = host.read(lock_path(host, host.owner(entry.scope, entry.name)))
            intents[ServerId(entry.scope, entry.name)] = Intent(
                entry.server,
                chosen,
                is_off_here,
                lock=read_lock(locks, entry.name),
                locking="off" if members_of(locks).get(entry.name) == UNLOCKED else "",
                entry=entry,
            )
        synced = {(scope, client) for scope in host.canonical_scopes() for client in choices.synced(host, scope)}
        return cls(intents, frozenset(synced))

    def server(self, id: ServerId) -> Server | None:
        """The server of this id, if there is one and it can be read."""
        intent = self.intents.get(id)
        return intent.server if intent else None

    def choice(self, id: ServerId, client: Client) -> Choice | None:
        """What the user has said about this server in this client, if anything."""
        intent = self.intents.get(id)
        return intent.choices.get(client.id) if intent else None

    def ids(self, scope: Scope) -> list[ServerId]:
        """Those of one scope, in the order of its file."""
        return [id for id in self.intents if id.scope == scope]

    def aliases(self) -> dict[tuple[str, str], ServerId]:
        """The servers that a client knows by another name, by the client's id and that name."""
        return {
            (client, choice.name): id
            for id, intent in self.intents.items()
            for client, choice in intent.choices.items()
            if choice.name
        }

    def with_intent(self, id: ServerId, intent: Intent | None) -> Self:
        """A copy with one server's intent replaced, or with None removed."""
        intents = dict(self.intents)
        if intent is None:
            intents.pop(id, None)
        else:
            intents[id] = intent
        return self._replace(intents=intents)
