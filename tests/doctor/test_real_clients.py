"""What `doctor` says that a client will do with an entry is what the real client does."""

import json

import pytest
import tomli_w

from fixtures.servers.http_server import serve
from tests.user import SERVER

pytestmark = pytest.mark.real

STDIO = {"command": SERVER[0], "args": SERVER[1:]}
LOCAL = {"type": "local", "command": SERVER}
FILES = {
    "claude-code": (".mcp.json", "mcpServers"),
    "codex": ("~/.codex/config.toml", "mcp_servers"),
    "copilot": ("~/.copilot/mcp-config.json", "mcpServers"),
    "gemini": ("~/.gemini/settings.json", "mcpServers"),
    "opencode": ("~/.config/opencode/opencode.json", "mcp"),
    "pi": ("~/.pi/agent/mcp.json", "mcpServers"),
}


def write(user, client, servers):
    name, key = FILES[client]
    user.write(name, tomli_w.dumps({key: servers}) if name.endswith(".toml") else json.dumps({key: servers}))


def findings(user, client):
    return user.run("doctor", "--client", client, "--json", status=None).json["findings"]


@pytest.mark.parametrize("client", ["claude-code", "copilot", "pi"])
def test_it_knows_which_entries_start(user, real_clients, client):
    with serve() as http, serve(version="2024-11-05") as legacy:
        remote = {"type": "http", "url": http.url}
        servers = {
            "plain": STDIO,
            "local": STDIO | {"type": "local"},
            "number": STDIO | {"env": {"PORT": 1}},
            "not-enabled": STDIO | {"enabled": False},
            "disabled": STDIO | {"disabled": True},
            "http": remote,
            "bare": {"url": http.url},
            "hyphen": remote | {"type": "streamable-http"},
            "camel": remote | {"type": "streamableHttp"},
            "sse": {"type": "sse", "url": legacy.sse_url},
            "http-url": {"httpUrl": http.url},
            "server-url": {"type": "http", "serverUrl": http.url},
        }
        if client == "claude-code":
            servers["tools"] = remote | {"tools": ["*"]}
            servers["no-oauth"] = remote | {"oauth": False}
            servers["scopes"] = remote | {"oauth": {"scopes": ["read"]}}
            servers["fraction"] = STDIO | {"timeout": 1500.5}
        if client == "pi":
            servers["a.dot"] = STDIO
        write(user, client, servers)
        connected = real_clients.connected(client)

    found = findings(user, client)
    skipped = {finding["server"] for finding in found if finding["kind"] == "skipped"}
    anyway = {finding["server"] for finding in found if finding["kind"] == "starts-anyway"}
    switched = {"not-enabled", "disabled"}
    assert skipped == servers.keys() - connected - switched
    assert anyway == connected & switched


@pytest.mark.parametrize(
    ("client", "entry"),
    [
        ("codex", {"url": "http://127.0.0.1:9", "args": []}),
        ("codex", {"url": "http://127.0.0.1:9", "bearer_token": "x"}),
        ("codex", STDIO | {"env": {"PORT": 1}}),
        ("codex", STDIO | {"http_headers": {"A": "b"}}),
        ("codex", {"enabled": True}),
        ("opencode", {"command": SERVER}),
        ("opencode", {"command": SERVER, "enabled": True}),
        ("opencode", {"type": "local", **STDIO}),
        ("opencode", {"type": "local", "enabled": True, **STDIO}),
        ("opencode", {"type": "stdio", "command": SERVER}),
    ],
)
def test_it_knows_when_one_entry_costs_the_whole_file(user, real_clients, client, entry):
    write(user, client, {"good": STDIO if client == "codex" else LOCAL, "bad": entry})
    done = real_clients.run(client, "mcp", "list")

    (problem,) = [finding["problem"] for finding in findings(user, client) if finding["kind"] == "skipped"]
    assert ("whole file" in problem) == (done.returncode != 0), done.stderr
    assert done.returncode or "bad" not in done.stdout
