"""Unpacked bundles, each of which is deleted once no file runs it and no `undo` could bring such a file back.

Projects cannot be listed, so we note which files each bundle was written into while the history still says so.
"""

import contextlib
import json
from pathlib import Path

from mcplumb_installer.errors import Error
from mcplumb_installer.files.drafts import replace_file
from mcplumb_installer.files.encoding import decoded
from mcplumb_installer.host import Host
from mcplumb_installer.state.history import History

# By a bundle's name, each file that has named it, with the project of that change if there was one.
_Uses = dict[str, dict[str, str]]


def folder(host: Host) -> Path:
    """Holds a folder for each bundle, named after its content."""
    return host.data_folder / "bundles"


def archive(host: Host, name: str) -> Path:
    """Where a bundle's download is cached."""
    return host.cache_folder / "bundles" / f"{name}.mcpb"


def note_uses(host: Host, history: History) -> None:
    """Note the files that each bundle was written into. Call this before the history forgets anything."""
    names = _names(host)
    if not names:
        return
    known = _read(host)
    uses = {name: dict(known.get(name, {})) for name in names}
    for record in history.records():
        for file in record.files:
            edits = json.dumps(file.edits, default=str)
            for name in names:
                if name in edits:
                    uses[name][str(file.path)] = record.project
    if uses != known:
        with contextlib.suppress(Error):  # Without a note, a bundle is merely kept.
            replace_file(_path(host), json.dumps(uses))


def sweep(host: Host, history: History) -> None:
    """Delete the bundles that nothing needs. One whose uses were never noted may have any, and stays."""
    uses = _read(host)
    for name in _names(host):
        files = uses.get(name)
        if not files or history.mentions(name):
            continue
        if not any(_may_use(name, Path(file), project) for file, project in files.items()):
            _delete(host, name)


def _may_use(name: str, file: Path, project: str) -> bool:
    try:
        return name in decoded(file.read_bytes())
    except FileNotFoundError:
        # A project that is gone may only have moved, or be on a disk that is not mounted.
        return bool(project) and not Path(project).is_dir()
    except (OSError, UnicodeDecodeError):
        return True


def _delete(host: Host, name: str) -> None:
    """It is moved aside first, since half a bundle would pass for a whole one. Windows refuses while it runs."""
    from tempfile import TemporaryDirectory  # Every change comes through this module, and few get this far.

    with contextlib.suppress(OSError), TemporaryDirectory(dir=folder(host), prefix=".") as aside:
        (folder(host) / name).rename(Path(aside, name))
        archive(host, name).unlink(missing_ok=True)


def _names(host: Host) -> list[str]:
    return [path.name for path in folder(host).glob("[!.]*")]


def _path(host: Host) -> Path:
    return host.state_folder / "bundles.json"


def _read(host: Host) -> _Uses:
    try:
        uses: _Uses = json.loads(_path(host).read_bytes())
    except (OSError, ValueError):
        return {}
    return uses
