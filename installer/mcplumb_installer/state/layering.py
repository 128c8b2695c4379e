"""How the two canonical scopes combine in one project."""

from dataclasses import replace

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
    """A project entry with nothing but a switch and exposure is meant for the user entry of its name, as in Pi."""
    keys = entry.raw.keys() if entry.scope == "project" and isinstance(entry.raw, dict) else None
    if not keys or not keys <= {"enabled", "disabled", "exposure", "toolExposure"}:
        return None
    try:
        return DIALECT.read(entry.raw | {"command": "-"})
    except BadEntry:
        return None


def _adjusted(server: Server, change: Server) -> Server:
    """It needs no trust, since it can neither turn a server on nor bring back a hidden tool."""
    # The first pattern that matches decides, so the project's come first.
    kept = {tool: mode for tool, mode in server.tool_exposure.items() if tool not in change.tool_exposure}
    return replace(
        server.narrowed_by(change.policy),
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
        if entry.scope != "user" or not (server := entry.server):
            return entry
        if host.read(entry.place.path).get(off_here(host, entry.name)):
            server = replace(server, enabled=False)
        return entry._replace(server=_adjusted(server, changes[entry.name]) if entry.name in changes else server)

    return effective([as_here(e) for e in entries if not (e.scope == "project" and e.name in changes)])
