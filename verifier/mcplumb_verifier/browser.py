"""Opening a page for the user."""

import os
import sys
from subprocess import DEVNULL, Popen
from threading import Thread

from mcplumb_verifier.urls import require_safe


def open_url(url: str) -> None:
    """Open `url` with BROWSER or the system's default, without waiting. Show it as well: there may be no browser."""
    require_safe(url)
    # In a process of its own a browser can neither block us nor write on our streams. Without TERM no text browser
    # is picked, which would have no terminal to draw on.
    opener = Popen(
        [sys.executable, "-I", "-m", "webbrowser", "-t", url],
        env={name: value for name, value in os.environ.items() if name != "TERM"},
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )
    Thread(target=opener.wait, daemon=True).start()
