"""Files in which people put servers, and in which the client never looks for them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.codex import CODEX
from mcplumb_installer.clients.copilot import COPILOT
from mcplumb_installer.clients.gemini import GEMINI
from mcplumb_installer.clients.vscode import CURSOR
from mcplumb_installer.host import Host, Scope


class IgnoredFile(NamedTuple):
    """A likely mistake, which need not exist."""

    client: Client
    scope: Scope
    path: Path


def ignored_files(host: Host) -> Iterator[IgnoredFile]:
    """The likely mistakes among the user's files and this project's."""
    claude = host.folder("CLAUDE_CONFIG_DIR", ".claude")
    in_claudes_folder = ("settings.json", "settings.local.json", "mcp.json", ".mcp.json")
    mistakes: list[tuple[Client, Scope, Path, tuple[str, ...]]] = [
        (CLAUDE_CODE, "user", claude, in_claudes_folder),
        (CLAUDE_CODE, "project", host.root / ".claude", in_claudes_folder),
        (CODEX, "user", CODEX.user(host)[0].parent, ("mcp.json", "config.json")),
        (CODEX, "project", host.root / ".codex", ("mcp.json",)),
        (COPILOT, "user", COPILOT.user(host)[0].parent, ("mcp.json",)),
        (CURSOR, "project", host.root / ".cursor", ("settings.json",)),
        (GEMINI, "user", GEMINI.user(host)[0].parent, ("mcp.json",)),
        (GEMINI, "project", host.root / ".gemini", ("mcp.json",)),
    ]
    for client, scope, folder, names in mistakes:
        if scope in host.scopes:
            yield from (IgnoredFile(client, scope, folder / name) for name in names)
