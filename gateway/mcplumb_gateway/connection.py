"""One run of one server, and the traffic in both directions that belongs to each request."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from mcplumb_gateway.silence import Silence
from mcplumb_verifier import protocol
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.errors import Error, Failure
from mcplumb_verifier.launch import Launch
from mcplumb_verifier.protocol import META, Id, Json, dig
from mcplumb_verifier.session import Session
from mcplumb_verifier.tasks import Tasks
from mcplumb_verifier.tokens import TokenStore

_PROBE_SECONDS = 2.0
_SETTLE_SECONDS = 0.1  # Nothing tells when a server has acted on an answer.


class Refusal(Error):
    """A JSON-RPC error: ours, or a server's on its way to the client."""

    def __init__(self, message: str, code: int = protocol.INVALID_PARAMS, data: Any = None) -> None:
        super().__init__(message)
        self.error: Json = {"code": code, "message": message}
        if data is not None:
            self.error["data"] = data


class Caller(NamedTuple):
    """Whoever made a request: they get its progress, and the questions that the server asks meanwhile."""

    ask: Callable[[Json], Awaitable[Json]] = Listener().answer
    progress: Callable[[Json], None] = lambda params: None


class Connection(Listener):
    """A session with a server, which passes the server's questions and progress on to whoever is waiting for them."""

    wants_notifications = True

    def __init__(
        self,
        launch: Launch,
        tokens: TokenStore,
        client: Caller,
        hear: Callable[[Json], None],
        trace: Callable[[str], None] | None,
    ) -> None:
        self.session = Session(launch, self, tokens)
        self.in_doubt = False  # A request went unanswered, and none has been answered since.
        self._silence = Silence()
        self._client = client
        self._hear = hear
        self.trace = trace
        self._calls: dict[Id, Caller] = {}
        self._questions: dict[Id, asyncio.Future[Json]] = {}
        self._has_asked = False
        self._ids = itertools.count(1)
        self._tasks = Tasks()

    @property
    def alive(self) -> bool:
        """Whether the process or the connection is still there. The server may have stopped answering even so."""
        return self.session.alive

    def offers(self, capability: str) -> bool:
        """Whether the server declared a capability, such as "prompts"."""
        return dig(self.session.greeting, "capabilities", capability) is not None

    async def request(self, method: str, params: Json, caller: Caller, seconds: float) -> Json:
        """The result, if the server is never silent for longer than `seconds`."""
        id = f"gateway-{next(self._ids)}"
        meta = _end_to_end(params.get("_meta")) | {"progressToken": id}  # Always asked for, as a sign of life.
        self._calls[id] = caller
        try:
            async with self._silence.at_most(seconds):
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
        self._note_answer()
        return _result_of(reply)

    async def list_all(self, method: str, kind: str, key: str, seconds: float) -> list[Json]:
        """The items on every page of a list, which may have to wait behind calls."""
        try:
            async with self._silence.at_most(seconds):
                return await self.session.list_all(method, kind, key)
        except TimeoutError:
            raise Failure("timeout", f"the server was silent for {seconds:g} s", "Check that it is healthy.") from None

    def tell(self, method: str, params: Json) -> None:
        """Send a notification, without waiting for it to arrive."""
        if self.alive:
            self._in_background(lambda: self.session.send(protocol.notification(method, params)))

    def subscribe(self, uri: str) -> None:
        """Ask to hear of a resource's changes, without waiting for the answer."""
        self._in_background(lambda: self.session.call("resources/subscribe", {"uri": uri}))

    async def responds(self) -> bool:
        """Whether the server still answers, if only with an error. The stateless era has no ping."""
        if not self.alive:
            return False
        method = "server/discover" if self.session.stateless else "ping"
        answer = self._tasks.spawn(self.session.exchange(protocol.request("gateway-probe", method, {})))
        await asyncio.wait([answer], timeout=_PROBE_SECONDS)
        # The probe may be queued behind calls that are still within their time, and a restart would lose those.
        while self._calls and self.in_doubt and not answer.done():
            await asyncio.wait([answer], timeout=_PROBE_SECONDS)
        if not answer.done():
            answer.cancel()
        elif not answer.cancelled() and not answer.exception():
            self.in_doubt = False
        return self.alive and not self.in_doubt

    async def settle(self) -> None:
        """Wait until a new server's questions are answered. Many ask for roots, and no call should overtake that."""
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
        caller = next(reversed(self._calls.values()), self._client)
        self._has_asked = True
        asking = asyncio.ensure_future(caller.ask(request))
        self._questions[request["id"]] = asking
        try:
            with self._silence.excused():
                reply = await asking
            return reply | {"id": request["id"]}
        finally:
            self._questions.pop(request["id"], None)

    def on_notification(self, notification: Json) -> None:
        params = notification.get("params") or {}
        match notification["method"], params:
            case "notifications/progress", {"progressToken": str(id)} if id in self._calls:
                self._note_answer()
                self._calls[id].progress(params)
            case "notifications/cancelled", {"requestId": str(id) | int(id)} if id in self._questions:
                self._questions[id].cancel()
            case _:
                self._hear(notification)

    def _note_answer(self) -> None:
        self.in_doubt = False
        self._silence.interrupt()

    def _in_background(self, work: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            with suppress(Error):  # The next request will meet the same failure.
                await work()

        self._tasks.spawn(run())


def _result_of(reply: Json) -> Json:
    """The result that is passed on to the client. A server's error is raised as a `Refusal`."""
    result = reply.get("result")
    if not isinstance(result, dict):
        code = dig(reply, "error", "code")
        raise Refusal(
            str(dig(reply, "error", "message") or "the server's reply has no result"),
            code if isinstance(code, int) else protocol.INTERNAL_ERROR,
            dig(reply, "error", "data"),
        )
    if meta := _end_to_end(result.pop("_meta", None)):
        result["_meta"] = meta
    return result


def _end_to_end(meta: object) -> Json:
    """`_meta` without the protocol's own keys, which describe one hop: its version, capabilities and speaker."""
    if not isinstance(meta, dict):
        return {}
    return {key: item for key, item in meta.items() if not key.startswith(META)}
