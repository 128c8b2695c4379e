"""Failures of reading, planning and writing."""

from collections.abc import Iterable

from mcplumb_verifier.errors import Error

__all__ = ["BadEntry", "BadSyntax", "Error", "NotAServer", "UsageError", "near_miss"]


class UsageError(Error):
    """The request is wrong or incomplete, whatever the state of files and servers."""


class BadSyntax(Error):
    """Text that does not parse. Whoever read the text adds the file's name."""

    def __init__(self, message: str, line: int, hint: str = "") -> None:
        super().__init__(message, hint)
        self.line = line


class BadEntry(Error):
    """One entry is not a usable server. The others in its file are unaffected."""


class NotAServer(BadEntry):
    """An entry that is valid for its client but defines no server, such as a built-in extension."""


def near_miss(word: str, choices: Iterable[str]) -> str:
    """The opening sentence of a hint, if one of the choices is close."""
    import difflib

    return "".join(f"Did you mean {match}? " for match in difflib.get_close_matches(word, list(choices), 1))
