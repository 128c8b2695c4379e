"""The root of every failure that is expected, as opposed to a bug."""

import re
from collections.abc import Iterator


class Error(Exception):
    """A failure with its cause in `message` and, where one is known, the next step in `hint`."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Failure(Error):
    """Something wrong with a server or the way to it. The fields are those of a `Report`."""

    def __init__(self, cause: str, message: str, hint: str = "", stderr: tuple[str, ...] = ()) -> None:
        super().__init__(message, hint)
        self.cause = cause
        self.stderr = stderr


class NeedsLogin(Failure):
    """The server is well, but wants an OAuth sign-in that we do not have."""

    def __init__(self, message: str, challenge: str = "", hint: str = "Run `mcp login NAME`.") -> None:
        super().__init__("needs-login", message, hint)
        self.challenge = challenge  # Its WWW-Authenticate header.


class Mismatch(Failure):
    """The server turned a message down in a way that another protocol era or transport may not meet."""


def as_failure(error: Error) -> Failure:
    """Any error as a failure. One that has no cause of its own gets the cause "error"."""
    if isinstance(error, Failure):
        return error
    return Failure("error", error.message, error.hint)


def with_name(hint: str, name: str) -> str:
    """A hint with the server's name in place of the word NAME, as in `mcp login NAME`. The verifier knows no names."""
    return name.join(re.split(r"(?<= )NAME\b", hint))


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An exception, then the one behind it, and so on."""
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):  # anyio tries each of a host's addresses, and reports them all.
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
