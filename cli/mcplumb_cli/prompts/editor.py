"""Letting the user change an entry in their editor."""

import contextlib
import json
import shlex
import subprocess
import tempfile
from pathlib import Path

from mcplumb_cli.views.output import interactive
from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.documents import read_document
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning.editing import as_entry
from mcplumb_installer.server import Server


def in_editor(host: Host, scope: Scope, server: Server) -> Server:
    """The server as the user leaves its entry. Text that is no entry stays in its file, and is not lost."""
    command = _editor(host)
    folder = Path(tempfile.mkdtemp(prefix="mcplumb-"))  # Only its owner can look into it.
    path = folder / "entry.json"
    path.write_text(json.dumps(DIALECT.write(server), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    try:
        if subprocess.run([*command, str(path)], env=dict(host.env)).returncode:
            raise Error("The editor ended with an error, so nothing was changed.")
        revised = as_entry(read_document(path).data)(host, scope, server)
    except Error as error:
        raise Error(error.message, f"Your text is still in {path}.") from None
    path.unlink()
    with contextlib.suppress(OSError):  # The editor has left a file of its own there.
        folder.rmdir()
    return revised


def _editor(host: Host) -> list[str]:
    is_windows = host.platform == "win32"
    named = host.env.get("VISUAL") or host.env.get("EDITOR")
    if not named and not interactive():
        raise UsageError("Say what to change, or set EDITOR.", "`mcp edit --help` shows the options.")
    name, *arguments = shlex.split(named or ("notepad" if is_windows else "vi"), posix=not is_windows)
    program = host.which(name.strip('"'))
    if program is None:
        raise Error(f"The editor {name} was not found.", "Set EDITOR to one that you have.")
    return [str(program), *arguments]
