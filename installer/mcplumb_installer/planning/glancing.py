"""Tell, without translating anything, that a copy is in step. Most are, and `status` and `doctor` look at all."""

import contextlib
from functools import cache
from itertools import product

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.dialect import Dialect
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.errors import Error
from mcplumb_installer.parts import parts_of
from mcplumb_installer.planning.garbling import garbled_by
from mcplumb_installer.planning.holdings import ids_in
from mcplumb_installer.planning.inheriting import inherited_by
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import gateway_of, reaches
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state import written
from mcplumb_installer.state.actual import is_canonical_file
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.desired import ServerId


class Glance:
    """Says yes only in the plainest case. For any other, ask `comparing.compare`."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._is_plain = cache(self._is_plain_server)

    def is_in_step(self, id: ServerId, entry: Entry) -> bool:
        """Whether a client's entry is a native one that we wrote, and says just what the canonical entry does."""
        planner, client = self._planner, entry.client
        desired, server = planner.before, planner.before.server(id)
        if server is None or entry.server is None or entry.launcher or entry.stands_in or entry.scope != id.scope:
            return False
        if client.prefers_others or is_canonical_file(planner.host, entry.place):  # It may need no entry at all.
            return False
        if desired.choice(id, client) not in (None, Choice()) or not self._is_plain(id):
            return False
        if not reaches(planner, desired, id, client) or gateway_of(planner, desired, id.scope, client):
            return False
        if parts_of(entry.server) != parts_of(_as_read_by(entry.place.dialect, server)):
            return False
        if not written.record_of(planner.host, id, client):
            return False
        if garbled_by(planner.host, client, server):
            return False
        translator = Translator(planner.host, client, entry.place)
        return translator.asks_nothing_more(server, entry.forwarded)

    def doubtful_names(self) -> list[str]:
        """The servers that have a copy, or are to have one, which is not plainly in step."""
        planner, host = self._planner, self._planner.host
        names = set()
        for scope, client in product(host.canonical_scopes(), CLIENTS.values()):
            with contextlib.suppress(Error):  # A file that cannot be read yields no decision.
                for id in ids_in(planner, planner.before, scope, client):
                    entry = client.find(host, *id)
                    if not (entry and self.is_in_step(id, entry)):
                        names.add(id.name)
        return list(names)

    def _is_plain_server(self, id: ServerId) -> bool:
        """Whether every client is to get it just as it stands."""
        intent = self._planner.before.intents[id]
        if intent.lock or intent.off_here or not (intent.server and intent.server.enabled):
            return False
        if intent.server.launcher or store.assigned(self._planner.host, self._planner.host.owner(*id)):
            return False
        return not inherited_by(self._planner.host, id, CANONICAL, tracked=False).restricts


def _as_read_by(dialect: Dialect, server: Server) -> Server:
    """A remote entry that has no type does not say which transport it speaks."""
    is_untyped = server.remote and dialect.types.get(server.transport) == ""
    return server._replace(transport=dialect.bare_url) if is_untyped else server
