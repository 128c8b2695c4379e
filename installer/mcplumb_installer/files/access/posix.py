"""Access to files on Linux and macOS."""

import os
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform != "win32"


def is_owner_only(path: Path) -> bool:
    """Whether no other user can open the file."""
    return not path.stat().st_mode & 0o077


def restrict(path: Path) -> None:
    """Keep every other user out of a file."""
    with suppress(OSError):  # The file system has no modes.
        path.chmod(0o600)


def copy_access(original: Path, copy: Path) -> None:
    """Give `copy` the owner, mode and access lists of `original`. It also gets its time, until it is written to."""
    import shutil  # It loads every compression library, which the launcher should not wait for.

    status = original.stat()
    with suppress(OSError):  # Not ours to give away.
        os.chown(copy, -1, status.st_gid)
        os.chown(copy, status.st_uid, -1)
    shutil.copystat(original, copy)
