"""One run of one server, and the traffic in both directions that belongs to each request."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcplumb_installer.host import Host
from mcplumb_installer.secrets import store
from mcplumb_verifier import protocol
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.errors import Error, Failure
from mcplumb_verifier.launch import Launch
from mcplumb_verifier.protocol import META, Id, Json, dig
from mcplumb_verifier.session import Session
from mcplumb_verifier.tasks import Tasks

_PROBE_SECONDS = 2.0
_SETTLE_SECONDS = 0.1  # Nothing tells when a server has acted on an answer.


class Refusal(Error):
    """A JSON-RPC error: ours, or a server's on its way to the client."""

    def __init__(self, message: str, code: int = protocol.INVALID_PARAMS, data: Any = None) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Caller(NamedTuple):
    """Whoever made a request: they get its progress, and the questions that the server asks meanwhile."""

    ask: Callable[[Json], Awaitable[Json]] = Listener().answer
    progress: Callable[[Json], None] = lambda params: None


@dataclass
class _Call:
    caller: Caller
    seconds: float
    timer: asyncio.Timeout
    questions: int = 0

    def rewind(self) -> None:
        """Allow the whole time again. The clock stands while the client thinks about a question."""
        with suppress(RuntimeError):  # The call is over.
            self.timer.reschedule(None if self.questions else asyncio.get_running_loop().time() + self.seconds)


class Connection(Listener):
    wants_notifications = True

    def __init__(
        self, launch: Launch, client: Caller, hear: Callable[[Json], None], trace: Callable[[str], None] | None
    ) -> None:
        self.session = Session(launch, self, store.Tokens(Host()))
        self.in_doubt = False  # A request went unanswered.
        self._client = client
        self._hear = hear
        self.trace = trace
        self._calls: dict[Id, _Call] = {}
        self._questions: dict[Id, asyncio.Future[Json]] = {}
        self._has_asked = False
        self._ids = itertools.count(1)
        self._tasks = Tasks()

    @property
    def alive(self) -> bool:
        return bool(self.session.channel and not self.session.channel.broken.done())

    def offers(self, capability: str) -> bool:
        return dig(self.session.greeting, "capabilities", capability) is not None

    async def request(self, method: str, params: Json, caller: Caller, seconds: float) -> Json:
        """The result, if the server is never silent for longer than `seconds`."""
        id = f"gateway-{next(self._ids)}"
        meta = _end_to_end(params.get("_meta")) | {"progressToken": id}  # Always asked for, as a sign of life.
        try:
            async with asyncio.timeout(seconds) as timer:
                self._calls[id] = _Call(caller, seconds, timer)
                reply = await self.session.exchange(protocol.request(id, method, params | {"_meta": meta}))
        except asyncio.CancelledError:
            self.tell("notifications/cancelled", {"requestId": id})
            raise
        except TimeoutError:
            self.tell("notifications/cancelled", {"requestId": id})
            hint = "It may still have done the work. To wait longer, set `timeout` in its entry, in milliseconds."
            raise Failure("timeout", f"the server was silent for {seconds:g} s", hint) from None
        finally:
            del self._calls[id]
        if isinstance(result := reply.get("result"), dict):
            meta = _end_to_end(result.pop("_meta", None))
            return result | ({"_meta": meta} if meta else {})
        code = dig(reply, "error", "code")
        raise Refusal(
            str(dig(reply, "error", "message") or "the server's reply has no result"),
            code if isinstance(code, int) else protocol.INTERNAL_ERROR,
            dig(reply, "error", "data"),
        )

    def tell(self, method: str, params: Json) -> None:
        if self.alive:
            self._in_background(lambda: self.session.send(protocol.notification(method, params)))

    def subscribe(self, uri: str) -> None:
        self._in_background(lambda: self.session.call("resources/subscribe", {"uri": uri}))

    async def responds(self) -> bool:
        """Whether the server still answers, if only with an error. The stateless era has no ping."""
        probe = protocol.request("gateway-probe", "server/discover" if self.session.stateless else "ping", {})
        with suppress(Error, TimeoutError):
            if self.alive:
                await asyncio.wait_for(self.session.exchange(probe), _PROBE_SECONDS)
                self.in_doubt = False
        return self.alive and not self.in_doubt

    async def settle(self) -> None:
        """Many servers ask for the client's roots as they start. No call should overtake the answer."""
        if self._questions:
            await asyncio.wait(self._questions.values(), timeout=_PROBE_SECONDS)
        if self._has_asked:
            await asyncio.sleep(_SETTLE_SECONDS)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self.session.close()

    async def answer(self, request: Json) -> Json:
        if request["method"] == "ping":
            return protocol.success(request["id"], {})
        # Nothing says which request a question belongs to, but the client is the same for all of them.
        calls, self._has_asked = list(self._calls.values()), True
        for call in calls:
            call.questions += 1
            call.rewind()
        caller = calls[-1].caller if calls else self._client
        asking = self._questions[request["id"]] = asyncio.ensure_future(caller.ask(request))
        try:
            return await asking | {"id": request["id"]}
        finally:
            self._questions.pop(request["id"], None)
            for call in calls:
                call.questions -= 1
                call.rewind()

    def on_notification(self, notification: Json) -> None:
        params = notification.get("params") or {}
        match notification["method"], params:
            case "notifications/progress", {"progressToken": str(id)} if id in self._calls:
                self._calls[id].rewind()
                self._calls[id].caller.progress(params)
            case "notifications/cancelled", {"requestId": str(id) | int(id)} if id in self._questions:
                self._questions[id].cancel()
            case _:
                self._hear(notification)

    def _in_background(self, work: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            with suppress(Error):  # The next request will meet the same failure.
                await work()

        self._tasks.spawn(run())


def _end_to_end(meta: object) -> Json:
    """Without the protocol's own keys, which describe one hop: its version, its capabilities and who is speaking."""
    return {key: item for key, item in meta.items() if not key.startswith(META)} if isinstance(meta, dict) else {}
