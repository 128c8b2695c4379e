"""What the verifier's tests talk to."""

import asyncio
import hashlib
import json
import sys
import time

import psutil

from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.launch import Stdio
from mcplumb_verifier.session import Session
from tests.user import SERVER

EVENTS = {"Content-Type": "text/event-stream"}


def stdio(*options, **launch):
    return Stdio(sys.executable, ("-S", SERVER[1], *map(str, options)), **launch)


def script(code):
    return Stdio(sys.executable, ("-S", "-c", code))


def shell(code):
    return Stdio("sh", ("-c", code))


def in_session(launch, work, listener=None, tokens=None):
    """The result of `await work(session)`, once hands are shaken."""

    async def run():
        async with Session(launch, listener or Listener(), tokens) as session, asyncio.timeout(30):
            await session.open()
            return await work(session)

    return asyncio.run(run())


async def call(session, tool, **arguments):
    return echoed(await session.call("tools/call", {"name": tool, "arguments": arguments}))


def echoed(result):
    return json.loads(result["content"][0]["text"])


def methods(server):
    """What an HTTP server was asked: the JSON-RPC method, or else the HTTP one."""
    return [json.loads(request.body or "{}").get("method", request.method) for request in server.requests]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def survivors(record):
    """Which of the processes that a stdio server wrote down still run."""
    facts = json.loads(record.read_text())
    return [pid for pid in (facts["pid"], *facts.get("children", ())) if _runs(pid)]


def _runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class FileTokens:
    def __init__(self, folder):
        self.folder = folder

    def load(self, key):
        return self._path(key).read_text() if self._path(key).exists() else None

    def save(self, key, value):
        self._path(key).with_suffix(".new").write_text(value)
        self._path(key).with_suffix(".new").replace(self._path(key))

    def delete(self, key):
        self._path(key).unlink()

    def lock_path(self, key):
        return self._path(key).with_suffix(".lock")

    def _path(self, key):
        return self.folder / hashlib.sha256(key.encode()).hexdigest()
