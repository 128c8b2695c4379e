"""Which servers concern one client."""

from mcplumb_installer.clients.client import Client
from mcplumb_installer.host import Scope
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import gets_every_server
from mcplumb_installer.state import written
from mcplumb_installer.state.desired import Desired, ServerId


def ids_in(planner: Planner, desired: Desired, scope: Scope, client: Client) -> list[ServerId]:
    """The servers that a client is to have, and those of which it may have a copy left over."""
    host = planner.host
    takes_all = gets_every_server(planner, desired, scope, client)
    ids = [id for id in desired.ids(scope) if takes_all or desired.choice(id, client)]
    left_over = written.names_in(host, scope, client)
    if scope == "project" and (takes_all or ids):
        # Git may show one of these to be a copy, and a stand-in is always ours.
        own_scope: Scope = "local" if client.overrides_locally else "project"
        aliases = {choice.name for id in ids if (choice := desired.choice(id, client))}
        places = [place for place in client.places(host) if place.scope == own_scope]
        left_over += [name for place in places for name in client.names_at(host, place) if name not in aliases]
    return list(dict.fromkeys([*ids, *(ServerId(scope, name) for name in left_over)]))
