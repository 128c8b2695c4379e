"""The config file, or pasted text, that a command is given."""

import sys
from pathlib import Path

from mcplumb_cli.views.output import say
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import client_named
from mcplumb_installer.files.documents import read_stdin
from mcplumb_installer.host import Host
from mcplumb_installer.sources import read_file, read_snippet


def format_named(name: str) -> Client:
    return CANONICAL if name == CANONICAL.id else client_named(name)


def entries_in_file(host: Host, file: str, source: str | None) -> list[Entry]:
    client = format_named(source) if source else None
    if file != "-":
        return read_file(host, Path(file), client)
    if sys.stdin.isatty():
        say("Paste the config, then press Ctrl-D on a line of its own.")
    return read_snippet(host, read_stdin(), client)
