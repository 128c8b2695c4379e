"""Asking the user, through their client, to agree to an install."""

import asyncio
from collections.abc import Iterator, Sequence

from mcplumb_gateway.connection import Caller
from mcplumb_gateway.offer import text
from mcplumb_installer.consent import User
from mcplumb_installer.planning.describing import disclose
from mcplumb_installer.planning.step import Plan, Verdict
from mcplumb_installer.secrets.masks import mask
from mcplumb_verifier.protocol import Json, dig

_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Install it", "default": False}},
    "required": ["confirm"],
}


def can_confirm(capabilities: Json) -> bool:
    """Whether a client with these capabilities can show its user a form."""
    modes = capabilities.get("elicitation")
    if modes is None:
        return False
    return not modes or "form" in modes  # A client that names no mode has only forms.


class Unconfirmed(Exception):
    """The user has not agreed. `result` is the tool's result that says so."""

    def __init__(self, result: Json) -> None:
        self.result = result


class ClientUser(User):
    """The user behind the client. It is made during a request, and the workspace calls it from another thread.

    `by_hand` tells the model how the user can install the server without us.
    """

    def __init__(self, caller: Caller, by_hand: str) -> None:
        self._caller = caller
        self._by_hand = by_hand
        self._loop = asyncio.get_running_loop()
        self._request = asyncio.current_task()

    def review(self, plan: Plan) -> None:
        question = {"message": "\n".join(_account(plan)), "requestedSchema": _FORM}
        reply = asyncio.run_coroutine_threadsafe(self._ask(question), self._loop).result()
        if "result" not in reply:
            raise Unconfirmed(text(f"The client did not ask its user. {self._by_hand}"))
        if dig(reply, "result", "action") != "accept" or dig(reply, "result", "content", "confirm") is not True:
            raise Unconfirmed(text("The user did not confirm, so nothing was installed.", failed=True))

    def hear(self, plan: Plan, verdicts: Sequence[Verdict]) -> None:
        if self._request is None or self._request.done():
            raise Unconfirmed(text("The request was cancelled, so nothing was installed.", failed=True))

    async def _ask(self, question: Json) -> Json:
        """The client's reply. The question ends with the request that led to it."""
        asking = asyncio.current_task()
        assert asking
        assert self._request
        self._request.add_done_callback(lambda _: asking.cancel())
        return await self._caller.ask({"method": "elicitation/create", "params": question})


def _account(plan: Plan) -> Iterator[str]:
    """What the user is asked to agree to. No text in it can pass for a line of its own."""
    for step in plan.ready:
        yield f"Install {step.name} in {step.target}?"
        facts: list[tuple[str, str]] = list(disclose(step.server)) if step.server else []
        facts += [("writes", plan.host.show(path)) for path in step.user_files]
        facts += [("note", mask(note.text)) for note in step.notes]
        for label, fact in facts:
            yield f"{label}: {fact if fact.isprintable() else ascii(fact)}"
