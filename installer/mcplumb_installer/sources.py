"""Read the servers in a file or a pasted snippet whose client we were not told."""

import re
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.documents import Document, Keys, dig, parse_document, read_text
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host

_CONTAINERS: dict[Keys, str] = {
    ("mcpServers",): "canonical",
    ("mcplumb", "disabled"): "canonical",
    ("servers",): "vscode",
    ("mcp_servers",): "codex",
    ("context_servers",): "zed",
    ("extensions",): "goose",
    ("mcp", "servers"): "vscode",
    ("mcp",): "opencode",
}
# Among the clients that share a container, what gives one away.
_TELLS = {
    "continue": r"^\[",
    "opencode": r"'command': \[|'type': 'remote'",
    "vscode": r"\$\{input:",
    "gemini": r"'(httpUrl|includeTools|trust)':",
    "windsurf": r"'serverUrl':",
    "cline": r"'streamableHttp'",
    "roo": r"'alwaysAllow':",
    "copilot": r"'type': 'local'",
    "cursor": r"\$\{(env:|workspaceFolder|userHome)",
}


def read_file(host: Host, path: Path, client: Client | None = None) -> list[Entry]:
    """A file that a client loads here keeps its scope, and with it the need for trust."""
    path = host.cwd / path
    for reader in [client] if client else (CANONICAL, *CLIENTS.values()):
        places = [place for place in reader.places(host) if place.path.resolve() == path.resolve()]
        if entries := [entry for place in places for entry in reader.entries_at(host, place)]:
            return entries
    if (text := read_text(path)) is None:
        raise Error(f"{path} does not exist.")
    if path.suffix not in (".json", ".jsonc", ".toml", ".yaml", ".yml"):
        return read_snippet(host, text, client, str(path))
    return _entries(host, parse_document(path, text), client or _client_at(host, path))


def read_snippet(host: Host, text: str, client: Client | None = None, source: str = "stdin") -> list[Entry]:
    """As copied from a README: perhaps in a code fence, perhaps without its outer braces."""
    text = text.removeprefix("\ufeff")
    if fenced := re.search(r"^ *```.*\n((?s:.*?))^ *```", text, re.MULTILINE):
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    code = re.sub(r"(?m)^[ \t]*(//|#).*", "", text).strip()
    if re.match(r'"[^"]*"\s*:', code):
        text = f"{{{text}\n}}"
    suffix = ".json" if code.startswith(("{", '"', "/*")) else ".toml" if re.match(r"\[|[\w.-]+ *=", code) else ".yaml"
    try:
        return _entries(host, parse_document(Path(source + suffix), text), client)
    except Error as error:
        raise Error(error.message.replace(source + suffix, source), error.hint) from None


def _client_at(host: Host, path: Path) -> Client | None:
    for client in CLIENTS.values():
        if any(path.parts[-2:] == place.path.parts[-2:] for place in client.places(host)):
            return client
    return None


def _entries(host: Host, document: Document, client: Client | None) -> list[Entry]:
    data = document.data
    keys = next((keys for keys in _CONTAINERS if isinstance(dig(data, keys), dict | list)), None)
    if keys is None:
        if {"command", "url"} & data.keys():
            raise Error(f"{document.path} is one server with no name.", 'Wrap it: {"NAME": {...}}.')
        servers = {name: entry for name, entry in data.items() if isinstance(entry, dict) and _has_launch(entry)}
        keys, data = ("mcpServers",), {"mcpServers": servers}
    if keys[0] == "mcplumb":
        keys = ("mcpServers",)
    client = client or _recognise(document, keys, dig(data, keys))
    client = CANONICAL if client is CLAUDE_CODE else client

    # Read apart from this machine's settings, which have nothing to say about such a file.
    apart = Host(host.cwd, home=document.path / "no-home", env={})
    apart.documents[document.path] = document._replace(data=data)
    places = [place for place in client.places(apart) if place.scope != "local"]
    own = [place for place in places if place.keys == keys] or [places[-1]._replace(keys=keys)]
    place = own[-1]._replace(scope="user", path=document.path)
    beside = [
        p._replace(scope="user", path=document.path)
        for p in places[-1:]
        if (p.keys, keys) == (("mcp",), ("mcp", "servers"))
    ]
    return [entry for each in (place, *beside) for entry in client.entries_at(apart, each)]


def _has_launch(entry: dict[str, Any]) -> bool:
    return not {"command", "url", "serverUrl", "httpUrl"}.isdisjoint(entry)


def _recognise(document: Document, keys: Keys, servers: Any) -> Client:
    usual = _CONTAINERS[keys]
    if keys == ("mcp", "servers"):
        told = "opencode" if re.search(_TELLS["opencode"], repr(servers)) else usual
        return CLIENTS[told if document.path.suffix.startswith(".json") else "droid"]
    if usual == "canonical" and "mcplumb" not in document.data:
        usual = next((client for client, tell in _TELLS.items() if re.search(tell, repr(servers))), usual)
    return CLIENTS.get(usual, CANONICAL)
