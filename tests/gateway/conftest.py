import sys
from contextlib import ExitStack

import pytest

from fixtures.gateway import server as fixture
from fixtures.gateway.client import Client
from tests.user import BIN


class Site:
    """A user's canonical config, and gateways in front of it."""

    def __init__(self, user, stack):
        self.user, self._stack = user, stack

    def entry(self, label, tools=None, **fields):
        """`tools` are names or definitions."""
        args = ["-S", fixture.__file__, label, "--starts", str(self.user.path(f"~/{label}.starts"))]
        if tools is not None:
            definitions = [fixture.describe(tool) if isinstance(tool, str) else tool for tool in tools]
            args += ["--tools", str(self.user.write(f"~/{label}.json", definitions))]
        return {"type": "stdio", "command": sys.executable, "args": args} | fields

    def configure(self, servers, **beside):
        return self.user.write("~/.config/mcplumb/mcp.json", {"mcpServers": servers} | beside)

    def serve(self, *args, env=None, **options):
        command = [BIN / "mcp", "serve", *args]
        client = Client(command, cwd=self.user.project, env=self.user.env | (env or {}), **options)
        self._stack.callback(lambda: self._finish(client))
        return client

    def starts(self, label):
        """The id of each process that the server has run as."""
        path = self.user.path(f"~/{label}.starts")
        return list(map(int, path.read_text().split())) if path.exists() else []

    def log(self):
        return self.user.read("~/.local/state/mcplumb/gateway.log")

    def _finish(self, client):
        assert client.close()[1] == ""


@pytest.fixture
def site(user):
    with ExitStack() as stack:
        yield Site(user, stack)
