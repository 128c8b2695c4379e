"""Listings in an SQLite database, ready to be ranked. The same index serves a saved catalog and a live search."""

import json
import sqlite3
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from mcplumb_registry.listing.hit import Hit, as_id
from mcplumb_registry.listing.words import essence, query_words, squashed
from mcplumb_registry.search.catalog import origins
from mcplumb_registry.search.keywords import Entry, Keywords

_SCHEMA = """
    CREATE TABLE listings (
        position INTEGER PRIMARY KEY,  -- From 0, in the order of ids.
        registry TEXT,
        leader INTEGER,                -- The position of the listing that stands for this server.
        hit TEXT                       -- JSON.
    );
    CREATE INDEX by_registry ON listings (registry);
    CREATE INDEX by_leader ON listings (leader);
    CREATE TABLE names (name TEXT, exactness INTEGER, position INTEGER, PRIMARY KEY (name, exactness, position))
        WITHOUT ROWID;
    CREATE TABLE standings (floats BLOB);  -- One row, since every search needs thousands of them.
"""

# How exactly a query names a listing. These numbers are in saved catalogs.
_ID = 4
_MAKERS = 3  # It is the name of a listing that the product's maker publishes.
_NAME = 2
_ESSENCE = 1  # It is the name without words such as "mcp".
_PRODUCT = 0  # One word of the query names what the listing's publisher makes.

_STANDING = 0.6  # The share that a standing of 1 adds to a keyword score.
_BY_MAKER = 2.0  # What a keyword score is multiplied by for the maker's own listing.


class Index:
    """The listings in a database. Each is known by its position, from 0."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.keywords = Keywords(db)
        self.standings = array("f", db.execute("SELECT floats FROM standings").fetchone()[0])

    @classmethod
    def build(cls, listed: Iterable[Hit], db: sqlite3.Connection) -> "Index":
        """Fill an empty database with these listings."""
        hits = sorted(listed, key=lambda hit: hit.id)
        db.executescript(_SCHEMA)
        leaders = origins.leaders(hits)
        products = origins.products(hits, leaders)
        for position, (hit, leader, product) in enumerate(zip(hits, leaders, products, strict=True)):
            db.execute(
                "INSERT INTO listings VALUES (?, ?, ?, ?)", (position, hit.registry, leader, json.dumps(vars(hit)))
            )
            names = [(name, exactness, position) for name, exactness in _names(hit, product)]
            db.executemany("INSERT INTO names VALUES (?, ?, ?)", names)
        standings = array("f", map(origins.standing, hits, products))
        db.execute("INSERT INTO standings VALUES (?)", (standings.tobytes(),))
        Keywords.build([Entry(_title(hit), hit.description, hit.publisher) for hit in hits], db)
        return cls(db)

    def hits(self) -> Iterator[Hit]:
        """Every listing, in the order of positions."""
        return (_hit(text) for (text,) in self.db.execute("SELECT hit FROM listings ORDER BY position"))

    def mentioning(self, text: str) -> list[Hit]:
        """The listings that have this text anywhere, in either case."""
        rows = self.db.execute("SELECT hit FROM listings WHERE instr(lower(hit), ?)", (text.lower(),))
        return [_hit(hit) for (hit,) in rows]

    def by_keyword(self, query: str) -> list[int]:
        """The positions of the listings that have any of the query's words, best first."""
        scores = self.keywords.scores(query)
        for position in scores.keys() & self.by_makers(query):
            scores[position] *= _BY_MAKER
        return sorted(scores, key=lambda position: -scores[position] * (1 + _STANDING * self.standings[position]))

    def by_makers(self, query: str) -> set[int]:
        """The listings published by the maker of a product that the query mentions."""
        return {position for word in query_words(query) for position in self._called(word, _PRODUCT)}

    def _called(self, name: str, exactness: int) -> list[int]:
        rows = self.db.execute("SELECT position FROM names WHERE name = ? AND exactness = ?", (name, exactness))
        return [position for (position,) in rows]

    def results(self, query: str, ranked: Iterable[int], limit: int, registry: str | None = None) -> list[Hit]:
        """One hit for each server: first those that the query names, then the ranked ones."""
        allowed = self.positions(registry)
        servers: dict[int, Hit] = {}
        for position in chain(self._named(query, allowed), ranked):
            if len(servers) == limit:
                break
            if position in allowed:
                leader, hit = self._server(position, query, registry)
                servers.setdefault(leader, hit)
        return list(servers.values())

    def positions(self, registry: str | None) -> range:
        """The positions of one registry's listings, or of all. They lie together, since an id starts with a prefix."""
        if registry is None:
            return range(len(self.standings))
        # Apart, each is a single look-up in the index.
        (first,) = self.db.execute("SELECT min(position) FROM listings WHERE registry = ?", (registry,)).fetchone()
        (last,) = self.db.execute("SELECT max(position) FROM listings WHERE registry = ?", (registry,)).fetchone()
        return range(0) if first is None else range(first, last + 1)

    def _named(self, query: str, allowed: range) -> list[int]:
        """The listings that a query names: those whose id it is, and the maker's own.

        Failing those, it is one namesake, since a common name has many that nobody uses.
        """

        def called(name: str, exactness: int) -> list[int]:
            positions = (position for position in self._called(name, exactness) if position in allowed)
            return sorted(positions, key=lambda position: -self.standings[position])

        name = squashed(query)
        entitled = called(as_id(query), _ID) + called(name, _MAKERS)
        if entitled:
            return entitled
        namesakes = called(name, _NAME) or called(essence(query), _ESSENCE)
        return namesakes[:1]

    def _server(self, position: int, query: str, registry: str | None) -> tuple[int, Hit]:
        """The server at a position: its leader's position, and the listing to show with the others as mirrors."""
        rows = self.db.execute(
            """SELECT leader, hit FROM listings WHERE leader = (SELECT leader FROM listings WHERE position = ?)
               ORDER BY position != leader, position DESC""",
            (position,),
        ).fetchall()
        listings = [_hit(text) for _, text in rows]
        offered = [hit for hit in listings if registry in (None, hit.registry)]
        asked_for = (hit for hit in offered if as_id(query) in (hit.id.lower(), hit.qualified_name.lower()))
        shown = next(asked_for, offered[0])
        mirrors = tuple(hit.id for hit in listings if hit is not shown)
        leader, _ = rows[0]
        return leader, replace(shown, mirrors=mirrors, uses=max(hit.uses for hit in listings))


def _title(hit: Hit) -> str:
    return f"{hit.name} {origins.slug(hit)}"


def _names(hit: Hit, product: str) -> set[tuple[str, int]]:
    names = {(hit.id.lower(), _ID), (hit.qualified_name.lower(), _ID)}
    for name in hit.name, origins.slug(hit):
        names |= {(squashed(name), _NAME), (essence(name), _ESSENCE)}
        if product:  # `acme/acme-mcp` has a better right to "acme" than a copy that is called just that.
            names |= {(squashed(name), _MAKERS), (essence(name), _MAKERS), (product, _PRODUCT)}
    return {(name, exactness) for name, exactness in names if name}


def hit_from(stored: dict[str, Any]) -> Hit:
    """A hit from its fields as JSON has them."""
    fields: dict[str, Any] = {}
    for name, field in stored.items():
        fields[name] = tuple(field) if isinstance(field, list) else field
    return Hit(**fields)


def _hit(text: str) -> Hit:
    return hit_from(json.loads(text))
