"""The first release knew of no project file for Antigravity, and put a project's servers in the user's."""

import hashlib
import json

import pytest

from tests.state.machines import Machine
from tests.user import BIN

OLD, NEW = "~/.gemini/config/mcp_config.json", ".agents/mcp_config.json"
URL = "http://127.0.0.1:9/mcp"
TOKEN = "planted-0123456789abc"


@pytest.fixture
def me(tmp_path):
    """Has what that release wrote for `api`, which has a stored secret, and for `far`. `own` is the user's own."""
    me = Machine(tmp_path.resolve())
    me.add("api", "-e", f"API_TOKEN={TOKEN}")
    me.run("add", "far", "--url", URL, "--transport", "http", "--no-verify")
    me.write(".mcp.json", {"mcpServers": me.json(".mcp.json")["mcpServers"]})

    where = ["--project", str(me.project), "--cwd", str(me.project)]
    arguments = ["exec", "--name", "api", *where, "--env", "API_TOKEN=@{API_TOKEN}", "--", "witness", "api"]
    copies = {"api": {"command": str(BIN / "mcplumb"), "args": arguments}, "far": {"serverUrl": URL}}
    me.write(OLD, {"mcpServers": copies | {"own": {"command": "witness"}}})
    slots = {name: old_digest(raw) for name, raw in copies.items()}
    me.write("~/.local/state/mcplumb/copies.json", {str(me.project): {"project": {"antigravity": slots}}})
    return me


def old_digest(raw):
    return hashlib.sha256(json.dumps([raw, False], sort_keys=True).encode()).hexdigest()[:16]


@pytest.mark.parametrize("after_a_change_elsewhere", [False, True])
def test_sync_moves_the_copies_and_undo_moves_them_back(me, after_a_change_elsewhere):
    if after_a_change_elsewhere:
        me.add("mine", "-s", "user")
    before = me.configs()

    me.sync("--no-verify")

    assert list(me.json(OLD)["mcpServers"]) == ["own"]
    moved = me.json(NEW)["mcpServers"]
    assert (moved["api"]["command"], moved["far"]) == ("mcplumb", {"serverUrl": URL})
    assert str(me.project) not in me.read(NEW)
    me.run("sync", "--check")
    me.run("undo")
    assert me.configs() == before


def test_a_copy_that_was_edited_stays(me):
    me.write(OLD, me.read(OLD).replace('/mcp"', '/edited"'))
    me.sync("--no-verify")
    assert list(me.json(OLD)["mcpServers"]) == ["far", "own"]
