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
