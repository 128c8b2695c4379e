"""The gateway's log: errors only, one to a line, in a bounded file that only its owner can read."""

import logging
import os
from contextlib import closing, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import log_path
from mcplumb_installer.secrets.masks import mask
from mcplumb_verifier.errors import Error, Failure

MAX_BYTES = 256 * 1024  # Then it makes way for a new file, and replaces the one before.
_LINE_CHARACTERS = 4000


def explain(error: Error) -> str:
    """The cause, the next step and what the server logged, as one line."""
    stderr = error.stderr if isinstance(error, Failure) else ()
    cause = error.message if error.message.endswith((".", "?")) else f"{error.message}."
    return " | ".join([f"{cause} {error.hint}".rstrip(), *stderr])


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is no reason to write on the client's stderr."""


def log(text: str) -> None:
    """Add a line. The file is open only meanwhile, because every client's gateway writes to it and may rotate it."""
    line = mask(text)[:_LINE_CHARACTERS]
    printable = "".join(character if character.isprintable() else " " for character in line)
    path = log_path(Host())
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with closing(_PrivateLog(path, maxBytes=MAX_BYTES, backupCount=1)) as file:
            file.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
            file.handle(logging.makeLogRecord({"msg": printable}))
