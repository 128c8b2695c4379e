"""Search the official registry, and page through all of it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import httpx

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry import loose
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.net import background, transfer
from mcplumb_registry.providers.official import api, names
from mcplumb_registry.providers.official.api import official_meta, speaks_stdio

PAGE_SIZE = 100
MAX_PAGES = 5000
SEARCH_PAGES = 3  # For each word. Pages come in the order of names, so the best match may be on any of them.
SEARCH_WORDS = 4
SHORTEST_WORD = 3  # The registry may refuse a shorter one.


class Row(NamedTuple):
    """One server in the registry's list."""

    hit: Hit
    deleted: bool
    updated: str  # RFC 3339, by the registry's clock.


class Page(NamedTuple):
    """One page of the registry's list."""

    rows: list[Row]
    next_cursor: str  # Empty on the last page.


def pages(host: Host, *, updated_since: str = "", cursor: str = "") -> Iterator[Page]:
    """The latest version of every server, or of those changed since a time. Only the latter has deleted rows."""
    filters = {"updated_since": updated_since, "cursor": cursor}
    with transfer.new_client() as client:
        yield from _pages(client, host, {name: text for name, text in filters.items() if text})


def search(query: str, host: Host) -> list[Hit]:
    """Unranked: the servers that mention every word and have one in their name, which is all that it searches."""
    words = list(dict.fromkeys(re.findall(r"[\w./-]+", query.lower().removeprefix("official:"))))
    return [hit for hit in named(words, host) if all(_mentions(hit, word) for word in words)]


def named(parts: list[str], host: Host) -> list[Hit]:
    """The servers that have one of the longest of these parts in their name."""
    longest = sorted(parts, key=len, reverse=True)
    asked = [part for part in longest if len(part) >= SHORTEST_WORD][:SEARCH_WORDS]
    if longest and not asked:
        asked = _with_separators(longest[0])

    def rows_with(part: str) -> list[Row]:
        first_pages = islice(_pages(client, host, {"search": part}), SEARCH_PAGES)
        return [row for page in first_pages for row in page.rows]

    with transfer.new_client() as client:
        found = background.each(rows_with, asked)
    hits = {row.hit.id: row.hit for rows in found for row in rows if not row.deleted}
    return list(hits.values())


def _with_separators(word: str) -> list[str]:
    """A word that is too short to ask for, such as `s3`, as it can stand in a name."""
    forms = [f"/{word}", f"-{word}", f".{word}", f"{word}-", f"/{word}-", f"-{word}-", f".{word}/"]
    return [form for form in forms if len(form) == SHORTEST_WORD]


def _pages(client: httpx.Client, host: Host, filters: dict[str, str]) -> Iterator[Page]:
    cursors: set[str] = set()
    while len(cursors) < MAX_PAGES:
        body = api.get(client, host, version="latest", limit=PAGE_SIZE, **filters)
        cursor = loose.text(loose.table(body, "metadata"), "nextCursor")
        rows = [_row(item) for item in loose.tables(body, "servers")]
        yield Page([row for row in rows if row], cursor)
        if not cursor:
            return
        if cursor in cursors:
            break
        cursors.add(cursor)
        filters = filters | {"cursor": cursor}
    raise Error("The MCP Registry's list of servers does not end.", "Check MCP_REGISTRY_URL.")


def _row(item: loose.Json) -> Row | None:
    server = loose.table(item, "server")
    name = loose.text(server, "name")
    if not names.is_name(name):
        return None
    repository = loose.text(loose.table(server, "repository"), "url")
    packages = loose.tables(server, "packages")
    urls = [loose.text(remote, "url") for remote in loose.tables(server, "remotes")]
    official = official_meta(item)
    status = loose.text(official, "status")
    hit = Hit(
        id=f"official:{name}",
        name=loose.text(server, "title") or names.default_name(name),
        description=loose.text(server, "description"),
        remote=bool(urls) and not any(map(speaks_stdio, packages)),  # As it is installed.
        homepage=loose.text(server, "websiteUrl") or repository,
        deprecated=status == "deprecated",
        repository=repository,
        packages=tuple(dict.fromkeys(map(names.package_name, packages))),
        urls=tuple(url for url in urls if url),
    )
    return Row(hit, status == "deleted", loose.text(official, "updatedAt") or loose.text(official, "publishedAt"))


def _mentions(hit: Hit, word: str) -> bool:
    about = f"{names.without_forge(hit.id)} {hit.name} {hit.description}"
    return names.without_forge(word) in about.lower()
