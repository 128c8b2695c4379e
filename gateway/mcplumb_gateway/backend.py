"""A server behind the gateway: started when it is first needed, and again when it is needed after a failure."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mcplumb_gateway.cache import Cache
from mcplumb_gateway.connection import Caller, Connection, Refusal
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
from mcplumb_verifier.errors import Error, Failure
from mcplumb_verifier.launch import Launch, Stdio
from mcplumb_verifier.protocol import Json, dig
from mcplumb_verifier.session import Rejected
from mcplumb_verifier.tasks import Tasks

INSIDE = "MCPLUMB_BEHIND_GATEWAY"  # Set for every server, so that a gateway can tell that it is behind another.
CALL_SECONDS = 60.0
RETRY_SECONDS = 30.0  # How long listing leaves a failed server alone. A call always tries it.

# By kind of list: the capability, the method, and what identifies an item.
LISTS = {
    "tools": ("tools", "tools/list", "name"),
    "prompts": ("prompts", "prompts/list", "name"),
    "resources": ("resources", "resources/list", "uri"),
    "resourceTemplates": ("resources", "resources/templates/list", "uriTemplate"),
}
_HELD: dict[str, offers.Kind] = {"tools": "tool", "prompts": "prompt"}  # The lists that a lock has digests of.


@dataclass
class Audience:
    """Whom the servers are run for."""

    capabilities: Json = field(default_factory=dict)
    client: Caller = field(default_factory=Caller)  # Gets the questions that belong to no request.
    hear: Callable[["Backend", Json], None] = lambda backend, notification: None
    on_change: Callable[[str], None] = lambda kind: None
    on_failure: Callable[[Failure], None] = lambda failure: None
    trace: Callable[[str, str], None] | None = None
    timeout: float | None = None  # Overrules every entry's.

    @property
    def extensions(self) -> list[str]:
        """Those of the protocol that servers are offered. A server may list other tools for each."""
        return sorted(dig(self.capabilities, "extensions") or ())


class Backend:
    def __init__(self, host: Host, entry: Entry, audience: Audience) -> None:
        assert entry.server
        self.name = entry.name
        self.server: Server = entry.server
        self.cache = Cache(host, entry)
        self.lock = checking.lock_for(host, entry)
        self.problem: Failure | None = None  # Why it last failed, until it has started again.
        self.sensitive: set[str] = set()
        self.connection: Connection | None = None
        self.subscriptions: dict[str, str] = {}  # By URI: what the client calls the resource.
        self._host, self._entry, self._audience = host, entry, audience
        self._jobs: dict[str, tuple[asyncio.Task[None], float]] = {}  # Each with when it began.
        self._tasks = Tasks()
        self._closed = False

    @property
    def running(self) -> bool:
        connection = self.connection
        return bool(connection and connection.alive and not connection.in_doubt and self._jobs["tools"][0].done())

    @property
    def instructions(self) -> str:
        """The server's own, unless they are withheld."""
        text = self.cache.instructions
        return text if all(map(self._is_approved, offers.items_of((), (), text))) else ""

    @property
    def withheld(self) -> Failure | None:
        """What a locked server offers and the user has not approved, if anything."""
        lists = self.cache.lists
        tools = [tool for tool in lists.get("tools", ()) if not self.server.hides(tool["name"])]
        items = offers.items_of(tools, lists.get("prompts", ()), self.cache.instructions)
        return self._withholding([item for item in items if not self._is_approved(item)])

    def withholds(self, kind: str, definition: Json) -> bool:
        """Whether an item of one of its lists is new or reworded since the server was locked."""
        return kind in _HELD and not self._is_approved(offers.Item(_HELD[kind], definition))

    async def request(self, method: str, params: Json, caller: Caller) -> Json:
        """Raises a `Refusal` for the server's own error, and a masked `Failure` if there is no answer."""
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
        """With `afresh`, even a running server is asked for its tools."""
        if afresh or not self.running:
            await asyncio.wait([self.refresh("tools")])  # Which goes on for others if this caller gives up.
        if self.problem or not self.connection:
            raise self.problem or Failure("removed", f"{self.name}: the server's entry has changed", "Try again.")
        return self.connection

    def refresh(self, kind: str) -> asyncio.Task[None]:
        """Fetch a list again, unless that is under way. The tool list comes with starting the server."""
        if kind not in self._jobs or self._jobs[kind][0].done():
            work = self._start() if kind == "tools" and not self.running else self._fetch(kind)
            self._jobs[kind] = self._tasks.spawn(work), time.monotonic()
        return self._jobs[kind][0]

    async def learn(self, kind: str, seconds: float) -> None:
        """Make a list known if that is cheap or necessary. One slow attempt holds up its callers only once."""
        if self.problem:
            if time.monotonic() - self._jobs["tools"][1] > RETRY_SECONDS:
                self.refresh("tools")
        elif kind in self.cache.lists and not self.cache.suits(self._audience.extensions):
            self.refresh("tools")
        elif kind not in self.cache.lists or (self.running and kind != "tools"):
            job = self.refresh(kind)
            await asyncio.wait([job], timeout=self._jobs[kind][1] + seconds - time.monotonic())

    async def close(self) -> None:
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
            async with connection.session.within(self._patience(self.server.startup_timeout, default_timeout(launch))):
                tools = await examine(connection.session, self._audience.capabilities)
        except Error as error:
            self.problem = self._report(error)
            await self._disconnect()
            return
        await connection.settle()
        self.problem = None
        absent: dict[str, list[Json]] = {kind: [] for kind, (need, *_) in LISTS.items() if not connection.offers(need)}
        self._store(connection, absent | {"tools": list(tools)})
        for kind in self.cache.lists.keys() - {"tools", *absent}:
            self.refresh(kind)
        for uri in self.subscriptions:
            connection.subscribe(uri)

    async def _fetch(self, kind: str) -> None:
        capability, method, key = LISTS[kind]
        with suppress(Failure):  # It could not start, which is on record.
            connection = self.connection if kind == "tools" and self.connection else await self.connect()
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
        kind = {"tools/call": "tools", "prompts/get": "prompts"}.get(method, "")
        for definition in self.cache.lists.get(kind, ()):
            if definition["name"] == params.get("name") and self.withholds(kind, definition):
                failure = self._withholding([offers.Item(_HELD[kind], definition)])
                assert failure
                raise failure

    def _withholding(self, items: list[offers.Item]) -> Failure | None:
        """A model reads this, so it quotes nothing of the server's, not even a name."""
        if not items:
            return None
        kinds = " and ".join(dict.fromkeys(item.kind.removesuffix("s") + "s" for item in items))
        problem = f"{self.name}: some of its {kinds} have changed since it was locked, and are withheld"
        hint = f"The user can review that with `mcp test {self._host.shell.quote(self.name)}`."
        return Failure("tools-changed", problem, hint)

    def _resolve(self) -> Launch:
        # As for the launcher, variables that were saved for a client that cannot pass them on count too.
        trial = checking.trial_of(self._host, self._entry._replace(launcher=True))
        launch, self.sensitive = checking.prepare(self._host, trial)
        return replace(launch, env={**(launch.env or {}), INSIDE: "1"}) if isinstance(launch, Stdio) else launch

    def _store(self, connection: Connection, lists: dict[str, list[Json]]) -> None:
        instructions = connection.session.greeting.get("instructions")
        if not isinstance(instructions, str):
            instructions = ""
        for kind in self.cache.update(lists, instructions, self._audience.extensions, self.sensitive):
            self._audience.on_change(kind)

    def _hear(self, notification: Json) -> None:
        kinds = [k for k, (need, *_) in LISTS.items() if notification["method"] == f"notifications/{need}/list_changed"]
        for kind in kinds:
            self._tasks.spawn(self._fetch_again(kind))
        if not kinds:
            self._audience.hear(self, notification)

    async def _fetch_again(self, kind: str) -> None:
        await asyncio.wait([job for job, _ in self._jobs.values()])  # Those may have been answered before the change.
        if self.connection and self.connection.alive and kind in self.cache.lists:
            self.refresh(kind)

    async def _disconnect(self) -> None:
        connection, self.connection = self.connection, None
        if connection:
            await connection.close()

    def _patience(self, milliseconds: int | None, default: float) -> float:
        return self._audience.timeout or (milliseconds / 1000 if milliseconds else default)

    def _trace(self, line: str) -> None:
        if self._audience.trace:
            self._audience.trace(self.name, mask(line, self.sensitive))

    def _report(self, error: Error) -> Failure:
        """Tell the audience of a failure, and give it in a form that is safe to show."""
        failure = error if isinstance(error, Failure) else Failure("error", error.message, error.hint)
        channel = self.connection and self.connection.session.channel
        failure = Failure(
            failure.cause,
            mask(f"{self.name}: {failure.message}", self.sensitive),
            mask(failure.hint.replace(" NAME", f" {self._host.shell.quote(self.name)}"), self.sensitive),
            tuple(mask(line, self.sensitive) for line in failure.stderr or (channel.log() if channel else ())),
        )
        self._audience.on_failure(failure)
        return failure


async def learn_all(backends: Iterable[Backend], kind: str, seconds: float) -> None:
    await asyncio.gather(*(backend.learn(kind, seconds) for backend in backends))
