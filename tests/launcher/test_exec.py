"""`mcplumb exec`, run as a client runs it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from fixtures.servers.http_server import serve
from tests.user import BIN, SERVER

INITIALIZE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"elicitation": {}},
    "clientInfo": {"name": "test", "version": "1"},
}


def started(user, *options, args=(), **conditions):
    """What the server was started with."""
    user.run("exec", "--name", "notes", *options, "--", *SERVER, "--record", user.home / "record", *args, **conditions)
    return user.json("~/record")


class Client:
    def __init__(self, process):
        self.process = process

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(id=method, method=method, params=params)
        return self.receive()


@contextmanager
def connected(user, *options, env=None):
    command, pipe = [BIN / "mcplumb", "exec", "--name", "notes", *options], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=user.project, env=user.env | (env or {}), stdin=pipe, stdout=pipe, text=True
    ) as p:
        client = Client(p)
        assert client.ask("initialize", **INITIALIZE)["result"]["serverInfo"]["name"] == "fixture"
        client.send(method="notifications/initialized")
        yield client
    assert p.returncode == 0


def test_references_are_filled_and_all_else_stays_text(user):
    args = [
        "@{A}",
        "@{UNSET=fall%7Bback}",
        "@{UNSET=@%7BA%7D/x}",
        "@{.}/src",
        "@{#36}{A} $A ~ !x",
        "@{EMPTY}",
        "--name",
    ]
    record = started(user, "--env", "B=<@{A}>=", args=args, env={"A": "a b @{A}", "EMPTY": ""})
    assert record["argv"][2:] == [
        "a b @{A}",
        "fall{back",
        "a b @{A}/x",
        f"{user.project}/src",
        "${A} $A ~ !x",
        "",
        "--name",
    ]
    assert record["env"]["B"] == "<a b @{A}>="


@pytest.mark.parametrize("env", [{}, {"KEY": "${KEY}"}, {"KEY": "${env:KEY}"}])
def test_an_unset_variable_is_named(user, env):
    run = user.run("exec", "--name", "notes", "--", "echo", "@{KEY}", env=env, status=1)
    assert "KEY is not set" in run.stderr and "mcp secret set notes KEY" in run.stderr and not run.stdout


def test_a_stored_secret_beats_the_environment_for_its_own_server_only(user):
    user.run("add", "notes", "--no-verify", "--env", "API_KEY=st0red-value", "--", "run")
    shell = {"API_KEY": "from the shell"}
    assert started(user, args=["@{API_KEY}"], env=shell)["argv"][2:] == ["st0red-value"]
    assert started(user, "--project", user.project, args=["@{API_KEY}"], cwd=user.home)["argv"][2:] == ["st0red-value"]
    assert started(user, "--scope", "user", args=["@{API_KEY}"], env=shell)["argv"][2:] == ["from the shell"]
    assert started(user, "--name", "other", args=["@{API_KEY}"], env=shell)["argv"][2:] == ["from the shell"]


def test_a_value_saved_for_a_client_beats_a_default_but_not_the_environment(user):
    options = ["--client", "claude-desktop", "--no-verify", "--env", "X=${A}", "--env", "Y=${B}"]
    user.run("add", "notes", *options, "--", "run", env={"A": "saved", "B": "saved"})
    assert started(user, args=["@{A=default}", "@{B}"], env={"B": "shell"})["argv"][2:] == ["saved", "shell"]


def test_an_env_file_lies_between_the_environment_and_the_entry(user):
    user.write(".env", '\ufeff# Notes\r\nA=file\r\nexport B="two words" # Why\r\nC=file\r\nD=${A}\r\n')
    env = started(user, "--env-file", "@{.}/.env", "--env", "C=entry", env={"A": "shell"})["env"]
    assert [env[name] for name in "ABCD"] == ["file", "two words", "entry", "${A}"]


def test_a_file_and_a_command_give_their_trimmed_text(user):
    user.write("~/key", "from a file\n")
    record = started(user, args=["@{file ~/key}", "@{command echo from a command}"])
    assert record["argv"][2:] == ["from a file", "from a command"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], ""), (["--cwd", "other"], "other"), (["--scope", "user"], "sub"), (["--scope", "user", "--cwd", "@{.}"], "")],
)
def test_the_directory(user, options, expected):
    for folder in ("sub", "other"):
        user.path(folder).mkdir()
    assert started(user, *options, cwd=user.path("sub"))["cwd"] == str(user.project / expected)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--", "no-such-program"], 1, "command not found: no-such-program"),
        (["--cwd", "gone", "--", "true"], 1, "gone does not exist"),
        (["--env-file", "gone.env", "--", "true"], 1, "gone.env does not exist"),
        (["--", "echo", "@{command exit 3}"], 1, "`exit 3` failed"),
        (["--newer-option", "x", "--", "true"], 2, "does not understand its option --newer-option"),
        (["--"], 2, "a URL or a command"),
    ],
)
def test_a_failure_is_explained_off_the_protocols_stream(user, options, status, message):
    run = user.run("exec", "--name", "notes", *options, status=status)
    assert message in " ".join(run.stderr.split()) and not run.stdout


def test_it_becomes_the_server_and_leaves_no_signal_ignored(user):
    script = "echo $PPID; yes | head -1; exit 7"
    run = user.run("exec", "--name", "notes", "--", "sh", "-c", script, status=7)
    assert run.stdout.split() == [str(os.getpid()), "y"]
    assert not run.stderr  # Where SIGPIPE is ignored, `yes` complains of a broken pipe.


def test_a_simple_entry_starts_without_the_heavy_imports(user):
    user.run("add", "notes", "--no-verify", "--env", "API_KEY=st0red-value", "--", "run")
    command = [
        sys.executable,
        "-X",
        "importtime",
        BIN / "mcplumb",
        "exec",
        "--name",
        "notes",
        "--",
        "echo",
        "@{API_KEY}",
    ]
    done = subprocess.run(command, cwd=user.project, env=user.env, capture_output=True, text=True)
    assert done.stdout == "st0red-value\n"
    assert {"asyncio", "dotenv", "httpx", "keyring", "subprocess", "typer"}.isdisjoint(
        done.stderr.partition(" site\n")[2].split()
    )


@pytest.mark.parametrize("transport", ["http", "sse", "auto"])
def test_the_bridge_carries_messages_both_ways(user, transport):
    with serve(tools=["ask", "notify"], token="t0ken", stream=True) as server:
        url = server.url if transport == "http" else server.sse_url
        options = ["--url", url, "--transport", transport, "--header", "Authorization=Bearer @{TOKEN}"]
        with connected(user, *options, env={"TOKEN": "t0ken"}) as client:
            assert client.ask("tools/call", name="notify", arguments={"a": 1})["method"] == "notifications/progress"
            assert client.receive()["result"]["content"][0]["text"] == '{"a": 1}'

            question = client.ask("tools/call", name="ask")
            assert question["method"] == "elicitation/create"
            client.send(id=question["id"], result={"action": "decline"})
            assert client.receive()["result"]["content"][0]["text"] == '{"action": "decline"}'


@pytest.mark.parametrize(
    "options",
    [["--tool-exposure", "drop_*=hidden"], ["--exposure", "hidden", "--tool-exposure", "read=direct"]],
    ids=["deny", "allow"],
)
def test_a_hidden_tool_can_be_neither_listed_nor_called(user, options):
    with connected(user, *options, "--", *SERVER, "--tools", "read,drop_all") as client:
        assert [tool["name"] for tool in client.ask("tools/list")["result"]["tools"]] == ["read"]
        assert "error" in client.ask("tools/call", name="drop_all")
        assert "result" in client.ask("tools/call", name="read")
