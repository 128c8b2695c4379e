"""Using servers for the length of one command: their tools as they are now, or one call."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mcplumb_gateway import arguments
from mcplumb_gateway.backend import Audience, Backend
from mcplumb_gateway.connection import Caller
from mcplumb_gateway.naming import full_name
from mcplumb_gateway.toolbox import Toolbox
from mcplumb_installer.checking import Watcher
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error, near_miss
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.masks import mask_known
from mcplumb_installer.state.standing import standing
from mcplumb_verifier import signals
from mcplumb_verifier.processes.capacity import servers_at_once
from mcplumb_verifier.protocol import Json


class Survey(NamedTuple):
    toolbox: Toolbox
    problems: dict[str, Error]  # By server.


def survey(host: Host, entries: Sequence[Entry], timeout: float | None, watcher: Watcher) -> Survey:
    """Start the servers side by side and list their tools, which also renews the gateway's cache."""
    audience = Audience(trace=watcher.trace, timeout=timeout)
    problems = {entry.name: error for entry in entries if (error := _obstacle(host, entry))}
    backends = [Backend(host, entry, audience) for entry in entries if entry.name not in problems]
    signals.run(try_each(backends))
    problems |= {backend.name: backend.problem for backend in backends if backend.problem}
    return Survey(Toolbox([backend for backend in backends if not backend.problem]), problems)


async def try_each(backends: Iterable[Backend]) -> None:
    """Start each server and end it again. It is left with its lists, or with its `problem`."""
    turns = asyncio.Semaphore(servers_at_once())

    async def visit(backend: Backend) -> None:
        async with turns:
            try:
                with suppress(Error):
                    await backend.connect()
            finally:
                await backend.close()

    async with asyncio.TaskGroup() as group:
        for backend in backends:
            group.create_task(visit(backend))


def call(host: Host, entry: Entry, name: str, words: Sequence[str], timeout: float | None, watcher: Watcher) -> Json:
    """The tool's result, with the server's secrets masked. `words` are KEY=VALUE pairs or one JSON object."""
    given = arguments.parse(words)
    if error := _obstacle(host, entry):
        raise error
    backend = Backend(host, entry, Audience(trace=watcher.trace, timeout=timeout))

    def progress(params: Json) -> None:
        count = " of ".join(str(params[key]) for key in ("progress", "total") if key in params)
        watcher.on_progress(entry.name, masked(str(params.get("message") or count), backend))

    async def visit() -> Json:
        try:
            await backend.connect()
            toolbox = Toolbox([backend])
            tools = {tool.original: tool for tool in toolbox.tools.values()}
            if backend.server.hides(name) and name in (tool["name"] for tool in backend.cache.lists["tools"]):
                command = host.shell.join(["mcp", "edit", entry.name, "--show", name])
                raise Error(f"{name} is hidden.", f"`{command}` makes it usable again.")
            if not (tool := tools.get(name) or toolbox.find(name) or toolbox.find(full_name(entry.name, name))):
                hint = f"{near_miss(name, tools)}`mcp tools {entry.name}` shows them all."
                raise Error(f"{entry.name} has no tool called {name}.", hint)
            values = given if isinstance(given, dict) else arguments.typed(tool.definition, given)
            params = {"name": tool.original, "arguments": values}
            return await backend.request("tools/call", params, Caller(progress=progress))
        except Error as error:
            error.message = masked(error.message, backend)
            raise
        finally:
            await backend.close()

    return dict(masked(signals.run(visit()), backend))


def masked(data: Any, backend: Backend) -> Any:
    """Only what is known to be secret: guessing would garble results, which are full of keys and page tokens."""
    return mask_known(data, backend.sensitive)


def _obstacle(host: Host, entry: Entry) -> Error | None:
    report = standing(host, entry)
    if report and report.status == "disabled":
        return Error(f"{entry.name} is disabled.", f"Turn it on with `mcp enable {entry.name}`.")
    return Error(f"{entry.name}: {report.detail}.", report.hint) if report else None
