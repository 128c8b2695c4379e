"""Speaking to the client in the name of many servers."""

import asyncio
import itertools
from typing import Any

from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Error
from mcplumb_verifier.protocol import Json
from mcplumb_verifier.serving import StdioServer


class Refusal(Error):
    """A JSON-RPC error: ours, or a server's on its way to the client."""

    def __init__(self, message: str, code: int = protocol.INVALID_PARAMS, data: Any = None) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Wire(StdioServer):
    def __init__(self) -> None:
        super().__init__()
        self._ids = itertools.count(1)

    async def ask(self, question: Json) -> Json:
        """The client's reply to a request, which gets an id of ours: several servers may use the same."""
        id = next(self._ids)
        try:
            return await self.ask_client(protocol.request(id, question["method"], question.get("params") or {}))
        except asyncio.CancelledError:
            self.notify("notifications/cancelled", {"requestId": id})
            raise

    def notify(self, method: str, params: Json) -> None:
        self.write(protocol.notification(method) | {"params": params})
