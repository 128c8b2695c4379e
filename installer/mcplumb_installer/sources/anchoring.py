"""Keep a relative path meaning the file that it meant where it was typed."""

import os.path
import re
from pathlib import Path, PurePath

from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import CANONICAL_NOTATION, canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value


def with_paths_anchored(host: Host, scope: Scope, server: Server) -> Server:
    """A local server that names no folder to start in, with each of its relative paths `anchored`."""

    def word(text: Value) -> Value:
        spelled = canonical_text(text)
        changed = _word(host, scope, spelled)
        return text if changed == spelled else CANONICAL_NOTATION.parse(changed)

    command = server.command
    program = canonical_text(command)
    if re.match(r"[^ /\\]*[/\\]", program):  # A path, and no name to look up on PATH.
        anchored_program = anchored(host, scope, program)
        if anchored_program != program:
            command = CANONICAL_NOTATION.parse(anchored_program)
    env = {key: word(text) for key, text in server.env.items()}
    return server._replace(command=command, args=tuple(map(word, server.args)), env=env)


def _word(host: Host, scope: Scope, word: str) -> str:
    """The word with its path anchored, if it is plainly a path. A bare word may match a file by chance."""
    flag, path = "", word
    if option := re.fullmatch(r"(--?[\w-]+=)(.+)", word):
        flag, path = option.groups()
    is_open_project = path == "." and scope == "user"
    if is_open_project or not _is_path(host, path):
        return word
    return flag + anchored(host, scope, path)


def _is_path(host: Host, word: str) -> bool:
    spelled = _with_slashes(host, word)
    if spelled != word and re.search(r"[*?+|\[]", word):  # Such as the regular expression `.\d+`.
        return False
    if spelled.startswith("~/"):
        return host.platform == "win32"  # Elsewhere the shell has expanded it, unless it was quoted.
    if spelled.startswith(("./", "../")):
        return True
    # Unlike pathlib's, this `exists` takes a word of any length.
    return bool(re.search("[./]", spelled)) and os.path.exists(host.cwd / word)  # noqa: PTH110


def anchored(host: Host, scope: Scope, path: str) -> str:
    """A typed path, spelled so that the server finds the same file.

    A server starts in the project's root, which for a user entry is any project's, and not where it was typed.
    """
    spelled = _with_slashes(host, path)
    if spelled.startswith("~/"):
        return "${HOME}" + spelled[1:]
    if Path(path).anchor or "${" in path:
        return path
    absolute = os.path.normpath(host.cwd / path)
    if scope == "user":
        return absolute
    if host.cwd == host.root:
        return spelled
    relative = PurePath(os.path.relpath(absolute, host.root)).as_posix()
    return relative if relative.startswith(".") else f"./{relative}"


def _with_slashes(host: Host, path: str) -> str:
    """Every system takes forward slashes, so a team-mate's does."""
    return path.replace("\\", "/") if host.platform == "win32" else path
