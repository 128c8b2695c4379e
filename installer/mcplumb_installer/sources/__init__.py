"""Read the servers in a file, or in whatever a README tells its reader to paste.

markdown      finds the passages that might be instructions
snippets      a client's config, or a piece of one; `loose_json` mends it and `documents` finds its entries
commands      a server's own command, or by way of `add_lines` and `installers`, one that would install it
links         an install link, or a server's address
blanks        what the reader is left to fill in, as `placeholders` finds it
"""

import re
from collections.abc import Callable
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.documents import parse_document, read_text
from mcplumb_installer.host import Host
from mcplumb_installer.sources.reading import Reading

MAX_PASTE = 2**20  # Characters. Only a config may be longer.
CONFIG_SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml")


class NoKnownForm(UsageError):
    """Text that resembles no way of giving a server. It may be what somebody would search for."""


def read_file(host: Host, path: Path, client: Client | None = None) -> list[Entry]:
    """The entries in a file, read as `client`'s if one is given.

    A file that any client loads here keeps its scope, and with it the need for trust, whoever it is read as.
    """
    path = host.cwd / path
    places = {reader: _places_in_file(host, reader, path) for reader in (CANONICAL, *CLIENTS.values())}
    readers = [client] if client else list(places)
    for reader in readers:
        entries = [entry for place in places[reader] for entry in reader.entries_at(host, place)]
        if any(entry.server for entry in entries):
            return [reader.with_tool_rules(host, entry) for entry in entries]

    entries = _read_other_file(host, path, client)
    scopes = {place.scope for own_places in places.values() for place in own_places}
    if "project" in scopes:
        return [_in_project_scope(entry) for entry in entries]
    return entries


def read_snippet(host: Host, text: str, client: Client | None = None, source: str = "stdin") -> list[Entry]:
    """The entries in text as it was copied from a README, in any form that `read_pasted` knows."""
    reading = read_pasted(host, text, client, source)
    if reading.listing:
        raise Error(f"{source} names a listing, and holds no entry of its own.", "Give it to `mcp install`.")
    return list(reading.entries)


def read_pasted(host: Host, text: str, client: Client | None = None, source: str = "the text") -> Reading:
    """Tell which form the text has, and read it. `client` is whose snippet it is, if that is known."""
    # Commands that are given only files, and those that need only a placeholder or a wrapper, load none of these.
    from mcplumb_installer.sources import commands, links, markdown, snippets

    text = text.removeprefix("\ufeff")
    if len(text) > MAX_PASTE:
        if not snippets.is_config(text[:1000]):
            raise Error(f"{source} is no config, and longer than 1 MiB, the limit for any other text.")
        return snippets.read(host, text, client, source)

    passages = markdown.passages_of(text)
    # Where a README offers several forms, the earlier of these says more about the server.
    forms: list[tuple[Callable[[str], bool], Callable[[str], Reading]]] = [
        (snippets.holds_servers, lambda passage: snippets.read(host, passage, client, source)),
        (commands.has_installing_line, lambda passage: commands.read(host, passage, source)),
        (links.has_link, lambda passage: links.read_link(host, passage)),
        (commands.has_server_command, lambda passage: commands.read(host, passage, source)),
        (links.is_address, lambda passage: links.read_address(host, passage)),
        (snippets.is_config, lambda passage: snippets.read(host, passage, client, source)),
    ]
    for fits, read in forms:
        for passage in passages:
            if fits(passage.text):
                return read(passage.in_place())

    if not text.strip():
        raise UsageError(f"{source} is empty.", "Paste what the server's README gives.")
    if re.fullmatch(r"\S+", text.strip()):
        return Reading("an id", listing=text.strip().strip("`"))
    commands.refuse_preparation(text, source)
    raise NoKnownForm(
        f"{source} is not a config snippet, a command, an install link, a URL or a listing's id.",
        "`mcp search WORDS` finds a server, and `mcp add NAME -- COMMAND...` takes any command.",
    )


def _places_in_file(host: Host, client: Client, path: Path) -> list[Place]:
    return [place for place in client.places(host) if place.path.resolve() == path.resolve()]


def _read_other_file(host: Host, path: Path, client: Client | None) -> list[Entry]:
    """The entries of a file in which no client of this machine finds a server."""
    from mcplumb_installer.sources.documents import entries_in  # Not above, where `add` would wait for it too.

    text = read_text(path)
    if text is None:
        raise Error(f"{path} does not exist.")
    if path.suffix.lower() in CONFIG_SUFFIXES:
        return entries_in(host, parse_document(path, text), client or _client_at(host, path))
    return read_snippet(host, text, client, str(path))


def _in_project_scope(entry: Entry) -> Entry:
    owner = entry.owner if entry.launcher else None
    return entry._replace(place=entry.place._replace(scope="project"), owner=owner)


def _client_at(host: Host, path: Path) -> Client | None:
    """The client that keeps a file of this name in a folder of this name."""
    for client in CLIENTS.values():
        if any(path.parts[-2:] == place.path.parts[-2:] for place in client.places(host)):
            return client
    return None
