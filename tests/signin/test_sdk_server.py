"""A sign-in's whole life, against a server and issuer built on the official SDK."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fixtures.real_clients import loopback_only
from fixtures.servers.http_server import BROWSER, serve
from fixtures.servers.listening import listening
from mcplumb_verifier import protocol
from tests.terminal import Terminal
from tests.user import FIXTURES

pytestmark = pytest.mark.real

TOKEN_SECONDS = 8


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


@pytest.fixture
def url(tools, user, ledger):
    """Of the server, which Smithery lists as acme/notes."""
    command = [tools / "sdk/bin/python", FIXTURES / "servers/sdk_oauth_server.py", str(TOKEN_SECONDS), ledger]
    with loopback_only(), listening(command, 8000, user.env) as origin, serve() as smithery:
        connection = {"type": "http", "deploymentUrl": f"{origin}/mcp"}
        smithery.routes["/servers/acme%2Fnotes"] = 200, {"qualifiedName": "acme/notes", "connections": [connection]}
        user.env |= {"BROWSER": BROWSER, "SMITHERY_BASE_URL": smithery.origin}
        yield f"{origin}/mcp"


def events(ledger):
    return list(map(json.loads, ledger.read_text().splitlines()))


def add_through_launcher(user):
    """What Claude Desktop would see if it started its entry and called the tool."""
    entry = user.json("~/.config/Claude/claude_desktop_config.json")["mcpServers"]["notes"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": protocol.CLIENT_INFO}
    messages = [
        protocol.request(1, "initialize", hello),
        protocol.notification("notifications/initialized"),
        protocol.request(2, "tools/call", {"name": "add", "arguments": {"a": 2, "b": 3}}),
    ]
    done = subprocess.run(
        [entry["command"], *entry["args"]],
        input="".join(f"{json.dumps(message)}\n" for message in messages),
        env=user.env | entry.get("env", {}),
        cwd="/",
        capture_output=True,
        text=True,
        timeout=120,
    )
    return done.stdout + done.stderr


def test_install_sign_in_use_expire_and_sign_out(user, url, ledger):
    with Terminal(user, "install", "smithery:acme/notes", "--scope", "user", "--client", "claude-desktop") as terminal:
        terminal.answer("Go ahead?")
        terminal.answer("asks you to sign in")
        terminal.wait_for("notes: ok (1 tool")
        assert terminal.status() == 0
    shown = [terminal.raw.decode(), user.run("test", "notes", "--debug").output]
    assert "add" in user.run("tools", "notes").stdout

    time.sleep(max(0, events(ledger)[0]["time"] + TOKEN_SECONDS + 1 - time.time()))
    user.env["BROWSER"] = "false"
    with ThreadPoolExecutor(10) as pool:
        launched = [pool.submit(add_through_launcher, user) for _ in range(4)]
        called = [pool.submit(user.run, "call", "notes", "add", "a=2", "b=3", "--debug") for _ in range(3)]
        listed = [pool.submit(user.run, "list", "--debug") for _ in range(3)]
    assert all('"text":"5"' in use.result() for use in launched), launched[0].result()
    assert [use.result().stdout.strip() for use in called] == ["5"] * 3
    assert [event["event"] for event in events(ledger)] == ["login", "refresh"]

    shown += [use.result() for use in launched] + [use.result().output for use in called + listed]
    shown += [user.run("history").output, user.run("get", "notes", "--json").output, user.run("secret", "list").output]
    tokens = [token for event in events(ledger) for token in event["tokens"]]
    (store,) = [path for path, data in user.files().items() if any(token.encode() in data for token in tokens)]
    assert (store.parent.name, store.stat().st_mode & 0o777) == ("secrets", 0o600)

    shown.append(user.run("logout", "notes").output)
    assert [event["tokens"] for event in events(ledger)[2:]] == [[tokens[3]], [tokens[2]]]
    assert not store.exists()
    assert "needs-login" in user.run("list", status=1).stdout
    assert "Run `mcp login notes`" in add_through_launcher(user)
    assert not [token for token in tokens if token in "".join(shown)]
