"""Tell, without translating anything, that a copy is in step. Most are, and `status` looks at every one."""

from functools import cache

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.parts import parts_of
from mcplumb_installer.planning.inheriting import inherited_by
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import gateway_of, reaches
from mcplumb_installer.secrets import store
from mcplumb_installer.state import written
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.desired import ServerId


class Glance:
    """Says yes only in the plainest case. For any other, ask `comparing.compare`."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._is_plain = cache(self._is_plain_server)

    def is_in_step(self, id: ServerId, entry: Entry) -> bool:
        """Whether a client's entry is one that we wrote, and says just what the canonical entry does."""
        planner, client = self._planner, entry.client
        desired, server = planner.before, planner.before.server(id)
        if server is None or entry.server is None or entry.stands_in or entry.scope != id.scope:
            return False
        if desired.choice(id, client) not in (None, Choice()) or not self._is_plain(id):
            return False
        if not reaches(planner, desired, id, client) or gateway_of(planner, desired, id.scope, client):
            return False
        if parts_of(entry.server) != parts_of(server) or not written.record_of(planner.host, id, client):
            return False
        owner = planner.host.owner(*id)
        if entry.launcher:
            return entry.owner == owner and not entry.stale_launcher
        return not (server.launcher or store.assigned(planner.host, owner))

    def _is_plain_server(self, id: ServerId) -> bool:
        """Whether every client is to get it just as it stands."""
        intent = self._planner.before.intents[id]
        if intent.lock or intent.off_here or not (intent.server and intent.server.enabled):
            return False
        return not inherited_by(self._planner.host, id, CANONICAL, tracked=False).restricts
