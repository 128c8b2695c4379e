"""What people come for, from a search to an undo, judged by what each client then starts."""

import json
import sys
from pathlib import Path

import pytest

from fixtures.gateway.client import Client
from tests.commands.conftest import registry, remote  # noqa: F401
from tests.user import FIXTURES

WITNESS = [sys.executable, "-S", str(FIXTURES / "servers" / "witness.py")]
DESKTOP = "~/AppData/Roaming/Claude/claude_desktop_config.json"
# All that a client on the TypeScript SDK hands to a server.
PASSED_ON = ("APPDATA", "LOCALAPPDATA", "PATH", "SYSTEMROOT", "TEMP", "USERPROFILE")


def started(user, entry, cwd=None):
    """A client's connection to an entry that has no references."""
    env = {name: user.env[name] for name in PASSED_ON} | entry.get("env", {})
    return Client([entry["command"], *entry["args"]], cwd=cwd or user.home, env=env)


@pytest.mark.usefixtures("registry")
def test_search_install_migrate_serve_and_undo(user):
    assert "acme/notes" in user.run("search", "notes").stdout

    answers = ["--set", "apiKey=sk-0123456789abcdef", "--set", "era=handshake", "--set", "region=eu"]
    user.run("install", "acme/notes", *answers, "-s", "user", "--client", "claude-desktop", "--yes")
    assert "sk-0123456789abcdef" not in user.read(DESKTOP)
    with started(user, user.json(DESKTOP)["mcpServers"]["notes"]) as server:
        assert set(server.tools()) == {"add_note", "find_note"}

    user.run("migrate", "--from", "claude-desktop", "--to", "cursor", "--yes")
    migrated = user.read("~/.cursor/mcp.json")
    with started(user, json.loads(migrated)["mcpServers"]["notes"]) as server:
        assert server.value("add_note", text="é") == {"text": "é"}

    user.run("sync", "--gateway", "--to", "cursor", "-s", "user", "--yes")
    with started(user, user.json("~/.cursor/mcp.json")["mcpServers"]["mcplumb"]) as gateway:
        assert gateway.value("tool_search", query="find")["tools"][0]["name"] == "mcp__notes__find_note"
        code = 'text(JSON.parse((await tools.mcp__notes__add_note({text: "日本語"})).content[0].text).text)'
        assert gateway.text("codemode", code=code).endswith("日本語")

    user.run("undo")
    assert user.read("~/.cursor/mcp.json") == migrated


def test_a_remote_server_reaches_claude_desktop_through_the_launcher(user, remote):  # noqa: F811
    user.run("add", "r", "-s", "user", "--client", "claude-desktop", "--url", remote.url)
    with started(user, user.json(DESKTOP)["mcpServers"]["r"]) as server:
        assert set(server.tools()) == {"search_docs"}


def test_paths_in_a_projects_file_hold_on_other_systems(user, npx):
    user.write("tools/run.cmd", npx.read_text())
    user.write("tools/data/x.db", "")
    user.run("add", "a", "--no-verify", "--", r".\run.cmd", r"data\x.db", r"--in=..\y", r"~\z", cwd=user.path("tools"))
    user.run("add", "b", "--", r".\tools\run.cmd", r".\d+")
    servers = user.json(".mcp.json")["mcpServers"]
    assert servers["a"]["command"] == servers["b"]["command"] == "./tools/run.cmd"
    assert servers["a"]["args"] == ["./tools/data/x.db", "--in=./y", "${HOME}/z"]
    assert servers["b"]["args"] == [r".\d+"]


def test_a_relative_program_in_a_users_entry_is_anchored(user, npx):
    script = user.write("run.cmd", npx.read_text())
    user.run("add", "a", "-s", "user", "--", "./run.cmd")
    assert user.json("~/AppData/Local/mcplumb/mcp.json")["mcpServers"]["a"]["command"] == str(script)


def claude_codes_stand_in(user, name):
    (project,) = user.json("~/.claude.json")["projects"].values()
    return project["mcpServers"][name]


def test_claude_code_can_start_a_team_mates_entry_that_has_npx_and_the_home_folder(user, npx):
    user.write("~/.claude.json", {})
    record = user.path("~/record.json")
    entry = {"type": "stdio", "command": "npx", "args": ["--record", "${HOME}/record.json", "a&b"]}
    shared = user.write(".mcp.json", {"mcpServers": {"files": entry}}).read_bytes()
    user.run("trust", "--yes")
    user.run("sync", "--to", "claude-code", "--yes")
    assert user.path(".mcp.json").read_bytes() == shared
    record.unlink(missing_ok=True)
    with started(user, claude_codes_stand_in(user, "files"), cwd=user.project):
        assert json.loads(record.read_text())["argv"][-1] == "a&b"


def test_a_built_in_server_for_a_folder_at_home_starts_in_claude_code(user, npx):
    user.write("~/.claude.json", {})
    user.write("~/x/notes.txt", "")
    npx.write_text(f'@"{WITNESS[0]}" -S "{WITNESS[2]}" %*\n')
    user.run("install", "filesystem", "~/x", "--yes")
    assert user.json(".mcp.json")["mcpServers"]["filesystem"]["args"][-1] == "${HOME}/x"
    with started(user, claude_codes_stand_in(user, "filesystem"), cwd=user.project) as server:
        assert Path(server.value("launch")["argv"][-1]) == user.path("~/x")


def test_a_variable_of_this_shell_reaches_a_server_in_claude_desktop(user):
    options = ["-s", "user", "--client", "claude-desktop", "--env", "REGION=${MY_REGION}", "--yes"]
    user.run("add", "a", *options, "--", *WITNESS, env={"MY_REGION": "eu"})
    with started(user, user.json(DESKTOP)["mcpServers"]["a"]) as server:
        assert server.value("launch")["env"]["REGION"] == "eu"
