"""Proving by a real handshake that servers work."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from mcplumb_verifier import limits, signals
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.diagnosis import commands, logs
from mcplumb_verifier.errors import Error, Failure, NeedsLogin, as_failure
from mcplumb_verifier.launch import Launch
from mcplumb_verifier.processes.capacity import servers_at_once
from mcplumb_verifier.protocol import Json, dig, excerpt
from mcplumb_verifier.report import Report
from mcplumb_verifier.session import Rejected, Session
from mcplumb_verifier.tokens import TokenStore

K = TypeVar("K")
T = TypeVar("T")

_QUIET_SECONDS = 3.0
_PROMPT_SECONDS = 5.0
_PROGRESS_LINES = 20  # Of one piece of a log. Earlier ones would flash by unread.


def check(
    launch: Launch,
    *,
    timeout: float | None = None,
    tokens: TokenStore | None = None,
    on_progress: Callable[[str], None] | None = None,
    trace: Callable[[str], None] | None = None,
) -> Report:
    """Start or contact a server, shake hands and list its tools. The server's faults are reported, never raised."""
    return signals.run(_check(launch, timeout, tokens, _Observer(launch, on_progress, trace), on_report=None))


def check_all(
    launches: Mapping[K, Launch],
    *,
    timeout: float | None = None,
    tokens: TokenStore | None = None,
    on_report: Callable[[K, Report], None] | None = None,
    on_progress: Callable[[K, str], None] | None = None,
    trace: Callable[[K, str], None] | None = None,
) -> dict[K, Report]:
    """`check` servers side by side. `on_report` hears of each as it finishes; the result keeps the given order."""
    turns = asyncio.Semaphore(servers_at_once())

    async def check_one(key: K, launch: Launch) -> Report:
        observer = _Observer(launch, _about(key, on_progress), _about(key, trace))
        async with turns:
            return await _check(launch, timeout, tokens, observer, _about(key, on_report))

    async def check_each() -> dict[K, Report]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = {key: group.create_task(check_one(key, launch)) for key, launch in launches.items()}
        except ExceptionGroup as errors:  # From a callback, such as one that met a closed pipe.
            raise errors.exceptions[0] from None
        return {key: task.result() for key, task in tasks.items()}

    return signals.run(check_each())


def _about(key: K, callback: Callable[[K, T], None] | None) -> Callable[[T], None] | None:
    """A callback for all servers, as one for the server with this key."""
    return partial(callback, key) if callback else None


async def examine(session: Session, capabilities: Json | None = None) -> tuple[Json, ...]:
    """Shake hands and fetch the tools' definitions."""
    await session.open(capabilities)
    try:
        return tuple(await session.list_tools())
    except Rejected:
        # It is asked even so, since some servers have tools that they do not declare.
        if dig(session.greeting, "capabilities", "tools") is None:
            return ()
        raise


class _Observer(Listener):
    """Shows the caller what a server says, and cuts off one that says too much."""

    def __init__(
        self, launch: Launch, on_progress: Callable[[str], None] | None, trace: Callable[[str], None] | None
    ) -> None:
        self._downloader = commands.downloader(launch)
        self._on_progress = on_progress if self._downloader else None
        self.trace = trace
        self._bytes = 0
        self._messages = 0
        self._first_stray_line = b""

    def on_received(self, data: bytes) -> None:
        self._messages += 1
        self._count(data)
        super().on_received(data)

    def on_noise(self, line: bytes) -> None:
        if not self._first_stray_line:
            self._first_stray_line = line

    def on_stderr(self, chunk: bytes) -> None:
        self._count(chunk)
        if self._on_progress:
            for line in logs.plain_lines(chunk)[-_PROGRESS_LINES:]:
                self._on_progress(excerpt(line))

    def on_quiet(self) -> None:
        if self._on_progress and not self._bytes:
            self._on_progress(f"{self._downloader} may be downloading the server, which can take minutes")

    def warnings(self) -> list[str]:
        if not self._first_stray_line:
            return []
        first = excerpt(self._first_stray_line.decode(errors="replace"))
        return [f"its stdout has text that is not JSON-RPC, which breaks some clients: {first}"]

    def _count(self, data: bytes) -> None:
        self._bytes += len(data)
        if self._bytes > limits.CHECK_BYTES or self._messages > limits.CHECK_MESSAGES:
            raise Failure(
                "too-much-output",
                f"the server wrote over {limits.CHECK_BYTES // limits.MIB} MiB or {limits.CHECK_MESSAGES} messages",
                "Check that this is an MCP server, and turn its logging down.",
            )


async def _check(
    launch: Launch,
    timeout: float | None,
    tokens: TokenStore | None,
    observer: _Observer,
    on_report: Callable[[Report], None] | None,
) -> Report:
    started = time.monotonic()
    seconds = commands.default_timeout(launch) if timeout is None else timeout
    async with Session(launch, observer, tokens) as session:
        quiet = asyncio.get_running_loop().call_later(_QUIET_SECONDS, observer.on_quiet)
        try:
            async with session.within(seconds):
                tools = await examine(session)
                report = await _success(session, tools)
        except Error as error:
            report = _failure(session, error)
        quiet.cancel()
        report = report._replace(
            warnings=(*observer.warnings(), *session.warnings),
            server_name=excerpt(dig(session.greeting, "serverInfo", "name") or ""),
            server_version=excerpt(dig(session.greeting, "serverInfo", "version") or ""),
            protocol=excerpt(session.greeting.get("protocolVersion", "")),
            seconds=time.monotonic() - started,
        )
        if on_report:
            on_report(report)  # Now, rather than after the server has wound down.
    return report


async def _success(session: Session, tools: tuple[Json, ...]) -> Report:
    assert session.channel
    return Report(
        "ok",
        definitions=tools,
        prompts=await _prompts(session),
        instructions=session.instructions,
        transport=session.channel.transport,
        signed_in=session.channel.signed_in,
    )


async def _prompts(session: Session) -> tuple[Json, ...]:
    """The prompts' definitions, or none. A server whose tools work has passed, whatever becomes of these."""
    if dig(session.greeting, "capabilities", "prompts") is None:
        return ()
    try:
        async with session.within(_PROMPT_SECONDS):
            return tuple(await session.list_all("prompts/list", "prompts"))
    except Error:
        return ()


def _failure(session: Session, error: Error) -> Report:
    failure = as_failure(error)
    return Report(
        "needs-login" if isinstance(failure, NeedsLogin) else "failed",
        detail=failure.message,
        hint=failure.hint,
        cause=failure.cause,
        stderr=failure.stderr or session.log(),
    )
