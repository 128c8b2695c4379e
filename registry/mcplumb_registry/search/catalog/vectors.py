"""The listings' vectors, kept in a file beside the catalog. A listing is embedded again only when its text changes."""

import os
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mcplumb_registry.cache import staged
from mcplumb_registry.progress import Progress
from mcplumb_registry.search.catalog import store
from mcplumb_registry.search.catalog.gist import SENTENCES, passages
from mcplumb_registry.search.catalog.model import DIMENSIONS, Embed

SCALE = 400  # Components stay well below 127/400, so each fits in a byte.

_ROW = np.dtype([("digest", "u8"), ("whole", "i1", DIMENSIONS), ("sentences", "i1", (SENTENCES, DIMENSIONS))])
_NAME_WEIGHT = 0.8  # In a listing's whole vector, beside 1 for its description.
_MAX_THREADS = 8

Rows = NDArray[np.void]
Floats = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    """Each vector scaled to a length of 1."""
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return scaled


def vectors(catalog: store.Catalog, embed: Embed, on_progress: Progress) -> Rows:
    """A row for each position in the catalog."""
    path = catalog.folder / f"vectors-{catalog.edition}.npy"
    rows = _read(path)
    if len(rows) == 0:
        listings = [passages(hit) for hit in catalog.index.hits()]
        rows = _make(listings, catalog.folder, embed, on_progress)
        _write(path, rows)
    return rows


def _make(listings: list[list[str]], folder: Path, embed: Embed, on_progress: Progress) -> Rows:
    from concurrent.futures import ThreadPoolExecutor

    digests = [_digest(texts) for texts in listings]
    known = {int(row["digest"]): row.tobytes() for path in _files(folder) for row in _read(path)}
    new = {digest: texts for digest, texts in zip(digests, listings, strict=True) if digest not in known}
    make_row = partial(_row, lru_cache(20_000)(embed))  # Copies of a server share their sentences.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        rows = pool.map(make_row, new.keys(), new.values())
        for done, (digest, row) in enumerate(zip(new, rows, strict=True), 1):
            known[digest] = row
            on_progress("Embedding the listings", done, len(new))
    except KeyboardInterrupt:  # It can take minutes, so the next run goes on from here.
        _write(folder / "vectors-unfinished.npy", np.frombuffer(b"".join(known.values()), _ROW))
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    return np.frombuffer(b"".join(known[digest] for digest in digests), _ROW)


def _digest(texts: list[str]) -> int:
    from hashlib import blake2b

    return int.from_bytes(blake2b("\n".join(texts).encode(), digest_size=8).digest())


def _row(embed: Embed, digest: int, texts: list[str]) -> bytes:
    name, *sentences = map(embed, texts)
    description = unit(sentences[0] + np.sum(sentences, axis=0))  # The first sentence says most, and counts twice.
    row = np.zeros((), _ROW)
    row["digest"] = digest
    row["whole"] = _bytes(unit(description + _NAME_WEIGHT * name))
    row["sentences"][: len(sentences)] = _bytes(np.array(sentences))
    return row.tobytes()


def _bytes(vectors: Floats) -> NDArray[np.int8]:
    return np.rint(vectors * SCALE).clip(-127, 127).astype(np.int8)


def _files(folder: Path) -> set[Path]:
    return set(folder.glob("vectors-*.npy"))


def _read(path: Path) -> Rows:
    """The rows in a file. One that is absent or damaged has none."""
    with suppress(OSError, ValueError, EOFError):
        rows = np.load(path, mmap_mode="r")
        if rows.dtype == _ROW:
            return np.asarray(rows)
    return np.zeros(0, _ROW)


def _write(path: Path, rows: Rows) -> None:
    with staged(path) as draft:
        np.save(draft, rows)
    for other in _files(path.parent) - {path}:
        with suppress(OSError):  # Windows keeps a file that another search has open.
            other.unlink()
