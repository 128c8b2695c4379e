"""A server's processes on Windows: a job object, whose members the system ends when we let go of it, or die."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from ctypes import wintypes
from pathlib import Path
from typing import Any

from mcplumb_verifier.processes import batch
from mcplumb_verifier.processes.finding import fold_names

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

    def __init__(
        self, program: Path, arguments: Sequence[str], env: Mapping[str, str], cwd: str | None, *, piped: bool = True
    ) -> None:
        env = environment(env)
        command = _command(program, arguments, env)
        settings: dict[str, Any] = {"env": env, "cwd": cwd}
        self._job = _new_job()
        try:
            # Suspended, so that it can start nothing before it is in the job.
            if piped:
                self.process = _start_on_pipes(command, settings)
            else:
                streams: dict[str, Any] = {"stdin": sys.stdin, "stdout": sys.stdout, "stderr": sys.stderr}
                self.process = subprocess.Popen(command, creationflags=_CREATE_SUSPENDED, **streams, **settings)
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


def environment(env: Mapping[str, str]) -> dict[str, str]:
    """The variables for a child. It too must not find programs in the current folder, as `npx.cmd` would `node`."""
    return fold_names({**env, "NoDefaultCurrentDirectoryInExePath": "1"})


def _command(program: Path, arguments: Sequence[str], env: Mapping[str, str]) -> str | list[str]:
    if batch.is_batch_file(program):
        shell = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
        return batch.command_line(shell, program, arguments, env)
    return [str(program), *arguments]


def _start_on_pipes(command: str | list[str], settings: dict[str, Any]) -> "subprocess.Popen[bytes]":
    from asyncio import windows_utils  # Here, since the launcher should not wait for asyncio.

    # Without our console, it can neither prompt there nor be cut short by Ctrl-C before we have closed its input.
    flags = _CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW
    pipe = subprocess.PIPE
    return windows_utils.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=flags, **settings)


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
