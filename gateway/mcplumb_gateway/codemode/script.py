"""Running a script: its limits, what it asks of the gateway, and its output."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcplumb_gateway import offer
from mcplumb_gateway.codemode import engine_folder
from mcplumb_gateway.codemode.options import OUTPUT_CHARACTERS, Options, options_of
from mcplumb_gateway.log import explain
from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Error
from mcplumb_verifier.limits import MESSAGE_BYTES, MIB
from mcplumb_verifier.protocol import Json
from mcplumb_verifier.tasks import Tasks

MEMORY_BYTES = 256 * MIB
MESSAGES = 100_000  # Outputs and calls.
PARALLEL_CALLS = 100  # Others wait their turn.
UNFINISHED_CALLS = 5000
UNFINISHED_BYTES = 64 * MIB
_FAILURE_CHARACTERS = 2000

if sys.platform == "win32":
    _KILL = signal.SIGTERM  # There it cannot be caught.
else:
    _KILL = signal.SIGKILL

# Takes "call", "search" or "describe", a name or a query, and arguments.
Serve = Callable[[str, str, Json], Awaitable[Any]]


async def run_script(code: str, serve: Serve) -> Json:
    """A tool result with what the script output, even if it then failed."""
    options = options_of(code)
    started = time.monotonic()
    script = _Script(serve)
    failure = ""
    try:
        async with asyncio.timeout(options.seconds):
            await script.run(code, options)
    except TimeoutError:
        failure = f"the script took more than {options.seconds:g} s"
    except Error as error:
        failure = error.message

    ending = "failed" if failure else "completed"
    lines = [f"Script {ending} in {time.monotonic() - started:.2f} s"]
    if output := _output_of(script):
        lines.append(_shortened("\n".join(output), options.characters))
    if script.abandoned:
        lines.append(f"Calls not awaited, and so cancelled: {script.abandoned}")
    if failure:
        lines.append(f"Script error: {_shortened(failure, _FAILURE_CHARACTERS)}")
    result = offer.text("\n".join(lines), failed=bool(failure))
    result["content"] += script.images
    return result


def _output_of(script: "_Script") -> list[str]:
    """Its texts, numbered if there are several, and then what it logged."""
    parts = list(script.texts)
    if len(parts) > 1:
        parts = [f"==> text {number}/{len(parts)} <==\n{text}" for number, text in enumerate(parts, 1)]
    if script.console:
        parts += ["<console_output>", *script.console, "</console_output>"]
    return parts


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - limit} characters left out ...]\n{text[-half:]}"


class _Script:
    """One run of a script in the sandbox, and what it has output."""

    def __init__(self, serve: Serve) -> None:
        self.texts: list[str] = []
        self.console: list[str] = []
        self.images: list[Json] = []
        self.abandoned = 0  # Calls that were unfinished when it ended.
        self._serve = serve
        self._calls = Tasks()
        self._turns = asyncio.Semaphore(PARALLEL_CALLS)
        self._unfinished = 0
        self._unfinished_bytes = 0
        self._output_characters = 0

    async def run(self, code: str, options: Options) -> None:
        folder = Path(__file__).parent
        prelude = (folder / "prelude.js").read_text(encoding="utf-8")
        program = [sys.executable, "-I", "-S", str(folder / "sandbox.py")]
        arguments = [str(engine_folder()), prelude, str(MEMORY_BYTES), str(options.busy_seconds)]
        # The engine has no way to the environment, and the process has none besides what Python may need to start.
        env = {key: os.environ[key] for key in ("SYSTEMROOT", "LD_LIBRARY_PATH") if key in os.environ}
        self._process = await asyncio.create_subprocess_exec(
            *program,
            *arguments,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=env,
            limit=MESSAGE_BYTES,
        )
        try:
            await self._send(0, code)
            await self._follow(options)
        finally:
            if self._process.returncode is None:
                with suppress(OSError):  # Its own `kill` may reap it behind asyncio's back.
                    os.kill(self._process.pid, _KILL)
            await self._calls.cancel()
            await self._process.communicate()

    async def _follow(self, options: Options) -> None:
        """Act on each of the sandbox's messages until the script ends."""
        assert self._process.stdout
        assert self._process.stderr
        for _ in range(MESSAGES):
            try:
                line = await self._process.stdout.readline()
            except ValueError:
                raise Error(f"one output or call is longer than {MESSAGE_BYTES // MIB} MiB") from None
            match protocol.decode(line):
                case ["done", int(abandoned)]:
                    self.abandoned = abandoned
                    return
                case ["failed", str(reason)]:
                    raise Error(reason)
                case ["ask", int(id), str(function), str(subject), dict(arguments)]:
                    self._count_call(len(line))
                    self._calls.spawn(self._answer(id, function, subject, arguments, len(line)))
                case ["text", str(text)]:
                    self.texts.append(text)
                    self._count_output(text)
                case ["console", str(text)]:
                    self.console.append(text)
                    self._count_output(text)
                case ["image", str(kind), str(data)]:
                    self.images.append({"type": "image", "mimeType": kind, "data": data})
                    self._count_output(data)
                case _ if line.endswith(b"\n"):  # A whole line, so the sandbox is still there.
                    raise Error("a tool's arguments must be an object")
                case _ if b"Timeout" in await self._process.stderr.read():  # From its watchdog.
                    raise Error(f"the script computed for more than {options.busy_seconds:g} s")
                case _:
                    raise Error("the script engine ended unexpectedly")
        raise Error(f"the script made more than {MESSAGES} outputs and calls")

    async def _answer(self, id: int, function: str, subject: str, arguments: Json, size: int) -> None:
        try:
            async with self._turns:
                await self._send(id, await self._serve(function, subject, arguments))
        except Error as error:
            await self._send(id, explain(error), worked=False)
        self._unfinished -= 1
        self._unfinished_bytes -= size

    def _count_call(self, size: int) -> None:
        self._unfinished += 1
        self._unfinished_bytes += size
        if self._unfinished > UNFINISHED_CALLS or self._unfinished_bytes > UNFINISHED_BYTES:
            raise Error(f"more than {UNFINISHED_CALLS} calls, or {UNFINISHED_BYTES // MIB} MiB of them, are unfinished")

    def _count_output(self, text: str) -> None:
        self._output_characters += len(text)
        if self._output_characters > OUTPUT_CHARACTERS:
            raise Error(f"the script output more than {OUTPUT_CHARACTERS} characters")

    async def _send(self, id: int, value: object, *, worked: bool = True) -> None:
        """Give the sandbox the answer to a call, or with the id 0 the script itself."""
        assert self._process.stdin
        with suppress(ConnectionError):  # It has ended, and its output says why.
            if not self._process.stdin.is_closing():
                self._process.stdin.write(protocol.encode([id, worked, value]) + b"\n")
                await self._process.stdin.drain()
