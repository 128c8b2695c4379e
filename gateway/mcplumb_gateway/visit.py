"""Using servers for the length of one command: their tools as they are now, or one call."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mcplumb_gateway import arguments
from mcplumb_gateway.backend import Audience, Backend
from mcplumb_gateway.connection import Caller
from mcplumb_gateway.naming import full_name
from mcplumb_gateway.toolbox import Tool, Toolbox
from mcplumb_installer.checking import Watcher
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error, near_miss
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.masks import mask_known
from mcplumb_installer.state.unstarted import why_not_started
from mcplumb_verifier import signals
from mcplumb_verifier.processes.capacity import servers_at_once
from mcplumb_verifier.protocol import Json


class Inventory(NamedTuple):
    """The tools of the servers that started, and why the others did not."""

    toolbox: Toolbox
    problems: dict[str, Error]  # By server.


def gather_tools(host: Host, entries: Sequence[Entry], timeout: float | None, watcher: Watcher) -> Inventory:
    """Start the servers side by side and list their tools, which also renews the gateway's cache."""
    audience = Audience(trace=watcher.trace, timeout=timeout)
    problems = {}
    backends = []
    for entry in entries:
        if obstacle := _obstacle(host, entry):
            problems[entry.name] = obstacle
        else:
            backends.append(Backend(host, entry, audience))
    signals.run(try_each(backends))
    problems |= {backend.name: backend.problem for backend in backends if backend.problem}
    return Inventory(Toolbox([backend for backend in backends if not backend.problem]), problems)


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
            tool = _tool_named(host, backend, name)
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
    """`data` without the server's known secrets. Guessing would garble results, which are full of keys and tokens."""
    return mask_known(data, backend.sensitive)


def _tool_named(host: Host, backend: Backend, name: str) -> Tool:
    """A server's tool, by its own name or by the one that it has behind the gateway."""
    listed = [definition["name"] for definition in backend.cache.lists["tools"]]
    if name in listed and backend.server.hides(name):
        command = host.shell.join(["mcp", "edit", backend.name, "--show", name])
        raise Error(f"{name} is hidden.", f"`{command}` makes it usable again.")

    toolbox = Toolbox([backend])
    by_own_name = {tool.original: tool for tool in toolbox.tools.values()}
    tool = by_own_name.get(name) or toolbox.find(name) or toolbox.find(full_name(backend.name, name))
    if tool is None:
        hint = f"{near_miss(name, by_own_name)}`mcp tools {backend.name}` shows them all."
        raise Error(f"{backend.name} has no tool called {name}.", hint)
    return tool


def _obstacle(host: Host, entry: Entry) -> Error | None:
    """Why a server may not be started, if there is a reason."""
    report = why_not_started(host, entry)
    if report is None:
        return None
    if report.status == "disabled":
        return Error(f"{entry.name} is disabled.", f"Turn it on with `mcp enable {entry.name}`.")
    return Error(f"{entry.name}: {report.detail}.", report.hint)
