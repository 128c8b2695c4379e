"""Whoever is waiting while a registry is asked. By default there is nobody, and requests are silent.

Requests are made in many places and in several threads, so a program says once who hears of them all.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SLOW_SECONDS = 3.0

on_slow: Callable[[str], None] | None = None  # Hears the name of each host that is slow to answer, once.
show_page: Callable[[str, str], None] | None = None  # Shows a person who can open it a service's name and a URL.

_announced: set[str] = set()
_announcing = threading.Lock()
_this_thread = threading.local()


@contextmanager
def waiting_for(host: str) -> Iterator[None]:
    """Around a request. Tells the audience if it takes long."""
    if on_slow is None or getattr(_this_thread, "is_unheard", False):
        yield
        return
    timer = threading.Timer(SLOW_SECONDS, _announce, [host])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def unheard() -> Iterator[None]:
    """Around requests that nobody waits for. News of them would land in the middle of some question."""
    _this_thread.is_unheard = True
    try:
        yield
    finally:
        _this_thread.is_unheard = False


def _announce(host: str) -> None:
    with _announcing:
        if on_slow and host not in _announced:
            _announced.add(host)
            on_slow(host)
