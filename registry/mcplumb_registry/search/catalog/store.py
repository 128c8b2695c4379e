"""The catalog on disk: an index, and where and when each registry's part of it was copied."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.cache import staged
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.search.catalog.index import Index

_FORMAT = 1  # In the file's name, so that another version of mcplumb never reads it.


class Copy(NamedTuple):
    """One registry's part of the catalog."""

    registry: str
    address: str  # The variable that pointed it elsewhere, as it then was.
    time: float
    changed: str = ""  # The newest change in it, by the registry's clock.


@dataclass(frozen=True)
class Catalog:
    """The saved catalog, while it is open."""

    index: Index
    copies: dict[str, Copy]
    edition: str  # Differs after each update, and names the vectors that go with it.
    folder: Path


class Damaged(Error):
    """The catalog's file cannot be read."""


def folder(host: Host) -> Path:
    """Where the catalog and all that goes with it are kept."""
    return host.cache_folder / "catalog"


def _file(host: Host) -> Path:
    return folder(host) / f"listings-{_FORMAT}.sqlite"


@contextmanager
def opened(host: Host) -> Iterator[Catalog | None]:
    """The catalog, or None if there is none yet. Raises `Damaged`, also from within the block."""
    if not _file(host).exists():
        yield None
        return
    try:
        # The file is only ever replaced whole, so a reader needs no lock.
        uri = f"{_file(host).absolute().as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as db:
            copies = {row[0]: Copy(*row) for row in db.execute("SELECT * FROM copies")}
            (edition,) = db.execute("SELECT * FROM edition").fetchone()
            yield Catalog(Index(db), copies, edition, folder(host))
    except sqlite3.DatabaseError as error:
        raise Damaged(f"The local index cannot be read ({error}).", "Run `mcp catalog update`.") from None


def save(hits: Iterable[Hit], copies: Iterable[Copy], host: Host) -> None:
    """Replace the catalog with one of these listings."""
    try:
        with staged(_file(host)) as draft, closing(sqlite3.connect(draft)) as db, db:
            Index.build(hits, db)
            db.execute("CREATE TABLE copies (registry, address, time, changed)")
            db.executemany("INSERT INTO copies VALUES (?, ?, ?, ?)", copies)
            db.execute("CREATE TABLE edition AS SELECT hex(randomblob(8))")
    except sqlite3.OperationalError as error:
        raise Error(f"Could not write {_file(host)}: {error}.") from None
