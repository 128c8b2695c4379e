"""Paths as a user types them, and as an entry holds them."""

import os.path
from pathlib import Path

from mcplumb_installer.values import HOME, Value, value


def absolute(text: str) -> Path:
    # Unlike pathlib's, these keep symbolic links as typed and accept `~` before an unknown user.
    return Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111


def with_home(path: Value) -> Value:
    """`~` in a path that has references, and so cannot be made absolute yet."""
    first, *rest = path
    return value(HOME, first[1:], *rest) if isinstance(first, str) and first.startswith("~/") else path


def portable(path: Path, project: Path | None, *, relative: bool = False) -> Value:
    """For a project's file, spell a path so that it also holds on a team-mate's machine."""
    if project and relative and path.is_relative_to(project):
        return value(".", _below(project, path))
    if project and path.is_relative_to(Path.home()):
        return value(HOME, _below(Path.home(), path))
    return value(str(path))


def _below(folder: Path, path: Path) -> str:
    return "".join(f"/{part}" for part in path.relative_to(folder).parts)
