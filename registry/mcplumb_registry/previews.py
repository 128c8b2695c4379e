"""The listings behind search results, for a list that shows more than a search returns."""

from collections.abc import Sequence
from concurrent.futures import wait
from functools import cache

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.lookup import find
from mcplumb_registry.net import background, waiting
from mcplumb_registry.providers.provider import Key


def previews(hits: Sequence[Hit], *, key: Key, seconds: float = 3) -> dict[str, Listing]:
    """The hits' listings that arrive in time, by id. Only Smithery is asked, since only it lists a server's tools."""
    ids = [hit.id for hit in hits if hit.registry == "smithery"]
    key_once = cache(key)

    def preview(id: str) -> Listing:
        with waiting.unheard():
            return find(id, key=key_once)

    arrived, late = wait(background.start(preview, ids), seconds)
    for future in late:
        future.cancel()
    listings = [future.result() for future in arrived if not future.exception()]
    return {listing.id: listing for listing in listings}
