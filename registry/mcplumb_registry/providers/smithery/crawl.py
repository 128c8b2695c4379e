"""Read all of Smithery's listings. It cannot be asked for just those that changed."""

from collections.abc import Iterator
from functools import partial

from mcplumb_installer.errors import Error
from mcplumb_registry import loose
from mcplumb_registry.net import background
from mcplumb_registry.net.background import AT_ONCE
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.provider import Context, Crawl
from mcplumb_registry.providers.smithery.api import Session
from mcplumb_registry.providers.smithery.query import MAX_PAGE_SIZE, distinct_hits, paging, read_page

MAX_PAGES = 5000

_SEED = {"seed": "1"}  # Fixes the order across pages. Without one, only the first 500 rows can be reached.
# The one full crawl on record took hosted and local servers apart, so that is done if one pass falls short.
_PASSES: tuple[dict[str, str], ...] = ({}, {"remote": "true"}, {"remote": "false"})


def crawl(previous: Crawl, context: Context, on_progress: Count) -> Iterator[Crawl]:
    """The crawl as it stands after each page."""
    hits = dict(previous.hits) if previous.bookmark else {}
    bookmark = previous.bookmark or {"pass": 0, "page": 1, "total": 0}
    start = bookmark["page"]
    total = bookmark["total"]  # As Smithery stated it on the very first page.
    with Session(context.host, context.key()) as session:
        for which in range(bookmark["pass"], len(_PASSES)):
            pages = _pages(session, _SEED | _PASSES[which], start)
            for number, page in enumerate(pages, start):
                hits |= {hit.id: hit for hit in distinct_hits([page])}
                total = total or paging(page, "totalCount")
                on_progress(len(hits), max(total, len(hits)) if total else None)
                yield Crawl(hits, bookmark={"pass": which, "page": number, "total": total})
            if len(hits) >= 0.99 * total:
                break
            start = 1
    yield Crawl(hits)


def _pages(session: Session, params: dict[str, str], start: int) -> Iterator[loose.Json]:
    """Up to the stated last page, or to the first that is empty."""
    read = partial(read_page, session, params, size=MAX_PAGE_SIZE)
    first = read(start)
    yield first
    end = (paging(first, "totalPages") or MAX_PAGES) + 1
    for batch in range(start + 1, end, AT_ONCE):
        for page in background.each(read, range(batch, min(batch + AT_ONCE, end))):
            if not page["servers"]:
                return
            if page["servers"] == first["servers"] or batch + AT_ONCE > MAX_PAGES:
                raise Error("Smithery's list of servers does not end.", "Check SMITHERY_BASE_URL and any proxy.")
            yield page
