"""Build a local index of any size from the recorded Smithery listings, to time searches on.

    XDG_CACHE_HOME=SCRATCH python -m benchmarks.catalog SHARED 30000 [--semantic]

Listings past the recorded ones are copies under made-up publishers, so
the vocabulary grows with the index while the text to embed does not. Run it with the SMITHERY_BASE_URL and
MCP_REGISTRY_URL that the searches will have.
"""

import argparse
import json
import random
import string
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from mcplumb_installer.host import Host
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.providers import table as registries
from mcplumb_registry.providers.builtin import provider as builtin
from mcplumb_registry.providers.smithery.query import distinct_hits
from mcplumb_registry.search.catalog import origins, store
from mcplumb_registry.search.catalog.update import prepare_semantic


def recorded(shared: Path) -> list[Hit]:
    with (shared / "data/registry/smithery-catalog.jsonl").open(encoding="utf-8") as lines:
        return distinct_hits([{"servers": [json.loads(line) for line in lines]}])


def enlarged(hits: list[Hit], count: int) -> list[Hit]:
    chance = random.Random(0)

    def copy(hit: Hit) -> Hit:
        publisher = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(7, 12)))
        return replace(hit, id=f"smithery:{publisher}/{origins.slug(hit)}", uses=chance.randrange(50), verified=False)

    return hits[:count] + [copy(hit) for hit in islice(cycle(hits), max(count - len(hits), 0))]


def save(hits: list[Hit], *, semantic: bool) -> None:
    copies = [store.Copy(name, registries.address(name), time.time()) for name in registries.REGISTRIES]
    store.save(hits + builtin.hits(), copies, Host())
    if semantic and (failure := prepare_semantic(lambda *_: None, Host())):
        raise SystemExit(failure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("listings", type=int)
    parser.add_argument("--semantic", action="store_true", help="also fetch the model and embed the listings")
    options = parser.parse_args()
    if any(store.folder(Host()).glob("*.sqlite")):
        parser.error(f"{store.folder(Host())} already holds an index; point XDG_CACHE_HOME at an empty folder")
    save(enlarged(recorded(options.shared), options.listings), semantic=options.semantic)


if __name__ == "__main__":
    main()
