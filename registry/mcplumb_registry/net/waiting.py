"""Tell the audience of a registry that is slow to answer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mcplumb_registry.net import audience

SLOW_SECONDS = 3.0

_announced: set[str] = set()
_announcing = threading.Lock()
_this_thread = threading.local()


@contextmanager
def waiting_for(host: str) -> Iterator[None]:
    """Around a request. Tells the audience if it takes long."""
    if audience.on_slow is None or getattr(_this_thread, "is_unheard", False):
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
        if audience.on_slow and host not in _announced:
            _announced.add(host)
            audience.on_slow(host)
