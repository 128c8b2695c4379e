"""Bring the catalog up to date. A registry that fails keeps the listings that it had."""

import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_registry import builtin, official, registries
from mcplumb_registry.catalog import model, store
from mcplumb_registry.hit import Hit
from mcplumb_registry.registries import Count, Key, Progress
from mcplumb_registry.smithery.crawl import crawl


class Outcome(NamedTuple):
    registry: str
    listings: int
    added: int = 0
    changed: int = 0  # In more than how often they are used.
    removed: int = 0
    error: Error | None = None


def update(
    *, registry: str | None = None, key: Key = lambda: None, on_progress: Progress = lambda *_: None
) -> list[Outcome]:
    wanted = [name for name in registries.chosen(registry) if name != "builtin"]
    listings, copies = _saved()
    outcomes = []
    for name in wanted:
        old, copy = listings[name], copies.get(name)
        address = registries.address(name)
        same_registry = copy is not None and copy.address == address
        since = copy.changed if copy and same_registry else ""
        report = partial(on_progress, f"Reading {registries.TITLES[name]}")
        try:
            report(0, None)
            new, changed = (crawl(key(), report), "") if name == "smithery" else _official(old, since, report)
            if not new and old and not since and same_registry:
                raise Error("It suddenly lists no servers at all.", "Try again later.")
        except Error as error:
            outcomes.append(Outcome(name, len(old), error=error))
        else:
            listings[name], copies[name] = new, store.Copy(name, address, time.time(), changed)
            outcomes.append(_compare(name, old, new))

    if not outcomes or any(outcome.error is None for outcome in outcomes):
        on_progress("Indexing", 0, None)
        listings["builtin"] = {hit.id: hit for hit in builtin.hits()}
        store.save((hit for hits in listings.values() for hit in hits.values()), copies.values())
    return outcomes


def prepare_semantic(on_progress: Progress) -> str:
    """With the `semantic` extra, fetch the model and embed what is new. Returns why that failed, if it did."""
    with store.opened() as catalog:
        if catalog and model.installed():
            try:
                model.fetch(on_progress)
                embed = model.load()
            except model.Missing as error:
                return f"{error.message} Keyword search works without it. {error.hint}"
            from mcplumb_registry.catalog.vectors import vectors

            vectors(catalog, embed, on_progress)
    return ""


def _saved() -> tuple[defaultdict[str, dict[str, Hit]], dict[str, store.Copy]]:
    with suppress(store.Damaged), store.opened() as catalog:
        if catalog:
            listings: defaultdict[str, dict[str, Hit]] = defaultdict(dict)
            for hit in catalog.index.hits():
                listings[hit.registry][hit.id] = hit
            return listings, catalog.copies
    return defaultdict(dict), {}


def _official(old: dict[str, Hit], since: str, report: Count) -> tuple[dict[str, Hit], str]:
    """The listings after the changes since a time, and the time of the newest change."""
    hits, newest, read = dict(old) if since else {}, since, 0
    for rows in official.pages(updated_since=since):
        for row in rows:
            hits[row.hit.id] = row.hit
            if row.deleted:
                del hits[row.hit.id]
            newest = max(newest, row.updated)
        report(read := read + len(rows), None)
    return hits, newest


def _compare(registry: str, old: dict[str, Hit], new: dict[str, Hit]) -> Outcome:
    changed = sum(vars(old[id]) | {"uses": 0} != vars(new[id]) | {"uses": 0} for id in old.keys() & new.keys())
    return Outcome(registry, len(new), len(new.keys() - old.keys()), changed, len(old.keys() - new.keys()))
