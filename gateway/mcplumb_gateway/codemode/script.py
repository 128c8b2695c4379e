"""Running a script: its options, its limits, what it asks of the gateway, and its output."""

import asyncio
import os
import re
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_gateway import offer
from mcplumb_gateway.codemode import engine_folder
from mcplumb_gateway.log import explain
from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Error
from mcplumb_verifier.limits import MESSAGE_BYTES, MIB
from mcplumb_verifier.protocol import Json
from mcplumb_verifier.tasks import Tasks

MEMORY_BYTES = 256 * MIB
BUSY_SECONDS = 10.0  # How long it may compute without waiting for a tool, unless it sets its own timeout.
OUTPUT_CHARACTERS = 16 * MIB
MESSAGES = 100_000  # Outputs and calls.
PARALLEL_CALLS = 100  # Others wait their turn.
UNFINISHED_CALLS, UNFINISHED_BYTES = 5000, 64 * MIB
_OPTIONS = {"timeout_ms": (300_000, 3_600_000), "max_output_tokens": (10_000, OUTPUT_CHARACTERS // 4)}  # Default, most.
_CHARACTERS_PER_TOKEN = 4

if sys.platform == "win32":
    _KILL = signal.SIGTERM  # There it cannot be caught.
else:
    _KILL = signal.SIGKILL

# Takes "call", "search" or "describe", a name or a query, and arguments.
Serve = Callable[[str, str, Json], Awaitable[Any]]


class Options(NamedTuple):
    seconds: float
    busy_seconds: float
    characters: int


def options_of(code: str) -> Options:
    line = re.match(r"\s*//[ \t]*@options:(.*)", code.removeprefix("\ufeff"))
    given = protocol.decode(line[1]) if line else {}
    if not isinstance(given, dict) or given.keys() - _OPTIONS.keys():
        raise Error(f"@options takes a JSON object with {' and '.join(_OPTIONS)}")
    chosen = {key: given.get(key, default) for key, (default, _) in _OPTIONS.items()}
    for key, (_, most) in _OPTIONS.items():
        if type(chosen[key]) is not int or not 1 <= chosen[key] <= most:
            raise Error(f"{key} must be a whole number from 1 to {most}")
    seconds = chosen["timeout_ms"] / 1000
    busy_seconds = seconds if "timeout_ms" in given else BUSY_SECONDS
    return Options(seconds, busy_seconds, chosen["max_output_tokens"] * _CHARACTERS_PER_TOKEN)


async def run_script(code: str, serve: Serve) -> Json:
    """A tool result with what the script output, even if it then failed."""
    options, started = options_of(code), time.monotonic()
    script = _Script(serve)
    failure = ""
    try:
        async with asyncio.timeout(options.seconds):
            await script.run(code, options)
    except TimeoutError:
        failure = f"the script took more than {options.seconds:g} s"
    except Error as error:
        failure = error.message

    texts = script.texts
    if len(texts) > 1:
        texts = [f"==> text {number}/{len(texts)} <==\n{text}" for number, text in enumerate(texts, 1)]
    parts = [*texts, *(["<console_output>", *script.console, "</console_output>"] if script.console else [])]
    output = [f"Script {'failed' if failure else 'completed'} in {time.monotonic() - started:.2f} s"]
    output += [_shortened("\n".join(parts), options.characters)] if parts else []
    output += [f"Calls not awaited, and so cancelled: {script.abandoned}"] if script.abandoned else []
    output += [f"Script error: {_shortened(failure, 2000)}"] if failure else []
    result = offer.text("\n".join(output), failed=bool(failure))
    return result | {"content": result["content"] + script.images}


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit} characters left out ...]\n{text[-(limit // 2) :]}"


class _Script:
    def __init__(self, serve: Serve) -> None:
        self.texts: list[str] = []
        self.console: list[str] = []
        self.images: list[Json] = []
        self.abandoned = 0  # Calls that were unfinished when it ended.
        self._serve = serve
        self._calls = Tasks()
        self._turns = asyncio.Semaphore(PARALLEL_CALLS)
        self._unfinished = self._unfinished_bytes = 0

    async def run(self, code: str, options: Options) -> None:
        folder, pipe = Path(__file__).parent, asyncio.subprocess.PIPE
        arguments = (folder / "prelude.js").read_text(encoding="utf-8"), str(MEMORY_BYTES), str(options.busy_seconds)
        # The engine has no way to the environment, and the process has none besides what Python may need to start.
        env = {key: os.environ[key] for key in ("SYSTEMROOT", "LD_LIBRARY_PATH") if key in os.environ}
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", folder / "sandbox.py", str(engine_folder()), *arguments),
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=env,
            limit=MESSAGE_BYTES,
        )
        try:
            await self._send(0, True, code)
            await self._follow(options)
        finally:
            if self._process.returncode is None:
                with suppress(OSError):  # Its own `kill` may reap it behind asyncio's back.
                    os.kill(self._process.pid, _KILL)
            await self._calls.cancel()
            await self._process.communicate()

    async def _follow(self, options: Options) -> None:
        assert self._process.stdout
        assert self._process.stderr
        output = 0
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
                    self._hold(1, len(line))
                    self._calls.spawn(self._answer(id, function, subject, arguments, len(line)))
                    continue
                case ["text", str(text)]:
                    self.texts.append(text)
                case ["console", str(text)]:
                    self.console.append(text)
                case ["image", str(kind), str(text)]:
                    self.images.append({"type": "image", "mimeType": kind, "data": text})
                case _ if line.endswith(b"\n"):
                    raise Error("a tool's arguments must be an object")
                case _ if b"Timeout" in await self._process.stderr.read():
                    raise Error(f"the script computed for more than {options.busy_seconds:g} s")
                case _:
                    raise Error("the script engine ended unexpectedly")
            if (output := output + len(text)) > OUTPUT_CHARACTERS:
                raise Error(f"the script output more than {OUTPUT_CHARACTERS} characters")
        raise Error(f"the script made more than {MESSAGES} outputs and calls")

    async def _answer(self, id: int, function: str, subject: str, arguments: Json, size: int) -> None:
        try:
            async with self._turns:
                await self._send(id, True, await self._serve(function, subject, arguments))
        except Error as error:
            await self._send(id, False, explain(error))
        self._hold(-1, -size)

    def _hold(self, calls: int, size: int) -> None:
        self._unfinished += calls
        self._unfinished_bytes += size
        if calls > 0 and (self._unfinished > UNFINISHED_CALLS or self._unfinished_bytes > UNFINISHED_BYTES):
            raise Error(f"more than {UNFINISHED_CALLS} calls, or {UNFINISHED_BYTES // MIB} MiB of them, are unfinished")

    async def _send(self, *message: object) -> None:
        assert self._process.stdin
        with suppress(ConnectionError):  # It has ended, and its output says why.
            if not self._process.stdin.is_closing():
                self._process.stdin.write(protocol.encode(message) + b"\n")
                await self._process.stdin.drain()
