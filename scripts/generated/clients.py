"""The client tables, made by asking each client where its files are and having it write sample servers."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import reading
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value

PAGE = """\
# Clients

<!-- Written by scripts/generate-docs. Edit scripts/generated/clients.py or the clients instead. -->

mcplumb reads and writes the files of {count} clients. `mcp clients` shows the ones on your machine.

The last column marks the clients that [the tests run](testing.md#clients).

{overview}

Grok Build and oh-my-pi can also import other clients' files, depending on their settings. Amp and Qwen Code ask you to
approve each project server. Factory Droid and DROID+ are unrelated. Devin is what Windsurf is now called, and Zoo Code
carries on from Roo Code; the older two are still read and written.

## Files

A new entry goes to a file that is already in use, and otherwise to the first one listed. A client with one scope gets
every entry there. Project paths start at the project's root. On Windows, `~` is `%USERPROFILE%`.

{files}

Claude Code also has a local scope, in its user file, which overrides `.mcp.json` on one machine. mcplumb puts a
[stand-in](concepts.md#stand-in) there where Claude Code needs the launcher.

The packaged Windows build of Claude Desktop keeps its file under
`%LOCALAPPDATA%\\Packages`, which is used when present. Where Continue has only a `config.json`, its servers go to its
folder `mcpServers`, because a new `config.yaml` would displace that file.

## Variables that a server inherits

Codex, Claude Desktop, Cline, Continue, Roo Code and Zoo Code hand a server only a few variables, and Gemini CLI and
Copilot CLI withhold some that look secret. A handshake for a client runs with what that client would give. Where the
client can be told to, the entry also hands on the display for a server that opens a browser, and what a helper for
headers reads.

Codex's entry also hands on those of a runner's variables that you have set: its proxy, certificates and container host,
and where its packages are, such as `npm_config_registry`, `UV_DEFAULT_INDEX` or `PIP_INDEX_URL`. A project's copy must
be the same on every machine, so it hands on those that were set when the server was added for Codex. `.mcp.json` has
their names, and never their values. Any other variable, such as a registry's token, must be
[named in the entry](troubleshooting.md#it-works-in-a-terminal-and-fails-in-the-client).

## What each client can say itself

Where a cell is empty, the entry starts through [the launcher](launcher.md), which supplies the feature. That includes
features that a client may have but is not confirmed to. Two columns differ: without **Off**, a disabled server is left
out of the client's file, and without **Timeout**, the client's default applies. Claude Code, OpenCode and Kilo Code
deny a tool by [a rule in their settings](restrictions.md).
`user` marks a feature that the client has in user scope only.

| Column | The entry has |
|---|---|
{legend}

{features}
"""

VARIABLE = value(Ref("TOKEN"))
STDIO = Server(command=value("server"))
HTTP = Server("http", url=value("https://example.com/mcp"))
FEATURES = {
    "HTTP": ("A streamable HTTP server", HTTP),
    "SSE": ("A legacy SSE server", HTTP._replace(transport="sse")),
    "Env": ("A variable passed on under its own name", STDIO._replace(env={"TOKEN": VARIABLE})),
    "Rename": ("A variable passed on under another name", STDIO._replace(env={"KEY": VARIABLE})),
    "Args": ("A variable in an argument", STDIO._replace(args=(VARIABLE,))),
    "Default": ("A variable with a default", STDIO._replace(env={"KEY": value(Ref("TOKEN", default=value("x")))})),
    "Bearer": ("A bearer token from a variable", HTTP._replace(headers={"Authorization": value("Bearer ", *VARIABLE)})),
    "Cwd": ("A working directory", STDIO._replace(cwd=value("/srv"))),
    "Allow": ("A list of the only tools to offer", STDIO.with_modes("hidden", {"a": "direct"})),
    "Deny": ("A list of tools to hide", STDIO.with_modes(None, {"a": "hidden"})),
}
PLATFORMS = {"linux": "Linux", "darwin": "macOS", "win32": "Windows"}


class _Environment(dict[str, str]):
    """An empty one that notes which variables were asked for."""

    def __init__(self) -> None:
        self.asked: dict[str, None] = {}

    def get(self, name: str, default: Any = None) -> Any:
        self.asked[name] = None
        return default


def page() -> str:
    clients = sorted(CLIENTS.values(), key=lambda client: client.title.lower())
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        host = Host(home / "project", home=home, env={})
        overview = [_overview(client) for client in clients]
        files = [_files(host, client) for client in clients]
        features = [_features(host, client) for client in clients]
    return PAGE.format(
        count=len(clients),
        overview=_table(["Client", "Id", "Also reads", "Waits for folder trust in", "Real program"], overview),
        files=_table(["Client", "User scope", "Project scope", "Moved by"], files),
        legend="\n".join(f"| {column} | {meaning} |" for column, (meaning, _) in FEATURES.items()),
        features=_table(["Client", *FEATURES, "Off", "Timeout"], features),
    )


def _overview(client: Client) -> list[str]:
    shared = [
        "`.mcp.json`" if source == CANONICAL.id else f"{CLIENTS[source].title}'s {scope} file"
        for source, scope in client.also_reads
    ]
    trust = f"{' and '.join(client.folder_trust.scopes)} scope" if client.folder_trust else ""
    return [client.title, f"`{client.id}`", ", ".join(shared), trust, client.checked]


def _files(host: Host, client: Client) -> list[str]:
    env = _Environment()
    by_paths: dict[str, list[str]] = {}
    for platform, title in PLATFORMS.items():
        paths = _paths(Host(host.cwd, home=host.home, env=env, platform=platform), client, "user")
        by_paths.setdefault(paths, []).append(title)
    user = [paths if len(by_paths) == 1 else f"{', '.join(titles)}: {paths}" for paths, titles in by_paths.items()]
    return [client.title, "<br>".join(user), _paths(host, client, "project"), _code(env.asked)]


def _paths(host: Host, client: Client, scope: Scope) -> str:
    paths = dict.fromkeys(place.path for place in client.places(host) if place.scope == scope and not place.legacy)
    if scope == "project":
        return _code(path.relative_to(host.root).as_posix() for path in paths)
    return _code(f"~/{path.relative_to(host.home).as_posix()}" for path in paths)


def _features(host: Host, client: Client) -> list[str]:
    def mark(scopes: list[Scope]) -> str:
        return "yes" if len(scopes) == 2 else "".join(scopes)

    dialects = {scope: client.place(host, scope).dialect for scope in host.scopes[:2]}
    if dialects["project"] is CANONICAL.dialect:  # That is how we read the file, and not how the client does.
        dialects["project"] = client.dialect
    cells = [
        mark([scope for scope, dialect in dialects.items() if not reading(host, dialect, dialect.write(s), s)[1]])
        for _, s in FEATURES.values()
    ]
    has_timeout = "timeout" in client.dialect.keys
    return [client.title, *cells, *("yes" if has else "" for has in (client.can_disable, has_timeout))]


def _code(texts: Iterable[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])
