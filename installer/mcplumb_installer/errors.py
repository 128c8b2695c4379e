"""Failures of reading, planning and writing."""

from mcplumb_verifier.errors import Error

__all__ = ["BadEntry", "BadSyntax", "Error", "UsageError"]


class UsageError(Error):
    """The request is wrong or incomplete, whatever the state of files and servers."""


class BadSyntax(Error):
    """Text that does not parse. Whoever read the text adds the file's name."""

    def __init__(self, message: str, line: int, hint: str = "") -> None:
        super().__init__(message, hint)
        self.line = line


class BadEntry(Error):
    """One entry is not a usable server. The others in its file are unaffected."""
