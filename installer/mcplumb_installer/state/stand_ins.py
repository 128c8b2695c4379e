"""What a stand-in starts: the project's entry of its name, as the folder that it is started in has that now.

A stand-in is the entry that we put in a client's local scope where the client would miss something in the project's
file. Since it holds no server of its own, it follows a pull, and each folder of a repository gets its own server.
"""

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import Invocation
from mcplumb_installer.launcher.entry import STAND_IN
from mcplumb_installer.launcher.run import start
from mcplumb_installer.locking import approval
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.secrets import signins, store
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust


def run(name: str, client_id: str) -> int:
    """Start the server that a stand-in stands for here, and give the exit status."""
    host = Host()
    try:
        invocation = invocation_for(host, name, client_id)
    except Error as error:
        raise Error(f"{name}: {error.message.rstrip('.')}.", error.hint) from None
    return start(host, invocation, ["--name", name, STAND_IN, client_id])


def invocation_for(host: Host, name: str, client_id: str) -> Invocation:
    """The server to start, and whose secrets it gets. Raises if the project no longer wants it started."""
    entry = CANONICAL.find(host, "project", name) if host.project else None
    if entry is None:
        raise Error("this project has no such server", "`mcp sync` in the project that had it clears this entry away.")
    server = entry.server
    if server is None:
        raise Error(f"its entry is not usable: {entry.problem}", "`mcp doctor` says more.")
    if not server.enabled:
        raise Error("it is disabled in this project", "`mcp sync` clears this entry away.")
    if server.stand_in is False and not server.shared:
        raise Error("this project keeps it for other clients", "`mcp sync` clears this entry away.")
    lock = lock_of(host, host.owner("project", name))
    server = server._replace(locked=bool(lock and lock.holds_code))

    if any(trust.approving_checkouts(host, name, server)):
        return Invocation(name, owner_for(host, name, server).realm, server)
    # The client knows nothing of locks, so its own approval cannot stand for a lock that has changed or gone.
    if not all(approval.is_approved(host, each.owner("project", name), lock) for each in trust.checkouts(host)):
        raise approval.unapproved()

    from mcplumb_installer.clients.table import client_named

    # Without a stand-in the client would start it, so we do too. Secrets and sign-ins wait for the user's approval.
    if server.shared and client_named(client_id).approves(host, name):
        return Invocation(name, "", server, gets_secrets=False)
    raise trust.untrusted()


def owner_for(host: Host, name: str, server: Server) -> Owner:
    """Whose secrets and sign-ins an approved stand-in gets: those of the nearest checkout that has any."""
    with_secrets = (each for each in trust.checkouts(host) if _has_credentials(each, name, server))
    return next(with_secrets, host).owner("project", name)


def _has_credentials(host: Host, name: str, server: Server) -> bool:
    owner = host.owner("project", name)
    return bool(store.items_of(host, owner)) or (server.remote and owner in signins.owners_with_sign_ins(host))
