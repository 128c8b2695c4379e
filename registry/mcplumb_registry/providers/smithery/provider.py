"""Smithery as a provider."""

from typing import TYPE_CHECKING

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.provider import Context, Crawl, Registry
from mcplumb_registry.providers.smithery import LOCATION

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Bundle, Listing

_CANDIDATES = 100  # Smithery's own order is not ours, so a search takes at least this many to rank.


class Smithery(Registry):
    prefix = "smithery"
    title = "Smithery"
    location = LOCATION

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.smithery.detail import detail

        return detail(name, context)

    def search(self, query: str, limit: int, context: Context) -> list[Hit]:
        from mcplumb_registry.providers.smithery.query import search

        return search(query.removeprefix("smithery:"), context, semantic=True, limit=max(limit, _CANDIDATES))

    def download(self, bundle: "Bundle", context: Context, on_progress: Count) -> bytes:
        from mcplumb_registry.providers.smithery.detail import download

        return download(bundle.url, context, on_progress)

    def crawl(self, previous: Crawl, context: Context, on_progress: Count) -> Crawl:
        from mcplumb_registry.providers.smithery.crawl import crawl

        return Crawl(crawl(context, on_progress))
