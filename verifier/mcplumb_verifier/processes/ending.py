"""Ending a child process with all that it started."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

import psutil

from mcplumb_verifier.processes.starting import Tree

_EOF_SECONDS = 0.25
_TERM_SECONDS = 1.0


async def end_tree(tree: Tree, close_stdin: Callable[[], None]) -> None:
    """Close stdin, wait, terminate, wait, kill."""
    # A process group misses descendants that left it. The family misses orphans, so it is read before anyone exits.
    family = _census.family(tree.process.pid)
    try:
        close_stdin()
        await _wait(family[:1], _EOF_SECONDS)
        tree.terminate([process.pid for process in family if process.is_running()])
        await _wait(family, _TERM_SECONDS)
    finally:
        tree.kill()
        for process in family:
            with suppress(psutil.Error, OSError):
                process.kill()
    await _wait(family, _TERM_SECONDS)


class _Census:
    """Our descendants. Finding them reads every process's record, so that is repeated only once a new one exists."""

    def __init__(self) -> None:
        self._pids: set[int] = set()
        self._children: dict[int, list[psutil.Process]] = {}

    def family(self, pid: int) -> list[psutil.Process]:
        """A child of ours, and then its descendants. Empty if it has exited."""
        self._update()
        family = [child for child in self._children.get(os.getpid(), ()) if child.pid == pid]
        for member in family:  # The list grows as we go, so this reaches every generation.
            family += self._children.get(member.pid, ())
        return family

    def _update(self) -> None:
        pids = set(psutil.pids())
        if pids.issubset(self._pids):
            return
        children: dict[int, list[psutil.Process]] = {}
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                children.setdefault(process.ppid(), []).append(process)
        self._children = children
        self._pids = pids


_census = _Census()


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
