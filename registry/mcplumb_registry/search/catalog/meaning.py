"""Ranking by meaning: a rough pass over every listing, then a careful one over the best.

The weights were chosen on the tuning queries of benchmarks/relevance.py.
"""

import numpy as np

from mcplumb_registry.search.catalog.gist import phrasings
from mcplumb_registry.search.catalog.index import Index
from mcplumb_registry.search.catalog.model import Embed
from mcplumb_registry.search.catalog.vectors import SCALE, Floats, Rows, unit

_SHORTLIST = 300
# Beside 1 for likeness. Keywords catch the names that the model never learned.
_KEYWORD, _STANDING, _BY_MAKER = 0.003, 0.05, 0.04
_VOTERS, _VOTE, _VOTE_SPREAD = 10, 1.0, 0.1


def by_meaning(index: Index, rows: Rows, embed: Embed, query: str, registry: str | None) -> list[int]:
    """Every position of the registry, best first."""
    if not (allowed := index.positions(registry)):
        return []
    asked = unit(np.sum([embed(text) for text in phrasings(query)], axis=0)) / SCALE
    bonus = _STANDING * np.array(index.standings)
    bonus[list(index.by_makers(query))] += _BY_MAKER
    keywords = index.keywords.scores(query, guess=False)
    bonus[list(keywords)] += _KEYWORD * np.fromiter(keywords.values(), np.float32)

    likeness = np.einsum("nd,d->n", rows["whole"], asked)  # Unlike `@`, it makes no copy in floats.
    rough = allowed.start + np.argsort(-(likeness + bonus)[allowed.start : allowed.stop])
    best, rest = rough[:_SHORTLIST], rough[_SHORTLIST:]

    # A server that does five things matches in one sentence what it matches only weakly as a whole.
    scores = (likeness[best] + (rows["sentences"][best] @ asked).max(axis=1)) / 2 + bonus[best]
    typical = rows["whole"][:: len(rows) // 1000 + 1].mean(axis=0, dtype=np.float32)
    scores += _VOTE * _agreement(unit(rows["whole"][best] - typical), scores)
    return [*best[np.argsort(-scores)].tolist(), *rest.tolist()]


def _agreement(topics: Floats, scores: Floats) -> Floats:
    """How close each listing is to the leading ones. This sinks a lone match on the wrong sense of a word."""
    voters = np.argsort(-scores)[:_VOTERS]
    votes = np.exp((scores[voters] - scores.max()) / _VOTE_SPREAD)
    closeness: Floats = topics @ (votes @ topics[voters]) / votes.sum()
    return closeness
