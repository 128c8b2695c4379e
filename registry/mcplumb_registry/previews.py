"""The listings behind search results, for a list that shows more than a search returns."""

import contextlib
import time
from collections.abc import Sequence
from multiprocessing import TimeoutError
from multiprocessing.pool import ThreadPool

from mcplumb_installer.errors import Error
from mcplumb_registry.hit import Hit
from mcplumb_registry.listing import Listing
from mcplumb_registry.lookup import Key, find


def previews(hits: Sequence[Hit], *, key: Key, seconds: float = 3) -> dict[str, Listing]:
    """By id, those that arrive in time. Only Smithery lists a server's tools."""
    listings = {}
    deadline = time.monotonic() + seconds
    with ThreadPool(5) as pool:  # Unlike an executor, it does not wait for stragglers.
        pending = {
            hit.id: pool.apply_async(find, (hit.id,), {"key": key}) for hit in hits if hit.registry == "smithery"
        }
        for id, listing in pending.items():
            with contextlib.suppress(Error, TimeoutError):
                listings[id] = listing.get(max(deadline - time.monotonic(), 0))
    return listings
