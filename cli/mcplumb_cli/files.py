"""The config file, or pasted text, that a command is given."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from mcplumb_cli.views.output import say
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.table import client_or_canonical
from mcplumb_installer.errors import UsageError
from mcplumb_installer.files.documents import read_stdin
from mcplumb_installer.host import Host
from mcplumb_installer.sources import CONFIG_SUFFIXES, NoKnownForm, read_file, read_snippet
from mcplumb_installer.sources.reading import Reading


def entries_in_file(host: Host, file: str, source: str | None) -> list[Entry]:
    """The entries in a config file, or in stdin for `-`. `source` names the client whose format it is."""
    client = client_or_canonical(source) if source else None
    if file == "-":
        return read_snippet(host, pasted_text(host), client)
    return read_file(host, _path_of(host, file), client)


def reading_of(host: Host, argument: str, source: str | None) -> Reading:
    """What `import` is given: a file if there is one of that name, and otherwise whatever `install` takes."""
    from mcplumb_registry.lookup import claims
    from mcplumb_registry.offers import read_text

    client = client_or_canonical(source) if source else None
    if argument == "-":
        return read_text(host, pasted_text(host), "stdin", client)
    if claims(argument):
        return Reading("an id", listing=argument)
    path = _path_of(host, argument)
    if not os.path.lexists(host.cwd / path):
        with suppress(NoKnownForm):
            reading = read_text(host, argument, client=client)
            if reading.listing != argument:  # A single word is more likely a file's name mistyped.
                return reading
    return Reading("a config file", read_file(host, path, client))


def _path_of(host: Host, file: str) -> Path:
    path = Path(file)
    if path.parts[:1] == ("~",):  # Windows's shells leave this to the program.
        return host.home.joinpath(*path.parts[1:])
    return path


def given_text(host: Host, first: str, rest: list[str]) -> tuple[str, str, list[str]]:
    """The text that `install` is given, what to call it in an error, and the values that follow it."""
    if first == "-":
        return pasted_text(host), "stdin", rest
    if first.endswith(CONFIG_SUFFIXES) and os.path.isfile(host.cwd / first):  # noqa: PTH113 (It takes any length.)
        raise UsageError(f"{first} is a config file.", f"Take its servers with `mcp import {host.shell.quote(first)}`.")
    if not rest:
        return first, "the text", rest

    from mcplumb_installer.sources.commands import is_command

    words = [first, *rest]
    if not is_command(words):
        return first, "the text", rest
    if sys.argv[-len(words) :] != words:
        # In `npx -y server`, the -y has been taken for ours.
        hint = "Put the command in quotes, or put -- before it."
        raise UsageError("An option after the command could be its own or mcplumb's.", hint)
    return shlex.join(words), "the text", []


def pasted_text(host: Host) -> str:
    """All of stdin. Where that was a pipe in a terminal, questions are asked on the terminal from now on."""
    is_windows = host.platform == "win32"
    if sys.stdin.isatty():
        say(f"Paste it, then press {host.shell.end_of_input} on a line of its own.")
        return read_stdin()
    text = read_stdin()
    if sys.stderr.isatty():
        with suppress(OSError), Path("CONIN$" if is_windows else "/dev/tty").open("r+b", buffering=0) as terminal:
            os.dup2(terminal.fileno(), sys.stdin.fileno())
    return text
