"""Making Windows take our output as other systems do."""

import ctypes
import io
import msvcrt
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_ESCAPE_SEQUENCES = 0x4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def prepare_output() -> None:
    """A console is to show colours. A file or a pipe gets UTF-8, with line ends as they are."""
    for stream in (sys.stdout, sys.stderr):
        if stream.isatty():
            _allow_escape_sequences(stream.fileno())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _allow_escape_sequences(descriptor: int) -> None:
    console = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    mode = wintypes.DWORD()
    if ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode)):
        ctypes.windll.kernel32.SetConsoleMode(console, mode.value | _ESCAPE_SEQUENCES)
