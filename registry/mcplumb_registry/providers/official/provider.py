"""The official registry as a provider."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.repository import Repository
from mcplumb_registry.listing.words import FILLER, query_words, words
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.official import LOCATION
from mcplumb_registry.providers.provider import Context, Crawl, Registry

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Bundle, Listing


class Official(Registry):
    """The official MCP Registry, or the one that MCP_REGISTRY_URL names."""

    prefix = "official"
    title = "the official registry"
    location = LOCATION

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.official.detail import detail

        return detail(name, context.host)

    def search(self, query: str, limit: int, context: Context) -> list[Hit]:
        from mcplumb_registry.providers.official.query import search

        is_name = "/" in query
        return search(query if is_name else " ".join(query_words(query)), context.host)

    def download(self, bundle: "Bundle", context: Context, on_progress: Count) -> bytes:
        from mcplumb_registry.net import transfer
        from mcplumb_registry.providers.official import account

        is_on_registry = bundle.url.startswith(f"{LOCATION.url(context.host)}/")
        return transfer.download(bundle.url, on_progress, account.token(context.host) if is_on_registry else None)

    def from_repository(self, repository: Repository, context: Context) -> list[Hit]:
        return self._named([f"io.github.{repository.owner}/", *_telling_words(repository.name)], context)

    def with_package(self, package: str, context: Context) -> list[Hit]:
        return self._named(_telling_words(package), context)

    def _named(self, parts: list[str], context: Context) -> list[Hit]:
        """The servers with one of these parts in their name, which is all that it searches.

        A name mostly has a word in common with the server's repository and package.
        """
        from mcplumb_registry.providers.official.query import named

        return named(parts, context.host)

    def crawl(self, previous: Crawl, context: Context, on_progress: Count) -> Iterator[Crawl]:
        from mcplumb_registry.providers.official.crawl import crawl

        return crawl(previous, context.host, on_progress)


def _telling_words(name: str) -> list[str]:
    return [word for word in words(name) if word not in FILLER]
