"""Ending a child process with all that it started."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import psutil

_EOF_SECONDS = 0.25
_TERM_SECONDS = 1.0


async def end_tree(pid: int, close_stdin: Callable[[], None]) -> None:
    """Close stdin, wait, terminate, wait, kill. `pid` must lead a process group."""
    # The group misses descendants that left it; the family tree misses orphans, so it is read before anyone exits.
    family = _family(pid)
    try:
        close_stdin()
        await _wait(family[:1], _EOF_SECONDS)
        _signal(pid, family, kill=False)
        await _wait(family, _TERM_SECONDS)
    finally:
        _signal(pid, family, kill=True)
    await _wait(family, _TERM_SECONDS)


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        if leader.ppid() == os.getpid():  # Otherwise it has exited, and its number went to a stranger.
            return [leader, *leader.children(recursive=True)]
    return []


def _signal(group: int, family: list[psutil.Process], *, kill: bool) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL if kill else signal.SIGTERM)
    for process in family:
        with suppress(psutil.Error, OSError):
            if kill:
                process.kill()
            elif sys.platform == "win32" or os.getpgid(process.pid) != group:  # A second SIGTERM aborts some clean-ups.
                process.terminate()


async def _wait(processes: list[psutil.Process], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while any(map(_is_alive, processes)):
                await asyncio.sleep(0.01)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
