"""The wizard's first half: from the user's words, or from what they paste, to one offer."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from mcplumb_cli.account import smithery_key
from mcplumb_cli.prompts import ask
from mcplumb_cli.prompts.listings import fetched, offer_of, show_recipients
from mcplumb_cli.views.hits import cell, wrapped
from mcplumb_cli.views.output import counted, paragraph, say, show_error
from mcplumb_cli.views.progress import stages, working
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.sources import NoKnownForm
from mcplumb_installer.sources.markdown import is_unfinished
from mcplumb_registry import lookup
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.offers import ListedOffer, Offer, hosts_in, read_text
from mcplumb_registry.previews import previews
from mcplumb_registry.providers.provider import Unknown
from mcplumb_registry.search import search

_MOST_IN_VIEW = 15  # Beneath a longer list the note is off the screen, so each row has the start of its description.


class Picker:
    """The questions that lead to one server. They leave the user's choice in `offer`."""

    offer: Offer

    def __init__(self, host: Host, hits: Sequence[Hit] = ()) -> None:
        """With `hits`, the first question is passed over until the user goes back to it."""
        self.host = host
        self.hits = hits  # Empty while the answer to the first question is itself a server.
        self.has_searched = bool(hits)
        self.query = ""
        self.listings: Mapping[str, Listing] | None = None  # Behind the hits, where they could be had in time.
        self.hit: Hit | None = None
        if not hits:
            paragraph("Describe a need, or paste whatever a server's README gives. Esc goes back.", style="dim")

    def steps(self) -> list[ask.Step]:
        """The questions in order, for `ask.in_turn`."""
        return [self._ask_need, self._ask_which, self._ask_way]

    def _ask_need(self) -> bool:
        if self.has_searched:
            self.has_searched = False
            return True
        while True:
            text = ask.pasted("What should your agent be able to do?", default=self.query, is_unfinished=is_unfinished)
            self.query, self.hits, self.listings, self.hit = "", (), None, None
            try:
                if offer := self._offer_in(text):
                    say(f"  Read as {offer.source}.")
                    self._choose(offer)
                else:
                    query = " ".join(text.split())
                    self.hits = self._search(query)
                    self.query = query
                return True
            except Error as error:
                show_error(error)

    def _offer_in(self, text: str) -> Offer | None:
        """None for words to search with. A name alone is searched for too, so that its rivals are seen."""
        if not text.strip():
            return None
        try:
            reading = read_text(self.host, text)
        except NoKnownForm:
            if "\n" in text.strip():
                raise
            return None
        is_bare_name = reading.listing == text.strip() and not lookup.claims(reading.listing)
        if not is_bare_name:
            return offer_of(self.host, reading)
        if "/" not in reading.listing:
            return None
        try:
            return offer_of(self.host, reading)
        except Unknown:  # As with "ci/cd".
            return None

    def _search(self, query: str) -> list[Hit]:
        # A word or two is most likely a name, and more is a description.
        semantic = len(query.split()) > 2
        with stages() as progress:
            found = search(query, semantic=semantic, key=smithery_key, on_progress=progress, host=self.host)
        for notice in found.notices:
            paragraph(notice, style="dim")
        if not found.hits:
            raise Error("Nothing matches that.", "Try other words.")
        return found.hits

    def _ask_which(self) -> bool:
        if not self.hits:
            return False
        if self.listings is None:
            with working("Reading the listings"):
                self.listings = previews(self.hits[:20], key=smithery_key)
        options: list[tuple[str, Hit | None]] = [*zip(_rows(self.hits, self.listings), self.hits, strict=True)]
        options.append(("(search again)", None))
        notes = [self._note(hit, self.listings.get(hit.id)) for hit in self.hits]
        self.hit = ask.choose("Which server?", options, default=self.hit or self.hits[0], notes=notes)
        if self.hit is None:
            raise ask.Back
        return True

    def _ask_way(self) -> bool:
        if self.hit is None or self.listings is None:
            return False
        id = self.hit.id
        try:
            listing = self.listings.get(id) or lookup.find(id, key=smithery_key, host=self.host)
            has_ways = len(listing.ways) > 1
            if has_ways:
                options = [(f"{way}  ({_where(way)})", way) for way in listing.ways]
                way = ask.choose("How should it run?", options, default=listing.way)
                if way != listing.way:
                    id = f"{id}#{way}"
                    listing = lookup.find(id, key=smithery_key, host=self.host)
            self._choose(ListedOffer(id, fetched(listing, self.host), self.host))
        except Error as error:
            show_error(error)
            raise ask.Back from None
        return has_ways

    def _choose(self, offer: Offer) -> None:
        if isinstance(offer, ListedOffer):
            if offer.listing.problem:
                raise Error(f"{offer.id} cannot be installed: {offer.listing.problem}")
            if offer.listing.homepage:
                say(f"  {offer.listing.homepage}")
        show_recipients(offer)
        self.offer = offer

    def _note(self, hit: Hit, listing: Listing | None) -> list[str]:
        room = ask.note_room()
        lines = wrapped(hit.description, room, 3)
        if listing and listing.problem:
            lines += wrapped(f"Cannot be installed: {listing.problem}", room, 3)
        elif listing and listing.tools:
            lines += wrapped(f"Tools: {', '.join(tool.name for tool in listing.tools)}", room, 2)
        if hit.remote:
            hosts = ListedOffer(hit.id, listing, self.host).recipients() if listing else hosts_in(hit.urls)
            receivers = dict.fromkeys(filter(None, (*hosts, hit.publisher)))
            lines += wrapped(f"Your data goes to: {', '.join(receivers) or 'its maker'}", room, 2)
        return lines + wrapped(f"Id: {hit.id}", room, 2)


def _rows(hits: Sequence[Hit], listings: Mapping[str, Listing]) -> list[str]:
    """A row for each hit, in 80 columns with the pointer. Names get whatever room the facts leave."""
    facts = [_facts(hit, listings.get(hit.id)) for hit in hits]
    widths = [min(max(map(len, column)), 14) for column in zip(*facts, strict=True)]
    room = 76 - sum(width + 2 for width in widths if width)
    names = _distinct_names(hits, room)
    if len(hits) > _MOST_IN_VIEW:
        names = [f"{name}: {hit.description}" for name, hit in zip(names, hits, strict=True)]
    rows = []
    for name, row in zip(names, facts, strict=True):
        cells = zip((name, *row), (room, *widths), strict=True)
        rows.append("  ".join(cell(text, width) for text, width in cells if width))
    return rows


def _distinct_names(hits: Sequence[Hit], room: int) -> list[str]:
    """Hits whose titles look the same go by their ids. A long id loses its start, which is the part they share."""
    looks = [re.sub(r"[\W_]|mcp|server", "", cell(hit.name, room).casefold()) for hit in hits]
    counts = Counter(looks)
    names = []
    for hit, look in zip(hits, looks, strict=True):
        if counts[look] == 1 or hit.registry == "builtin":
            names.append(hit.name)
        elif len(hit.id) <= room:
            names.append(hit.id)
        else:
            kept = room - len("...")
            names.append(f"...{hit.id[-kept:]}")
    return names


def _facts(hit: Hit, listing: Listing | None) -> tuple[str, ...]:
    return (
        "built in" if hit.registry == "builtin" else hit.publisher,
        "verified" if hit.verified else "",
        "deprecated" if hit.deprecated else _uses(hit.uses),
        "hosted" if hit.remote else "local",
        counted(len(listing.tools), "tool") if listing and listing.tools else "",
    )


def _uses(number: int) -> str:
    if number >= 10**6:
        return f"{number // 10**6}M uses"
    if number >= 1000:
        return f"{number // 1000}k uses"
    return counted(number, "use") if number else ""


def _where(way: str) -> str:
    if way == "connect":
        return "through Smithery, which then holds your credentials"
    return "hosted" if way.startswith(("http", "sse")) else "on this machine"
