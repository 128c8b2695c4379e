"""What holds a server back, and the one comparison that says whether a change would let it do more."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools

# A field that we do not know, and whose name says that it takes something away.
_SOUNDS_RESTRICTIVE = r"(?i)sandbox|exclude|include|disabled|omit|deny|denied|blocked"


class Confinement(NamedTuple):
    """A restriction that only one client can impose, such as a sandbox, as a field of its entry."""

    client: str  # The id of the client's dialect.
    key: str
    content: Any

    def __str__(self) -> str:
        owner = CLIENTS.get(self.client)
        return f"{owner.title}'s {self.key}" if owner else self.key


class Restrictions(NamedTuple):
    """Those that a server is meant to be under, or those that some client really puts it under."""

    enabled: bool = True
    policy: ToolPolicy = ToolPolicy()
    confinements: tuple[Confinement, ...] = ()
    provisos: tuple[str, ...] = ()  # Rules that only the client that has them can apply.

    @property
    def restricts(self) -> bool:
        """Whether a client that starts the server as it stands would let it do more."""
        return bool(self.policy.restricts or self.confinements or self.provisos)

    def narrowed_by(self, other: "Restrictions") -> "Restrictions":
        """Both at once."""
        return Restrictions(
            self.enabled and other.enabled,
            self.policy.narrowed_by(other.policy),
            (*self.confinements, *(each for each in other.confinements if each not in self.confinements)),
            tuple(dict.fromkeys((*self.provisos, *other.provisos))),
        )


def carried_by(server: Server) -> Restrictions:
    """What a server itself says, wherever it goes."""
    confinements = [each for client, fields in server.extras.items() for each in _confinements(client, fields)]
    return Restrictions(server.enabled, policy_of(server), tuple(confinements))


def policy_of(server: Server) -> ToolPolicy:
    """A server's policy, with the questions that stand among some client's own fields."""
    policy = server.policy
    for client, fields in server.extras.items():
        if client in CLIENTS:
            policy = policy.narrowed_by(ToolPolicy(ask_first=CLIENTS[client].asked_by(fields)))
    return policy


def enclosure_of(server: Server) -> Confinement | None:
    """What keeps a server's process from this machine. We have no way to start it like that."""
    for each in carried_by(server).confinements:
        if each.client in CLIENTS and each.key in CLIENTS[each.client].encloses:
            return each
    return None


def leaving(entry: Entry) -> Restrictions:
    """What must go with an entry that has been through `Client.with_tool_rules`."""
    by_settings = Restrictions(policy=entry.tool_rules, provisos=entry.provisos)
    return carried_by(entry.server).narrowed_by(by_settings) if entry.server else by_settings


def set_by(host: Host, client: Client, place: Place, name: str, server: Server) -> Restrictions:
    """What a client's settings say outright about a server of this name, whether or not it has the entry."""
    ruling = client.ruling(host, place, name)
    return Restrictions(not client.keeps_off(host, place, name, server), ruling.policy, provisos=ruling.provisos)


def in_force(host: Host, client: Client, place: Place, name: str, runs: Server) -> Restrictions:
    """What a client really imposes on an entry that it reads as `runs`. Its habit of asking counts here."""
    ruling = client.ruling(host, place, name, runs)
    own = runs.extras.get(client.dialect.id, {})
    in_entry = client.asked_by(own) | client.asked_in_entry(runs)
    return Restrictions(
        runs.enabled and not client.keeps_off(host, place, name, runs),
        ToolPolicy(runs.policy.denied | ruling.policy.denied, in_entry | ruling.confirmed),
        tuple(_confinements(client.dialect.id, own)),
        ruling.provisos,
    )


def lifted(wanted: Restrictions, got: Restrictions) -> list[str]:
    """Each way in which a server could do more under `got`. Nothing is wider than anything while it is off."""
    if not got.enabled:
        return []
    ways = []
    if not wanted.enabled:
        ways.append("it would be on, though it was turned off")
    if tools := wanted.policy.undenied_in(got.policy):
        ways.append(f"{_named(tools)} would no longer be hidden")
    if tools := wanted.policy.unasked_in(got.policy):
        ways.append(f"{_named(tools)} would run without asking")
    ways += [f"it would run without {each}" for each in wanted.confinements if each not in got.confinements]
    ways += [f"it would be free of {each}" for each in wanted.provisos if each not in got.provisos]
    return ways


def newly_waived(client: Client, before: Server | None, after: Server) -> list[str]:
    """The ways in which an entry would spare the client's questions where the one before it did not."""

    def waived(server: Server | None) -> Tools:
        return Tools.named(client.waived_by(server.extras.get(client.dialect.id, {})) if server else ())

    tools = waived(after).beyond(waived(before))
    return [f"a waiver in its entry would let {_named(tools)} run without asking"] if tools else []


def _confinements(client: str, fields: Mapping[str, Any]) -> Iterator[Confinement]:
    declared = (*CLIENTS[client].confines, *CLIENTS[client].encloses) if client in CLIENTS else ()
    for key, content in fields.items():
        if content and (key in declared or re.search(_SOUNDS_RESTRICTIVE, key)):
            yield Confinement(client, key, content)


def _named(tools: list[str]) -> str:
    return "its tools" if "*" in tools else ", ".join(tools)
