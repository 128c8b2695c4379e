"""The three package providers."""

from typing import TYPE_CHECKING

from mcplumb_registry.providers.provider import Context, Provider

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Listing


class Npm(Provider):
    """Packages that npx runs."""

    prefix = "npm"
    title = "npm"

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.package.npm import listing

        return listing(name, context.host)


class PyPI(Provider):
    """Packages that uvx runs."""

    prefix = "pypi"
    title = "PyPI"

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.package.pypi import listing

        return listing(name, context.host)


class Oci(Provider):
    """Images that docker runs."""

    prefix = "oci"
    title = "container registries"

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.providers.package.oci import listing

        return listing(name, context.host)
