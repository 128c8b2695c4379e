"""A server that is our child process, with one message on each line."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from mcplumb_verifier import limits, protocol
from mcplumb_verifier.channels.base import Channel, Listener
from mcplumb_verifier.channels.framing import Messages, Overlong, TooLong
from mcplumb_verifier.diagnosis import logs
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.processes.ending import end_tree
from mcplumb_verifier.processes.starting import Tree, start
from mcplumb_verifier.protocol import Json

_LOG_BYTES = 64 * 1024
_LAST_WORDS_SECONDS = 0.5


class StdioChannel(Channel):
    """A channel that starts its server, and ends it with all that it started."""

    transport = "stdio"

    def __init__(self, launch: Stdio, listener: Listener) -> None:
        super().__init__(listener)
        self._loop = asyncio.get_running_loop()
        self._messages = Messages()
        self._stderr = b""
        self._noise = b""  # The lines on stdout that were not messages.
        self._tree: Tree | None = None
        self._pipes: list[asyncio.BaseTransport] = []
        self._open_outputs = {"stdout", "stderr"}
        self._exited = asyncio.Event()
        # Always shielded: a start that was cancelled half way would leave a process that nobody knows of.
        self._starting = asyncio.create_task(self._start(launch))

    async def _start(self, launch: Stdio) -> None:
        try:
            self._tree = start(launch)
        except Failure as failure:
            self._break(failure)
            return
        process = self._tree.process
        threading.Thread(target=self._wait_for_exit, args=[self._tree], daemon=True).start()
        self._stdin, _ = await self._loop.connect_write_pipe(asyncio.Protocol, process.stdin)
        await self._read("stdout", process.stdout, self._take_stdout)
        await self._read("stderr", process.stderr, self._take_stderr)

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
            if self._tree:
                await end_tree(self._tree, self._stdin.close)
                await self._exited.wait()
                for pipe in self._pipes:
                    pipe.close()

    def log(self) -> tuple[str, ...]:
        return logs.useful_lines(self._log())

    def _log(self) -> bytes:
        if self._stderr:
            return self._stderr
        # Some programs complain or prompt on stdout, and do not even end the line.
        return self._noise + self._messages.unfinished[:_LOG_BYTES]

    async def _read(self, name: str, pipe: object, take: Callable[[bytes], None]) -> None:
        def on_data(chunk: bytes) -> None:
            if self.broken.done():
                return
            try:
                take(chunk)
            except Failure as failure:
                self._break(failure)

        reader = _Reader(on_data, partial(self._on_closed, name))
        transport, _ = await self._loop.connect_read_pipe(lambda: reader, pipe)
        self._pipes.append(transport)

    def _take_stderr(self, chunk: bytes) -> None:
        self._stderr = (self._stderr + chunk)[-_LOG_BYTES:]
        self.listener.on_stderr(chunk)

    def _take_stdout(self, chunk: bytes) -> None:
        for line in self._messages.feed(chunk):
            if isinstance(line, Overlong):
                self._refuse(line)
                continue
            was_message = self._receive(line)
            if not was_message and line.strip():
                self._noise = (self._noise + line + b"\n")[-_LOG_BYTES:]
                self.listener.on_noise(line)
        # Until it has replied, nothing says that this is an MCP server, and so that a long line is worth skipping.
        longest = limits.SKIPPED_BYTES if self.has_replied else limits.MESSAGE_BYTES
        if self._messages.line_length > longest:
            raise TooLong

    def _refuse(self, message: Overlong) -> None:
        """Fail the one exchange that a message belongs to."""
        if not self.has_replied:
            raise TooLong
        if message.is_request:
            self._stdin.write(protocol.encode(message.refusal()) + b"\n")
        elif reply := self._pending(message.id):
            reply.set_exception(TooLong())

    # The pipes may close before the exit, after it, or never, if a descendant holds them.

    def _wait_for_exit(self, tree: Tree) -> None:
        tree.process.wait()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._on_exit)

    def _on_exit(self) -> None:
        self._exited.set()
        self._loop.call_later(_LAST_WORDS_SECONDS if self._open_outputs else 0, self._report_end)

    def _on_closed(self, name: str) -> None:
        self._open_outputs.remove(name)
        if self._exited.is_set() and not self._open_outputs:
            self._report_end()
        elif name == "stdout":
            self._loop.call_later(4 * _LAST_WORDS_SECONDS, self._report_end)

    def _report_end(self) -> None:
        if self._tree and not self.broken.done():
            self._break(logs.ended(self._tree.process.returncode, self._log()))


class _Reader(asyncio.Protocol):
    """Hands on what happens to one of a child's outputs."""

    def __init__(self, on_data: Callable[[bytes], None], on_closed: Callable[[], None]) -> None:
        self._on_data = on_data
        self._on_closed = on_closed

    def data_received(self, data: bytes) -> None:
        self._on_data(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_closed()
