"""Waiting for a file that another process has open.

Windows refuses to replace or delete such a file, and to open one while it is being replaced. Clients, virus scanners
and our own other runs all hold files for a moment.
"""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 5.0
_PAUSE_SECONDS = 0.02


def may_be_in_use(error: OSError) -> bool:
    """Windows gives the same error for a file that is in use as for one that is forbidden."""
    return sys.platform == "win32" and isinstance(error, PermissionError)


def patiently(attempt: Callable[[], T]) -> T:
    """The result of `attempt`, which is repeated for as long as its file may only be in use."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except OSError as error:
            if not may_be_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(_PAUSE_SECONDS)
