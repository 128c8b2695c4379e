"""Replace files so that a reader, or a crash, sees the old content or the new and nothing between."""

import contextlib
import os
import stat
from pathlib import Path

from mcplumb_installer.errors import Error


def is_private(path: Path) -> bool:
    """Whether only the owner can read the file. We create files outside projects that way."""
    return not path.exists() or os.name == "nt" or not path.stat().st_mode & 0o077


def replace_file(path: Path, text: str | None, *, private: bool = True) -> None:
    """Write `text` through any symlink, keeping mode and owner, or with None delete the file."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        old = target.stat() if target.exists() else None
        if old and not old.st_mode & stat.S_IWUSR:
            raise Error(f"{path} is read-only.", "Make it writable and try again.")
        if text is None:
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
        mode = 0o600 if private or old else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if old:
            with contextlib.suppress(PermissionError, AttributeError):  # Not ours to give away, or Windows.
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(target)
    except OSError as error:
        raise Error(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
