"""Servers end with whatever stands in front of them, and many of them fit within the limit on open files."""

import os
import signal
import subprocess

import pytest

from fixtures.gateway.client import Client
from tests.user import BIN, SERVER
from tests.verifier.peers import eventually, survivors


@pytest.mark.parametrize("kill", [os.killpg, os.kill])
@pytest.mark.parametrize("front", ["gateway", "launcher"])
def test_a_server_that_outlasts_its_input_dies_when_its_front_is_killed(site, user, front, kill):
    record = user.path("~/record.json")
    # The shell becomes a sleeper once the server has seen the end of its input.
    script = f"""echo '{{"pid": '$$'}}' > {record}; trap '' TERM; "$@"; exec sleep 120"""
    words = ["sh", "-c", script, "sh", *SERVER]
    site.configure({"a": {"command": words[0], "args": words[1:]}})
    arguments = (
        ["serve"] if front == "gateway" else ["exec", "--name", "a", "--tool-exposure", "x=hidden", "--", *words]
    )
    client = Client([BIN / "mcp", *arguments], cwd=user.project, env=user.env, start_new_session=True)
    client.call("mcp__a__echo" if front == "gateway" else "echo")
    assert survivors(record)
    kill(client.process.pid, signal.SIGKILL)
    eventually(lambda: not survivors(record), 10)
    client.close()


@pytest.mark.parametrize("command", ["list", "tools"])
def test_forty_servers_are_checked_with_a_hundred_open_files(site, user, command):
    site.configure({f"s{number}": site.entry(f"s{number}", ["echo"]) for number in range(40)})
    limited = ["sh", "-c", 'ulimit -n 100; exec "$@"', "sh", BIN / "mcp", command]
    done = subprocess.run(limited, cwd=user.project, env=user.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(site.starts(f"s{number}") for number in range(40))
