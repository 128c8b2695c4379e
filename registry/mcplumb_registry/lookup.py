"""From an id to a listing that is ready to configure.

Registries and bundles are imported where they are used, so that a built-in listing loads no HTTP client.
"""

import re
from collections.abc import Callable

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.builtin.provider import suggestion, tables
from mcplumb_registry.providers.provider import Context, Key, no_key
from mcplumb_registry.providers.table import BUILTIN, OFFICIAL, PROVIDERS, SMITHERY


def find(id: str, *, key: Key = no_key, host: Host | None = None) -> Listing:
    """The listing for an id. Without a prefix, a dotted namespace is the official registry's, and a built-in wins."""
    context = Context(host or Host(), key)
    if re.match(r"https?://", id):
        hint = "For a server at that address, use `mcp add NAME --url URL`. For a listing's id, use `mcp search`."
        raise UsageError("A URL is not a listing's id.", hint)
    prefix, colon, name = id.partition(":")
    if not colon:
        return _find_by_name(id, context)
    if prefix not in PROVIDERS:
        hint = "Use builtin:NAME, smithery:NAMESPACE/NAME or official:NAMESPACE/NAME."
        raise UsageError(f"{id} is not a listing's id.", hint)
    return PROVIDERS[prefix].find(name, context)


def _find_by_name(name: str, context: Context) -> Listing:
    if name.lower() in tables():
        return BUILTIN.find(name, context)
    is_official = re.match(r"[\w-]+\.[\w.-]+/", name)
    try:
        return (OFFICIAL if is_official else SMITHERY).find(name, context)
    except Error as error:
        if is_official:
            # Smithery is not tried unasked: a stranger could hold the name of a company's private server there.
            error.hint += f" If it is on Smithery, write smithery:{name}."
        else:
            error.hint = suggestion(name) + error.hint
        raise


def fetch(listing: Listing, *, key: Key = no_key, on_progress: Count, host: Host | None = None) -> Listing:
    """Download a bundle to the cache and take its settings from its manifest. Progress is in bytes, of a total."""
    if listing.bundle is None:
        return listing

    from mcplumb_registry.providers.bundle.manifest import with_manifest
    from mcplumb_registry.providers.bundle.store import save

    context = Context(host or Host(), key)
    provider = PROVIDERS[listing.id.partition(":")[0]]
    content = provider.download(listing.bundle, context, on_progress)
    return with_manifest(listing, save(listing.bundle, content, context.host))


def unpack(listing: Listing) -> Callable[[], None]:
    """Put a fetched bundle where its entry expects it. Returns what takes it away again."""
    if listing.bundle is None:
        return lambda: None

    from mcplumb_registry.providers.bundle.store import install

    return install(listing.bundle)
