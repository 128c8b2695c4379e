"""The pages that a crawl had read when it stopped, kept so that they need not be read again."""

import json
import time

from mcplumb_installer.host import Host
from mcplumb_registry.cache import staged
from mcplumb_registry.providers.provider import Crawl, Registry
from mcplumb_registry.search.catalog import store
from mcplumb_registry.search.catalog.index import hit_from

KEPT_SECONDS = 24 * 3600  # After that, the pages would be too far behind the rest.


class Unfinished:
    """One registry's unfinished crawl."""

    def __init__(self, registry: Registry, host: Host) -> None:
        self._path = store.folder(host) / f"unfinished-{registry.prefix}.json"
        self._address = registry.location.recorded(host)

    def keep(self, crawl: Crawl) -> None:
        """Save a crawl for the next update."""
        hits = [vars(hit) for hit in crawl.hits.values()]
        with staged(self._path) as draft:
            draft.write_text(json.dumps([self._address, time.time(), crawl.changed, crawl.bookmark, hits]))

    def take(self) -> Crawl | None:
        """The crawl that was kept, if it is recent and of the same registry. Either way, it is kept no longer."""
        try:
            text = self._path.read_text()
            self._path.unlink()
            address, when, changed, bookmark, rows = json.loads(text)
            hits = [hit_from(row) for row in rows]
        except (OSError, ValueError, TypeError):
            return None
        if address != self._address or time.time() - when > KEPT_SECONDS:
            return None
        return Crawl({hit.id: hit for hit in hits}, changed, bookmark)
