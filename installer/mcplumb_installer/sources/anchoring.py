"""Keep a relative path meaning the file that it meant where it was typed."""

import os.path
import re
from dataclasses import replace
from pathlib import Path

from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import CANONICAL, canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value


def with_paths_anchored(host: Host, scope: Scope, server: Server) -> Server:
    """For a local server that names no folder to start in."""

    def word(text: Value) -> Value:
        spelled = canonical_text(text)
        changed = _word(host, scope, spelled)
        return text if changed == spelled else CANONICAL.parse(changed)

    command = server.command
    program = canonical_text(command)
    if re.match(r"[^ /\\]*[/\\]", program) and (changed := anchored(host, scope, program)) != program:
        command = CANONICAL.parse(changed)
    env = {key: word(text) for key, text in server.env.items()}
    return replace(server, command=command, args=tuple(map(word, server.args)), env=env)


def _word(host: Host, scope: Scope, word: str) -> str:
    """Anchored, if it is plainly a path. A bare word may match a file by chance."""
    flag, path = match.groups() if (match := re.fullmatch(r"(--?[\w-]+=)(.+)", word)) else ("", word)
    if path == "." and scope == "user":  # Whichever project is open.
        return word
    # Unlike pathlib's, this `exists` takes a word of any length.
    is_path = path.startswith(("./", "../")) or (re.search("[./]", path) and os.path.exists(host.cwd / path))  # noqa: PTH110
    return flag + anchored(host, scope, path) if is_path else word


def anchored(host: Host, scope: Scope, path: str) -> str:
    """A server starts in the project's root, which for a user entry is any project's, and not where it was typed."""
    if path.startswith("~/"):
        return "${HOME}" + path[1:]
    if Path(path).is_absolute() or "${" in path or (scope == "project" and host.cwd == host.root):
        return path
    absolute = os.path.normpath(host.cwd / path)
    if scope == "user":
        return absolute
    relative = os.path.relpath(absolute, host.root)
    return relative if relative.startswith(".") else f".{os.sep}{relative}"
