"""`allowedMcpServers` and `deniedMcpServers`, whose items name a server or give its command or its address."""

from collections.abc import Sequence
from typing import Any

from mcplumb_installer.files.documents import Document
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import matches
from mcplumb_installer.values import literal


def kept_out_by(settings: Sequence[Document], name: str, server: Server) -> bool:
    """Whether a server is on a list of denied ones, or there is a list of allowed ones and it is on none."""

    def is_on(items: Any) -> bool:
        return isinstance(items, list) and any(_describes(item, name, server) for item in items)

    denied = [document.get(("deniedMcpServers",)) for document in settings]
    allowed = [document.get(("allowedMcpServers",)) for document in settings]
    has_allow_list = any(isinstance(items, list) for items in allowed)
    return any(map(is_on, denied)) or (has_allow_list and not any(map(is_on, allowed)))


def _describes(item: Any, name: str, server: Server) -> bool:
    match item:
        case {"serverName": str(named)}:
            return named == name
        case {"serverCommand": list(words)}:
            return words == [literal(word) for word in (server.command, *server.args)]
        case {"serverUrl": str(pattern)}:
            return server.remote and matches(pattern, canonical_text(server.url))
    return False
