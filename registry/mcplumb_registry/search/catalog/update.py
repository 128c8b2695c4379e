"""Bring the catalog up to date. A registry that fails keeps the listings that it had."""

import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.net.transfer import Unavailable
from mcplumb_registry.progress import Count, Progress
from mcplumb_registry.providers.builtin import provider as builtin
from mcplumb_registry.providers.provider import Context, Crawl, Key, Registry, no_key
from mcplumb_registry.providers.table import REGISTRIES, chosen
from mcplumb_registry.search.catalog import model, store
from mcplumb_registry.search.catalog.unfinished import Unfinished


class Outcome(NamedTuple):
    """What an update did to one registry's part of the catalog."""

    registry: str
    listings: int
    added: int = 0
    changed: int = 0  # In more than how often they are used.
    removed: int = 0
    error: Error | None = None


def update(
    *, registry: str | None = None, key: Key = no_key, on_progress: Progress = lambda *_: None, host: Host | None = None
) -> list[Outcome]:
    """Crawl one registry, or all of them, and save the catalog anew."""
    host = host or Host()
    wanted = [name for name in chosen(registry) if name in REGISTRIES]
    listings, copies = _saved(host)
    outcomes = []
    for name in wanted:
        old = listings[name]
        copy = copies.get(name)
        address = REGISTRIES[name].location.recorded(host)
        same_registry = copy is not None and copy.address == address
        since = copy.changed if copy and same_registry else ""
        report = partial(on_progress, f"Reading {REGISTRIES[name].title}")
        try:
            report(0, None)
            new, changed, _ = _crawl(REGISTRIES[name], Crawl(old, since), Context(host, key), report)
            if not new and old and not since and same_registry:
                raise Error("It suddenly lists no servers at all.", "Try again later.")
        except Error as error:
            outcomes.append(Outcome(name, len(old), error=error))
        else:
            listings[name] = dict(new)
            copies[name] = store.Copy(name, address, time.time(), changed)
            outcomes.append(_compare(name, old, listings[name]))

    if not outcomes or any(outcome.error is None for outcome in outcomes):
        on_progress("Indexing", 0, None)
        listings["builtin"] = {hit.id: hit for hit in builtin.hits()}
        store.save((hit for hits in listings.values() for hit in hits.values()), copies.values(), host)
    return outcomes


def prepare_semantic(on_progress: Progress, host: Host) -> str:
    """With the `semantic` extra, fetch the model and embed what is new. Returns why that failed, if it did."""
    with store.opened(host) as catalog:
        if catalog and model.installed():
            try:
                model.fetch(host, on_progress)
                embed = model.load(host)
            except model.Missing as error:
                return f"{error.message} Keyword search works without it. {error.hint}"
            from mcplumb_registry.search.catalog.vectors import vectors

            vectors(catalog, embed, on_progress)
    return ""


def _saved(host: Host) -> tuple[defaultdict[str, dict[str, Hit]], dict[str, store.Copy]]:
    with suppress(store.Damaged), store.opened(host) as catalog:
        if catalog:
            listings: defaultdict[str, dict[str, Hit]] = defaultdict(dict)
            for hit in catalog.index.hits():
                listings[hit.registry][hit.id] = hit
            return listings, catalog.copies
    return defaultdict(dict), {}


def _crawl(registry: Registry, previous: Crawl, context: Context, on_progress: Count) -> Crawl:
    """A finished crawl. One that fails or is interrupted is kept, for the next update to go on with."""
    unfinished = Unfinished(registry, context.host)
    resumed = unfinished.take()
    latest = resumed or previous
    try:
        for state in registry.crawl(latest, context, on_progress):
            latest = state
    except (Error, KeyboardInterrupt) as error:
        # If the registry refuses a bookmark, as it may an old cursor, the next update must start afresh.
        is_stuck = latest is resumed and not isinstance(error, Unavailable | KeyboardInterrupt)
        if latest.bookmark and not is_stuck:
            unfinished.keep(latest)
        raise
    return latest


def _compare(registry: str, old: dict[str, Hit], new: dict[str, Hit]) -> Outcome:
    kept = old.keys() & new.keys()
    changed = [id for id in kept if _without_uses(old[id]) != _without_uses(new[id])]
    return Outcome(registry, len(new), added=len(new) - len(kept), changed=len(changed), removed=len(old) - len(kept))


def _without_uses(hit: Hit) -> dict[str, object]:
    return vars(hit) | {"uses": 0}
