"""Read a config file, keeping its exact text beside its data."""

import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from mcplumb_installer.errors import BadFile, BadSyntax, Error
from mcplumb_installer.files.encoding import decoded
from mcplumb_installer.files.sharing import patiently
from mcplumb_installer.files.syntax import Syntax, jsonc_data

MAX_BYTES = 64 * 2**20
SETTLE_SECONDS = 0.2


class Item(NamedTuple):
    """In a path of keys: the list item whose `field` is `name`, or with no field, the item that is `name`."""

    field: str
    name: str

    def index_in(self, items: list[Any]) -> int:
        """Where the item is, or would be appended."""
        names = [item.get(self.field) if isinstance(item, dict) else item for item in items]
        return names.index(self.name) if self.name in names else len(items)


Keys = tuple[str | Item, ...]
Stamp = tuple[int, ...]


class Document(NamedTuple):
    """A config file as it was read: its exact text, and the data in it."""

    path: Path
    text: str | None  # None if the file does not exist.
    data: dict[str, Any]
    stamp: Stamp | None = None  # The file's, just before it was read.

    def get(self, keys: Keys) -> Any:
        """The value at a path, or None."""
        return dig(self.data, keys)


def dig(data: Any, keys: Keys) -> Any:
    """The value at a path, or None."""
    for key in keys:
        if not data:
            return None  # Most look-ups are for settings that nobody has made.
        if isinstance(key, Item) and isinstance(data, list):
            index = key.index_in(data)
            data = data[index] if index < len(data) else None
        elif isinstance(data, dict):
            data = data.get(key)
        else:
            return None
    return data


def syntax_name(path: Path) -> str:
    """The module in `syntax` for a file, by its suffix."""
    return {".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".lock": "lock"}.get(path.suffix.lower(), "jsonc")


def syntax_of(path: Path) -> Syntax:
    """That module, imported only now: most commands meet only JSON, and the YAML library is slow to load."""
    return cast(Syntax, importlib.import_module(f"mcplumb_installer.files.syntax.{syntax_name(path)}"))


def read_document(path: Path) -> Document:
    """Read a file. Some clients write in place, so one that has just become empty or broken is read again."""
    deadline = time.monotonic() + 5 * SETTLE_SECONDS
    while True:
        is_last_try = time.monotonic() > deadline
        try:
            stamp = stamp_of(path)
            document = parse_document(path, read_text(path))._replace(stamp=stamp)
            if document.text != "" or is_last_try or _is_settled(path):
                return document
        except Error:
            if is_last_try or _is_settled(path):
                raise
        time.sleep(SETTLE_SECONDS / 10)


def stamp_of(path: Path) -> Stamp | None:
    """What nearly every write to a file changes. None if the file is not there, or cannot be reached."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _is_settled(path: Path) -> bool:
    try:
        return abs(time.time() - path.stat().st_mtime) > SETTLE_SECONDS
    except OSError:
        return True


def parse_document(path: Path, text: str | None) -> Document:
    """The document that a file with this text would be. Raises `BadFile`, with the line."""
    try:
        return Document(path, text, _parser_of(path)(text) if text else {})
    except BadSyntax as fault:
        raise BadFile(path, fault.message, fault.hint, line=fault.line) from None


def _parser_of(path: Path) -> Callable[[str], dict[str, Any]]:
    """Most commands only read, and only JSON, so they need not load the code that edits it."""
    return jsonc_data.parse if syntax_name(path) == "jsonc" else syntax_of(path).parse


def read_text(path: Path) -> str | None:
    """A file's text, or None if there is no such file."""
    try:
        if not path.exists():
            return None
        if not path.is_file():
            raise Error(f"{path} is not a regular file.")
        with patiently(lambda: path.open("rb")) as file:
            return _read_stream(file, str(path))
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from None


def read_stdin() -> str:
    """All of the standard input, under the same limits as a file."""
    return _read_stream(sys.stdin.buffer, "stdin").removeprefix("\ufeff")


def _read_stream(stream: BinaryIO, source: str) -> str:
    content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Error(f"{source} is larger than {MAX_BYTES // 2**20} MiB, the limit for a config file.")
    try:
        return decoded(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadFile(source, "this is not UTF-8 text", "Save the file as UTF-8.", line=line) from None
