"""The terms on which the gateway serves a client. Planning and the running gateway both go by them."""

from mcplumb_installer.clients import restrictions
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.restrictions import Restrictions
from mcplumb_installer.clients.rules import Ruling
from mcplumb_installer.files.edits import edit, foresee
from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import NAME
from mcplumb_installer.server import Server
from mcplumb_installer.state import written
from mcplumb_installer.state.desired import ServerId
from mcplumb_installer.tool_policy import Tools, as_models_see_it


def behind_the_gateway(host: Host, client: Client, id: ServerId, server: Server) -> Restrictions:
    """A server's own restrictions, and those that the client would put it under if it started it itself."""
    host = _without_our_switch(host, client, id)
    place = client.place(host, id.scope)
    terms = restrictions.carried_by(server).narrowed_by(restrictions.set_by(host, client, place, id.name, server))
    own = client.find(host, place.scope, id.name)
    if own and own.server and own.client is client:
        return terms.narrowed_by(restrictions.carried_by(own.server))
    return terms


def on_the_gateway(host: Host, client: Client) -> Ruling:
    """What a client does with the gateway's own tools."""
    narrowest_first = (client.find(host, scope, NAME) for scope in reversed(host.scopes))
    found = next((entry for entry in narrowest_first if entry), None)
    place = found.place if found else client.place(host, "user")
    gateway = found.server if found and found.server else Server()
    ruling = client.ruling(host, place, NAME, gateway)
    confirmed = restrictions.in_force(host, client, place, NAME, gateway).policy.ask_first
    return Ruling(ruling.policy.narrowed_by(gateway.policy), confirmed)


def beyond_the_gateway(terms: Restrictions) -> str:
    """A restriction that the gateway has no way to impose, if there is one."""
    limits = [*terms.confinements, *terms.provisos]
    return str(limits[0]) if limits else ""


def why_outside(host: Host, client: Client, id: ServerId, server: Server) -> str:
    """Why a server is to keep its own entry in a client that has the gateway. Empty if it need not."""
    terms = behind_the_gateway(host, client, id, server)
    if limit := beyond_the_gateway(terms):
        return f"the gateway cannot keep {limit}"
    its_tools = Tools.named([f"mcp__{as_models_see_it(id.name).replace('-', '_')}__*"])
    if terms.policy.ask_first and its_tools.beyond(on_the_gateway(host, client).confirmed):
        return f"{client.title} would not ask before a tool of the gateway's"
    return ""


def runs_outside(host: Host, client: Client, id: ServerId, server: Server) -> bool:
    """Whether a server has to stay outside the gateway, and the client does start it by an entry of its own."""
    entries = (client.find(host, scope, id.name) for scope in host.scopes)
    has_an_entry = any(entry and entry.server and entry.server.enabled for entry in entries)
    return has_an_entry and bool(why_outside(host, client, id, server))


def _without_our_switch(host: Host, client: Client, id: ServerId) -> Host:
    """We turn a server off in a client that would start it beside the gateway. That is no choice of the user's."""
    if client.project_switch is None or not written.is_set_aside(host, id):
        return host
    path, keys = client.project_switch(host, id.name)
    return host.with_documents(foresee(host.read, edit(host.read(path), keys, None)))
