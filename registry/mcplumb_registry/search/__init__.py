"""One search of every registry: from the local catalog if there is one, and otherwise live.

The HTTP client and the embedding model are imported where they are used, since most searches need neither.
"""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.words import query_words
from mcplumb_registry.progress import Progress
from mcplumb_registry.providers.builtin import provider as builtin
from mcplumb_registry.providers.provider import Context, Key, no_key
from mcplumb_registry.providers.table import REGISTRIES, SEARCHED, address, chosen
from mcplumb_registry.search import needs
from mcplumb_registry.search.catalog import model, store
from mcplumb_registry.search.catalog.index import Index

OLD_AFTER_DAYS = 7
PATIENCE = 45  # Seconds for which one registry may hold up the others' results.
MAX_QUERY = 2000  # Characters.
USUAL_LIMIT = 10


class Found(NamedTuple):
    """What a search found, and what the user should know about how it went."""

    hits: list[Hit]
    notices: list[str]  # One line each.


def search(
    query: str,
    *,
    semantic: bool = False,
    limit: int | None = None,
    registry: str | None = None,
    offline: bool = False,
    key: Key = no_key,
    on_progress: Progress = lambda *_: None,
    host: Host | None = None,
) -> Found:
    """The servers that match a query, best first.

    The built-in listings that fit come first. An empty query gives all of them, and any other ten hits by default.
    `key` gives the Smithery key. There is progress only if a semantic search finds listings without vectors.
    """
    query = query.encode(errors="replace").decode()  # A shell can pass bytes that are not text.
    if len(query) > MAX_QUERY:
        raise UsageError(f"The query is longer than {MAX_QUERY} characters.")
    if found := re.search(r"(?<!\S)(is|owner|repo):\S+", query):
        raise UsageError(f"{found[0]} is a filter that only Smithery has.", "Use it with `mcp smithery-search`.")
    if limit is not None and limit < 1:
        raise UsageError("--limit must be at least 1.")
    chosen(registry)  # Raises if there is none of that name.
    if not query.strip():
        if registry in REGISTRIES:
            raise UsageError("The query is empty.", "Say what the server should do, or give its name.")
        return Found(builtin.hits()[:limit], [])
    job = _Search(query, limit or USUAL_LIMIT, registry, offline, Context(host or Host(), key), on_progress)
    return Found(job.run(semantic), job.notices)


@dataclass
class _Search:
    """One search, with what it has to tell of the registries that it could not use."""

    query: str
    limit: int
    registry: str | None
    offline: bool
    context: Context
    on_progress: Progress
    notices: list[str] = field(default_factory=list)
    failures: dict[str, Error] = field(default_factory=dict)  # By registry.

    def run(self, semantic: bool) -> list[Hit]:
        hits = self._ranked(semantic)
        leading = self._fitting_built_ins(hits)
        hits = leading + [hit for hit in hits if hit not in leading]
        if not hits and self.failures.keys() == REGISTRIES.keys():  # "Nothing found" would mislead.
            causes = " ".join(failure.message.rstrip(".") + "." for failure in self.failures.values())
            hints = dict.fromkeys(failure.hint for failure in self.failures.values())
            raise Error(f"No registry answered. {causes}", " ".join(hints).strip())
        return hits[: self.limit]

    def _fitting_built_ins(self, ranked: list[Hit]) -> list[Hit]:
        """The built-in listings that go before the ranked hits. None do where the user named a registry or an id."""
        if self.registry in REGISTRIES or (ranked and ranked[0].is_named_by(self.query)):
            return []
        by_id = {hit.id: hit for hit in (*builtin.hits(), *ranked)}  # A ranked one knows its mirrors.
        return [by_id[f"builtin:{name}"] for name in needs.fitting(self.query)]

    def _ranked(self, semantic: bool) -> list[Hit]:
        try:
            with store.opened(self.context.host) as catalog:
                if catalog and self.registry in (None, "builtin", *catalog.copies):
                    return self._from_catalog(catalog, semantic)
        except store.Damaged as error:
            self._note(error.message, error.hint)
        if semantic and (hits := self._by_smithery("There is no local index", "Run `mcp catalog update` for one.")):
            return hits
        return self._live()

    def _from_catalog(self, catalog: store.Catalog, semantic: bool) -> list[Hit]:
        try:
            ranked = self._by_meaning(catalog) if semantic else self._by_keyword(catalog.index)
        except model.Missing as error:
            if hits := self._by_smithery(error.message.rstrip("."), error.hint):
                return hits
            ranked = self._by_keyword(catalog.index)
        self.notices.extend(_shortcomings(catalog, self.registry, self.context.host))
        return catalog.index.results(self.query, ranked, self.limit, self.registry)

    def _by_meaning(self, catalog: store.Catalog) -> list[int]:
        embed = model.load(self.context.host)
        from mcplumb_registry.search.catalog.meaning import by_meaning
        from mcplumb_registry.search.catalog.vectors import vectors

        rows = vectors(catalog, embed, self.on_progress)
        return by_meaning(catalog.index, rows, embed, self.query, self.registry)

    def _by_smithery(self, reason: str, hint: str) -> list[Hit]:
        """Smithery's semantic search, in place of ours. Without hits, the caller goes on by keyword."""
        may_ask = not self.offline and self.registry in (None, "smithery")
        hits = self._ask(["smithery"]) if may_ask else []
        instead = "Smithery's semantic search" if hits else "a keyword search"
        self._note(f"{reason}, so this is {instead}.", hint)
        return hits

    def _live(self) -> list[Hit]:
        asked = chosen(self.registry)
        if self.offline and asked != ["builtin"]:
            if self.registry:
                title = SEARCHED[self.registry].title
                raise Error(f"There is no local copy of {title}.", "Run `mcp catalog update`, or leave out --offline.")
            self._note("Without a local index, only the built-in listings were searched. Run `mcp catalog update`.")
            asked = ["builtin"]

        candidates = self._ask(asked)
        if self.registry in self.failures:
            raise self.failures[self.registry]
        with closing(sqlite3.connect(":memory:")) as db:
            index = Index.build(candidates, db)
            return index.results(self.query, self._by_keyword(index), self.limit)

    def _by_keyword(self, index: Index) -> list[int]:
        """The positions by keyword, best first.

        A query of several words leaves out the built-in listings, whose standing would raise them on one stray word.
        """
        ranked = index.by_keyword(self.query)
        if len(query_words(self.query)) == 1 or self.registry == "builtin":
            return ranked
        built_in = index.positions("builtin")
        return [position for position in ranked if position not in built_in]

    def _ask(self, asked: list[str]) -> list[Hit]:
        """The candidates that arrive in time. A registry that has failed once is not waited for again."""
        from mcplumb_registry.net import background

        asked = [registry for registry in asked if registry not in self.failures]
        candidates: list[Hit] = []
        deadline = time.monotonic() + PATIENCE
        for registry, answer in zip(asked, background.start(self._candidates, asked), strict=True):
            seconds = None if self.registry else max(deadline - time.monotonic(), 0)
            try:
                candidates += answer.result(seconds)
            except Error as error:
                self._leave_out(registry, error)
            except TimeoutError:
                late = Error(f"no answer in {PATIENCE} seconds.", "`mcp catalog update` makes searches local.")
                self._leave_out(registry, late)
        return candidates

    def _candidates(self, registry: str) -> list[Hit]:
        return SEARCHED[registry].search(self.query, self.limit, self.context)

    def _leave_out(self, registry: str, failure: Error) -> None:
        self.failures[registry] = failure
        self._note(f"Left out {SEARCHED[registry].title}: {failure.message.rstrip('.')}.", failure.hint)

    def _note(self, *sentences: str) -> None:
        words = " ".join(sentences).split()
        self.notices.append(" ".join(words))  # On one line, whatever a registry has said.


def _shortcomings(catalog: store.Catalog, registry: str | None, host: Host) -> Iterator[str]:
    """The ways in which the local index is behind the registries that are searched."""
    days = 0
    for name in sorted(REGISTRIES.keys() & chosen(registry)):
        copy = catalog.copies.get(name)
        if copy is None:
            yield f"The local index lacks {SEARCHED[name].title}. Run `mcp catalog update`."
        elif copy.address != address(name, host):
            variable = REGISTRIES[name].location.variable
            yield f"{variable} has changed since the index was made. Run `mcp catalog update`."
        else:
            days = max(days, int(time.time() - copy.time) // 86400)
    if days >= OLD_AFTER_DAYS:
        yield f"The local index is {days} days old. Run `mcp catalog update`."
    elif len(catalog.index.positions("builtin")) != len(builtin.tables()):
        yield "The local index was made by another version of mcplumb. Run `mcp catalog update`."
