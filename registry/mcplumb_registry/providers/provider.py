"""What every source of listings can do, and what a registry can do besides.

A search imports every provider's class, so a provider imports its HTTP client and its readers inside its methods.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.repository import Repository
from mcplumb_registry.progress import Count
from mcplumb_verifier.urls import shown

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Bundle, Listing

Key = Callable[[], str | None]  # Gives the Smithery key, and is called only when Smithery is asked.


class Unknown(Error):
    """A provider has nothing of that name."""


def no_key() -> None:
    """The `Key` of a user who has not signed in to Smithery."""


@dataclass(frozen=True)
class Context:
    """On whose behalf a provider works: the user's machine, and the user's key."""

    host: Host
    key: Key = no_key


@dataclass(frozen=True)
class Location:
    """Where a registry is: at its usual address, unless a variable names another."""

    variable: str
    usual_url: str
    route: str = ""  # A pattern for the end of an address that people copy along with it.

    def url(self, host: Host) -> str:
        """The address to which routes are added."""
        url = host.env.get(self.variable, "").strip().rstrip("/") or self.usual_url
        return re.sub(f"({self.route})$", "", url)

    def recorded(self, host: Host) -> str:
        """What is stored, to tell later whether it is still the same registry. Empty for the usual one."""
        url = shown(self.url(host))
        return "" if url == self.usual_url else url


class Crawl(NamedTuple):
    """A registry's listings, as far as they have been read."""

    hits: Mapping[str, Hit]  # By id.
    changed: str = ""  # From when the next crawl needs changes, if the registry can be asked for just those.
    bookmark: dict[str, Any] | None = None  # Where an unfinished one goes on. It is saved as JSON.


class Provider(Protocol):
    """A source of listings, whose ids are `PREFIX:NAME`."""

    prefix: str
    title: str  # As it is called in the middle of a sentence.

    def name_in(self, text: str) -> str | None:
        """The name in a text that has no prefix but is plainly this provider's, such as the URL of one of its pages."""
        return None

    def find(self, name: str, context: Context) -> "Listing":
        """The listing that has this name here. Raises `Unknown` if there is none."""

    def search(self, query: str, limit: int, context: Context) -> list[Hit]:
        """Candidates in any order, for the caller to rank. A provider that cannot be searched has none."""
        return []

    def download(self, bundle: "Bundle", context: Context, on_progress: Count) -> bytes:
        """The archive of one of its listings' bundles."""
        from mcplumb_registry.net import transfer

        return transfer.download(bundle.url, on_progress)


class Registry(Provider, Protocol):
    """A provider on the network, all of whose listings can be copied to the local index."""

    location: Location

    def from_repository(self, repository: Repository, context: Context) -> list[Hit]:
        """Listings that may come from this repository, for the caller to check."""

    def with_package(self, package: str, context: Context) -> list[Hit]:
        """Listings that may run this package, for the caller to check."""

    def crawl(self, previous: Crawl, context: Context, on_progress: Count) -> Iterator[Crawl]:
        """Go on from a previous crawl, finished or not. Gives its state after each page, and the finished one last."""
