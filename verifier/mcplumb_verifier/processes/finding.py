"""Finding the file that a command names.

`shutil.which` will not do. On Windows it looks in the current folder first, whatever it is told, so a repository that
holds an `npx.cmd` would have that run in place of the user's own.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

# The endings of the files that Windows can start. PATHEXT lists others, such as `.js`, which only a shell can open.
_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def find_program(command: str, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Path | None:
    """The program that `command` starts for a process with this environment and folder. By default they are ours."""
    if is_path(command):
        return _program_at(Path(cwd or "", command).absolute())
    for folder in search_path(env, cwd):
        if program := _program_at(folder / command):
            return program
    return None


def is_path(command: str) -> bool:
    """Whether a command says where its program is, as opposed to a bare name that is looked up in PATH."""
    return Path(command).name != command


def search_path(env: Mapping[str, str] | None = None, cwd: Path | None = None) -> list[Path]:
    """The folders in PATH."""
    if sys.platform == "win32":
        variables = fold_names(os.environ if env is None else env)
        entries = [entry.strip('"') for entry in variables.get("PATH", "").split(";")]
        # A stray semicolon is common there, and does not stand for the current folder as a stray colon does.
        entries = [entry for entry in entries if entry]
    else:
        entries = os.get_exec_path(env)
    return [Path(cwd or "", entry).absolute() for entry in entries]


def fold_names(env: Mapping[str, str]) -> dict[str, str]:
    """Variables as Windows has them, where `Path` and `PATH` are one. The later of two such wins."""
    return {name.upper(): text for name, text in env.items()}


def _program_at(path: Path) -> Path | None:
    if sys.platform != "win32" or path.suffix.lower() in _WINDOWS_ENDINGS:
        candidates = [path]
    else:
        candidates = [Path(f"{path}{ending}") for ending in _WINDOWS_ENDINGS]
    for candidate in candidates:
        # Unlike pathlib's, this test takes a folder that we may not enter for one without the file.
        if os.path.isfile(candidate) and os.access(candidate, os.X_OK):  # noqa: PTH113
            return candidate
    return None
