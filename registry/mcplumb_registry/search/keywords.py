"""Keyword ranking for anything with a name and a description: the catalog's servers and the gateway's tools.

SQLite's FTS5 supplies stemming and BM25. Added here are the other spellings of a word, and a preference for
entries that have more of the query's words.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from math import log
from typing import NamedTuple

from mcplumb_registry.listing.words import name_words, parted, query_words, squashed, words

MAX_QUERY_WORDS = 32  # Later ones are ignored.

# What a word counts for in an entry's name and in its detail, beside 1 in its description.
_NAME = 2.0
_DETAIL = 0.5
# What a guess at a word counts for, beside 1 for the word itself.
_UNFINISHED = 0.5
_MISTYPED = 0.8

_SHORT = 4  # A word with fewer letters is never corrected.
_LONG = 8  # A word with this many may have two slips.
_RARE = 3  # A long word in fewer entries than this may be a typo that an author made too.


class Entry(NamedTuple):
    """The texts of one thing that can be found."""

    name: str
    description: str = ""
    detail: str = ""  # Names that count for little, such as a publisher's or a tool's parameters.


class Keywords:
    """An index in a database. Entries are known by their position, from 0."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._size: int = db.execute("SELECT entries FROM size").fetchone()[0]

    @classmethod
    def build(cls, entries: Sequence[Entry], db: sqlite3.Connection | None = None) -> "Keywords":
        """Index the entries, in memory unless a database is given."""
        db = db or sqlite3.connect(":memory:", check_same_thread=False)
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(name, description, detail, content='', tokenize=porter)")
        db.execute("CREATE TABLE words (word TEXT PRIMARY KEY, entries INTEGER) WITHOUT ROWID")
        db.execute("CREATE TABLE size AS SELECT ? AS entries", (len(entries),))
        counts: Counter[str] = Counter()
        for position, entry in enumerate(entries):
            columns = name_words(entry.name), words(entry.description), name_words(entry.detail)
            counts.update(set().union(*columns))
            db.execute(
                "INSERT INTO texts (rowid, name, description, detail) VALUES (?, ?, ?, ?)",
                (position, *map(" ".join, columns)),
            )
        db.executemany("INSERT INTO words VALUES (?, ?)", sorted(counts.items()))
        return cls(db)

    def scores(self, query: str, *, guess: bool = True) -> dict[int, float]:
        """A positive score for each entry that has any of the words. `guess` allows unfinished and mistyped ones."""
        sought = self._sought(query)
        spellings = {word: self._guesses(word) if guess else {} for word in sought}
        for first, second in pairwise(sought):  # "file system" finds "filesystem".
            for word in first, second:
                spellings[word][f'"{first}{second}"'] = 1

        totals: defaultdict[int, float] = defaultdict(float)
        found: Counter[int] = Counter()  # By position: how many of the words it has.
        for word, others in spellings.items():
            best = self._best_matches(word, others)
            found.update(best.keys())
            rarity = log(1 + self._odds(len(best)))
            for position, score in best.items():
                totals[position] += rarity * score
        return {position: total * found[position] / len(sought) for position, total in totals.items()}

    def _sought(self, query: str) -> list[str]:
        """A query's words. One such as `createIssue` is taken apart, unless some entry has it whole."""
        terms = [term if self._count(f'"{squashed(term)}"') else parted(term) for term in query.split()]
        return query_words(" ".join(terms))[:MAX_QUERY_WORDS]

    def _best_matches(self, word: str, others: dict[str, float]) -> dict[int, float]:
        """Each entry's score for a word, or else for the best of its other spellings."""
        best = self._matches(f'"{word}"')
        for phrase, worth in others.items():
            for position, score in self._matches(phrase, unless=f'"{word}"').items():
                best[position] = max(worth * score, best.get(position, 0))
        return best

    def _matches(self, phrase: str, unless: str = "") -> dict[int, float]:
        """BM25 without its factor for rarity, which would put an odd spelling of a word above the word itself."""
        count = self._count(phrase)
        if count == 0:
            return {}
        rarity = max(log(self._odds(count)), 0) or 1e-6  # As FTS5 reckons it.
        query = f"{phrase} NOT {unless}" if unless else phrase
        scores: dict[int, float] = dict(
            self._db.execute(
                "SELECT rowid, -bm25(texts, 0, 1, ?) / ? FROM texts WHERE texts MATCH ?", (_DETAIL, rarity, query)
            )
        )
        # Apart from BM25, which lets a long description dilute the name, and a repeated word rival it.
        for (position,) in self._db.execute("SELECT rowid FROM texts WHERE name MATCH ?", (phrase,)):
            if position in scores:
                scores[position] += _NAME
        return scores

    def _count(self, phrase: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM texts WHERE texts MATCH ?", (phrase,)).fetchone()[0])

    def _odds(self, count: int) -> float:
        return (self._size - count + 0.5) / (count + 0.5)

    def _guesses(self, word: str) -> dict[str, float]:
        """Phrases that the word may stand for, and what each is worth."""
        count = self._count(f'"{word}"')
        if count and len(word) < _SHORT and word.isascii():
            return {}
        guesses = {f'"{word}"*': _UNFINISHED}
        if count == 0:
            suspect = len(word) >= _SHORT
        else:
            suspect = count < _RARE and len(word) >= _LONG
        if suspect and (meant := self._correction(word, at_least=10 * count)):
            guesses[f'"{meant}"'] = _UNFINISHED if count else _MISTYPED
        return guesses

    def _correction(self, word: str, at_least: int) -> str | None:
        """The commonest word that is fewest slips away: one at most, or two in a long word."""
        allowed = 1 if len(word) < _LONG else 2
        alike = self._db.execute(
            """SELECT word, entries FROM words WHERE length(word) BETWEEN ? AND ? AND entries >= ?
               AND (substr(word, 1, 1) = ? OR substr(word, -2) = ?)""",
            (len(word) - allowed, len(word) + allowed, at_least, word[0], word[-2:]),
        )
        near: list[tuple[int, int, str]] = []
        for other, count in alike:
            distance = slips(word, other, allowed)
            if distance <= allowed:
                near.append((distance, -count, other))
        if not near:
            return None
        _, _, best = min(near)
        return best


def slips(typed: str, meant: str, allowed: int) -> int:
    """How many letters were added, dropped, changed or swapped. Counting stops once it is past `allowed`."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    if not (typed and meant and allowed):
        return max(len(typed), len(meant))
    # What is left if the first letter was added, dropped or changed.
    rests = [(typed[1:], meant), (typed, meant[1:]), (typed[1:], meant[1:])]
    if typed[:2] == meant[:2][::-1]:  # The first two were swapped.
        rests.append((typed[2:], meant[2:]))
    return 1 + min(slips(*rest, allowed - 1) for rest in rests)


class Ranking:
    """A list of entries, ready to be searched many times."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._names = [squashed(entry.name) for entry in entries]
        self._keywords = Keywords.build(entries)

    def search(self, query: str, limit: int) -> list[int]:
        """The positions of the best entries, with an exact name first."""
        scores = self._keywords.scores(query)
        name = squashed(query)

        def merit(position: int) -> tuple[bool, float, int]:
            return self._names[position] == name, scores[position], -position

        return nlargest(limit, scores, key=merit)
