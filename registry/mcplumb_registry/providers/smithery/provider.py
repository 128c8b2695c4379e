"""Smithery as a provider."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.repository import Repository
from mcplumb_registry.listing.words import essence
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.provider import Context, Crawl, Registry
from mcplumb_registry.providers.smithery import LOCATION

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Bundle, Listing

_CANDIDATES = 100  # Smithery's own order is not ours, so a search takes at least this many to rank.


class Smithery(Registry):
    """The Smithery registry, or the one that SMITHERY_BASE_URL names."""

    prefix = "smithery"
    title = "Smithery"
    location = LOCATION

    def name_in(self, text: str) -> str | None:
        page = re.fullmatch(r"https://smithery\.ai/servers?/(@?[\w.-]+(?:/[\w.-]+)?)/?(?:[?#].*)?", text)
        return page[1] if page else None

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.smithery.detail import detail

        return detail(name, context)

    def search(self, query: str, limit: int, context: Context) -> list[Hit]:
        from mcplumb_registry.providers.smithery.query import search

        return search(query.removeprefix("smithery:"), context, semantic=True, limit=max(limit, _CANDIDATES))

    def download(self, bundle: "Bundle", context: Context, on_progress: Count) -> bytes:
        from mcplumb_registry.providers.smithery.detail import download

        return download(bundle.url, context, on_progress)

    def from_repository(self, repository: Repository, context: Context) -> list[Hit]:
        from mcplumb_registry.providers.smithery.query import search

        if repository.forge != "github.com":
            return []
        hits = search(f"repo:{repository.owner}/{repository.name}", context, semantic=True, limit=_CANDIDATES)
        # Its rows do not give their repository. Only one that is named after it shows that the filter was applied.
        name = essence(repository.name)
        return [replace(hit, repository=f"https://{repository}") for hit in hits if _own_name(hit) == name]

    def with_package(self, package: str, context: Context) -> list[Hit]:
        return []  # Its rows name no packages.

    def crawl(self, previous: Crawl, context: Context, on_progress: Count) -> Iterator[Crawl]:
        from mcplumb_registry.providers.smithery.crawl import crawl

        return crawl(previous, context, on_progress)


def _own_name(hit: Hit) -> str:
    return essence(hit.qualified_name.rpartition("/")[2])
