"""A server's processes on Linux and macOS: a process group, with a guard that kills it if we are killed."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from mcplumb_verifier.processes.command import Command

assert sys.platform != "win32"

# Learns the group's id, and then waits for the end of its input, which comes however our own process ends.
_GUARD = 'read -r group && { read -r nothing; kill -s KILL -- "-$group"; }'


class Tree:
    """A server on pipes, and whatever it starts.

    It has a session of its own, so that we can signal all of it and nothing else. That also puts it out of reach of a
    client that kills our process group, which is why there is a guard.
    """

    def __init__(self, command: Command) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )
        try:
            self.process = subprocess.Popen(
                command.line,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=command.cwd,
                env=command.env,
                start_new_session=True,
            )
        except BaseException:
            self._dismiss_guard()
            raise
        assert self._guard.stdin
        self._guard.stdin.write(b"%d\n" % self.process.pid)

    def terminate(self, descendants: Sequence[int]) -> None:
        """Ask every process to end. Some of the `descendants` may have left the group."""
        self._signal_group(signal.SIGTERM)
        for pid in descendants:
            with suppress(OSError):
                if os.getpgid(pid) != self.process.pid:  # A second SIGTERM aborts some clean-ups.
                    os.kill(pid, signal.SIGTERM)

    def kill(self) -> None:
        """End the group at once."""
        self._signal_group(signal.SIGKILL)
        self._dismiss_guard()

    def _signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # It is empty, which macOS may report as the latter.
            os.killpg(self.process.pid, number)

    def _dismiss_guard(self) -> None:
        with self._guard:
            self._guard.kill()
