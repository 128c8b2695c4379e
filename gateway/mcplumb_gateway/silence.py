"""Time limits that count how long a server has been silent, rather than how long a request has taken.

Many servers take one request at a time. The last of a long queue waits for minutes although the server is answering all
the while, so an answer to any request starts the time of all the others afresh.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager


class Silence:
    """The clock of one server."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._excuses: list[float] = []  # When the server asked each question that the client has yet to answer.

    def interrupt(self) -> None:
        """The server has answered a request, or reported progress with one."""
        self._since = time.monotonic()

    @contextmanager
    def excused(self) -> Iterator[None]:
        """While the server waits for the client, the clock stands for the requests that were already under way."""
        asked = time.monotonic()
        self._excuses.append(asked)
        try:
            yield
        finally:
            self._excuses.remove(asked)
            self.interrupt()

    @asynccontextmanager
    async def at_most(self, seconds: float) -> AsyncIterator[None]:
        """Raises `TimeoutError` once the server has been silent for this long."""
        loop = asyncio.get_running_loop()
        began = time.monotonic()
        next_look: asyncio.TimerHandle

        def look() -> None:
            nonlocal next_look
            if any(asked >= began for asked in self._excuses):
                left = seconds
            else:
                silent_for = time.monotonic() - max(began, self._since)
                left = seconds - silent_for
            if left > 0:
                next_look = loop.call_later(left, look)
            else:
                limit.reschedule(loop.time())  # Which ends it now.

        async with asyncio.timeout(None) as limit:
            next_look = loop.call_later(seconds, look)
            try:
                yield
            finally:
                next_look.cancel()
