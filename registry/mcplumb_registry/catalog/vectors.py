"""A vector for each listing, kept in a file beside the catalog. A listing's text is embedded only once."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mcplumb_registry.catalog import store
from mcplumb_registry.catalog.gist import gist
from mcplumb_registry.catalog.model import Embed
from mcplumb_registry.catalog.registries import Progress

Vectors = NDArray[np.float32]

_THREADS = 8


def vectors(catalog: store.Catalog, embed: Embed, on_progress: Progress) -> Vectors:
    """By position."""
    path = store.folder() / f"vectors-{catalog.edition}.npy"
    if (rows := _read(path)) is None:
        rows = _make([gist(hit) for hit in catalog.index.hits()], embed, on_progress)
        with store.replacing(path) as draft:
            np.save(draft, rows)
        for other in _files() - {path}:
            with suppress(OSError):
                other.unlink()
    return np.asarray(rows["vector"])


def _files() -> set[Path]:
    return set(store.folder().glob("vectors-*.npy"))


def _read(path: Path) -> NDArray[np.void] | None:
    try:
        rows: NDArray[np.void] = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return None
    return rows


def _make(texts: list[str], embed: Embed, on_progress: Progress) -> NDArray[np.void]:
    import os
    from concurrent.futures import ThreadPoolExecutor
    from hashlib import blake2b

    digests = [int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) for text in texts]
    known: dict[int, Vectors] = {}
    for rows in map(_read, _files()):
        if rows is not None:
            known |= zip(rows["digest"].tolist(), np.asarray(rows["vector"]), strict=True)
    new = {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in known}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _THREADS)) as pool:
        for done, (digest, vector) in enumerate(zip(new, pool.map(embed, new.values()), strict=True), 1):
            known[digest] = vector
            on_progress("Embedding the listings", done, len(new))
    layout = [("digest", np.uint64), ("vector", np.float32, known[digests[0]].shape)]
    return np.array([(digest, known[digest]) for digest in digests], layout)
