"""The entries of a parsed config whose client we were not told."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.recognition import CONTAINERS, recognise
from mcplumb_installer.clients.system import ROOT_VARIABLE
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.host import Host
from mcplumb_installer.one_string import split_command
from mcplumb_installer.sources.programs import name_of_address, name_of_command

_LAUNCH_KEYS = {"command", "url", "serverUrl", "httpUrl"}


def entries_in(host: Host, document: Document, client: Client | None) -> list[Entry]:
    """A document's entries. With no `client`, it is read as that of the client whose spelling it has."""
    candidates = [client.container, *CONTAINERS] if client else CONTAINERS
    container = next((keys for keys in candidates if isinstance(document.get(keys), dict | list)), None)
    if container is None:
        container = CANONICAL.container
        if "mcplumb" not in document.data:
            document = _with_container(document)
    if client is None:
        client = recognise(document, container)
    if client.overrides_locally:  # Such a client's project file is the canonical one.
        client = CANONICAL

    entries = _read_alone(host, document, client, container)
    return [entry._replace(server=split_command(host, entry.server)) if entry.server else entry for entry in entries]


def lone_entry(
    host: Host, name: str, raw: Mapping[str, Any], client: Client | None = CANONICAL, inputs: Any = None
) -> list[Entry]:
    """An entry that came in a command or a link, read as if it stood alone in that client's file."""
    raw = dict(raw)
    inputs = raw.pop("inputs", inputs)
    own_name = _take_name(raw)
    data: dict[str, Any] = {name or own_name: raw}
    for key in reversed((client or CANONICAL).container):
        data = {str(key): data}
    return entries_in(host, Document(Path("pasted.json"), None, data | {"inputs": inputs}), client)


def _read_alone(host: Host, document: Document, client: Client, container: Keys) -> list[Entry]:
    """Read on a machine that has no other file, since this one's settings have nothing to say about the document."""
    bare = Host(host.cwd, home=document.path / "no-home", env={ROOT_VARIABLE: str(document.path / "no-system")})
    bare.scopes = ("user",)
    bare.documents[document.path] = document

    dialects = {place.keys: place.dialect for place in client.places(bare)}
    if container not in dialects:
        dialects = {container: client.dialect}
    entries: list[Entry] = []
    for keys, dialect in dialects.items():
        entries += client.entries_at(bare, Place("user", document.path, keys, dialect))
    return [client.with_tool_rules(bare, entry) for entry in entries]


def _with_container(document: Document) -> Document:
    """For a snippet that is one entry, or some entries by name."""
    if _is_entry(document.data):
        raw = dict(document.data)
        inputs = raw.pop("inputs", None)
        return document._replace(data={"mcpServers": {_take_name(raw): raw}, "inputs": inputs})
    servers = {name: raw for name, raw in document.data.items() if _is_entry(raw)}
    if not servers:
        raise Error(f"{document.path} has no MCP servers.", 'They would stand under a key such as "mcpServers".')
    return document._replace(data={"mcpServers": servers, "inputs": document.data.get("inputs")})


def _is_entry(raw: Any) -> bool:
    return isinstance(raw, dict) and any(isinstance(raw.get(key), str | list) for key in _LAUNCH_KEYS)


def _take_name(raw: dict[str, Any]) -> str:
    """The name that an entry has among its fields, or else one made from what it runs."""
    name = raw.pop("name", None)
    if name and isinstance(name, str):
        return name
    command, args = raw.get("command"), raw.get("args")
    words = command.split() if isinstance(command, str) else command
    if words and isinstance(words, list):
        if isinstance(args, list):
            words = words + args
        return name_of_command([str(word) for word in words])
    addresses = (raw[key] for key in sorted(_LAUNCH_KEYS) if isinstance(raw.get(key), str))
    return name_of_address(next(addresses, ""))
