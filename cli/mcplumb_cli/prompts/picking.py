"""The wizard's first half: from the user's words to one listing."""

import shutil
from collections.abc import Mapping, Sequence

from mcplumb_cli.account import smithery_key
from mcplumb_cli.prompts import ask
from mcplumb_cli.prompts.listings import fetched
from mcplumb_cli.views.hits import cell, wrapped
from mcplumb_cli.views.output import counted, paragraph, say, show_error
from mcplumb_cli.views.progress import stages, working
from mcplumb_installer.errors import Error
from mcplumb_registry import lookup
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.previews import previews
from mcplumb_registry.search import search


def pick_listing(hits: Sequence[Hit] = ()) -> tuple[str, Listing]:
    """One that can be installed, and the id that names just that. With no `hits`, it begins with a search."""
    while True:
        try:
            hits = hits or _search()
            hit, listing = _pick(hits)
            if hit:
                return _open(hit.id, listing or lookup.find(hit.id, key=smithery_key))
            hits = ()
        except Error as error:
            show_error(error)


def _search() -> list[Hit]:
    query = ask.text("What should your agent be able to do?", check=lambda text: bool(text.strip()))
    with stages() as progress:
        # A word or two is most likely a name, and more is a description.
        found = search(
            query, semantic=len(query.split()) > 2, builtins_first=True, key=smithery_key, on_progress=progress
        )
    for notice in found.notices:
        paragraph(notice, style="dim")
    if not found.hits:
        raise Error("Nothing matches that.", "Try other words.")
    return found.hits


def _pick(hits: Sequence[Hit]) -> tuple[Hit | None, Listing | None]:
    with working("Reading the listings"):
        listings = previews(hits[:20], key=smithery_key)
    options: list[tuple[str, Hit | None]] = [*zip(_rows(hits, listings), hits, strict=True)]
    notes = [_note(hit, listings.get(hit.id)) for hit in hits]
    hit = ask.choose("Which server?", [*options, ("(search again)", None)], default=hits[0], notes=notes)
    return hit, listings.get(hit.id) if hit else None


def _rows(hits: Sequence[Hit], listings: Mapping[str, Listing]) -> list[str]:
    """In 80 columns, with the pointer. Names get whatever room the facts leave."""
    facts = [_facts(hit, listings.get(hit.id)) for hit in hits]
    widths = [min(max(map(len, column)), 14) for column in zip(*facts, strict=True)]
    room = 76 - sum(width + 2 for width in widths if width)
    return [
        "  ".join(cell(text, width) for text, width in zip((hit.name, *row), (room, *widths), strict=True) if width)
        for hit, row in zip(hits, facts, strict=True)
    ]


def _facts(hit: Hit, listing: Listing | None) -> tuple[str, ...]:
    return (
        hit.publisher or "built in",
        "verified" if hit.verified else "",
        "deprecated" if hit.deprecated else _uses(hit.uses),
        "hosted" if hit.remote else "local",
        counted(len(listing.tools), "tool") if listing and listing.tools else "",
    )


def _uses(number: int) -> str:
    if number >= 1000:
        return f"{number // 10**6}M uses" if number >= 10**6 else f"{number // 1000}k uses"
    return counted(number, "use") if number else ""


def _note(hit: Hit, listing: Listing | None) -> list[str]:
    room = max(shutil.get_terminal_size().columns - ask.NOTE_INDENT - 1, 20)
    if listing and listing.problem:
        more = wrapped(f"Cannot be installed: {listing.problem}", room, 3)
    else:
        tools = ", ".join(tool.name for tool in listing.tools) if listing else ""
        more = wrapped(tools and f"Tools: {tools}", room, 2)
    return [*wrapped(hit.description, room, 3), *more, *wrapped(f"Id: {hit.id}", room, 2)]


def _open(id: str, listing: Listing) -> tuple[str, Listing]:
    if len(listing.ways) > 1:
        options = [(f"{way}  ({_where(way)})", way) for way in listing.ways]
        way = ask.choose("How should it run?", options, default=listing.way)
        if way != listing.way:
            listing = lookup.find(id := f"{id}#{way}", key=smithery_key)
    listing = listing if listing.problem else fetched(listing)
    if listing.problem:
        raise Error(f"{id} cannot be installed: {listing.problem}")
    if listing.homepage:
        say(f"  {listing.homepage}")
    return id, listing


def _where(way: str) -> str:
    return "hosted" if way.startswith(("http", "sse")) else "on this machine"
