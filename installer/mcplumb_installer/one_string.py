"""An entry whose `command` is a whole command line, as Cursor allows and many READMEs print."""

import os.path
import re

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import HOME, Ref, Value, value

# While the line is cut into words, each reference is a number between two characters that mean nothing to a shell.
_STAND_IN = "\ue000{}\ue001"


def split_command(host: Host, server: Server) -> Server:
    """The same server with its program apart from its arguments, unless the whole string is a file's name."""
    if not any(" " in part for part in server.command if isinstance(part, str)):
        return server
    # Few entries come this far, and every command that reads a client's file loads this module.
    from mcplumb_installer.shell import commands_in, take_variables

    refs = [part for part in server.command if isinstance(part, Ref)]
    line = "".join(part if isinstance(part, str) else _STAND_IN.format(refs.index(part)) for part in server.command)
    if line.count("\ue000") != len(refs) or _is_file(host, server.command):
        return server
    try:
        (command,) = commands_in(line, expand=False)
    except (BadSyntax, ValueError):  # It needs a shell, which no client gives it.
        return server

    def restored(word: str) -> Value:
        pieces = re.split(_STAND_IN.format(r"(\d+)"), word)
        return value(*(refs[int(piece)] if number % 2 else piece for number, piece in enumerate(pieces)))

    variables, words = take_variables(command)
    if not words or words[0].startswith("-"):  # An option of `env` itself.
        variables, words = {}, command
    program, *args = map(restored, words)
    if not program:
        return server
    is_quoted = line[0] in "\"'"
    if _could_be_one_path(words) and not is_quoted and not _is_file(host, program):
        return server
    env = {**server.env, **{name: restored(text) for name, text in variables.items()}}
    return server._replace(command=program, args=(*args, *server.args), env=env)


def _could_be_one_path(words: list[str]) -> bool:
    """As `C:\\Program Files\\notes.exe` is, on a machine that does not have it."""
    is_path = re.search(r"[/\\]", words[0])
    return bool(is_path and words[1:] and not re.match(r"[-/~.@\ue000]|\w:[/\\]", words[1]))


def _is_file(host: Host, path: Value) -> bool:
    text = ""
    for part in path:
        if isinstance(part, str):
            text += part
        else:
            text += str(host.home) if part == HOME else "."
    # Unlike pathlib's, this `isfile` takes a name of any length and with any characters.
    is_here = any(os.path.isfile(folder / text) for folder in (host.root, host.cwd))  # noqa: PTH113
    return is_here or host.which(text) is not None
