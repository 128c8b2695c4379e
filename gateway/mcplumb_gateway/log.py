"""The gateway's log: errors only, one to a line, in a bounded file that only its owner can read."""

import os
import time
from contextlib import suppress

from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import log_path
from mcplumb_installer.secrets.masks import mask
from mcplumb_verifier.errors import Error, Failure

MAX_BYTES = 256 * 1024  # Then it makes way for a new file, and replaces the one before.
_LINE = 4000


def explain(error: Error) -> str:
    """The cause, the next step and what the server logged, as one line."""
    stderr = error.stderr if isinstance(error, Failure) else ()
    cause = error.message if error.message.endswith((".", "?")) else f"{error.message}."
    return " | ".join([f"{cause} {error.hint}".rstrip(), *stderr])


def log(text: str) -> None:
    printable = "".join(c if c.isprintable() else " " for c in mask(text)[:_LINE])
    path = log_path(Host())
    with suppress(OSError):  # A full disk is no reason to stop serving.
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if path.exists() and path.stat().st_size > MAX_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {printable}\n".encode())
