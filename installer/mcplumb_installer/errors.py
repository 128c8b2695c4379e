"""Failures of reading, planning and writing."""

from collections.abc import Iterable
from pathlib import Path

from mcplumb_verifier.errors import Error

__all__ = ["BadEntry", "BadFile", "BadSyntax", "Error", "NotAServer", "UsageError", "near_miss"]

_FIX_THE_LINE = "Fix that line and try again. The file was not changed."


class UsageError(Error):
    """The request is wrong or incomplete, whatever the state of files and servers."""


class BadSyntax(Error):
    """Text that does not parse. Whoever read the text adds the file's name."""

    def __init__(self, message: str, line: int, hint: str = "") -> None:
        super().__init__(message, hint)
        self.line = line


class BadFile(Error):
    """A file that cannot be used as it is."""

    def __init__(self, path: Path | str, problem: str, fix: str = "", *, line: int | None = None) -> None:
        if line is None:
            super().__init__(f"{path}: {problem}.", fix)
        else:
            super().__init__(f"{path}, line {line}: {problem}", fix or _FIX_THE_LINE)
        self.path = Path(path)
        self.line = line
        self.problem = problem
        self.fix = fix


class BadEntry(Error):
    """One entry is not a usable server. The others in its file are unaffected."""


class NotAServer(BadEntry):
    """An entry that is valid for its client but defines no server, such as a built-in extension."""


def near_miss(word: str, choices: Iterable[str]) -> str:
    """The opening sentence of a hint, if one of the choices is close."""
    import difflib

    return "".join(f"Did you mean {match}? " for match in difflib.get_close_matches(word, list(choices), 1))
