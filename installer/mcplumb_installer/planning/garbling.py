"""Variables whose values a client damages as it expands them, for a copy in a project's file.

Any other copy starts through the launcher as soon as that is so. A tracked one must follow from the commit, so the
command that first gives the server to that client notes in the canonical entry that its copies use the launcher.
"""

import re
from collections.abc import Iterable, Iterator

from mcplumb_installer.clients.client import Client
from mcplumb_installer.host import Host
from mcplumb_installer.planning import operations
from mcplumb_installer.planning.step import Note
from mcplumb_installer.server import Server
from mcplumb_installer.state.desired import Desired, ServerId


def garbled_by(host: Host, client: Client, server: Server) -> list[str]:
    """The server's variables that this client would damage, with the values that they have here."""
    names = dict.fromkeys(ref.name for ref in server.references() if ref.kind == "env")
    return [name for name in names if re.search(client.corrupts, host.env.get(name, ""))]


def protected(host: Host, desired: Desired, id: ServerId, clients: Iterable[Client]) -> Desired:
    """Have a project's server use the launcher, if any of these clients would otherwise damage a value."""
    server = desired.server(id)
    if id.scope == "user" or server is None or server.launcher is not None:
        return desired
    if any(client.project and garbled_by(host, client, server) for client in clients):
        return operations.edit(desired, id, launcher=True)
    return desired


def on_garbling(host: Host, client: Client, name: str, server: Server) -> Iterator[Note]:
    """The note for a native entry whose variables this client would damage."""
    if names := ", ".join(garbled_by(host, client, server)):
        command = f"mcp sync {host.shell.quote(name)} --launcher"
        yield Note(f"{client.title} will damage the value of {names}. `{command}` prevents that.", "loss")
