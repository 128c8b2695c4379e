"""Paths as a user types them, and as an entry holds them."""

import os.path
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.host import Host
from mcplumb_installer.values import HOME, Value, value


class Destination(NamedTuple):
    """Where an entry is going, which decides how its paths are spelled."""

    host: Host
    project: Path | None = None  # The project whose file it is for, if any.

    def spell(self, path: Path, *, relative: bool = False) -> Value:
        """A path as the entry holds it. In a project's file, that is a way that holds on a team-mate's machine too."""
        if self.project and relative and path.is_relative_to(self.project):
            return value(".", _below(self.project, path))
        if self.project and path.is_relative_to(self.host.home):
            return value(HOME, _below(self.host.home, path))
        return value(str(path))


def absolute(text: str, host: Host) -> Path:
    """The full path that a user means by a text. Symbolic links stay as they were typed."""
    path = Path(text)
    if path.parts[:1] == ("~",):
        path = host.home.joinpath(*path.parts[1:])
    # Unlike pathlib's, this accepts `~` before an unknown user.
    expanded = os.path.expanduser(path)  # noqa: PTH111
    return Path(os.path.normpath(host.cwd / expanded))


def with_home(path: Value) -> Value:
    """A path with a reference to the home folder for its `~`. For one that cannot be made absolute yet."""
    first, *rest = path
    if isinstance(first, str) and first.startswith("~/"):
        return value(HOME, first[1:], *rest)
    return path


def _below(folder: Path, path: Path) -> str:
    return "".join(f"/{part}" for part in path.relative_to(folder).parts)
