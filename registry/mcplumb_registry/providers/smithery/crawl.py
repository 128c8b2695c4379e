"""Read all of Smithery's listings. It cannot be asked for just those that changed."""

from collections.abc import Iterator
from functools import partial

from mcplumb_installer.errors import Error
from mcplumb_registry import loose
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.net import background
from mcplumb_registry.net.background import AT_ONCE
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.provider import Context
from mcplumb_registry.providers.smithery.api import Session
from mcplumb_registry.providers.smithery.query import MAX_PAGE_SIZE, distinct_hits, paging, read_page

MAX_PAGES = 5000

_SEED = {"seed": "1"}  # Fixes the order across pages. Without one, only the first 500 rows can be reached.


def crawl(context: Context, on_progress: Count) -> dict[str, Hit]:
    """By id."""
    hits: dict[str, Hit] = {}
    total = 0
    with Session(context.host, context.key()) as session:
        # The one full crawl on record took hosted and local servers apart, so do that if one pass falls short.
        for filters in ({}, {"remote": "true"}, {"remote": "false"}):
            for page in _pages(session, _SEED | filters):
                hits |= {hit.id: hit for hit in distinct_hits([page])}
                total = total or paging(page, "totalCount")
                on_progress(len(hits), max(total, len(hits)) if total else None)
            if len(hits) >= 0.99 * total:
                break
    return hits


def _pages(session: Session, params: dict[str, str]) -> Iterator[loose.Json]:
    """Up to the stated last page, or to the first that is empty."""
    read = partial(read_page, session, params, size=MAX_PAGE_SIZE)
    yield (first := read(1))
    end = (paging(first, "totalPages") or MAX_PAGES) + 1
    for start in range(2, end, AT_ONCE):
        for page in background.each(read, range(start, min(start + AT_ONCE, end))):
            if not page["servers"]:
                return
            if page["servers"] == first["servers"] or start + AT_ONCE > MAX_PAGES:
                raise Error("Smithery's list of servers does not end.", "Check SMITHERY_BASE_URL and any proxy.")
            yield page
