"""Keyword ranking for anything with a name and a description: the catalog's servers and the gateway's tools.

SQLite's FTS5 supplies stemming and BM25. Added here are the other spellings of a word, and a preference for
entries that have more of the query's words.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from mcplumb_registry.words import name_words, query_words, squashed, words

MAX_QUERY_WORDS = 32  # Later ones are ignored.

_NAME, _DESCRIPTION, _DETAIL = 6.0, 1.0, 0.5  # What one occurrence counts for in each column.
_UNFINISHED, _MISTYPED = 0.6, 0.8  # What a guess at a word counts for, beside the word itself.
_RARE = 3  # A word in fewer entries than this may be a typo that an author made too.


class Entry(NamedTuple):
    name: str
    description: str = ""
    detail: str = ""  # Names that count for little, such as a publisher's or a tool's parameters.


class Keywords:
    """An index in a database. Entries are known by their position, from 0."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @classmethod
    def build(cls, entries: Iterable[Entry], db: sqlite3.Connection | None = None) -> "Keywords":
        """Index the entries, in memory unless a database is given."""
        db = db or sqlite3.connect(":memory:", check_same_thread=False)
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(name, description, detail, content='', tokenize=porter)")
        db.execute("CREATE TABLE words (word TEXT PRIMARY KEY, entries INTEGER) WITHOUT ROWID")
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
        sought = query_words(query)[:MAX_QUERY_WORDS]
        spellings = {word: [(f'"{word}"', 1.0), *(self._guesses(word) if guess else ())] for word in sought}
        for first, second in pairwise(sought):
            if self._count(first + second):  # "file system" finds "filesystem".
                for word in first, second:
                    spellings[word].append((f'"{first}{second}"', _MISTYPED))

        totals: defaultdict[int, float] = defaultdict(float)
        found: Counter[int] = Counter()
        for alternatives in spellings.values():
            best = self._best(alternatives)
            found.update(best.keys())
            for position, score in best.items():
                totals[position] += score
        return {position: total * found[position] / len(sought) for position, total in totals.items()}

    def _best(self, alternatives: list[tuple[str, float]]) -> dict[int, float]:
        """Each entry's score for one word, by the spelling that suits it best."""
        best: dict[int, float] = {}
        for phrase, worth in alternatives:
            matches = self._db.execute(
                "SELECT rowid, -bm25(texts, ?, ?, ?) * ? FROM texts WHERE texts MATCH ?",
                (_NAME, _DESCRIPTION, _DETAIL, worth, phrase),
            )
            best |= {position: score for position, score in matches if score > best.get(position, 0)}
        return best

    def _guesses(self, word: str) -> list[tuple[str, float]]:
        if len(word) < 4 and word.isascii():
            return []
        guesses = [(f'"{word}"* NOT "{word}"', _UNFINISHED)]
        if (count := self._count(word)) < _RARE:
            guesses += [(f'"{meant}"', _MISTYPED) for meant in self._corrections(word, at_least=10 * count)]
        return guesses

    def _count(self, word: str) -> int:
        return int(self._db.execute("SELECT total(entries) FROM words WHERE word = ?", (word,)).fetchone()[0])

    def _corrections(self, word: str, at_least: int) -> list[str]:
        """The commonest word that is fewest slips away: one at most, or two in a long word."""
        allowed = 1 if len(word) < 8 else 2
        alike = self._db.execute(
            """SELECT word, entries FROM words WHERE length(word) BETWEEN ? AND ? AND entries >= ?
               AND (substr(word, 1, 1) = ? OR substr(word, -2) = ?)""",
            (len(word) - allowed, len(word) + allowed, at_least, word[0], word[-2:]),
        )
        near = [(slips, -count, other) for other, count in alike if (slips := _slips(word, other, allowed)) <= allowed]
        return [min(near)[2]] if near else []


def _slips(typed: str, meant: str, allowed: int) -> int:
    """How many letters were added, dropped, changed or swapped. Counting stops once it is past `allowed`."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    if not (typed and meant and allowed):
        return max(len(typed), len(meant))
    rests = [(typed[1:], meant), (typed, meant[1:]), (typed[1:], meant[1:])]
    if typed[:2] == meant[1::-1]:
        rests.append((typed[2:], meant[2:]))
    return 1 + min(_slips(*rest, allowed - 1) for rest in rests)


class Ranking:
    """A list of entries, ready to be searched many times."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._names = [squashed(entry.name) for entry in entries]
        self._keywords = Keywords.build(entries)

    def search(self, query: str, limit: int) -> list[int]:
        """The positions of the best entries, with an exact name first."""
        scores, name = self._keywords.scores(query), squashed(query)
        return nlargest(
            limit, scores, key=lambda position: (self._names[position] == name, scores[position], -position)
        )
