"""Qwen Code, Kilo Code, Factory Droid and Grok Build start what we wrote for them, as it was meant."""

import json
import subprocess

import pytest

from fixtures.servers.http_server import serve
from tests.user import SERVER

pytestmark = pytest.mark.real

# For each, a command that needs no account and starts every server.
COMMANDS = {
    "factory": ["@factory/cli-linux-x64/bin/droid", "mcp", "list"],
    "grok": ["@xai-official/grok-linux-x64/bin/grok", "--trust", "mcp", "doctor"],
    "kilo": ["@kilocode/cli-linux-x64/bin/kilo", "mcp", "list"],
    "qwen": [".bin/qwen", "mcp", "list"],
}
VARIABLES = {"GIVEN": "from the shell", "PASS": "t0ken", "PRICE": "a$GIVEN"}
LITERALS = ["$GIVEN", "${GIVEN}", "{env:GIVEN}", "!true", "~/x"]


def run(real_clients, tools, client, *arguments):
    program, *usual = COMMANDS[client]
    done = subprocess.run(
        [tools / "more-clients/node_modules" / program, *(arguments or usual)],
        cwd=real_clients.project,
        env=real_clients.env | VARIABLES,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    return done.stdout + done.stderr


def recorder(user, name, *args, **fields):
    return {"command": SERVER[0], "args": [SERVER[1], "--record", str(user.home / name), *args], **fields}


def greeted(server):
    """The headers with which a client finished a handshake."""
    return [request.headers for request in server.requests if b"notifications/initialized" in request.body]


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("client", COMMANDS)
def test_a_real_client_runs_what_was_meant(user, real_clients, tools, client, scope):
    escaped = [text.replace("${", "${MCPLUMB_DOLLAR:-$}{") for text in LITERALS]
    user.path("sub").mkdir()
    with serve(token="t0ken") as http, serve() as legacy:
        servers = {
            "plain": recorder(user, "plain", "two words", env={"A": "b"}, timeout=90_000),
            "renamed": recorder(user, "renamed", env={"A": "<${GIVEN}>"}),
            "argument": recorder(user, "argument", "${GIVEN}", "${ABSENT:-fallback}", env={"A": "${PRICE}"}),
            "literal": recorder(user, "literal", *escaped, env={f"V{n}": text for n, text in enumerate(escaped)}),
            "elsewhere": recorder(user, "elsewhere", cwd="sub"),
            "off": recorder(user, "off", enabled=False),
            "http": {"type": "http", "url": http.url, "headers": {"Authorization": "Bearer ${PASS}"}},
            "sse": {"type": "sse", "url": legacy.sse_url},
        }
        source = user.write("~/servers.json", {"mcpServers": servers, "mcplumb": {}})
        user.run("import", source, "--scope", scope, "--no-verify", "--yes", env=VARIABLES)
        sync = "sync", "--to", client, "--no-verify", "--yes"
        damages_the_price = scope == "project" and client == "grok"
        user.run(*sync, env=VARIABLES, status=int(damages_the_price))
        if damages_the_price:  # Whether a shared file is to use the launcher is the user's decision.
            user.run(*sync, "argument", "--launcher", env=VARIABLES)
        if client == "qwen":
            run(real_clients, tools, client, "mcp", "approve", "--all")
        output = run(real_clients, tools, client)

    assert greeted(http)[-1]["authorization"] == "Bearer t0ken", output
    assert greeted(legacy), output
    started = {name: json.loads(user.read(f"~/{name}")) for name in servers if user.path(f"~/{name}").exists()}
    assert set(started) == {"plain", "renamed", "argument", "literal", "elsewhere"}, output
    assert (started["plain"]["argv"][2:], started["plain"]["env"]["A"]) == (["two words"], "b")
    assert started["renamed"]["env"]["A"] == "<from the shell>"
    assert started["argument"]["argv"][2:] == ["from the shell", "fallback"]
    assert started["argument"]["env"]["A"] == "a$GIVEN"
    assert started["literal"]["argv"][2:] == LITERALS
    assert [started["literal"]["env"][f"V{n}"] for n in range(len(LITERALS))] == LITERALS
    assert started["elsewhere"]["cwd"] == str(user.path("sub"))
    user.run("sync", "--check", env=VARIABLES)
