"""Ranking by meaning: a rough pass over every listing, then a careful one over the best.

The weights were chosen on the tuning queries of benchmarks/relevance.py.
"""

import numpy as np
from numpy.typing import NDArray

from mcplumb_registry.search.catalog.gist import phrasings
from mcplumb_registry.search.catalog.index import Index
from mcplumb_registry.search.catalog.model import Embed
from mcplumb_registry.search.catalog.vectors import SCALE, Floats, Rows, unit

_SHORTLIST = 300
_SAMPLE = 1000  # About this many listings tell what a typical one is like.

# What each adds to a score, beside 1 for likeness.
_KEYWORD = 0.003  # Keywords catch the names that the model never learned.
_STANDING = 0.05
_BY_MAKER = 0.04
_VOTE = 1.0

_VOTERS = 10  # The leading listings, with which the others are compared.
_VOTE_SPREAD = 0.1  # A voter whose score is this far behind the best has about a third of its say.


def by_meaning(index: Index, rows: Rows, embed: Embed, query: str, registry: str | None) -> list[int]:
    """Every position of the registry, best first."""
    allowed = index.positions(registry)
    if not allowed:
        return []
    asked = unit(np.sum([embed(text) for text in phrasings(query)], axis=0)) / SCALE
    likeness = np.einsum("nd,d->n", rows["whole"], asked)  # Unlike `@`, it makes no copy in floats.
    bonus = _bonus(index, query)

    rough_scores = (likeness + bonus)[allowed.start : allowed.stop]
    rough_order = allowed.start + np.argsort(-rough_scores)
    shortlist, rest = rough_order[:_SHORTLIST], rough_order[_SHORTLIST:]

    # A server that does five things matches in one sentence what it matches only weakly as a whole.
    best_sentence = (rows["sentences"][shortlist] @ asked).max(axis=1)
    scores = (likeness[shortlist] + best_sentence) / 2 + bonus[shortlist]
    scores += _VOTE * _agreement(_topics(rows, shortlist), scores)
    best = shortlist[np.argsort(-scores)]
    return [*best.tolist(), *rest.tolist()]


def _bonus(index: Index, query: str) -> NDArray[np.floating]:
    """What each listing gains apart from its meaning."""
    bonus: NDArray[np.floating] = _STANDING * np.array(index.standings)
    bonus[list(index.by_makers(query))] += _BY_MAKER
    keywords = index.keywords.scores(query, guess=False)
    bonus[list(keywords)] += _KEYWORD * np.fromiter(keywords.values(), np.float32)
    return bonus


def _topics(rows: Rows, positions: NDArray[np.intp]) -> Floats:
    """What sets each of these listings apart from a typical one."""
    step = len(rows) // _SAMPLE + 1
    typical = rows["whole"][::step].mean(axis=0, dtype=np.float32)
    return unit(rows["whole"][positions] - typical)


def _agreement(topics: Floats, scores: Floats) -> Floats:
    """How close each listing is to the leading ones. This sinks a lone match on the wrong sense of a word."""
    voters = np.argsort(-scores)[:_VOTERS]
    votes = np.exp((scores[voters] - scores.max()) / _VOTE_SPREAD)
    closeness: Floats = topics @ (votes @ topics[voters]) / votes.sum()
    return closeness
