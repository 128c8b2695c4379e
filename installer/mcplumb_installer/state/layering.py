"""How the two canonical scopes combine in one project."""

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.client import Entry, effective
from mcplumb_installer.errors import BadEntry
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server


def off_here(host: Host, name: str) -> Keys:
    """Where the user file notes that one of its servers is off in this project."""
    return off_in(str(host.root), name)


def off_in(root: str, name: str) -> Keys:
    """The same, for any project."""
    return ("mcplumb", "offIn", root, Item("", name))


def projects_without(host: Host, name: str) -> list[str]:
    """The projects in which a user's server is off."""
    path = CANONICAL.place(host, "user").path
    roots = CANONICAL.container_at(host, path, ("mcplumb", "offIn"))
    return [root for root in roots if host.read(path).get(off_in(root, name))]


def adjustment(entry: Entry) -> Server | None:
    """What a project entry with nothing but a switch and exposure says of the user entry of its name, as in Pi."""
    if entry.scope != "project" or not isinstance(entry.raw, dict) or not entry.raw:
        return None
    if not entry.raw.keys() <= {"enabled", "disabled", "exposure", "toolExposure"}:
        return None
    try:
        return DIALECT.read(entry.raw | {"command": "-"})  # Any command will do, to make it a whole entry.
    except BadEntry:
        return None


def _adjusted(server: Server, change: Server) -> Server:
    """A user's server under a project's adjustment, which needs no trust since it can only take away."""
    # The first pattern that matches decides, so the project's come first.
    kept = {tool: mode for tool, mode in server.tool_exposure.items() if tool not in change.tool_exposure}
    return server.narrowed_by(change.policy)._replace(
        enabled=server.enabled and change.enabled,
        exposure=change.exposure or server.exposure,
        tool_exposure={**change.tool_exposure, **kept},
    )


def active_entries(host: Host) -> list[Entry]:
    """Both scopes as they apply in this folder."""
    entries = CANONICAL.entries(host)
    users = {entry.name for entry in entries if entry.scope == "user"}
    changes = {entry.name: change for entry in entries if entry.name in users and (change := adjustment(entry))}

    def as_here(entry: Entry) -> Entry:
        server = entry.server
        if entry.scope != "user" or server is None:
            return entry
        if host.read(entry.place.path).get(off_here(host, entry.name)):
            server = server._replace(enabled=False)
        if entry.name in changes:
            server = _adjusted(server, changes[entry.name])
        return entry._replace(server=server)

    servers = [entry for entry in entries if entry.scope == "user" or entry.name not in changes]
    return effective([as_here(entry) for entry in servers])
