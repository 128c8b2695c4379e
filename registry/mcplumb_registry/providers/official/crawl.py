"""Read all of the official registry's listings, or those that changed since the previous crawl."""

from mcplumb_installer.host import Host
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.official.query import pages
from mcplumb_registry.providers.provider import Crawl


def crawl(previous: Crawl, host: Host, on_progress: Count) -> Crawl:
    hits = dict(previous.hits) if previous.changed else {}
    newest, read = previous.changed, 0
    for rows in pages(host, updated_since=previous.changed):
        for row in rows:
            hits[row.hit.id] = row.hit
            if row.deleted:
                del hits[row.hit.id]
            newest = max(newest, row.updated)
        read += len(rows)
        on_progress(read, None)
    return Crawl(hits, newest)
