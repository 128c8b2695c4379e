"""Variables whose values a client damages as it expands them, for a copy in a project's file.

Any other copy starts through the launcher as soon as that is so. A tracked one must follow from the commit, and so
from what the canonical entry says. The command that writes a new entry can have it say so. Any other only refuses.
"""

import re
from collections.abc import Iterable, Iterator

from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.planning import operations
from mcplumb_installer.planning.routes import Copy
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


def refuse_damage(copy: Copy) -> None:
    """Refuse a new entry in a project's file that would not work here, unless the user has ruled the launcher out."""
    if not copy.is_tracked or copy.native_only or copy.translation.launcher_for:
        return
    if names := ", ".join(garbled_by(copy.host, copy.client, copy.translation.runs)):
        command = f"mcp sync {copy.host.shell.quote(copy.owner.name)} --to {copy.client.id}"
        raise Error(
            f"{copy.client.title} would damage the value that {names} has on this machine",
            f"`{command} --launcher` prevents that. With --native-only in its place, it is written all the same.",
        )


def on_garbling(host: Host, client: Client, name: str, server: Server) -> Iterator[Note]:
    """The note for a native entry whose variables this client would damage."""
    if names := ", ".join(garbled_by(host, client, server)):
        command = f"mcp sync {host.shell.quote(name)} --launcher"
        yield Note(f"{client.title} will damage the value of {names}. `{command}` prevents that.", "loss")
