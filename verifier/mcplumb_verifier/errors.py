"""The root of every failure that is expected, as opposed to a bug."""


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

    def __init__(self, message: str, challenge: str = "") -> None:
        super().__init__("needs-login", message, "Run `mcp login NAME`.")
        self.challenge = challenge  # Its WWW-Authenticate header.


class Mismatch(Failure):
    """The server turned a message down in a way that another protocol era or transport may not meet."""
