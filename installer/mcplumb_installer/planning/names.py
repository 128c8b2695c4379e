"""Servers' names: those that every client takes, and what one client makes of any other."""

import re
import zlib
from collections.abc import Collection

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import UsageError


def check_name(name: str) -> None:
    """Refuse a new name that some client would not take."""
    if not re.fullmatch(r"\w[\w-]{0,63}", name, re.ASCII):
        hint = f"Use letters, digits, - and _, as in {simple_name(name)}."
        raise UsageError(f"Not every client accepts the name {name!r}.", hint)
    for client in CLIENTS.values():
        if name in client.reserved:
            raise UsageError(f"{client.title} reserves the name {name}.", "Choose another.")


def name_for(client: Client, name: str, others: Collection[str] = ()) -> str:
    """A name that the client accepts and that none of the `others` can turn into."""
    if client.accepts(name):
        return name
    simple = simple_name(name)
    is_free = all(other == name or simple_name(other) != simple for other in others)
    if client.accepts(simple) and is_free:
        return simple
    marked = f"{simple}-{zlib.crc32(name.encode(errors='replace')) % 0x10000:04x}"
    if client.accepts(marked):
        return marked
    return "mcp-" + re.sub("_+", "_", marked)


def simple_name(name: str) -> str:
    """The name's words, joined by hyphens."""
    return "-".join(re.findall(r"\w+", name, re.ASCII))[:64] or "server"
