import json
import shutil
import sys

import psutil
import pytest

from fixtures.servers.http_server import serve
from tests.user import SERVER


def test_a_server_that_answers_is_written_and_its_readers_are_named(user):
    user.write("~/.claude.json", {})
    run = user.run("add", "notes", "--env", "MODE=${MODE:-fast}", "--", *SERVER)
    entry = {"type": "stdio", "command": SERVER[0], "args": SERVER[1:], "env": {"MODE": "${MODE:-fast}"}}
    assert user.json(".mcp.json") == {"mcpServers": {"notes": entry}}
    assert "Wrote .mcp.json (read by Claude Code)\n" in run.stdout


def test_outside_a_project_it_goes_to_the_user_scope_and_says_that_no_client_reads_that(user):
    run = user.run("add", "notes", "--no-verify", "--", "notes", cwd=user.home)
    assert "notes" in user.json("~/.config/mcplumb/mcp.json")["mcpServers"]
    assert "mcp sync notes --to CLIENT" in run.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["pyhton", "x.py"], "Did you mean `python`?"),
        ([*SERVER, "--crash", "7"], "exited with code 7"),
        ([*SERVER, "${NOT_SET}"], "NOT_SET"),
    ],
)
def test_a_server_that_fails_writes_nothing(user, command, cause):
    assert cause in user.run("add", "bad", "--", *command, status=1).stderr
    assert user.files() == {}


def test_a_hang_writes_nothing_and_leaves_no_process(user, tmp_path):
    record = tmp_path / "record.json"
    run = user.run("add", "a", "--timeout", 2, "--", *SERVER, "--hang", "--children", "--record", record, status=1)
    assert "2 s" in run.stderr
    assert user.files() == {}
    seen = json.loads(record.read_text())
    running = {process.pid for process in psutil.process_iter(["status"]) if process.info["status"] != "zombie"}
    assert not running & {seen["pid"], *seen["children"]}


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_the_transport_that_answers_is_the_one_written(user, remote, transport):
    url = remote.url if transport == "http" else remote.sse_url
    user.run("add", "docs", "--url", url, "-H", "X-Team: a=b", "--bearer-token-env-var", "T", env={"T": "t0ken"})
    headers = {"X-Team": "a=b", "Authorization": "Bearer ${T}"}
    assert user.json(".mcp.json") == {"mcpServers": {"docs": {"type": transport, "url": url, "headers": headers}}}
    assert remote.requests[-1].headers["authorization"] == "Bearer t0ken"


def test_a_challenge_is_written_and_a_rejected_token_is_not(user):
    with serve(oauth=True) as open_to_all, serve(token="right") as strict:
        assert "mcp login docs" in user.run("add", "docs", "--url", open_to_all.url).stderr
        user.run("add", "other", "--url", strict.url, "--header", "Authorization=Bearer wrong", status=1)
    assert list(user.json(".mcp.json")["mcpServers"]) == ["docs"]


def test_a_name_that_is_taken_needs_force(user):
    user.run("add", "a", "--no-verify", "--env", "OLD=1", "--", "old")
    assert "--force" in user.run("add", "a", "--no-verify", "--", "new", status=1).stderr
    user.run("add", "a", "--no-verify", "--force", "--", "new")
    assert user.json(".mcp.json")["mcpServers"]["a"] == {"type": "stdio", "command": "new"}


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_relative_path_means_the_file_that_the_user_saw(user, scope):
    user.path("tools").mkdir()
    shutil.copy(SERVER[1], user.path("tools/server.py"))
    user.run("add", "a", "--scope", scope, "--", sys.executable, "server.py", "--db=./new.db", cwd=user.path("tools"))
    folder = "./tools" if scope == "project" else user.path("tools")
    assert user.run("get", "a", "--json").json["entry"]["args"] == [f"{folder}/server.py", f"--db={folder}/new.db"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["a"],
        ["a", "npx", "-y", "server"],
        ["a b", "--", "x"],
        ["a", "--url", "ftp://127.0.0.1/"],
        ["a", "--url", "http://127.0.0.1:9/", "--", "x"],
        ["a", "--url", "http://127.0.0.1:9/", "--env", "A=b"],
        ["a", "--url", "http://127.0.0.1:9/", "--header", "A=b\r\nC: d"],
        ["a", "--transport", "http", "--", "x"],
        ["a", "--env", "no-equals", "--", "x"],
        ["a", "--tool-exposure", "x=sometimes", "--", "x"],
        ["a", "--client", "codx", "--", "x"],
    ],
)
def test_wrong_usage_exits_2(user, arguments):
    user.run("add", "--no-verify", *arguments, status=2)
    assert user.files() == {}


def test_our_own_advice_is_not_taken_for_a_secret(user):
    assert "--env takes KEY=VALUE." in user.run("add", "a", "--env", "oops", "--", "x", status=2).stderr
