"""Keeping a client from seeing or calling some of a server's tools."""

from collections.abc import Callable
from dataclasses import dataclass

from mcplumb_verifier import protocol
from mcplumb_verifier.protocol import Json, dig


@dataclass(frozen=True)
class Hiding:
    hides: Callable[[str], bool]

    def refusal(self, message: Json) -> Json | None:
        """The reply to a client's message that must not reach the server."""
        # Some JSON decoders, Go's among them, would take "Name" for "name" and so read another call than we do.
        for key in [*message, *(message.get("params") or {})]:
            if key != key.casefold() and key.casefold() in ("method", "params", "name"):
                return protocol.error(message.get("id"), protocol.INVALID_REQUEST, f"Ambiguous key: {key}")
        name = dig(message, "params", "name")
        if message["method"].casefold() == "tools/call" and not self._shows(name):
            return protocol.error(message.get("id"), protocol.INVALID_PARAMS, f"Unknown tool: {name}")
        return None

    def censor(self, reply: Json) -> Json:
        """Any reply, as a late tool list could arrive under an id that the client has since reused."""
        tools = dig(reply, "result", "tools")
        if not isinstance(tools, list):
            return reply
        return reply | {"result": reply["result"] | {"tools": [t for t in tools if self._shows(dig(t, "name"))]}}

    def _shows(self, name: object) -> bool:
        return isinstance(name, str) and not self.hides(name)
