"""The folders that clients remember having been opened in."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mcplumb_installer.clients.claude import state_file
from mcplumb_installer.clients.codex import CODEX
from mcplumb_installer.clients.copilot import COPILOT
from mcplumb_installer.clients.gemini import GEMINI
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.host import Host

# VS Code and its forks, by the name of their folder of settings.
_EDITORS = ("Code", "Code - Insiders", "Cursor", "Windsurf", "Kiro", "Antigravity")


def recorded_folders(host: Host) -> Iterator[Path]:
    """Each folder that a client remembers. Some come more than once, and some are no longer there.

    A record that cannot be read is passed over.
    """
    for path, keys in _lists(host):
        with contextlib.suppress(Error):
            folders = host.read(path).get(keys)
            if isinstance(folders, dict | list):
                yield from (Path(folder) for folder in folders if isinstance(folder, str))
    for editor in _EDITORS:
        for path in sorted((host.app_config / editor).glob("User/workspaceStorage/*/workspace.json")):
            with contextlib.suppress(Error, ValueError):
                yield from _local_folder(host, str(host.read(path).get(("folder",))))


def _lists(host: Host) -> list[tuple[Path, Keys]]:
    gemini = GEMINI.user(host)[0].parent
    return [
        (state_file(host), ("projects",)),
        (CODEX.user(host)[0], ("projects",)),
        (gemini / "trustedFolders.json", ()),
        (gemini / "projects.json", ("projects",)),
        (COPILOT.user(host)[0].with_name("config.json"), ("trustedFolders",)),
    ]


def _local_folder(host: Host, uri: str) -> Iterator[Path]:
    address = urlsplit(uri)
    if address.scheme == "file" and not address.netloc:
        path = unquote(address.path)
        yield Path(path.removeprefix("/") if host.platform == "win32" else path)
