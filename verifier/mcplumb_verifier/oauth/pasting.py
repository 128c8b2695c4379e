"""Lines that the user pastes, or that a script pipes in, while we also wait for a browser."""

import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from queue import SimpleQueue
from threading import Thread

from mcplumb_verifier.channels.framing import Lines


@contextmanager
def pasted_lines() -> Iterator[Callable[[], list[str]]]:
    """Gives a function that returns at once, with the lines that have arrived on stdin since its last call."""
    lines = Lines()
    read = _typed if sys.stdin.isatty() else _piped
    with _long_lines():
        yield lambda: [line.decode(errors="replace") for line in lines.feed(read()) if line.strip()]


@contextmanager
def _long_lines() -> Iterator[None]:
    """A terminal that gathers whole lines stops at 1,024 bytes on macOS. Entra's redirects are longer."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    during = termios.tcgetattr(sys.stdin)
    during[tty.LFLAG] &= ~termios.ICANON
    during[tty.CC][termios.VMIN] = 1
    termios.tcsetattr(sys.stdin, termios.TCSANOW, during)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def _typed() -> bytes:
    """Polled, since a thread blocked on the terminal would swallow the answer to the program's next question."""
    if sys.platform == "win32":
        import msvcrt

        keys = b""
        while msvcrt.kbhit():
            keys += msvcrt.getche()
        return keys.replace(b"\r", b"\n")
    readable, _, _ = select.select([sys.stdin], [], [], 0)
    return os.read(sys.stdin.fileno(), 4096) if readable else b""


def _piped() -> bytes:
    chunks = _pipe()
    return b"" if chunks.empty() else chunks.get()


@cache
def _pipe() -> SimpleQueue[bytes]:
    """Filled by a thread, since Windows cannot poll a pipe. Without a terminal, no later question needs stdin."""
    chunks: SimpleQueue[bytes] = SimpleQueue()
    descriptor = sys.stdin.fileno()

    def read_all() -> None:
        while chunk := os.read(descriptor, 65536):
            chunks.put(chunk)
        chunks.put(b"\n")

    Thread(target=read_all, daemon=True).start()
    return chunks
