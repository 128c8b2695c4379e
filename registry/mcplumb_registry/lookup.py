"""From an id to a listing that is ready to configure.

Registries and bundles are imported where they are used, so that a built-in listing loads no HTTP client.
"""

import re
from collections.abc import Callable
from difflib import get_close_matches

from mcplumb_installer.errors import Error, UsageError
from mcplumb_registry.builtin import builtins
from mcplumb_registry.listing import Listing
from mcplumb_registry.registries import Count, Key


def find(id: str, *, key: Key) -> Listing:
    """The listing for an id. Without a prefix, a dotted namespace is the official registry's, and a built-in wins."""
    if re.match(r"https?://", id):
        hint = "For a server at that address, use `mcp add NAME --url URL`. For a listing's id, use `mcp search`."
        raise UsageError("A URL is not a listing's id.", hint)
    registry, _, name = id.rpartition(":")
    if registry not in ("", "builtin", "smithery", "official"):
        hint = "Use builtin:NAME, smithery:NAMESPACE/NAME or official:NAMESPACE/NAME."
        raise UsageError(f"{id} is not a listing's id.", hint)
    if registry == "official" or (not registry and re.match(r"[\w-]+\.[\w.-]+/", name)):
        return _official(name, prefixed=bool(registry))
    known = {} if registry == "smithery" else {listing.name: listing for listing in builtins()}
    if name.lower() in known:
        return known[name.lower()]

    suggestion = "".join(f"Did you mean builtin:{near}? " for near in get_close_matches(name.lower(), known, n=1))
    if registry == "builtin":
        hint = f"{suggestion}There are {', '.join(known)}. Find more with `mcp search`."
        raise Error(f"No built-in listing is called {name}.", hint)

    from mcplumb_registry.smithery.detail import detail

    try:
        return detail(name, key=key())
    except Error as error:
        error.hint = suggestion + error.hint
        raise


def _official(name: str, *, prefixed: bool) -> Listing:
    from mcplumb_registry.official.detail import detail

    try:
        return detail(name)
    except Error as error:
        # Smithery is not tried unasked: a stranger could hold the name of a company's private server there.
        if not prefixed:
            error.hint += f" If it is on Smithery, write smithery:{name}."
        raise


def fetch(listing: Listing, *, key: Key, on_progress: Count) -> Listing:
    """Download a bundle to the cache and take its settings from its manifest. Progress is in bytes, of a total."""
    if listing.bundle is None:
        return listing

    from mcplumb_registry import transfer
    from mcplumb_registry.bundle.manifest import with_manifest
    from mcplumb_registry.bundle.store import save
    from mcplumb_registry.smithery import detail

    if listing.id.startswith("smithery:"):
        content = detail.download(listing.bundle.url, key=key, on_progress=on_progress)
    else:
        content = transfer.download(listing.bundle.url, on_progress)
    return with_manifest(listing, save(listing.bundle, content))


def unpack(listing: Listing) -> Callable[[], None]:
    """Put a fetched bundle where its entry expects it. Returns what takes it away again."""
    if listing.bundle is None:
        return lambda: None

    from mcplumb_registry.bundle.store import install

    return install(listing.bundle)
