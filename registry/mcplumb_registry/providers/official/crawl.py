"""Read all of the official registry's listings, or those that changed since the previous crawl."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from mcplumb_installer.host import Host
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.official.query import pages
from mcplumb_registry.providers.provider import Crawl

_CLOCK_ERROR = timedelta(minutes=10)  # How far our clock may be ahead of the registry's.


def crawl(previous: Crawl, host: Host, on_progress: Count) -> Iterator[Crawl]:
    """The crawl as it stands after each page."""
    bookmark = previous.bookmark
    if bookmark is None:
        started = (datetime.now(UTC) - _CLOCK_ERROR).strftime("%Y-%m-%dT%H:%M:%SZ")
        bookmark = {"started": started, "newest": previous.changed, "cursor": ""}
    reads_everything = not previous.changed and not previous.bookmark
    hits = {} if reads_everything else dict(previous.hits)
    newest = bookmark["newest"]
    read = 0

    for page in pages(host, updated_since=previous.changed, cursor=bookmark["cursor"]):
        for row in page.rows:
            hits[row.hit.id] = row.hit
            if row.deleted:
                del hits[row.hit.id]
            newest = max(newest, row.updated)
        read += len(page.rows)
        on_progress(read, None)
        if page.next_cursor:
            yield Crawl(hits, previous.changed, bookmark | {"newest": newest, "cursor": page.next_cursor})

    # A row can change after its page was read and before a later page's row does. So the next crawl must go back to
    # the start of this one. The newest change bounds that, in case our clock is far ahead.
    yield Crawl(hits, min(bookmark["started"], newest))
