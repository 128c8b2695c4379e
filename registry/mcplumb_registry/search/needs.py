"""Which built-in listings fit a need, in whatever words it is put. This takes no index, model or network.

Ranking alone cannot decide it: some listing always ranks first, even for a need that none of them meets.
"""

import functools
import sqlite3
import tomllib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mcplumb_registry.listing.words import FILLER, GRAMMAR, words
from mcplumb_registry.search.keywords import slips

MOST_FITTING = 3

_MAX_WORDS = 100  # Later ones are ignored.
# What a word gains by being in a topic or in the listing's name, beside 1 for being known.
_TOPIC = 1
_NAME = 3
_LONG = 6  # A stem with fewer letters is never corrected.


class _Subject(NamedTuple):
    """What one listing is for, in stems."""

    name: frozenset[str]
    topics: list[frozenset[str]]
    vocabulary: frozenset[str]


class _Needs(NamedTuple):
    """The tables of needs.toml, which says what each is, in stems."""

    idle: frozenset[str]
    actions: frozenset[str]
    elsewhere: frozenset[str]
    names: list[str]
    subjects: dict[str, _Subject]  # By the listing's name.


def fitting(query: str) -> list[str]:
    """The names of the built-in listings that fit, best first."""
    needs = _needs()
    stems = _stems(words(query)[:_MAX_WORDS])
    said = frozenset(_corrected(stem, needs) for stem in stems.values())
    scores = {name: _score(said, subject, needs) for name, subject in needs.subjects.items()}
    best = sorted(scores, key=lambda name: -scores[name])[:MOST_FITTING]
    top_score = scores[best[0]]
    return [name for name in best if scores[name] > 0 and scores[name] >= top_score / 2]


def _score(said: frozenset[str], subject: _Subject, needs: _Needs) -> int:
    """How well a listing fits. Zero if it does not."""
    is_named = subject.name <= said
    in_topics = {stem for topic in subject.topics if topic <= said for stem in topic}
    wants_another = (said & needs.elsewhere) - in_topics
    if wants_another and not (is_named and in_topics):
        return 0

    telling = said - needs.idle - needs.actions
    known = telling & subject.vocabulary
    is_covered = bool(known) and known == telling
    is_suggested = len(known) >= 2 and len(known) >= len(telling) / 3
    if not (in_topics or is_covered or is_suggested or subject.name == said):
        return 0
    return len(said & subject.vocabulary) + _TOPIC * len(in_topics) + _NAME * is_named


def _corrected(stem: str, needs: _Needs) -> str:
    """A stem, or the product's name that it misses by one slip, as `kuberntes` does."""
    if len(stem) < _LONG:
        return stem
    return next((name for name in needs.names if slips(stem, name, allowed=1) <= 1), stem)


@functools.cache
def _needs() -> _Needs:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    table = tomllib.loads(text)
    stem = _stems([*words(text), *GRAMMAR, *FILLER])

    def stemmed(phrase: str) -> frozenset[str]:
        return frozenset(stem[word] for word in words(phrase))

    subjects = {}
    for name, row in table["listings"].items():
        topics = [stemmed(topic) for topic in row["topics"].split(",")]
        # A topic's words count alone only if it has just the one: "read" says nothing without its "file".
        lone_words = [topic for topic in topics if len(topic) == 1]
        vocabulary = stemmed(row["words"]).union(*lone_words)
        subjects[name] = _Subject(stemmed(name), topics, vocabulary)
    return _Needs(
        idle=stemmed(table["idle"]) | {stem[word] for word in GRAMMAR | FILLER},
        actions=stemmed(table["actions"]),
        elsewhere=stemmed(table["elsewhere"]),
        names=sorted(stemmed(table["names"])),
        subjects=subjects,
    )


def _stems(all_words: Iterable[str]) -> dict[str, str]:
    """Each word's stem, from SQLite's stemmer, which keyword search uses too. It knows only English."""
    stems = {word: word for word in all_words}
    english = [word for word in stems if word.isascii()]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")
        db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(texts, instance)")
        db.execute("INSERT INTO texts VALUES (?)", (" ".join(english),))
        return stems | {english[offset]: term for term, offset in db.execute("SELECT term, offset FROM terms")}
