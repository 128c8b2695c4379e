"""The record of past writes. Its database's lock is also what makes writers take turns."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.files.batch import Revision
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.files.patches import Patch
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.secrets import store
from mcplumb_installer.state import sealing

MAX_RECORDS = 100
MAX_CHARACTERS = 20_000_000
LOCK_SECONDS = 60

# A record is saved before its files are touched. One that is found in any state but "done" was interrupted.
State = Literal["writing", "done", "undoing"]

_HINTS = {
    "SQLITE_BUSY": "Another mcp command is in the middle of a write. Let it finish and try again.",
    "SQLITE_FULL": "Free some space and try again.",
    **dict.fromkeys(("SQLITE_CORRUPT", "SQLITE_NOTADB"), "Delete it. It only serves `mcp undo`."),
}


class HistoryRecord(NamedTuple):
    """One change. It is stored as a list, so a new field goes last and has a default."""

    number: int
    state: State
    time: float
    summary: str
    project: str  # The root of the project that it concerns, if any.
    files: list[Revision]
    approvals: Sequence[str] = ()  # The fingerprints that it added.
    sign_in_moves: Sequence[Any] = ()  # Pairs of an old and a new owner.
    sealed: str = ""  # The item in the secret store that has those of its texts that hold a secret.


class History:
    """The past changes, while we hold their lock. What a method does is on the disk by the time that it returns."""

    def __init__(self, host: Host, database: sqlite3.Connection) -> None:
        self._host = host
        self._items: dict[str, str] = {}  # By their content, so that saving a record again stores nothing again.
        self.database = database

    def records(self) -> list[HistoryRecord]:
        """Every record, newest first. One that is to be undone must be `opened`."""
        return [_record(*row) for row in self.database.execute("SELECT * FROM changes ORDER BY number DESC")]

    def interrupted(self) -> HistoryRecord | None:
        """The change that a killed command left half made or half undone, if there is one."""
        row = self.database.execute("SELECT * FROM changes WHERE state != 'done'").fetchone()
        return self.opened(_record(*row)) if row else None

    def opened(self, record: HistoryRecord) -> HistoryRecord:
        """A record with the texts that it keeps in the secret store."""
        if not record.sealed:
            return record
        content = store.load(self._host, record.sealed)
        if content is None:
            hint = f"If it is gone for good, delete {history_path(self._host)}, which only serves `mcp undo`."
            raise Error(f"Change {record.number} replaced a secret that is no longer in the store.", hint)
        self._items[content] = record.sealed
        texts = json.loads(content)
        return record._replace(files=[sealing.opened(file, texts) for file in record.files], sealed="")

    def begin(self, summary: str, project: str, files: list[Revision], **effects: Any) -> HistoryRecord:
        """Record a change that is about to be written."""
        record = HistoryRecord(0, "writing", time.time(), summary, project, files, **effects)
        row = record.state, self._body(record)
        cursor = self.database.execute("INSERT INTO changes (state, body) VALUES (?, ?)", row)
        return record._replace(number=cursor.lastrowid or 0)

    def save(self, record: HistoryRecord, state: State) -> None:
        """Store a record again, in this state."""
        row = state, self._body(record), record.number
        self.database.execute("UPDATE changes SET state = ?, body = ? WHERE number = ?", row)

    def forget(self, record: HistoryRecord) -> None:
        """Delete a record."""
        self.database.execute("DELETE FROM changes WHERE number = ?", (record.number,))

    def trim(self) -> None:
        """Delete the oldest records, down to the limits of number and size. The newest always stays."""
        self.database.execute(
            """DELETE FROM changes WHERE number IN (
                 SELECT number FROM (
                   SELECT number, row_number() OVER newer AS age, sum(length(body)) OVER newer AS size
                   FROM changes WINDOW newer AS (ORDER BY number DESC))
                 WHERE age > ? OR (age > 1 AND size > ?))""",
            (MAX_RECORDS, MAX_CHARACTERS),
        )

    def mentions(self, text: str) -> bool:
        """Whether any record has this text in it."""
        return bool(self.database.execute("SELECT 1 FROM changes WHERE instr(body, ?)", (text,)).fetchone())

    def _body(self, record: HistoryRecord) -> str:
        """A record as it is stored, with the texts that hold a secret moved to the secret store."""
        texts: list[str] = []
        files = [sealing.sealed(file, texts) if is_users_file(self._host, file.path) else file for file in record.files]
        if texts:
            content = json.dumps(texts)
            if content not in self._items:
                self._items[content] = store.new_item()
                store.save(self._host, self._items[content], content)
            record = record._replace(files=files, sealed=self._items[content])
        return json.dumps(record[2:], default=str)  # Its number and state have columns of their own.


def is_users_file(host: Host, path: Path) -> bool:
    """Whether a file is a config file of the user's, and not one of our records."""
    if path == host.config_folder / "mcp.json":  # On some systems all our folders are one.
        return True
    return not (path.is_relative_to(host.state_folder) or path.is_relative_to(host.data_folder) or ".git" in path.parts)


def history_path(host: Host) -> Path:
    """The database."""
    return host.state_folder / "history.sqlite"


@contextlib.contextmanager
def locked_history(host: Host) -> Iterator[History]:
    """The history, for as long as no other command may write."""
    path = history_path(host)
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)
    except OSError as error:
        raise Error(f"Cannot open {path}: {error.strerror}.", "Every change is recorded there, for `undo`.") from None
    with _sqlite_errors(path), contextlib.closing(sqlite3.connect(path, timeout=0.1, isolation_level=None)) as database:
        _lock(database)
        database.execute("PRAGMA secure_delete = ON")  # A record may hold a secret that stood in a user's file.
        database.execute("CREATE TABLE IF NOT EXISTS changes (number INTEGER PRIMARY KEY AUTOINCREMENT, state, body)")
        yield History(host, database)


@contextlib.contextmanager
def _sqlite_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise Error(f"Cannot use {path}: {error}.", _HINTS.get(error.sqlite_errorname, "")) from None


def read_records(host: Host) -> list[HistoryRecord]:
    """Every record, newest first, for a command that writes nothing."""
    path = history_path(host)
    if not path.exists():
        return []
    if os.access(path, os.R_OK) and not os.access(path, os.W_OK):  # The lock needs a file that can be written.
        read_only = f"{path.as_uri()}?mode=ro"
        with _sqlite_errors(path), contextlib.closing(sqlite3.connect(read_only, uri=True)) as database:
            return History(host, database).records()
    with locked_history(host) as history:
        return history.records()


def earlier_values(host: Host, keys: Keys) -> list[Any]:
    """What stood at these keys, in any file, before each change that can still be undone."""
    edits = [change for record in read_records(host) for file in record.files for change in file.edits]
    return [change.before for change in edits if change.keys == keys and change.before]


def removed_secrets(host: Host) -> dict[tuple[Owner, str], str]:
    """The items that only `undo` still needs, by the owner and the variable that they last had."""
    unassigned = set(store.unassigned_items(host))
    if not unassigned:
        return {}
    files = [file for record in read_records(host) for file in record.files if file.path == store.index_path(host)]
    oldest_first = [change for file in reversed(files) for change in file.edits]
    removed = {}
    for change in oldest_first:
        if isinstance(change.before, str) and change.before in unassigned:
            realm, name, variable = map(str, change.keys)
            if variable not in store.assigned(host, Owner(realm, name)):
                removed[Owner(realm, name), variable] = change.before
    return removed


def _lock(database: sqlite3.Connection) -> None:
    """Take a lock that lasts until the connection closes or the process dies."""
    deadline = time.monotonic() + LOCK_SECONDS
    while not database.in_transaction:
        try:
            database.execute("BEGIN EXCLUSIVE")  # SQLite is deaf to Ctrl-C while it waits, so it waits briefly.
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
    # Set only now: two that waited in this mode would each keep a share of the lock, and neither get it all.
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    database.execute("COMMIT")


def _record(number: int, state: State, body: str) -> HistoryRecord:
    when, summary, project, files, *effects = json.loads(body)
    return HistoryRecord(number, state, when, summary, project, [_revision(*file) for file in files], *effects)


def _revision(path: str, edits: list[Any], patches: list[Any], *rest: Any) -> Revision:
    def as_edit(_: str, keys: list[Any], before: Any, after: Any, tidy: bool, source: list[str], stays: bool) -> Edit:
        path_of_keys = tuple(key if isinstance(key, str) else Item(*key) for key in keys)
        return Edit(Path(path), path_of_keys, before, after, tidy, tuple(source), stays)

    return Revision(Path(path), [as_edit(*fields) for fields in edits], [Patch(*patch) for patch in patches], *rest)
