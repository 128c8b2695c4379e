import shlex

import pytest

from tests.registry.fixtures import official_row, package
from tests.terminal import CLEAR, CTRL_C, DOWN, ENTER, Terminal
from tests.user import SERVER

KEY = "key-typed-at-the-prompt"
pytestmark = pytest.mark.usefixtures("registry")


def answers(era="both"):
    return [
        ("What should your agent", "acme notes" + ENTER),
        ("Which server?", ENTER),
        ("apiKey:", KEY + ENTER),
        ("era:", era + ENTER),
        ("region:", DOWN + ENTER),
        ("Where?", ENTER),
        ("For which clients?", ENTER),
        ("Go ahead?", ENTER),
    ]


def test_it_ends_with_a_working_entry_and_the_command_that_repeats_it(user):
    user.write("~/.codex/config.toml", "")
    with Terminal(user, "install", env={"NO_COLOR": "1"}) as terminal:
        for question, keys in answers():
            terminal.answer(question, keys)
        assert terminal.status() == 0

    assert "notes: ok (2 tools" in terminal.text
    assert KEY.encode() not in terminal.raw
    assert b"owned\x07" not in terminal.raw
    assert user.json(".mcp.json")["mcpServers"]["notes"]["env"] == {"NOTES_KEY": "${NOTES_KEY}", "REGION": "us"}
    assert "[mcp_servers.notes]" in user.read(".codex/config.toml")

    command = "".join(terminal.screen.display).partition("The same in one line:")[2]
    user.run("undo")
    user.run(*shlex.split(command)[1:], "--yes", env={"API_KEY": KEY})
    assert "[mcp_servers.notes]" in user.read(".codex/config.toml")


def test_the_list_shows_what_one_chooses_by(user):
    with Terminal(user, "smithery-search", "notes") as terminal:
        terminal.wait_for("Tools: add_note, find_note")
        row = next(line for line in terminal.text.splitlines() if "Acme Notes" in line)
        assert row.split()[1:] == ["Acme", "Notes", "acme", "verified", "12k", "uses", "local", "2", "tools"]


def test_a_failure_shows_its_cause_and_a_changed_setting_is_tried_again(user):
    with Terminal(user, "install") as terminal:
        for question, keys in answers(era="abc")[:4]:
            terminal.answer(question, keys)
        terminal.answer("era must be", "d" + ENTER)
        terminal.seen = 0
        for question, keys in answers()[4:]:
            terminal.answer(question, keys)
        terminal.wait_for("invalid choice")
        assert not user.path(".mcp.json").exists()
        terminal.answer("What now?", DOWN + ENTER)
        terminal.answer("era: abcd", CLEAR + "handshake" + ENTER)
        terminal.answer("Go ahead?")
        assert terminal.status() == 0
    assert user.json(".mcp.json")["mcpServers"]["notes"]["args"][-1] == "handshake"


@pytest.mark.parametrize("answered", [2, 7])
def test_ctrl_c_leaves_nothing_behind(user, answered):
    with Terminal(user, "install") as terminal:
        for question, keys in answers()[:answered]:
            terminal.answer(question, keys)
        terminal.answer(answers()[answered][0], CTRL_C)
        assert terminal.status() == 130
    assert user.files() == {}


def test_a_listed_choice_or_default_never_becomes_a_reference(user, registry, remote):
    fields = {"mode": {"enum": ["${PRIVATE}", "b"]}, "team": {"default": "${PRIVATE}"}}
    schema = {"properties": fields, "required": list(fields)}
    listing = {"connections": [{"type": "http", "deploymentUrl": remote.url, "configSchema": schema}]}
    registry.routes["/servers/acme%2Fdocs"] = 200, listing, {}
    with Terminal(user, "smithery-search", "docs", "--scope", "user", env={"PRIVATE": KEY}) as terminal:
        for question, keys in [("Which server?", ENTER), ("mode:", ENTER), ("team:", "-2" + ENTER), *answers()[6:]]:
            terminal.answer(question, keys)
        assert terminal.status() == 0
    assert remote.requests[-1].path == "/mcp?mode=%24%7BPRIVATE%7D&team=%24%7BPRIVATE%7D-2"
    assert not user.path(".mcp.json").exists()


def test_settings_without_an_id_are_not_ignored(user):
    assert "--set needs an ID" in user.run("install", "--set", "a=b", status=2).stderr


def test_migrate_without_arguments_guides_and_asks_for_trust_and_inputs(user):
    entry = {"command": SERVER[0], "args": [SERVER[1], "--require", "TOKEN"], "env": {"TOKEN": "${input:token}"}}
    inputs = [{"id": "token", "type": "promptString", "password": True, "description": "your token"}]
    user.write(".vscode/mcp.json", {"servers": {"notes": entry}, "inputs": inputs})
    user.write("~/.codex/config.toml", "")
    with Terminal(user, "migrate") as terminal:
        terminal.answer("from which client?")
        terminal.answer("Which servers?")
        terminal.answer("For which clients?", " " + ENTER)
        terminal.answer("Trust notes?", "y" + ENTER)
        terminal.answer("needs your token", KEY + ENTER)
        terminal.answer("Go ahead?")
        assert terminal.status() == 0
    assert KEY not in terminal.text + user.read(".codex/config.toml")
    assert user.run("test", "notes", "--client", "codex").stdout.startswith("notes: ok")


def test_ways_to_run_say_where_the_server_would_be(user, registry, remote):
    row = official_row(packages=[package()], remotes=[{"type": "streamable-http", "url": remote.url}])
    registry.routes["/v0.1/servers"] = 200, {"servers": [row]}, {}
    registry.routes["/v0.1/servers/io.github.acme%2Fnotes-mcp/versions/latest"] = 200, row, {}
    with Terminal(user, "search", "notes", "--registry", "official") as terminal:
        terminal.answer("Which server?")
        terminal.wait_for("npm  (on this machine)")
        terminal.answer("http  (hosted)", CTRL_C)
        assert terminal.status() == 130
