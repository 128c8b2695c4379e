"""How often a search puts relevant servers first, over the recorded Smithery catalog.

    python -m benchmarks.relevance SHARED [--part tuning|held-out|shared|names]... [--misses]

SHARED is the folder with the recorded listings. Choose weights on `tuning` alone: a part that has been
used to choose them no longer says how unseen queries fare.
"""

import argparse
import json
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.catalog import recorded, save
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.words import squashed
from mcplumb_registry.search import search
from mcplumb_registry.search.catalog.origins import slug

PARTS = ("tuning", "held-out", "shared", "names")


class Score(NamedTuple):
    first: float  # The share of queries whose first result is relevant.
    top_five: float  # Precision at 5.


def judged(part: str, shared: Path, hits: list[Hit]) -> dict[str, set[str]]:
    """Each query with the ids that are relevant to it."""
    if part == "shared":
        rows = map(json.loads, (shared / "data/search/intent-queries.jsonl").read_text("utf-8").splitlines())
        return {row["query"]: {f"smithery:{name}" for name in row["relevant"]} for row in rows}
    if part == "names":  # Every id, and every title that no other listing has as its title or last part.
        names = Counter(name for hit in hits for name in {squashed(hit.name), squashed(slug(hit))})
        titles = {hit.name: {hit.id} for hit in hits if squashed(hit.name) and names[squashed(hit.name)] == 1}
        return titles | {hit.qualified_name: {hit.id} for hit in hits}
    lines = (line.split("\t") for line in Path(__file__).with_name("intents.tsv").read_text("utf-8").splitlines())
    return {
        query: {hit.id for hit in hits if re.search(line[1], _labelled_by(hit), re.IGNORECASE)}
        for line in lines
        if line[0] == part
        for query in line[2:]
    }


def _labelled_by(hit: Hit) -> str:
    return f"{hit.qualified_name} {hit.name}".replace("_", "-")


def score(queries: dict[str, set[str]], *, semantic: bool, on_miss: Callable[..., None] = lambda *_: None) -> Score:
    marks = []
    for query, relevant in queries.items():
        hits, notices = search(query, semantic=semantic, limit=5, registry="smithery")
        assert not notices, notices
        marks.append([hit.id in relevant for hit in hits])
        if not any(marks[-1][:1]):
            on_miss(f"  {query}:", *(hit.qualified_name for hit in hits[:3]))
    return Score(mean(any(row[:1]) for row in marks), mean(sum(row) / 5 for row in marks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--misses", action="store_true", help="show the queries whose first result is not relevant")
    options = parser.parse_args()
    hits = recorded(options.shared)
    with TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_CACHE_HOME=scratch)
        save(hits, semantic=True)
        for part in options.part or PARTS:
            queries = judged(part, options.shared, hits)
            for semantic in (False,) if part == "names" else (False, True):
                first, five = score(queries, semantic=semantic, on_miss=print if options.misses else lambda *_: None)
                figures = f"first {first:.1%}" + ("" if part == "names" else f"  precision@5 {five:.2f}")
                print(f"{part:9} {len(queries):5} queries  {'semantic' if semantic else 'keyword':9} {figures}")


if __name__ == "__main__":
    main()
