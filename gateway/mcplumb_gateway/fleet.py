"""The servers of the canonical config that are fronted, kept in step with its files."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from mcplumb_gateway.backend import Audience, Backend
from mcplumb_gateway.cache import identity
from mcplumb_gateway.lists import LISTS
from mcplumb_gateway.log import explain, log
from mcplumb_gateway.naming import Narrowing
from mcplumb_installer.checking import lock_for
from mcplumb_installer.clients import restrictions
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.restrictions import Restrictions
from mcplumb_installer.clients.rules import Ruling
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Stamp, stamp_of
from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.planning import fronting
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.selection import select
from mcplumb_installer.server import Exposure, Server
from mcplumb_installer.state import choices, trust
from mcplumb_installer.state.desired import ServerId
from mcplumb_installer.state.unstarted import why_not_started
from mcplumb_verifier.tasks import Tasks


def modes_of(server: Server) -> set[Exposure]:
    """The exposures that a server's tools can have, whatever they turn out to be."""
    default, by_tool = server.modes()
    modes = {default or "codemode", *by_tool.values()}
    if server.policy.ask_first and modes != {"hidden"}:
        modes.add("direct")  # A client asks about a tool only if it is called by its own name.
    return modes


def scripts_wanted(host: Host) -> bool:
    """Whether scripts are offered: `autoEnableCodemode`, beside `mcpServers`. The project's overrules the user's."""
    wanted = True
    for place in CANONICAL.places(host):
        setting = host.read(place.path).get(("autoEnableCodemode",))
        if isinstance(setting, bool):
            wanted = setting
    return wanted


class Fleet:
    """The backends that one client gets in one project."""

    def __init__(self, folder: Path, audience: Audience, narrowing: Narrowing, client: str) -> None:
        self.folder = folder
        self.narrowing = narrowing
        self.backends: dict[str, Backend] = {}
        self.scripts_wanted = True
        self.ruling = Ruling()  # What the client does with our tools. One that we do not know may never ask.
        self._audience = audience
        self._client = CLIENTS.get(client)
        self._host = Host(folder)
        self._config_problems: list[str] = []
        self._stamps: dict[Path, Stamp | None] = {}
        self._closing = Tasks()

    @property
    def problems(self) -> list[str]:
        """Why something that the config asks for is not on offer."""
        failures = (backend.problem or backend.withheld for backend in self.backends.values())
        return self._config_problems + [explain(failure) for failure in failures if failure]

    def follow_config(self) -> bool:
        """Take in any change to the files, and say whether there was one.

        A file that does not parse, as in mid-edit, leaves all as it was.
        """
        watched = [*self._stamps, *self._watched()]
        # Stamped before they are read, so that no edit can slip in between.
        stamps = {path: stamp_of(path) for path in watched}
        if stamps == self._stamps:
            return False
        self._stamps = stamps
        self._host = Host(self.folder)
        known = self._config_problems
        try:
            self._adopt(self._host)
        except Error as error:
            self._config_problems = [mask(explain(error))]
        for problem in self._config_problems:
            if problem not in known:
                log(problem)
        return True

    async def close(self) -> None:
        """End every server."""
        self._retire(self.backends)
        await asyncio.shield(self._closing.wait())

    def _watched(self) -> Iterator[Path]:
        """Every file that was read last time, and those that may have appeared since."""
        host = self._host
        yield from (place.path for place in CANONICAL.places(host))
        yield from (trust.folder(host), store.index_path(host), *host.documents)
        if self._client:
            yield from (place.path for place in self._client.find_places(host))
            yield from self._client.rulebook.paths(host)

    def _adopt(self, host: Host) -> None:
        entries = select(host)
        names = [entry.name for entry in entries]
        ruling = fronting.on_the_gateway(host, self._client) if self._client else Ruling()
        served: list[tuple[Entry, Server]] = []
        problems = []
        for entry in entries:
            if not self.narrowing.may_keep(entry.name, names) or not self._fronts(entry):
                continue
            if report := why_not_started(host, entry):
                if report.detail:
                    problems.append(explain(Error(f"{entry.name}: {report.detail}", report.hint)))
                continue
            assert entry.server
            terms = self._terms(host, entry)
            server = entry.server._replace(policy=terms.policy)
            if not terms.enabled or modes_of(server) == {"hidden"} or self._is_rightly_outside(host, entry, terms):
                continue
            if limit := fronting.beyond_the_gateway(terms):
                problems.append(f"{entry.name}: it stays outside the gateway, which cannot keep {limit}.")
                continue
            if terms.policy.ask_first and not ruling.confirmed:
                problems.append(f"{entry.name}: some tools are withheld, since this client would not ask before them.")
            served.append((entry, server))

        backends = {entry.name: self._backend_for(host, entry, server) for entry, server in served}
        self._retire({name: old for name, old in self.backends.items() if backends.get(name) is not old})
        self.backends = backends
        self._config_problems = problems
        self.scripts_wanted = scripts_wanted(host)
        self.ruling = ruling
        for kind in LISTS:
            self._audience.on_change(kind)

    def _fronts(self, entry: Entry) -> bool:
        """Whether an entry is meant for this gateway at all."""
        server = entry.server
        if server is None:
            return True  # Its fault is worth reporting.
        if self._client and not choices.allows(server, self._client):
            return False
        return not is_gateway(server) and modes_of(server) != {"hidden"}

    def _terms(self, host: Host, entry: Entry) -> Restrictions:
        """All that holds a server back in the client that we serve."""
        assert entry.server
        if self._client is None:
            return restrictions.carried_by(entry.server)
        choice = choices.read(host, entry.scope, entry.name).get(self._client.id)
        if choice and not (choice.wanted and choice.enabled):
            return Restrictions(enabled=False)
        return fronting.behind_the_gateway(host, self._client, ServerId(entry.scope, entry.name), entry.server)

    def _is_rightly_outside(self, host: Host, entry: Entry, terms: Restrictions) -> bool:
        """Whether the client starts it by itself, or is not the one that can confine it. Neither is a fault of ours."""
        assert entry.server
        if self._client is None or not terms.restricts:
            return False
        id = ServerId(entry.scope, entry.name)
        return bool(terms.confinements) or fronting.runs_outside(host, self._client, id, entry.server)

    def _backend_for(self, host: Host, entry: Entry, server: Server) -> Backend:
        """An entry's backend. One that is running goes on, under the new policy, unless its launch has changed."""
        backend = self.backends.get(entry.name)
        if backend is None or backend.cache.identity != identity(host, entry):
            backend = Backend(host, entry, self._audience)
        backend.server = server
        backend.lock = lock_for(host, entry)
        return backend

    def _retire(self, backends: dict[str, Backend]) -> None:
        for backend in backends.values():
            self._closing.spawn(backend.close())
