"""Questions for a client of the stateless era, which takes them only as the interim result of its own request."""

import asyncio
import itertools
import os
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_verifier import protocol
from mcplumb_verifier.protocol import Json, dig
from mcplumb_verifier.tasks import Tasks

_ABANDONED_SECONDS = 3600.0

Work = Callable[[Caller], Coroutine[Any, Any, Json]]


class _Question(NamedTuple):
    request: Json  # Its method and params.
    reply: asyncio.Future[Json]


class _Paused:
    """Work that outlives the request that began it, and goes on when the client comes back with answers."""

    def __init__(self, tasks: Tasks, work: Work, progress: Callable[[Json], None]) -> None:
        self.progress = progress
        self.questions: dict[str, _Question] = {}
        self.changed = asyncio.Event()
        self._keys = itertools.count(1)
        # `progress` is looked up each time, since each round's request brings its own.
        self.task = tasks.spawn(work(Caller(self.ask, lambda params: self.progress(params))))
        self.task.add_done_callback(self._finish)

    def answer(self, key: str, reply: Json) -> None:
        question = self.questions.pop(key, None)
        if question and not question.reply.done():
            question.reply.set_result(reply)

    async def ask(self, question: Json) -> Json:
        request = {"method": question["method"], "params": question.get("params", {})}
        reply: asyncio.Future[Json] = asyncio.Future()
        key = str(next(self._keys))
        self.questions[key] = _Question(request, reply)
        self.changed.set()
        return await reply

    def _finish(self, _: object) -> None:
        for key in list(self.questions):
            self.answer(key, protocol.error(None, protocol.INTERNAL_ERROR, "The client's request has ended"))
        self.changed.set()


class Rounds:
    """The requests of a stateless client, each of which takes another round whenever a server asks something."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._paused: dict[str, _Paused] = {}  # By request state.
        self._unfinished: list[_Paused] = []

    async def ask(self, question: Json) -> Json:
        """The reply to a question that belongs to no request, such as a starting server's. It goes with the latest."""
        if self._unfinished:
            return await self._unfinished[-1].ask(question)
        return await Caller().ask(question)

    async def run(self, params: Json, work: Work, progress: Callable[[Json], None]) -> Json:
        """Begin the work or resume it, and give its result or its next questions."""
        state = params.get("requestState")
        if state is None:
            paused = self._begin(work, progress)
        elif str(state) in self._paused:
            paused = self._paused.pop(str(state))
        else:
            raise Refusal("This requestState has expired")
        paused.progress = progress
        for key in list(paused.questions):
            if (result := dig(params, "inputResponses", key)) is not None:
                paused.answer(key, protocol.success(None, result))
        try:
            while not paused.task.done() and not paused.questions:
                paused.changed.clear()
                await paused.changed.wait()
        except asyncio.CancelledError:
            paused.task.cancel()
            raise
        if paused.task.done():
            return paused.task.result()
        return self._pause(paused)

    def _pause(self, paused: _Paused) -> Json:
        """Keep the work until the client comes back, and give the interim result that has its questions."""
        state = os.urandom(16).hex()
        self._paused[state] = paused
        paused.progress = lambda params: None  # Its request is over.
        asyncio.get_running_loop().call_later(_ABANDONED_SECONDS, self._abandon, state)
        questions = {key: question.request for key, question in paused.questions.items()}
        return {"resultType": "input_required", "inputRequests": questions, "requestState": state}

    def _begin(self, work: Work, progress: Callable[[Json], None]) -> _Paused:
        paused = _Paused(self._tasks, work, progress)
        self._unfinished.append(paused)
        paused.task.add_done_callback(lambda _: self._unfinished.remove(paused))
        return paused

    def _abandon(self, state: str) -> None:
        if paused := self._paused.pop(state, None):
            paused.task.cancel()
