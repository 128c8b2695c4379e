"""A server that is our child process, with one message on each line."""

import asyncio
from typing import cast

from mcplumb_verifier import protocol
from mcplumb_verifier.channels.base import Channel, Listener
from mcplumb_verifier.channels.framing import Lines
from mcplumb_verifier.channels.tree import end_tree
from mcplumb_verifier.diagnosis import commands, logs
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.protocol import Json

_STDIN, _STDOUT, _STDERR = range(3)
_LOG_BYTES = 64 * 1024
_LAST_WORDS_SECONDS = 0.5


class StdioChannel(Channel, asyncio.SubprocessProtocol):
    transport = "stdio"

    def __init__(self, launch: Stdio, listener: Listener) -> None:
        super().__init__(listener)
        self._lines = Lines()
        self._stderr = b""
        self._noise = b""
        self._exited = asyncio.Event()
        # Always shielded: a start that was cancelled half way would leave a process that nobody knows of.
        self._starting = asyncio.create_task(self._start(launch))

    async def _start(self, launch: Stdio) -> None:
        try:
            program = commands.locate(launch)
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self, program, *launch.args, env=launch.env, cwd=launch.cwd, start_new_session=True
            )
        except Failure as failure:
            self._break(failure)
        except (OSError, ValueError) as error:
            self._break(commands.cannot_start(launch, error))

    async def _write(self, message: Json) -> None:
        await asyncio.shield(self._starting)
        if self.broken.done():
            raise self.broken.result()
        if not self._stdin.is_closing():  # If it is, the exit that follows says more than a broken pipe would.
            self._stdin.write(protocol.encode(message) + b"\n")

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            await asyncio.shield(self._starting)
            if hasattr(self, "_process"):
                await end_tree(self._process.get_pid(), self._stdin.close)
                await self._exited.wait()
                self._process.close()

    def log(self) -> tuple[str, ...]:
        return logs.useful_lines(self._log())

    def _log(self) -> bytes:
        """Some programs complain or prompt on stdout, and do not even end the line."""
        return self._stderr or self._noise + self._lines.unfinished[:_LOG_BYTES]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(_STDIN))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if self.broken.done():
            return
        try:
            if fd == _STDERR:
                self._stderr = (self._stderr + data)[-_LOG_BYTES:]
                self.listener.on_stderr(data)
                return
            for line in self._lines.feed(data):
                if not self._receive(line) and line.strip():
                    self._noise = (self._noise + line + b"\n")[-_LOG_BYTES:]
                    self.listener.on_noise(line)
        except Failure as failure:
            self._break(failure)

    # The pipes may close before the exit, after it, or never, if a descendant holds them.

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:
            asyncio.get_running_loop().call_later(4 * _LAST_WORDS_SECONDS, self._report_end)

    def process_exited(self) -> None:
        self._exited.set()
        asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, self._report_end)

    def connection_lost(self, exc: Exception | None) -> None:
        self._report_end()

    def _report_end(self) -> None:
        if not self.broken.done():
            self._break(logs.ended(self._process.get_returncode(), self._log()))
