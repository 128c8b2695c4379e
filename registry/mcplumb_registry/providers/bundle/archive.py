"""Read and extract a ZIP that a stranger made."""

import os.path
import re
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from mcplumb_installer.errors import Error

MAX_MEMBERS = 100_000
MAX_UNPACKED = 2**30
MAX_LINK = 4096

_UNFIT_FOR_WINDOWS = re.compile(r"(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\..*)?|.*:.*|.*[. ]", re.IGNORECASE)


class BadBundle(Error):
    """A bundle that cannot be used, through its author's fault."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"The bundle {fault}.", "Tell its author, or find another with `mcp search`.")


@contextmanager
def checked(archive: Path) -> Iterator[ZipFile]:
    """Open an archive whose members are within our limits and stay inside its folder."""
    try:
        # A signature follows the ZIP's data, where zipfile skips it as it would a comment.
        with ZipFile(archive) as opened:
            _check(opened.infolist())
            yield opened
    except (BadZipFile, EOFError, NotImplementedError, UnicodeDecodeError, zlib.error) as error:
        raise BadBundle(f"is not a sound ZIP archive ({error})") from error


def path_of(name: str) -> PurePosixPath:
    """A member's path within the archive."""
    return PurePosixPath(name.replace("\\", "/"))  # Some Windows tools write backslashes.


def is_unfit_for_windows(name: str) -> bool:
    """Whether Windows would take a member for a device, a hidden stream, or another file of nearly its name."""
    return any(_UNFIT_FOR_WINDOWS.fullmatch(part) for part in path_of(name).parts)


def extract(opened: ZipFile, folder: Path) -> None:
    """Unpack an archive that has been `checked`."""
    links: dict[Path, ZipInfo] = {}
    for member in opened.infolist():
        path = folder / path_of(member.filename)
        mode = member.external_attr >> 16  # Where a ZIP keeps Unix's file mode.
        if member.filename.endswith(("/", "\\")):
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(mode):
            links[path] = member
            continue
        with opened.open(member) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        path.chmod(0o755 if mode & 0o111 else 0o644)  # Never set-uid, never writable by others.

    # Links come last, so that nothing is written through one, and are judged together, as one may lead to another.
    for path, member in links.items():
        with opened.open(member) as source:
            destination, _, _ = source.read(MAX_LINK).partition(b"\0")
        path.symlink_to(destination.decode())
    for path, member in links.items():
        if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise BadBundle(f"has a link that leads out of its folder: {member.filename}")


def _check(members: list[ZipInfo]) -> None:
    if len(members) > MAX_MEMBERS:
        raise BadBundle(f"has more than the limit of {MAX_MEMBERS:,} files")
    # A size cannot lie to get past this: zipfile reads no more of a member than it declares.
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise BadBundle(f"unpacks to more than the limit of {MAX_UNPACKED // 2**20:,} MiB")
    for member in members:
        path = path_of(member.filename)
        if path.is_absolute() or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
            raise BadBundle(f"has a path that leads out of its folder: {member.filename}")
        is_encrypted = member.flag_bits & 1
        # zipfile unpacks the other methods without a bound on memory.
        if is_encrypted or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadBundle(f"has an encrypted or unusually compressed file: {member.filename}")
