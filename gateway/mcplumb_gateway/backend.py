"""A server behind the gateway: started when it is first needed, and again when it is needed after a failure."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from mcplumb_gateway.cache import Cache
from mcplumb_gateway.connection import Caller, Connection, Refusal
from mcplumb_gateway.lists import LISTS
from mcplumb_installer import checking
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host
from mcplumb_installer.locking import offers
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.masks import mask, mask_known
from mcplumb_installer.server import Server
from mcplumb_verifier.channels.framing import TooLong
from mcplumb_verifier.check import examine
from mcplumb_verifier.diagnosis.commands import default_timeout
from mcplumb_verifier.errors import Error, Failure, as_failure, with_name
from mcplumb_verifier.launch import Launch, Stdio
from mcplumb_verifier.protocol import Json, dig
from mcplumb_verifier.session import Rejected
from mcplumb_verifier.tasks import Tasks

INSIDE = "MCPLUMB_BEHIND_GATEWAY"  # Set for every server, so that a gateway can tell that it is behind another.
CALL_SECONDS = 60.0
RETRY_SECONDS = 30.0  # How long listing leaves a failed server alone. A call always tries it.

_LOCKED_LISTS: dict[str, offers.Kind] = {"tools": "tool", "prompts": "prompt"}  # Those that a lock has digests of.
_LIST_USED_BY = {"tools/call": "tools", "prompts/get": "prompts"}


@dataclass
class Audience:
    """Whoever the servers are run for: what they can do, and how they are told what happens."""

    capabilities: Json = field(default_factory=dict)
    client: Caller = field(default_factory=Caller)  # Gets the questions that belong to no request.
    hear: Callable[["Backend", Json], None] = lambda backend, notification: None
    on_change: Callable[[str], None] = lambda kind: None
    on_failure: Callable[[Failure], None] = lambda failure: None
    trace: Callable[[str, str], None] | None = None
    timeout: float | None = None  # Overrules every entry's.

    @property
    def extensions(self) -> list[str]:
        """The protocol's extensions that servers are offered. A server may list other tools for each."""
        return sorted(dig(self.capabilities, "extensions") or ())


class _Job(NamedTuple):
    """The latest attempt to fetch one list."""

    task: asyncio.Task[None]
    began: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.began


class Backend:
    """One server: what is known of its lists, and its connection while it runs."""

    def __init__(self, host: Host, entry: Entry, audience: Audience) -> None:
        assert entry.server
        self.name = entry.name
        self.server: Server = entry.server
        self.cache = Cache(host, entry)
        self.lock = checking.lock_for(host, entry)
        self.problem: Failure | None = None  # Why it last failed, until it has started again.
        self.sensitive: set[str] = set()  # The secrets that it was started with.
        self.connection: Connection | None = None
        self.subscriptions: dict[str, str] = {}  # By URI: what the client calls the resource.
        self._host = host
        self._entry = entry
        self._audience = audience
        self._jobs: dict[str, _Job] = {}  # By kind of list.
        self._tasks = Tasks()
        self._closed = False

    @property
    def running(self) -> bool:
        """Whether the server has started, has listed its tools and still answers."""
        if self.connection is None or not self.connection.alive or self.connection.in_doubt:
            return False
        return self._jobs["tools"].task.done()

    @property
    def instructions(self) -> str:
        """What the server asks a client to tell the model. Empty if that is withheld."""
        items = offers.items_of(tools=(), prompts=(), instructions=self.cache.instructions)
        if all(self._is_approved(item) for item in items):
            return self.cache.instructions
        return ""

    @property
    def withheld(self) -> Failure | None:
        """What a locked server offers and the user has not approved, if anything."""
        lists = self.cache.lists
        tools = [tool for tool in lists.get("tools", ()) if not self.server.hides(tool["name"])]
        items = offers.items_of(tools, lists.get("prompts", ()), self.cache.instructions)
        unapproved = [item for item in items if not self._is_approved(item)]
        return self._withholding(unapproved) if unapproved else None

    def withholds(self, kind: str, definition: Json) -> bool:
        """Whether an item of one of its lists is new or reworded since the server was locked."""
        return kind in _LOCKED_LISTS and not self._is_approved(offers.Item(_LOCKED_LISTS[kind], definition))

    async def request(self, method: str, params: Json, caller: Caller) -> Json:
        """The server's result. Raises a `Refusal` for its own error, and a masked `Failure` if there is no answer."""
        connection = await self.connect()
        self._refuse_what_is_withheld(method, params)  # Only now, since starting it may have shown a change.
        try:
            return await connection.request(method, params, caller, self._patience(self.server.timeout, CALL_SECONDS))
        except Refusal:
            raise
        except TooLong as error:  # It did answer.
            raise self._report(error) from None
        except Error as error:
            connection.in_doubt = True
            raise self._report(error) from None

    async def connect(self, *, afresh: bool = False) -> Connection:
        """The connection, once the server has started. With `afresh`, even a running server is asked for its tools."""
        if afresh or not self.running:
            await asyncio.wait([self.refresh("tools")])  # Which goes on for others if this caller gives up.
        if self.problem:
            raise self.problem
        if self.connection is None:
            raise Failure("removed", f"{self.name}: the server's entry has changed", "Try again.")
        return self.connection

    def refresh(self, kind: str) -> asyncio.Task[None]:
        """Fetch a list again, unless that is under way. The tool list comes with starting the server."""
        if kind in self._jobs and not self._jobs[kind].task.done():
            return self._jobs[kind].task
        if kind == "tools" and not self.running:
            task = self._tasks.spawn(self._start())
        else:
            task = self._tasks.spawn(self._fetch(kind))
        self._jobs[kind] = _Job(task, time.monotonic())
        return task

    async def learn(self, kind: str, seconds: float) -> None:
        """Make a list known if that is cheap or necessary. One slow attempt holds up its callers only once."""
        is_known = kind in self.cache.lists
        is_cheap = self.running and kind != "tools"
        if self.problem:
            if self._jobs["tools"].age > RETRY_SECONDS:
                self.refresh("tools")
        elif is_known and not self.cache.suits(self._audience.extensions):
            self.refresh("tools")  # The old list serves meanwhile.
        elif is_cheap or not is_known:
            task = self.refresh(kind)
            await asyncio.wait([task], timeout=seconds - self._jobs[kind].age)

    async def close(self) -> None:
        """End the server for good."""
        self._closed = True
        await self._tasks.cancel()
        await self._disconnect()

    async def _start(self) -> None:
        if self._closed:
            return
        if self.connection and await self.connection.responds():
            await self._fetch("tools")  # They may have changed while it was in doubt.
            return
        await self._disconnect()
        try:
            launch = await asyncio.to_thread(self._resolve)  # The keyring or a command may take its time.
            trace = self._trace if self._audience.trace else None
            connection = Connection(launch, store.Tokens(self._host), self._audience.client, self._hear, trace)
            self.connection = connection
            seconds = self._patience(self.server.startup_timeout, default_timeout(launch))
            async with connection.session.within(seconds):
                tools = await examine(connection.session, self._audience.capabilities)
        except Error as error:
            self.problem = self._report(error)
            await self._disconnect()
            return
        await connection.settle()
        self.problem = None

        lists: dict[str, list[Json]] = {kind: [] for kind in LISTS if not connection.offers(LISTS[kind].capability)}
        lists["tools"] = list(tools)
        self._store(connection, lists)
        for kind in self.cache.lists.keys() - lists.keys():
            self.refresh(kind)
        for uri in self.subscriptions:
            connection.subscribe(uri)

    async def _fetch(self, kind: str) -> None:
        if kind == "tools" and self.connection:
            connection = self.connection  # `connect` would wait for this very job.
        else:
            try:
                connection = await self.connect()
            except Failure:
                return  # It could not start, which is on record.

        capability, method, key = LISTS[kind]
        if kind != "tools" and not connection.offers(capability):
            return
        try:
            items = await connection.list_all(method, kind, key, CALL_SECONDS)
        except Rejected:  # Many servers with resources know nothing of templates. A known list stays as it is.
            items = self.cache.lists.get(kind, [])
        except Error as error:
            connection.in_doubt = True
            self._report(error)
            return
        self._store(connection, {kind: items})

    def _is_approved(self, item: offers.Item) -> bool:
        if self.lock is None or self.lock.approved is None:
            return True
        masked = item._replace(definition=mask_known(item.definition, self.sensitive))
        return offers.is_approved(self.lock.approved, masked, checking.local_folders(self._host))

    def _refuse_what_is_withheld(self, method: str, params: Json) -> None:
        if method not in _LIST_USED_BY:
            return
        kind = _LIST_USED_BY[method]
        for definition in self.cache.lists.get(kind, ()):
            if definition["name"] == params.get("name") and self.withholds(kind, definition):
                raise self._withholding([offers.Item(_LOCKED_LISTS[kind], definition)])

    def _withholding(self, items: list[offers.Item]) -> Failure:
        """Why these items are withheld. A model reads this, so it quotes nothing of the server's, not even a name."""
        plurals = [item.kind.removesuffix("s") + "s" for item in items]
        kinds = " and ".join(dict.fromkeys(plurals))
        problem = f"{self.name}: some of its {kinds} have changed since it was locked, and are withheld"
        hint = f"The user can review that with `mcp test {self._host.shell.quote(self.name)}`."
        return Failure("tools-changed", problem, hint)

    def _resolve(self) -> Launch:
        # As for the launcher, variables that were saved for a client that cannot pass them on count too.
        trial = checking.trial_of(self._host, self._entry._replace(launcher=True))
        launch, self.sensitive = checking.prepare(self._host, trial)
        if isinstance(launch, Stdio):
            return launch._replace(env={**(launch.env or {}), INSIDE: "1"})
        return launch

    def _store(self, connection: Connection, lists: dict[str, list[Json]]) -> None:
        instructions = connection.session.instructions
        for kind in self.cache.update(lists, instructions, self._audience.extensions, self.sensitive):
            self._audience.on_change(kind)

    def _hear(self, notification: Json) -> None:
        changed = [kind for kind in LISTS if LISTS[kind].change_method == notification["method"]]
        for kind in changed:
            self._tasks.spawn(self._fetch_again(kind))
        if not changed:
            self._audience.hear(self, notification)

    async def _fetch_again(self, kind: str) -> None:
        # A job that is under way may have been answered before the change.
        await asyncio.wait([job.task for job in self._jobs.values()])
        if self.connection and self.connection.alive and kind in self.cache.lists:
            self.refresh(kind)

    async def _disconnect(self) -> None:
        connection, self.connection = self.connection, None
        if connection:
            await connection.close()

    def _patience(self, milliseconds: int | None, default: float) -> float:
        """How many seconds to wait, given the entry's own limit in milliseconds."""
        if self._audience.timeout:
            return self._audience.timeout
        return milliseconds / 1000 if milliseconds else default

    def _trace(self, line: str) -> None:
        if self._audience.trace:
            self._audience.trace(self.name, mask(line, self.sensitive))

    def _report(self, error: Error) -> Failure:
        """Tell the audience of a failure, and give it in a form that is safe to show."""
        failure = as_failure(error)
        stderr = failure.stderr
        if not stderr and self.connection:
            stderr = self.connection.session.log()
        failure = Failure(
            failure.cause,
            mask(f"{self.name}: {failure.message}", self.sensitive),
            mask(with_name(failure.hint, self._host.shell.quote(self.name)), self.sensitive),
            tuple(mask(line, self.sensitive) for line in stderr),
        )
        self._audience.on_failure(failure)
        return failure


async def learn_all(backends: Iterable[Backend], kind: str, seconds: float) -> None:
    """Have several servers `learn` one kind of list side by side."""
    await asyncio.gather(*(backend.learn(kind, seconds) for backend in backends))
