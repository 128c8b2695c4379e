"""Read the servers in a file or a pasted snippet whose client we were not told."""

import re
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document, Keys, parse_document, read_text, syntax_name
from mcplumb_installer.host import Host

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
_SETS_LAUNCH = r"""\b(command|cmd|url|uri|serverUrl|httpUrl)["']? *[:=]"""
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


def read_file(host: Host, path: Path, client: Client | None = None) -> list[Entry]:
    """A file that any client loads here keeps its scope, and with it the need for trust, whoever it is read as."""
    path = host.cwd / path
    readers = {
        reader: [place for place in reader.places(host) if place.path.resolve() == path.resolve()]
        for reader in (CANONICAL, *CLIENTS.values())
    }
    for reader in [client] if client else readers:
        entries = [entry for place in readers[reader] for entry in reader.entries_at(host, place)]
        if any(entry.server for entry in entries):
            return [reader.with_tool_rules(host, entry) for entry in entries]

    if (text := read_text(path)) is None:
        raise Error(f"{path} does not exist.")
    if path.suffix.lower() in (".json", ".jsonc", ".toml", ".yaml", ".yml"):
        entries = _entries(host, parse_document(path, text), client or _client_at(host, path))
    else:
        entries = read_snippet(host, text, client, str(path))
    if not any(place.scope == "project" for places in readers.values() for place in places):
        return entries
    return [e._replace(place=e.place._replace(scope="project"), owner=e.owner if e.launcher else None) for e in entries]


def read_snippet(host: Host, text: str, client: Client | None = None, source: str = "stdin") -> list[Entry]:
    """As copied from a README: perhaps in one of several code fences, perhaps without its outer braces."""
    text = text.removeprefix("\ufeff")
    blocks = re.finditer(r"^ *```.*\n((?s:.*?))^ *```", text, re.MULTILINE)
    if fenced := next((block for block in blocks if re.search(_SETS_LAUNCH, block[1])), None):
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
    return [client.with_tool_rules(apart, entry) for place in places for entry in client.entries_at(apart, place)]


def _with_container(document: Document) -> Document:
    if any(isinstance(document.data.get(key), str | list) for key in _LAUNCH_KEYS):
        raise Error(f"{document.path} is one server with no name.", 'Wrap it: {"NAME": {...}}.')
    servers = {name: raw for name, raw in document.data.items() if isinstance(raw, dict) and _LAUNCH_KEYS & raw.keys()}
    if not servers:
        raise Error(f"{document.path} has no MCP servers.", 'They would stand under a key such as "mcpServers".')
    return document._replace(data={"mcpServers": servers})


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
