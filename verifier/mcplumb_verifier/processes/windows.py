"""A server's processes on Windows: a job object, whose members the system ends when we let go of it, or die."""

import ctypes
import subprocess
import sys
from collections.abc import Sequence
from ctypes import wintypes

from mcplumb_verifier.processes.command import Command

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_ALL_ACCESS = 0x1FFFFF
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE
_kernel.OpenProcess.restype = wintypes.HANDLE
_native = ctypes.WinDLL("ntdll")


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which we set only the flags."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class Tree:
    """A server and whatever it starts. It is on pipes that asyncio can watch, or else on our own three streams."""

    def __init__(self, command: Command, *, piped: bool = True) -> None:
        self._job = _new_job()
        try:
            # It starts suspended, so that it can start nothing else before it is in the job.
            self.process = _start_on_pipes(command) if piped else _start_on_our_streams(command)
            self._enrol_and_resume()
        except BaseException:
            self.kill()
            raise

    def terminate(self, descendants: Sequence[int]) -> None:
        """Windows has no way to ask a process to end, besides closing its input."""
        self.kill()

    def kill(self) -> None:
        """End every member of the job at once."""
        if self._job:
            _kernel.CloseHandle(self._job)
            self._job = wintypes.HANDLE()

    def _enrol_and_resume(self) -> None:
        handle = wintypes.HANDLE(_kernel.OpenProcess(_PROCESS_ALL_ACCESS, False, self.process.pid))
        try:
            _require(_kernel.AssignProcessToJobObject(self._job, handle))
            _native.NtResumeProcess(handle)
        except OSError:
            self.process.kill()
            raise
        finally:
            _kernel.CloseHandle(handle)


def _start_on_pipes(command: Command) -> "subprocess.Popen[bytes]":
    from asyncio import windows_utils  # Here, since the launcher should not wait for asyncio.

    return windows_utils.Popen(
        command.line,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=command.env,
        cwd=command.cwd,
        # Without our console, it can neither prompt there nor be cut short by Ctrl-C before we have closed its input.
        creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW,
    )


def _start_on_our_streams(command: Command) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command.line,
        stdin=sys.stdin,
        stdout=sys.stdout,
        stderr=sys.stderr,
        env=command.env,
        cwd=command.cwd,
        creationflags=_CREATE_SUSPENDED,
    )


def _new_job() -> wintypes.HANDLE:
    job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
    _require(job.value)
    limits = _Limits(flags=_KILL_ON_JOB_CLOSE)
    size = ctypes.sizeof(limits)
    _require(_kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size))
    return job


def _require(succeeded: int | None) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
