"""Subscriptions to a stateless server, which sends notifications only during a request that stays open for them."""

import asyncio
from contextlib import suppress

from mcplumb_verifier import limits, protocol
from mcplumb_verifier.channels.base import Channel
from mcplumb_verifier.errors import Error
from mcplumb_verifier.protocol import Json
from mcplumb_verifier.tasks import Tasks

LIST_CHANGES = {"toolsListChanged": True, "promptsListChanged": True, "resourcesListChanged": True}


class Subscriptions:
    """The open `subscriptions/listen` requests of one session, by topic."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Channel, Json, asyncio.Task[None]]] = {}
        self._tasks = Tasks()

    def open(self, topic: str, channel: Channel, request: Json) -> None:
        """Keep a request open for a topic, unless one is already."""
        if topic not in self._open:
            self._open[topic] = channel, request, self._tasks.spawn(_listen(channel, request))

    async def cancel(self, topic: str) -> None:
        """End a topic's request, and tell the server."""
        if topic in self._open:
            channel, request, listening = self._open.pop(topic)
            listening.cancel()
            await channel.send(protocol.notification("notifications/cancelled", {"requestId": request["id"]}))

    async def close(self) -> None:
        """End every request, without telling the server."""
        self._open.clear()
        await self._tasks.cancel()


async def _listen(channel: Channel, request: Json) -> None:
    """Repeat a request until the server refuses or has gone. A proxy, a restart or a laptop's sleep can end one."""
    pause = 0.1
    while not channel.broken.done():
        with suppress(Error):
            if "result" not in await channel.request(request):
                return
        await asyncio.sleep(pause)
        pause = min(2 * pause, limits.RECONNECT_SECONDS)
