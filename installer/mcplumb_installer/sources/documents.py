"""The entries of a parsed config whose client we were not told."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document, Keys, syntax_name
from mcplumb_installer.host import Host
from mcplumb_installer.one_string import split_command
from mcplumb_installer.sources.programs import name_of_address, name_of_command

_CONTAINERS: dict[Keys, str] = {
    ("mcpServers",): "canonical",
    ("servers",): "vscode",
    ("mcp_servers",): "codex",
    ("context_servers",): "zed",
    ("extensions",): "goose",
    ("mcp", "servers"): "vscode",
    ("mcp",): "opencode",
}
_CONTAINERS |= {client.container: client.id for client in CLIENTS.values() if client.container not in _CONTAINERS}
_LAUNCH_KEYS = {"command", "url", "serverUrl", "httpUrl"}
# Among the clients that share a container, what gives one away.
_TELLS = {
    "continue": r"^\[",
    "opencode": r"'command': \[|'type': 'remote'",
    "vscode": r"\$\{input:",
    "copilot": r"'type': 'local'",
    "gemini": r"'(httpUrl|includeTools|trust)':|': '(Bearer )?\$[A-Z_][A-Z0-9_]*'",
    "windsurf": r"'serverUrl':|\$\{file:",
    "cline": r"'streamableHttp'",
    "roo": r"'alwaysAllow':",
    "kimi": r"'(bearerTokenEnvVar|toolTimeoutMs)':",
    "pi": r"'bearerToken(Env)?':",
    "cursor": r"\$\{(env:|workspaceFolder|userHome)",
}
# Read as any other client's, a file with these would lose them.
_GEMINI_RESTRICTIONS = (("tools", "exclude"), ("mcp", "excluded"), ("mcp", "allowed"))


def entries_in(host: Host, document: Document, client: Client | None) -> list[Entry]:
    """With no `client`, the document is read as that of the client whose spelling it has."""
    candidates = [client.container, *_CONTAINERS] if client else _CONTAINERS
    keys = next((keys for keys in candidates if isinstance(document.get(keys), dict | list)), None)
    if keys is None:
        keys = CANONICAL.container
        document = document if "mcplumb" in document.data else _with_container(document)
    client = client or _recognise(document, keys)
    client = CANONICAL if client is CLAUDE_CODE else client

    # Read apart from this machine's settings, which have nothing to say about such a file.
    apart = Host(host.cwd, home=document.path / "no-home", env={})
    apart.scopes = ("user",)
    apart.documents[document.path] = document
    dialects = {place.keys: place.dialect for place in client.places(apart)}
    dialects = dialects if keys in dialects else {keys: client.dialect}
    places = (Place("user", document.path, keys, dialect) for keys, dialect in dialects.items())
    entries = [client.with_tool_rules(apart, entry) for place in places for entry in client.entries_at(apart, place)]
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
        return name_of_command([str(word) for word in words + (args if isinstance(args, list) else [])])
    addresses = (raw[key] for key in sorted(_LAUNCH_KEYS) if isinstance(raw.get(key), str))
    return name_of_address(next(addresses, ""))


def _recognise(document: Document, keys: Keys) -> Client:
    usual, servers = _CONTAINERS[keys], repr(document.get(keys))
    if keys == ("mcp", "servers"):
        told = "opencode" if re.search(_TELLS["opencode"], servers) else usual
        return CLIENTS[told if syntax_name(document.path) == "jsonc" else "droid"]
    if usual == "canonical" and "mcplumb" not in document.data:
        if any(map(document.get, _GEMINI_RESTRICTIONS)):
            return CLIENTS["gemini"]
        usual = next((client for client, tell in _TELLS.items() if re.search(tell, servers)), usual)
    return CLIENTS.get(usual, CANONICAL)
