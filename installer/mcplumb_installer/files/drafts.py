"""Replace files so that a reader, or a crash, sees the old content or the new and nothing between."""

import contextlib
import errno
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from mcplumb_installer.errors import Error

_DRAFT_SUFFIX = ".mcplumb-draft"
_CHUNK = 2**16
_HINTS = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EACCES: "Make its folder writable and try again.",
    errno.EBUSY: "A file that is mounted on its own cannot be replaced safely. Mount its folder instead.",
}


def is_private(path: Path) -> bool:
    """Whether only the owner can read the file. We create files outside projects that way."""
    if any((folder / ".git").exists() for folder in path.resolve().parents):
        return False  # It is among someone's dotfiles, and may be pushed.
    return not path.exists() or os.name == "nt" or not path.stat().st_mode & 0o077


def encoded(text: str) -> Iterator[bytes]:
    """As UTF-8, in pieces, so that a large file is not held in memory once more."""
    return (text[at : at + _CHUNK].encode() for at in range(0, len(text), _CHUNK))


def holds(path: Path, text: str | None) -> bool:
    """Whether this is the file's content, or with None, whether there is no file."""
    try:
        with path.open("rb") as file:
            same = text is not None and all(file.read(len(piece)) == piece for piece in encoded(text))
            return same and not file.read(1)
    except OSError as error:
        return text is None and isinstance(error, FileNotFoundError)


def replace_file(path: Path, text: str | None) -> None:
    """For files of our own, which no other program writes. None deletes the file."""
    with Draft(path, text) as draft:
        draft.install()


def remove_drafts(folder: Path, prefix: str) -> None:
    """Remove what a killed process left of its drafts for files whose names begin with `prefix`."""
    for draft in folder.glob(f".*{_DRAFT_SUFFIX}"):
        if draft.name.startswith(f".{prefix}"):
            with contextlib.suppress(OSError):
                draft.unlink()


class Draft:
    """A file's next content, written in full beside it, or beside what it links to. None is to delete it."""

    def __init__(self, path: Path, text: str | None, *, private: bool = True) -> None:
        self.path, self.text, self.private = path, text, private
        self.target = Path(os.path.realpath(path))
        self.draft = self.target.with_name(f".{self.target.name}.{os.urandom(4).hex()}{_DRAFT_SUFFIX}")

    def __enter__(self) -> Self:
        with self._errors(), contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            old = self.target.stat() if self.target.exists() else None
            # A rename would go through whatever the file's mode says.
            if old and not (old.st_mode & stat.S_IWUSR and os.access(self.target, os.W_OK)):
                raise Error(f"{self.path} is read-only.", "Make it writable and try again.")
            if self.text is not None:
                self._write(self.text, old)
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self.draft.unlink()

    def install(self) -> None:
        with self._errors():
            if self.text is None:
                self.target.unlink(missing_ok=True)
            else:
                self.draft.replace(self.target)

    def install_over(self, expected: str | None) -> bool:
        """Install it, unless the file has stopped holding `expected`."""
        with self._errors():
            # Comparing a large file takes long enough for a write to slip in. Comparing its stamp does not.
            stamp = self._stamp()
            if not holds(self.target, expected) or self._stamp() != stamp:
                return False
        self.install()
        return True

    def _write(self, text: str, old: os.stat_result | None) -> None:
        self.target.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if self.private else 0o777)
        mode = 0o600 if self.private or old else 0o666
        with open(self.draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                with contextlib.suppress(OSError, AttributeError):  # Not ours to give away, or Windows.
                    os.chown(self.draft, -1, old.st_gid)
                    os.chown(self.draft, old.st_uid, -1)
                shutil.copystat(self.target, self.draft)  # With access lists. Writing then renews the time.
            file.writelines(encoded(text))
            file.flush()
            os.fsync(file.fileno())

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            found = self.target.stat()
        except FileNotFoundError:
            return None
        return found.st_ino, found.st_size, found.st_ctime_ns

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Error(f"Cannot write {self.path}: {error.strerror}.", _HINTS.get(error.errno or 0, "")) from None
