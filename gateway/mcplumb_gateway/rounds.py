"""Questions for a client of the stateless era, which takes them only as the interim result of its own request."""

import asyncio
import itertools
import os
from collections.abc import Callable, Coroutine
from typing import Any

from mcplumb_gateway.connection import Caller, Refusal
from mcplumb_verifier import protocol
from mcplumb_verifier.protocol import Json, dig
from mcplumb_verifier.tasks import Tasks

_ABANDONED_SECONDS = 3600.0

Work = Callable[[Caller], Coroutine[Any, Any, Json]]


class _Paused:
    """Work that outlives the request that began it, and goes on when the client comes back with answers."""

    def __init__(self, tasks: Tasks, work: Work, progress: Callable[[Json], None]) -> None:
        self.progress = progress
        self.questions: dict[str, tuple[Json, asyncio.Future[Json]]] = {}
        self.changed = asyncio.Event()
        self._keys = itertools.count(1)
        self.task = tasks.spawn(work(Caller(self.ask, lambda params: self.progress(params))))
        self.task.add_done_callback(self._finish)

    def answer(self, key: str, reply: Json) -> None:
        if key in self.questions and not (waiting := self.questions.pop(key)[1]).done():
            waiting.set_result(reply)

    async def ask(self, question: Json) -> Json:
        reply: asyncio.Future[Json] = asyncio.Future()
        self.questions[str(next(self._keys))] = (
            {"method": question["method"], "params": question.get("params", {})},
            reply,
        )
        self.changed.set()
        return await reply

    def _finish(self, _: object) -> None:
        for key in list(self.questions):
            self.answer(key, protocol.error(None, protocol.INTERNAL_ERROR, "The client's request has ended"))
        self.changed.set()


class Rounds:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._paused: dict[str, _Paused] = {}  # By request state.
        self._unfinished: list[_Paused] = []

    async def ask(self, question: Json) -> Json:
        """One that belongs to no request, such as a starting server's, goes with any that is under way."""
        return await (self._unfinished[-1].ask if self._unfinished else Caller().ask)(question)

    async def run(self, params: Json, work: Work, progress: Callable[[Json], None]) -> Json:
        """Begin the work or resume it, and give its result or its next questions."""
        state = params.get("requestState")
        paused = self._begin(work, progress) if state is None else self._paused.pop(str(state), None)
        if paused is None:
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
        self._paused[state := os.urandom(16).hex()] = paused
        paused.progress = lambda params: None  # Its request is over.
        asyncio.get_running_loop().call_later(_ABANDONED_SECONDS, self._abandon, state)
        questions = {key: question for key, (question, _) in paused.questions.items()}
        return {"resultType": "input_required", "inputRequests": questions, "requestState": state}

    def _begin(self, work: Work, progress: Callable[[Json], None]) -> _Paused:
        self._unfinished.append(paused := _Paused(self._tasks, work, progress))
        paused.task.add_done_callback(lambda _: self._unfinished.remove(paused))
        return paused

    def _abandon(self, state: str) -> None:
        if paused := self._paused.pop(state, None):
            paused.task.cancel()
