"""The three package providers."""

import re
from typing import TYPE_CHECKING

from mcplumb_registry.providers.provider import Context, Provider

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Listing


class Npm(Provider):
    prefix = "npm"
    title = "npm"

    def name_in(self, text: str) -> str | None:
        page = re.fullmatch(
            r"https://(?:www\.)?npmjs\.com/package/((?:@[^/]+/)?[^/?#]+)(?:/v/([^/?#]+))?/?(\?.*)?", text
        )
        if page is None:
            return None
        return f"{page[1]}@{page[2]}" if page[2] else page[1]

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.package.npm import listing

        return listing(name, context.host)


class PyPI(Provider):
    prefix = "pypi"
    title = "PyPI"

    def name_in(self, text: str) -> str | None:
        page = re.fullmatch(r"https://pypi\.org/project/([^/?#]+)(?:/([^/?#]+))?/?(#.*)?", text)
        if page is None:
            return None
        return f"{page[1]}=={page[2]}" if page[2] else page[1]

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.package.pypi import listing

        return listing(name, context.host)


class Oci(Provider):
    prefix = "oci"
    title = "container registries"

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.package.oci import listing

        return listing(name, context.host)
