"""Every server on the machine, and how it stands in each client. Only `connect` starts anything."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.elsewhere import Origin, outsiders
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.doctor.secrets import literal_secrets
from mcplumb_installer.errors import BadFile, Error, near_miss
from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.parts import STORED_SECRET, TOOL_FILTER, differences
from mcplumb_installer.planning import missing
from mcplumb_installer.planning.comparing import Comparison, compare, needs_rewriting
from mcplumb_installer.planning.digests import with_references
from mcplumb_installer.planning.fronting import behind_the_gateway
from mcplumb_installer.planning.glancing import Glance
from mcplumb_installer.planning.holdings import ids_in
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import Route, gateway_place
from mcplumb_installer.planning.twins import Twins, own_entries, twin_groups
from mcplumb_installer.server import Server
from mcplumb_installer.sources.placeholders import has_placeholder
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.state import pins
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.layering import adjustment
from mcplumb_installer.state.unstarted import why_not_started
from mcplumb_verifier.report import Report

if TYPE_CHECKING:
    from mcplumb_installer.checking import Watcher

State = Literal["in-step", "behind", "edited", "conflict", "off", "unmanaged", "provided"]

_STATES: dict[str, State] = {
    "keep": "in-step",
    "adopt": "in-step",
    "push": "behind",
    "pull": "edited",
    "merge": "edited",
    "conflict": "conflict",
}


class Cell(NamedTuple):
    """One server in one client."""

    client: Client
    name: str  # In the client.
    file: Path
    state: State
    route: Route = "entry"
    entry: Entry | None = None  # In the client's own file.
    differs: tuple[str, ...] = ()  # The parts in which it is not like the canonical entry, or like its first twin.
    misses: tuple[str, ...] = ()  # What it runs without, because a plain entry cannot give it that.
    native_only: bool = False  # The user has chosen to do without the launcher here, as `eject` does.
    origin: Origin | None = None
    report: Report | None = None  # Of a handshake with this very entry.

    @property
    def runs(self) -> bool:
        """Whether the client would start the server."""
        if self.state == "off":
            return False
        if self.entry:
            return not _is_off(self.entry)
        return self.route in ("shared", "gateway")

    @property
    def unset_variables(self) -> list[str]:
        """The stored secrets that it misses, which the client could as well find in its environment."""
        return [part.removeprefix(f"{STORED_SECRET} ") for part in self.misses if part.startswith(STORED_SECRET)]

    @property
    def other_misses(self) -> list[str]:
        """What it misses that no variable could give it."""
        return [part for part in self.misses if not part.startswith(STORED_SECRET)]

    @property
    def needs_own_check(self) -> bool:
        """Whether it is no true copy. A provided server is never started: only its client knows its variables."""
        return self.state in ("behind", "edited", "conflict", "unmanaged")


class Row:
    """One server, under whatever names the clients have for it."""

    def __init__(
        self,
        host: Host,
        id: ServerId,
        entry: Entry | None = None,
        cells: Iterable[Cell] = (),
        report: Report | None = None,
    ) -> None:
        self.host = host  # As seen from the server's project.
        self.id = id
        self.entry = entry  # The canonical one.
        self.cells = list(cells)
        self.report = report  # What a handshake showed, or why there could be none.
        self.tool_news = ""  # A sentence, if the handshake showed other tools than the approved ones.

    @property
    def project(self) -> Path | None:
        """The folder that it belongs to, unless it is the user's."""
        return None if self.id.scope == "user" else self.host.root

    def advice(self, cell: Cell) -> str:
        """The next step for a client that runs it without something."""
        if not (cell.misses and self.entry and self.entry.server):
            return ""
        return missing.advice(self.host, self.id, self.entry.server, cell.client, cell.entry, cell.misses)

    @cached_property
    def written_out(self) -> dict[Path, list[str]]:
        """The files that hold one of its secrets as plain text, each with the keys concerned."""
        entries = [entry for entry in (self.entry, *(cell.entry for cell in self.cells)) if entry]
        if self.entry and self.entry.server and not self._keys_with_secrets(self.entry):
            # A copy with the very same values has none either, and the search is slow.
            harmless = self.entry.server.values()
            entries = [entry for entry in entries if entry.server is None or entry.server.values() != harmless]
        found = {entry.place.path: self._keys_with_secrets(entry) for entry in entries}
        return {path: keys for path, keys in found.items() if keys}

    def has_misplaced_secrets(self) -> bool:
        """Whether `adopt` would move any of those to the store."""
        if not self.written_out:
            return False
        from mcplumb_installer.planning.written_out import misplaced_secrets  # Most machines have none.

        secrecy = self.entry.server.secrecy if self.entry and self.entry.server else {}
        entries = [self.entry, *(cell.entry for cell in self.cells if cell.origin is None)]
        holders = [entry for entry in entries if entry and entry.place.path in self.written_out]
        return any(misplaced_secrets(entry, secrecy) for entry in holders)

    def has_only_private_secrets(self) -> bool:
        """Whether those files are all clients' own, which only the user can read. There a secret may stay."""
        private = {cell.file for cell in self.cells if cell.entry and cell.entry.scope != "project"}
        return all(path in private and is_private(path) for path in self.written_out)

    def _keys_with_secrets(self, entry: Entry) -> list[str]:
        literals = literal_secrets(self.host, entry).items()
        keys = [literal.key for text, literal in literals if literal.sure and not has_placeholder(text)]
        return list(dict.fromkeys(keys))

    def tokens(self, cell: Cell) -> int | None:
        """What its tools take of a model's context in one client, if we have ever seen them."""
        if TOOL_FILTER in cell.misses:
            return None  # It has more tools there than any handshake of ours shows.
        for report in (cell.report, self.report if self.entry else None):
            if report and report.status == "ok":
                return pins.token_cost(report.definitions)
        return self._approved_tokens

    @cached_property
    def _approved_tokens(self) -> int | None:
        if not (self.entry and self.entry.owner and self.entry.server):
            return None
        tools = pins.approved(self.host, self.entry.owner, self.entry.server)
        return None if tools is None else pins.token_cost(tools)


class Overview(NamedTuple):
    """What `status` shows."""

    host: Host
    rows: list[Row]
    errors: list[Error]  # One for each file that cannot be read.

    @property
    def clients(self) -> list[Client]:
        """Those that have any of the servers."""
        present = {cell.client for row in self.rows for cell in row.cells}
        return [client for client in CLIENTS.values() if client in present]

    @property
    def has_failures(self) -> bool:
        """Whether any server failed its handshake, or is not what was locked."""
        reports = [row.report for row in self.rows] + [cell.report for row in self.rows for cell in row.cells]
        return any(report and report.status in ("failed", "changed") for report in reports)

    def connect(self, *, timeout: float | None = None, watcher: "Watcher | None" = None) -> None:
        """Shake hands with each canonical entry, and with each client's entry that is not a true copy of one."""
        for host in dict.fromkeys(row.host for row in self.rows):
            _connect(host, [row for row in self.rows if row.host is host], timeout, watcher)

    def context_costs(self) -> dict[Client, list[int | None]]:
        """The cost of each server that a client declares in this folder. The gateway keeps its servers' tools back."""
        costs: dict[Client, dict[str, int | None]] = {}
        here = [row for row in self.rows if row.project in (None, self.host.root)]
        for row in here:
            for cell in row.cells:
                is_another_profiles = cell.origin and cell.origin.is_the_users_own
                if cell.runs and cell.route != "gateway" and not is_another_profiles:
                    costs.setdefault(cell.client, {})[cell.name] = row.tokens(cell)  # The narrower scope comes last.
        return {client: list(costs[client].values()) for client in self.clients if client in costs}


def overview(host: Host, names: Sequence[str] = (), *, all_projects: bool = False) -> Overview:
    """The user's servers and this project's, or those of every project that a client remembers."""
    errors: list[Error] = []
    rows = _rows(host, host.canonical_scopes(), errors)
    if all_projects:
        from mcplumb_installer.state.projects import other_projects

        for there in other_projects(host):
            rows += _rows(there, ["project"], errors)
    distinct = {error.message: error for error in errors}
    return Overview(host, _only_named(rows, names), list(distinct.values()))


def row_of(host: Host, entry: Entry) -> Row | None:
    """The row of one canonical entry."""
    rows = _rows(host, [entry.scope], [])
    return next((row for row in rows if row.entry and row.id.name == entry.name), None)


def _connect(host: Host, rows: Sequence[Row], timeout: float | None, watcher: "Watcher | None") -> None:
    from mcplumb_installer import checking

    entries = [row.entry for row in rows if row.entry]
    entries += [cell.entry for row in rows for cell in row.cells if cell.entry and cell.needs_own_check]
    checked = checking.check_entries(host, entries, timeout=timeout, watcher=watcher or checking.UNWATCHED)
    reports = {(entry.place.path, entry.keys): report for entry, report in zip(entries, checked, strict=True)}
    for row in rows:
        for index, cell in enumerate(row.cells):
            if cell.entry and cell.needs_own_check:
                row.cells[index] = cell._replace(report=reports[cell.entry.place.path, cell.entry.keys])
        if row.entry:
            row.report = reports[row.entry.place.path, row.entry.keys]
            row.tool_news = checking.tool_news(host, row.entry, row.report)
        else:
            row.report = next((cell.report for cell in row.cells if cell.report), row.report)


def _only_named(rows: list[Row], names: Sequence[str]) -> list[Row]:
    def names_of(row: Row) -> set[str]:
        return {row.id.name, *(cell.name for cell in row.cells)}

    known = {name for row in rows for name in names_of(row)}
    for name in names:
        if name not in known:
            hint = f"{near_miss(name, known)}`mcp status` shows them all."
            raise Error(f"No client has a server called {name}.", hint)
    return [row for row in rows if not names or names_of(row) & set(names)]


def _rows(host: Host, scopes: Sequence[Scope], errors: list[Error]) -> list[Row]:
    planner = _planner(host, errors)
    planner.before = Desired.read(planner.host, scopes)  # Or each project would read the user's servers again.
    rows = {}
    for id, intent in planner.before.intents.items():
        if intent.entry and not adjustment(intent.entry):
            rows[id] = Row(planner.host, id, intent.entry, report=why_not_started(planner.host, intent.entry))

    glance = Glance(planner)
    unmanaged: list[Entry] = []
    for client in CLIENTS.values():
        try:
            own = own_entries(planner, client, scopes)
            copies: dict[ServerId, Cell] = {}
            for scope in scopes:
                copies |= _copies(planner, glance, scope, client, own, errors)
        except Error as error:
            errors.append(error)
            continue
        for id, cell in copies.items():
            rows.setdefault(id, Row(planner.host, id)).cells.append(cell)
        managed = {(cell.entry.scope, cell.entry.name) for cell in copies.values() if cell.entry}
        unmanaged += [entry for entry in own if (entry.scope, entry.name) not in managed]

    for twins in twin_groups(planner, unmanaged):
        row = rows.setdefault(twins.id, Row(planner.host, twins.id))
        row.cells += _unmanaged_cells(planner, twins)
        if row.entry is None:
            row.report = _fault_of(planner.host, twins.entries)

    everything = [*rows.values(), *_rows_from_elsewhere(planner.host, scopes, errors)]
    return sorted(everything, key=lambda row: (row.id.scope != "user", row.id.name.lower()))


def _planner(host: Host, errors: list[Error]) -> Planner:
    """A canonical file that cannot be read counts as empty here, so that the clients' servers still show."""
    for place in CANONICAL.places(host):
        try:
            CANONICAL.names_at(host, place)
        except Error as error:
            errors.append(error)
            host = host.with_documents([parse_document(place.path, None)])
    return Planner(host)


def _copies(
    planner: Planner, glance: Glance, scope: Scope, client: Client, own: Sequence[Entry], errors: list[Error]
) -> dict[ServerId, Cell]:
    """The servers of a scope that a client has from us, or is to have. `own` are the entries in its files."""
    desired = planner.before
    entries = {ServerId(entry.scope, entry.name): entry for entry in own}
    cells = {}
    for id in ids_in(planner, desired, scope, client):
        if id in desired.intents and desired.server(id) is None:
            continue  # With nothing to compare it with, a copy shows as the client's own.
        if id in entries and glance.is_in_step(id, entries[id]):
            cells[id] = Cell(client, id.name, entries[id].place.path, "in-step", entry=entries[id])
            continue
        try:
            if cell := _cell(planner, id, compare(planner, desired, id, client)):
                cells[id] = _with_misses(planner, id, cell)
        except BadFile:
            raise
        except Error as error:
            errors.append(Error(f"{id.name} cannot go to {client.title}: {error.message}", error.hint))
    for id, cell in _read_unasked(planner, scope, client):
        if id not in entries and id not in cells:
            cells[id] = _with_misses(planner, id, cell)
    return cells


def _with_misses(planner: Planner, id: ServerId, cell: Cell) -> Cell:
    """A copy can say all that its file is able to, and still not give its client the server.

    It is then behind, unless the user has chosen to do without the launcher.
    """
    if cell.state == "off" or cell.route == "gateway":
        return cell
    misses = missing.misses_in(planner, id, cell.client, cell.entry)
    choice = planner.before.choice(id, cell.client)
    if choice and choice.native_only:
        return cell._replace(misses=misses, native_only=True)
    is_behind = cell.state == "in-step" and missing.any_essential(misses)
    return cell._replace(misses=misses, state="behind" if is_behind else cell.state)


def _read_unasked(planner: Planner, scope: Scope, client: Client) -> Iterator[tuple[ServerId, Cell]]:
    """The servers that a client finds in the canonical file, without anyone having chosen that."""
    if (CANONICAL.id, scope) in client.also_reads and not client.overrides_locally and client.installed(planner.host):
        place = CANONICAL.place(planner.host, scope)
        for id in planner.before.ids(scope):
            server = planner.before.server(id)
            if server and server.shared and server.enabled:
                is_off = client.keeps_off(planner.host, place, id.name, server)
                yield id, Cell(client, id.name, place.path, "off" if is_off else "in-step", "shared")


def _cell(planner: Planner, id: ServerId, comparison: Comparison) -> Cell | None:
    """How a copy stands, or None if the client neither has the server from us nor is to have it."""
    copy, decision, found = comparison.copy, comparison.decision, comparison.current.found
    if decision.kind == "unmanaged" or not (found or copy.reached):
        return None

    file = comparison.current.place.path
    if not found and copy.route == "gateway":
        file = gateway_place(planner.host, copy.client, id.scope).path
    elif not found and copy.route == "shared":
        file = CANONICAL.place(planner.host, id.scope).path

    state = _state(planner.host, id, comparison)
    if state == "in-step" and found and _is_off(found):
        state = "off"
    differs = (*decision.disputed, *decision.theirs, *decision.ours) if found and copy.route == "entry" else ()
    return Cell(copy.client, comparison.current.name, file, state, copy.route, found, differs)


def _state(host: Host, id: ServerId, comparison: Comparison) -> State:
    copy, found = comparison.copy, comparison.current.found
    if copy.route == "override" and found is None:
        return "behind"
    if copy.route == "override" and found and found.stands_in:
        return "in-step"
    if copy.route == "entry" or found:
        state = _STATES[comparison.decision.kind]
        return "behind" if state == "in-step" and needs_rewriting(comparison) else state
    if copy.route == "absent":
        return "off"

    # With no entry of its own, only the client's settings can turn it off.
    assert copy.server
    is_on = copy.server.enabled and behind_the_gateway(host, copy.client, id, copy.server).enabled
    return "in-step" if is_on else "off"


def _unmanaged_cells(planner: Planner, twins: Twins) -> Iterator[Cell]:
    """Each is compared with the canonical entry if there is one, and otherwise with the version that most have."""
    platform = planner.host.platform
    canonical = planner.before.server(twins.id)
    stored = planner.stored(planner.host.owner(*twins.id)).items() if canonical else ()

    def comparable(entry: Entry) -> Server | None:
        return with_references(unwrapped(entry.server, platform), stored) if entry.server else None

    servers = [comparable(entry) for entry in twins.entries]
    model = canonical or _commonest([server for server in servers if server])
    for entry, server in zip(twins.entries, servers, strict=True):
        differs = _unlike(model, server) if model and server else ()
        state: State = "off" if _is_off(entry) else "unmanaged"
        yield Cell(entry.client, entry.name, entry.place.path, state, entry=entry, differs=differs)


def _commonest(servers: Sequence[Server]) -> Server | None:
    def count_alike(server: Server) -> int:
        return len([other for other in servers if not _unlike(server, other)])

    return max(servers, key=count_alike, default=None)


def _unlike(first: Server, second: Server) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*differences(first, second), *differences(second, first)]))


def _fault_of(host: Host, entries: Sequence[Entry]) -> Report | None:
    return next((why_not_started(host, entry) for entry in entries if entry.server is None), None)


def _rows_from_elsewhere(host: Host, scopes: Sequence[Scope], errors: list[Error]) -> list[Row]:
    found, unreadable = outsiders(host, scopes)
    errors += unreadable
    rows = []
    for entry, origin in found:
        state: State = "unmanaged" if origin.is_the_users_own else "provided"
        if _is_off(entry) or not origin.enabled:
            state = "off"
        cell = Cell(entry.client, entry.name, entry.place.path, state, entry=entry, origin=origin)
        rows.append(Row(host, ServerId(entry.scope, entry.name), cells=[cell]))
    return rows


def _is_off(entry: Entry) -> bool:
    return entry.server is not None and not entry.server.enabled
