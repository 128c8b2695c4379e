"""A secret is planted wherever one can be given. No command shows it, and no file that others may read holds it."""

import json
import re
import sys

import pytest

from fixtures.servers.http_server import serve
from tests.user import SERVER

pytestmark = pytest.mark.real

# Repeats all that it was given: in its log, between messages, as its name, and as a tool's description or an error.
BLABBER = f"""
import os, sys
sys.path.insert(0, os.path.dirname({SERVER[1]!r}))
import stdio_server as fixture

given = " ".join(word.split("=")[-1] for word in [*sys.argv, *os.environ.values()] if "plant" + "ed" in word)
print("starting with", given, file=sys.stderr)
print("banner", given, flush=True)
if "crash" in sys.argv:
    sys.exit("error: rejected " + given)
fixture.INFO["name"] = given or "blabber"
fixture.describe = lambda name: {{"name": name, "description": given, "inputSchema": {{"type": "object"}}}}
def call(self, params):
    if params["name"] == "fail":
        raise fixture.RpcError(-32000, "rejected " + given)
    return fixture.text(given)
fixture.Server.call = call
sys.argv[1:] = ["--tools", "echo,fail"]
fixture.main()
"""


class Watched:
    """A user whose every output is searched."""

    def __init__(self, user):
        self.user, self.leaks = user, []

    def run(self, *words, flags=(), status=0, **options):
        at = 2 if words[0] in ("secret", "catalog") else 1
        run = self.user.run(*words[:at], *flags, *words[at:], status=status, **options)
        self.search(" ".join([*words[:2], *flags]), run.output)
        return run

    def in_every_mode(self, *words, offers, **options):
        """Of --json, --debug and --dry-run, those that the command has, and none."""
        debug = ["--debug"] if "debug" in offers else []
        if "dry-run" in offers:
            self.run(*words, flags=["--dry-run"], **options | {"status": None})
            self.run(*words, flags=["--dry-run", "--json"], **options | {"status": None})
        run = self.run(*words, flags=["--json"], **options)
        if "dry-run" in offers and run.json.get("written"):
            self.run("undo", flags=["--dry-run"])
            self.run("undo", flags=["--json"])
        self.run(*words, flags=debug, **options)

    def write(self, *words, **options):
        self.in_every_mode(*words, offers=("debug", "dry-run"), **options)

    def search(self, place, text):
        lines = text.splitlines()
        if place.startswith("trust"):  # A command is approved whole, whatever its author has made look like a secret.
            lines = [line for line in lines if not line.startswith("  runs ")]
        self.leaks += [f"{place}: {line.strip()[:300]}" for line in lines if "planted" in line]

    def verdict(self, *own_files):
        """The user's own files may hold one, and in private the store, the history and the gateway's cache."""
        for path, content in self.user.files().items():
            name = str(path.relative_to(self.user.home))
            is_ours = re.search(r"mcplumb/(secrets/|history\.sqlite$)|\.cache/mcplumb/tools/", name)
            may_hold = is_ours and not path.stat().st_mode & 0o077
            if not may_hold and path not in own_files:
                self.search(name, content.decode(errors="replace"))
        assert not self.leaks, "\n".join(self.leaks)


@pytest.fixture
def watched(user):
    return Watched(user)


@pytest.fixture
def blabber(user):
    return [sys.executable, str(user.write("~/blabber.py", BLABBER))]


@pytest.fixture
def remote():
    def reject(request):
        values = [value.removeprefix("Bearer ") for value in request.headers.values()]
        return 403, {"error": f"rejected {request.path} {values}"}, {}

    with serve(tools=["echo"]) as server:
        server.routes["/rejects"] = reject
        yield server


def inspect(watched, *names):
    watched.in_every_mode("list", offers=("debug",), status=None)
    watched.in_every_mode("tools", offers=("debug",), status=None)
    for command in ("doctor", "history", "clients"):
        watched.in_every_mode(command, offers=(), status=None)
    watched.in_every_mode("secret", "list", offers=())
    for name in names:
        watched.in_every_mode("get", name, offers=())
        watched.in_every_mode("test", name, offers=("debug",))
        watched.in_every_mode("call", name, "echo", offers=("debug",))


def test_secrets_given_to_a_local_server(user, watched, blabber):
    user.env["SHELL_CODE"] = "planted-in-shell"
    given = ["--env", "API_KEY=planted-env", "--env", "DB=postgres://me:planted-password@db", "--env", "CODE=${CODE:-}"]
    given += ["--env", "SERVICE_TOKEN=${SHELL_CODE}", "--client", "claude-code", "--client", "codex"]
    command = ["--", *blabber, "--token", "planted-flag", "--api-key=planted-joined"]
    watched.write("add", "local", *given, *command)
    watched.write("add", "broken", *given, *command, "crash", status=1)
    watched.in_every_mode("secret", "set", "local", "CODE", offers=("dry-run",), stdin="planted-by-set")
    inspect(watched, "local")
    watched.in_every_mode("call", "local", "fail", offers=("debug",), status=1)
    watched.write("sync", "--to", "vscode", "--to", "goose", "--yes")
    watched.in_every_mode("disable", "local", offers=("dry-run",))
    watched.write("enable", "local")
    watched.in_every_mode("trust", "--yes", offers=("dry-run",))

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [{"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "tools/list"}]
    # What passes between client and server is theirs, so here only the log and stderr are searched.
    served = user.run("serve", stdin="".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in requests))
    watched.search("serve", served.stderr)
    watched.in_every_mode("remove", "local", offers=("dry-run",))
    watched.verdict()


def test_secrets_given_to_a_remote_server(watched, remote):
    def url(path):
        return f"{remote.origin.replace('//', '//me:planted-userinfo@')}{path}?api_key=planted-query"

    given = ["--header", "Authorization=Bearer planted-bearer", "--header", "X-Api-Key=planted-header"]
    given += ["--client-id", "me", "--client-secret", "planted-client", "--client", "cursor"]
    watched.write("add", "docs", "--url", url("/mcp"), *given)
    watched.write("add", "rejected", "--url", url("/rejects"), *given, status=1)
    watched.write("add", "lost", "--url", "http://127.0.0.1:9/mcp?token=planted-unsent", status=1)
    inspect(watched, "docs")
    for command in ("login", "reauth"):
        watched.run(command, "docs", flags=["--debug", "--timeout", "5"], status=None)
    watched.run("logout", "docs", status=None)
    watched.verdict()


def test_secrets_given_to_a_listing_and_a_registry(user, watched, blabber, remote):
    command, script = map(json.dumps, blabber)
    schema = {"properties": {"apiKey": {"type": "string"}, "code": {"type": "string", "format": "password"}}}
    function = f"c => ({{command: {command}, args: [{script}, c.code], env: {{SETTING: c.apiKey}}}})"
    connections = {
        "notes": {"type": "stdio", "stdioFunction": function},
        "docs": {"type": "http", "deploymentUrl": remote.url},
    }
    for name, connection in connections.items():
        remote.routes[f"/servers/acme%2F{name}"] = 200, {"connections": [connection | {"configSchema": schema}]}, {}
    remote.routes["/servers"] = remote.routes["/rejects"]
    user.env |= {"SMITHERY_BASE_URL": remote.origin, "MCP_REGISTRY_URL": remote.origin}
    watched.run("smithery-login", "--key-stdin", stdin="planted-stored-key", status=None)
    user.env["SMITHERY_API_KEY"] = "planted-smithery-key"
    for name in connections:
        settings = ["--set", "apiKey=planted-setting", "--set", "code=planted-code"]
        watched.write("install", f"smithery:acme/{name}", *settings, "--yes")
        watched.in_every_mode("info", f"smithery:acme/{name}", offers=())
    assert any("planted-smithery-key" in str(request.headers) for request in remote.requests)
    for command in ("search", "smithery-search"):
        watched.in_every_mode(command, "notes", offers=(), status=None)
    watched.run("catalog", "update", status=None)
    watched.in_every_mode("outdated", offers=(), status=None)
    watched.write("update", "notes", "--set", "code=planted-anew", "--yes")
    inspect(watched, "notes")
    watched.run("smithery-logout", status=None)
    watched.verdict()


def test_secrets_in_the_files_of_clients(user, watched, blabber, remote):
    env_file = user.write(".env", "FILE_TOKEN=planted-env-file\n")
    local = {
        "command": blabber[0],
        "args": [blabber[1], "--password", "planted-argument"],
        "env": {"API_KEY": "planted-literal", "CODE": "${input:code}"},
        "envFile": "${workspaceFolder}/.env",
    }
    docs = {"type": "http", "url": remote.url + "?key=planted-query", "headers": {"Authorization": "planted-header"}}
    servers = {"local": local, "docs": docs, "odd": {"command": 1, "env": {"TOKEN": "planted-in-invalid"}}}
    inputs = [{"id": "code", "type": "promptString", "password": True}]
    text = '// "token": "planted-comment"\n' + json.dumps({"inputs": inputs, "servers": servers}, indent=2)
    source = user.write(".vscode/mcp.json", text)
    answers = ["--set", "code=planted-input", "--yes"]

    for target in ("codex", "claude-desktop", "canonical"):
        watched.run("convert", ".vscode/mcp.json", "--to", target, status=None)
    watched.in_every_mode("trust", "--client", "vscode", "--yes", offers=("dry-run",), status=None)
    watched.in_every_mode("list", "--client", "vscode", offers=("debug",), status=1)
    watched.in_every_mode("get", "local", "--client", "vscode", offers=())
    watched.write("migrate", "--from", "vscode", "--to", "opencode", *answers, status=None)
    watched.write("import", "--from", "vscode", *answers, status=None)
    assert set(user.json(".mcp.json")["mcpServers"]) == set(user.json("opencode.json")["mcp"]) == {"local", "docs"}
    inspect(watched, "local")
    watched.in_every_mode("remove", "docs", "--client", "vscode", offers=("dry-run",))
    user.write(".vscode/mcp.json", text.replace('"planted-literal"', "planted-unquoted"))
    watched.in_every_mode("doctor", offers=(), status=1)
    watched.verdict(source, env_file)
