import json
import sys

import pytest

from fixtures.servers.http_server import serve
from tests.registry.fixtures import official_row, package
from tests.user import FIXTURES

NPX = f"""#!{sys.executable}
import json, os, sys
sys.path.insert(0, {str(FIXTURES / "servers")!r})
from stdio_server import Server
tools = json.load(open(__file__ + ".json")).get(next(word for word in sys.argv[1:] if "@" in word))
json.dump({{"args": sys.argv[1:], "env": dict(os.environ)}}, open(__file__ + ".started", "w"))
if tools is None:
    sys.exit("Error: this version is broken")
for line in sys.stdin:
    for message in Server(tools).handle(json.loads(line)):
        print(json.dumps(message), flush=True)
"""


class Publisher:
    """The maker of `io.github.acme/notes-mcp`, with a registry, and an `npx` that runs the versions published."""

    def __init__(self, server, npx):
        self.server, self.npx, self.packages = server, npx, {}

    def publish(self, version, tools=("add",), status="active", **fields):
        self.provide(f"notes@{version}", tools)
        self.list(official_row(version=version, status=status, packages=[package("npm", "notes", **fields)]))

    def provide(self, pinned, tools):
        self.packages[pinned] = tools
        self.npx.with_suffix(".json").write_text(json.dumps(self.packages))

    def list(self, row):
        self.server.routes["/v0.1/servers/io.github.acme%2Fnotes-mcp/versions/latest"] = 200, row, {}

    def list_on_smithery(self, connection):
        self.server.routes["/servers/acme%2Fnotes"] = 200, {"connections": [connection]}, {}

    @property
    def started(self):
        return json.loads(self.npx.with_suffix(".started").read_text())


@pytest.fixture
def acme(user, tmp_path):
    npx = tmp_path / "bin" / "npx"
    npx.parent.mkdir()
    npx.write_text(NPX)
    npx.chmod(0o755)
    user.env["PATH"] = f"{npx.parent}:{user.env['PATH']}"
    with serve() as server:
        user.env |= dict.fromkeys(("SMITHERY_BASE_URL", "MCP_REGISTRY_URL"), server.origin)
        yield Publisher(server, npx)
