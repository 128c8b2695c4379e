"""Keeping a client from seeing or calling some of a server's tools."""

from collections.abc import Callable
from dataclasses import dataclass

from mcplumb_verifier import protocol
from mcplumb_verifier.protocol import Json, dig


@dataclass(frozen=True)
class Hiding:
    """A filter on both directions of a conversation. `hides` says by a tool's name whether it is hidden."""

    hides: Callable[[str], bool]

    def refusal(self, message: Json) -> Json | None:
        """The reply to a client's message that must not reach the server."""
        # Some JSON decoders, Go's among them, would take "Name" for "name" and so read another call than we do.
        params = message.get("params") or {}
        for key in [*message, *params]:
            if key != key.casefold() and key.casefold() in ("method", "params", "name"):
                return protocol.error(message.get("id"), protocol.INVALID_REQUEST, f"Ambiguous key: {key}")
        name = dig(message, "params", "name")
        if message["method"].casefold() == "tools/call" and not self._shows(name):
            return protocol.error(message.get("id"), protocol.INVALID_PARAMS, f"Unknown tool: {name}")
        return None

    def censor(self, reply: Json) -> Json:
        """A reply without the hidden tools.

        Every reply is checked, as a late tool list could arrive under an id that the client has since reused.
        """
        tools = dig(reply, "result", "tools")
        if not isinstance(tools, list):
            return reply
        shown = [tool for tool in tools if self._shows(dig(tool, "name"))]
        return reply | {"result": reply["result"] | {"tools": shown}}

    def _shows(self, name: object) -> bool:
        return isinstance(name, str) and not self.hides(name)
