"""The servers of the canonical config that are fronted, kept in step with its files."""

import asyncio
from pathlib import Path

from mcplumb_gateway.backend import LISTS, Audience, Backend
from mcplumb_gateway.cache import identity
from mcplumb_gateway.log import explain, log
from mcplumb_gateway.naming import Narrowing
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.selection import select
from mcplumb_installer.server import Exposure, Server
from mcplumb_installer.state import trust
from mcplumb_installer.state.standing import standing
from mcplumb_verifier.tasks import Tasks


def modes_of(server: Server) -> set[Exposure]:
    """Those that its tools can have, whatever they turn out to be."""
    default, by_tool = server.modes()
    return {default or "codemode", *by_tool.values()}


def scripts_wanted(host: Host) -> bool:
    """`autoEnableCodemode`, beside `mcpServers`. The project's overrules the user's."""
    settings = [host.read(place.path).get(("autoEnableCodemode",)) for place in CANONICAL.places(host)]
    return next((setting for setting in reversed(settings) if isinstance(setting, bool)), True)


class Fleet:
    def __init__(self, folder: Path, audience: Audience, narrowing: Narrowing, client: str) -> None:
        self.folder, self.narrowing = folder, narrowing
        self.backends: dict[str, Backend] = {}
        self.scripts_wanted = True
        self._audience, self._client = audience, client
        self._config_problems: list[str] = []
        self._stamps: dict[Path, object] = {}
        self._closing = Tasks()

    @property
    def problems(self) -> list[str]:
        """Why something that the config asks for is not on offer."""
        return self._config_problems + [explain(b.problem) for b in self.backends.values() if b.problem]

    def follow_config(self) -> bool:
        """Whether a file has changed. One that does not parse, as in mid-edit, leaves all as it was."""
        if self._stamps and all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return False
        host = Host(self.folder)
        # Stamped before they are read, so that no edit can slip in between.
        watched = [place.path for place in CANONICAL.places(host)] + [trust.folder(host), store.index_path(host)]
        self._stamps = {path: _stamp(path) for path in watched}
        known = self._config_problems
        try:
            self._adopt(host)
        except Error as error:
            self._config_problems = [mask(explain(error))]
        for problem in self._config_problems:
            if problem not in known:
                log(problem)
        return True

    async def close(self) -> None:
        self._retire(self.backends)
        await asyncio.shield(self._closing.wait())

    def _adopt(self, host: Host) -> None:
        entries, backends, problems = select(host), {}, []
        names = [entry.name for entry in entries]
        for entry in (entry for entry in entries if self.narrowing.may_keep(entry.name, names) and self._fronts(entry)):
            if report := standing(host, entry):
                problems += [explain(Error(f"{entry.name}: {report.detail}", report.hint))] if report.detail else []
                continue
            backend = self.backends.get(entry.name)
            if backend and entry.server and backend.cache.identity == identity(host, entry):
                backend.server = entry.server
            else:
                backend = Backend(host, entry, self._audience)
            backends[entry.name] = backend
        self._retire({name: old for name, old in self.backends.items() if backends.get(name) is not old})
        self.backends, self._config_problems, self.scripts_wanted = backends, problems, scripts_wanted(host)
        for kind in LISTS:
            self._audience.on_change(kind)

    def _fronts(self, entry: Entry) -> bool:
        if (server := entry.server) is None:
            return True  # Its fault is worth reporting.
        for_others = self._client and server.only_clients and self._client not in server.only_clients
        return not (for_others or is_gateway(server) or modes_of(server) == {"hidden"})

    def _retire(self, backends: dict[str, Backend]) -> None:
        for backend in backends.values():
            self._closing.spawn(backend.close())


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
