"""Every change that a user can ask for, as a function from one Desired to the next. They read and write no file."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.environment import needed_on_some_machines
from mcplumb_installer.clients.restrictions import carried_by
from mcplumb_installer.host import Scope
from mcplumb_installer.server import Server
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.desired import Desired, Intent, LockChoice, ServerId


def put(desired: Desired, id: ServerId, server: Server, secrets: Mapping[str, str] = {}) -> Desired:
    """Add a server, or give an existing one a new definition. It stays in the clients that it was in."""
    intent = desired.intents.get(id, Intent(None))
    if id.scope == "project" and secrets and server.launcher is None:
        # Tracked copies must not depend on who has stored what, so the commit says that they use the store.
        server = server._replace(launcher=True)
    server = _placed(id, server, intent.server)
    return desired.with_intent(id, intent._replace(server=server, secrets={**intent.secrets, **secrets}))


def edit(desired: Desired, id: ServerId, **fields: Any) -> Desired:
    """Change some of a server's fields."""
    intent = desired.intents[id]
    assert intent.server
    server = _placed(id, intent.server._replace(**fields), intent.server)
    return desired.with_intent(id, intent._replace(server=server))


def set_apart_if_restricted(desired: Desired, id: ServerId) -> Desired:
    """Put an entry that was restricted by hand where any other operation would have put it."""
    return edit(desired, id)


def _placed(id: ServerId, server: Server, earlier: Server | None) -> Server:
    """A restricted server stands apart in the project's file, whose readers would start it without its restrictions."""
    if id.scope == "user":
        return server._replace(shared=True, stand_in=None)
    if carried_by(server).restricts:
        return server._replace(shared=False)
    was_apart_only_for_that = earlier and carried_by(earlier).restricts and server.stand_in is None
    return server._replace(shared=True) if was_apart_only_for_that else server


def is_for_stand_ins(server: Server) -> bool:
    """Whether a server is meant for the client that reads the project's file as its own, on everyone's machine."""
    if server.shared:
        return True
    return carried_by(server).restricts if server.stand_in is None else server.stand_in


def tell_the_team(desired: Desired, id: ServerId, client: Client, *, wanted: bool) -> Desired:
    """Note in the project's file whether a client gets an unshared server, if its choices stay on this machine."""
    server = desired.server(id)
    if server is None or server.shared or not client.overrides_locally or is_for_stand_ins(server) == wanted:
        return desired
    return edit(desired, id, stand_in=wanted)


def remove(desired: Desired, id: ServerId) -> Desired:
    """Take a server out of the config, and so out of every client."""
    return desired.with_intent(id, None)


def relocate(desired: Desired, old: ServerId, new: ServerId, server: Server, secrets: Mapping[str, str]) -> Desired:
    """Give a server another name or scope. Its `secrets` are stored afresh under the new id."""
    intent = desired.intents[old]
    choices = dict(intent.choices)
    if old.name != new.name:
        choices = {client: choice._replace(name="") for client, choice in choices.items()}
    moved = Intent(None, choices, intent.off_here and new.scope == "user", lock=intent.lock, locking=intent.locking)
    desired = remove(desired, old).with_intent(new, moved)
    return put(desired, new, server, secrets)


def set_secret(desired: Desired, id: ServerId, variable: str, secret: str | None) -> Desired:
    """Store a secret for a server, or with None erase it."""
    intent = desired.intents[id]
    return desired.with_intent(id, intent._replace(secrets={**intent.secrets, variable: secret}))


def set_locking(desired: Desired, id: ServerId, choice: LockChoice) -> Desired:
    """Have a server locked, or left out of the lock."""
    return desired.with_intent(id, desired.intents[id]._replace(locking=choice))


def switch_here(desired: Desired, id: ServerId, *, on: bool) -> Desired:
    """Turn a user's server off, or back on, in this project alone."""
    return desired.with_intent(id, desired.intents[id]._replace(off_here=not on))


def choose(desired: Desired, id: ServerId, client: Client, **said: Any) -> Desired:
    """Say something about a server in one client, as fields of `Choice`. Unless told not to, the client gets it."""
    intent = desired.intents[id]
    choice = intent.choices.get(client.id, Choice())._replace(**{"wanted": True, **said})
    choices = {**intent.choices, client.id: choice}
    if choice == Choice() and (id.scope, client.id) in desired.synced:
        del choices[client.id]  # It goes without saying.
    return desired.with_intent(id, intent._replace(choices=choices))


def send_to(desired: Desired, id: ServerId, client: Client) -> Desired:
    """Give a server to a client, even if it was limited to others."""
    server = desired.server(id)
    if server and server.only_clients and client.id not in server.only_clients:
        desired = edit(desired, id, only_clients=(*server.only_clients, client.id))
    return choose(tell_the_team(desired, id, client, wanted=True), id, client)


def take_from(desired: Desired, id: ServerId, client: Client) -> Desired:
    """Have a client do without a server."""
    return choose(tell_the_team(desired, id, client, wanted=False), id, client, wanted=False)


def hand_on(desired: Desired, id: ServerId, client: Client, variables: Collection[str]) -> Desired:
    """Have a client's copy hand on those of these variables that the server's runner needs, whoever writes it."""
    server, choice = desired.server(id), desired.choice(id, client) or Choice()
    if server is None or not (client.skips_unset and choice.wanted and choice.forwards):
        return desired
    needed = [name for name in needed_on_some_machines(server) if name in variables and name not in server.env]
    new = [name for name in needed if name not in choice.hands_on]
    return choose(desired, id, client, hands_on=(*choice.hands_on, *new)) if new else desired


def limit(desired: Desired, id: ServerId, clients: Sequence[Client]) -> Desired:
    """Keep a server out of every client but these."""
    return edit(desired, id, only_clients=tuple(client.id for client in clients))


def sync_all_to(desired: Desired, scope: Scope, client: Client) -> Desired:
    """Have a client get every server of a scope from now on, those that were taken from it too."""
    desired = desired._replace(synced=desired.synced | {(scope, client.id)})
    for id in desired.ids(scope):
        if desired.choice(id, client):
            desired = choose(desired, id, client)
    return desired


def set_gateway(desired: Desired, scope: Scope, client: Client, gateway: Server | None) -> Desired:
    """Have a client get a scope's servers through this gateway entry, or with None as copies again."""
    return desired._replace(gateways={**desired.gateways, (scope, client.id): gateway})
