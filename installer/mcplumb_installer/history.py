"""The record of past writes. Its transaction is also the lock that makes writers take turns."""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.documents import Item
from mcplumb_installer.edits import Edit
from mcplumb_installer.errors import Error
from mcplumb_installer.host import state_folder

MAX_RECORDS = 100
MAX_CHARACTERS = 20_000_000
LOCK_SECONDS = 60


class FileRecord(NamedTuple):
    """Enough to take one file back: exactly if it is untouched since, and otherwise entry by entry."""

    path: Path
    edits: list[Edit]
    digest: str  # Of the text that we left.
    kept_head: int
    kept_tail: int
    replaced: str | None  # What stood between the two. None if the file did not exist.
    new_folders: int

    @classmethod
    def of(cls, path: Path, edits: list[Edit], before: str | None, after: str) -> "FileRecord":
        head = _common_prefix(before or "", after)
        tail = _common_prefix((before or "")[head:][::-1], after[head:][::-1])
        replaced = None if before is None else before[head : len(before) - tail]
        return cls(path, edits, _digest(after), head, tail, replaced, sum(not up.exists() for up in path.parents))

    def left(self, text: str) -> bool:
        return _digest(text) == self.digest

    def restore(self, text: str) -> str | None:
        if self.replaced is None:
            return None
        return text[: self.kept_head] + self.replaced + text[len(text) - self.kept_tail :]


class Record(NamedTuple):
    number: int
    time: float
    summary: str
    project: str  # The root of the project that it concerns, if any.
    files: list[FileRecord]


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def records(self) -> list[Record]:
        """Newest first."""
        rows = self.database.execute("SELECT number, time, summary, project, files FROM records ORDER BY number DESC")
        return [Record._make([*row, [_file(*file) for file in json.loads(files)]]) for *row, files in rows]

    def add(self, summary: str, project: str, files: list[FileRecord]) -> None:
        row = time.time(), summary, project, json.dumps(files, default=str)
        self.database.execute("INSERT INTO records (time, summary, project, files) VALUES (?, ?, ?, ?)", row)
        self.database.execute(
            """DELETE FROM records WHERE number IN (
                 SELECT number FROM (
                   SELECT number, row_number() OVER newer AS age, sum(length(files)) OVER newer AS size
                   FROM records WINDOW newer AS (ORDER BY number DESC))
                 WHERE age > ? OR (age > 1 AND size > ?))""",
            (MAX_RECORDS, MAX_CHARACTERS),
        )

    def forget(self, record: Record) -> None:
        self.database.execute("DELETE FROM records WHERE number = ?", (record.number,))

    def mentions(self, text: str) -> bool:
        return bool(self.database.execute("SELECT 1 FROM records WHERE instr(files, ?)", (text,)).fetchone())


@contextlib.contextmanager
def locked_history() -> Iterator[History]:
    path = state_folder() / "history.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
        database = sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise Error(f"Cannot open {path}: {error}.") from None
    try:
        database.execute("PRAGMA secure_delete = ON")  # A record may hold a secret that stood in a user's file.
        database.execute("BEGIN IMMEDIATE")
        database.execute(
            "CREATE TABLE IF NOT EXISTS records (number INTEGER PRIMARY KEY AUTOINCREMENT, time, summary, project, files)"
        )
        yield History(database)
        database.execute("COMMIT")
    except sqlite3.Error as error:
        hint = "Wait for the other mcp command, or if the file is damaged, delete it. It only serves `mcp undo`."
        raise Error(f"Cannot use {path}: {error}.", hint) from None
    finally:
        database.close()


def _file(path: str, edits: list[Any], *rest: Any) -> FileRecord:
    def as_edit(_: str, keys: list[Any], before: Any, after: Any, tidy: bool, moved_from: list[str]) -> Edit:
        path_of_keys = tuple(key if isinstance(key, str) else Item(*key) for key in keys)
        return Edit(Path(path), path_of_keys, before, after, tidy, tuple(moved_from))

    return FileRecord(Path(path), [as_edit(*fields) for fields in edits], *rest)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _common_prefix(one: str, other: str) -> int:
    length, stride = 0, 2**16
    while stride:
        if length + stride <= len(one) and one[length : length + stride] == other[length : length + stride]:
            length += stride
        else:
            stride //= 2
    return length
