"""Replace files so that a reader, or a crash, sees the old content or the new and nothing between."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from mcplumb_installer.errors import Error
from mcplumb_installer.files.access import copy_access, is_owner_only, restrict
from mcplumb_installer.files.documents import stamp_of
from mcplumb_installer.files.encoding import decoded, encoded, is_utf16
from mcplumb_installer.files.sharing import may_be_in_use, patiently

_DRAFT_SUFFIX = ".mcplumb-draft"
_HINTS = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EACCES: "Make its folder writable and try again.",
    errno.EBUSY: "A file that is mounted on its own cannot be replaced safely. Mount its folder instead.",
}


def is_private(path: Path) -> bool:
    """Whether only the owner can read the file. We create files outside projects that way."""
    if any((folder / ".git").exists() for folder in path.resolve().parents):
        return False  # It is among someone's dotfiles, and may be pushed.
    return not path.exists() or is_owner_only(path)


def holds(path: Path, text: str | None) -> bool:
    """Whether this is the file's content, or with None, whether there is no file."""
    try:
        with path.open("rb") as file:
            if text is None:
                return False
            if is_utf16(file.peek()):
                return decoded(file.read()) == text
            return all(file.read(len(piece)) == piece for piece in encoded(text)) and not file.read(1)
    except UnicodeDecodeError:
        return False
    except OSError as error:
        return text is None and isinstance(error, FileNotFoundError)


def replace_file(path: Path, text: str | None) -> None:
    """Write, or with None delete, a file of our own, which no other program writes."""
    with Draft(path, None if text is None else encoded(text)) as draft:
        draft.install()


def remove_drafts(folder: Path, prefix: str) -> None:
    """Remove what a killed process left of its drafts for files whose names begin with `prefix`."""
    for draft in folder.glob(f".*{_DRAFT_SUFFIX}"):
        if draft.name.startswith(f".{prefix}"):
            with contextlib.suppress(OSError):
                draft.unlink()


class Draft:
    """A file's next content, written in full beside it, or beside what it links to. None is to delete it."""

    def __init__(self, path: Path, content: Iterable[bytes] | None, *, private: bool = True) -> None:
        self.path, self.content, self.private = path, content, private
        self.target = Path(os.path.realpath(path))
        self.draft = self.target.with_name(f".{self.target.name}.{os.urandom(4).hex()}{_DRAFT_SUFFIX}")

    def __enter__(self) -> Self:
        with self._errors(), contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            old = self.target.stat() if self.target.exists() else None
            # A rename would go through whatever the file's mode says.
            if old and not (old.st_mode & stat.S_IWUSR and os.access(self.target, os.W_OK)):
                raise Error(f"{self.path} is read-only.", "Make it writable and try again.")
            if self.content is not None:
                self._write(self.content, old)
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self.draft.unlink()

    def install(self) -> None:
        """Put it in the file's place."""
        with self._errors():
            patiently(self._swap)

    def install_over(self, expected: str | None) -> bool:
        """Install it, unless the file has stopped holding `expected`."""
        with self._errors():
            return patiently(lambda: self._swap_over(expected))

    def _swap(self) -> None:
        if self.content is None:
            self.target.unlink(missing_ok=True)
        else:
            self.draft.replace(self.target)

    def _swap_over(self, expected: str | None) -> bool:
        # Comparing a large file takes long enough for a write to slip in. Comparing its stamp does not.
        stamp = stamp_of(self.target)
        if not holds(self.target, expected) or stamp_of(self.target) != stamp:
            return False
        self._swap()
        return True

    def _write(self, content: Iterable[bytes], old: os.stat_result | None) -> None:
        self.target.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if self.private else 0o777)
        mode = 0o600 if self.private or old else 0o666
        with open(self.draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                copy_access(self.target, self.draft)
            elif self.private:
                restrict(self.draft)
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            hint = _HINTS.get(error.errno or 0, "")
            if may_be_in_use(error):
                hint = "Close any program that has it open, check that you may write there, and try again."
            raise Error(f"Cannot write {self.path}: {error.strerror}.", hint) from None
