"""The root of every failure that is expected, as opposed to a bug."""


class Error(Exception):
    """A failure with its cause in `message` and, where one is known, the next step in `hint`."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
