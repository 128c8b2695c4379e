import json
import shlex

import pytest

from fixtures.servers.http_server import serve
from tests.registry.fixtures import official_row, package
from tests.terminal import CLEAR, CTRL_C, DOWN, ENTER, ESC, Terminal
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


def test_no_setting_is_blamed_for_a_variable_that_a_client_withholds(user):
    user.write("~/.codex/config.toml", "")
    server = {"command": SERVER[0], "args": [SERVER[1], "--require", "MIRROR"], "env": {"API_KEY": "<your-key>"}}
    with Terminal(user, "install", env={"MIRROR": "near"}) as terminal:
        terminal.answer("What should your agent", json.dumps({"mcpServers": {"notes": server}}) + ENTER)
        terminal.answer("API_KEY:", KEY + ENTER)
        for question, keys in answers()[5:]:
            terminal.answer(question, keys)
        terminal.wait_for("Codex withholds MIRROR")
        terminal.answer("What now?")
        terminal.answer("Where?", CTRL_C)
        assert terminal.status() == 130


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


def again(terminal, question, keys):
    """Answer a question that is asked on the last lines of the screen, whatever stands above them."""
    terminal.wait_until(
        lambda: question in "".join(terminal.text.splitlines()[-1:]) or is_open_list(terminal, question)
    )
    terminal.process.send(keys)


def is_open_list(terminal, question):
    return f"{question} (" in terminal.text


def test_esc_goes_back_and_earlier_answers_are_kept(user):
    with Terminal(user, "install") as terminal:
        for question, keys in answers(era="handshake")[:5]:
            terminal.answer(question, keys)
        for question in ("Where?", "region:", "era: handshake"):
            again(terminal, question, ESC)
        again(terminal, "apiKey (enter keeps it):", ENTER)
        again(terminal, "era: handshake", CLEAR + "both" + ENTER)
        for question in ("region:", "Where?", "For which clients?"):
            again(terminal, question, ENTER)
        again(terminal, "Go ahead?", ESC)
        for question in ("For which clients?", "Go ahead?"):
            again(terminal, question, ENTER)
        assert terminal.status() == 0
    entry = user.json(".mcp.json")["mcpServers"]["notes"]
    assert (entry["args"][-1], entry["env"]["REGION"]) == ("both", "us")


def test_esc_at_the_first_question_leaves(user):
    with Terminal(user, "install") as terminal:
        terminal.answer(*answers()[0])
        again(terminal, "Which server?", ESC)
        again(terminal, "able to do? acme notes", ESC)
        assert terminal.status() == 130


@pytest.mark.parametrize("marks", [("\x1b[200~", "\x1b[201~"), ("", "")])
def test_a_snippet_can_be_pasted_at_the_first_question(user, marks):
    entry = {"command": SERVER[0], "args": [SERVER[1], "--require", "KEY"], "env": {"KEY": "<your key>"}}
    snippet = json.dumps({"mcpServers": {"mine": entry}}, indent=2).replace("\n", ENTER)
    with Terminal(user, "install") as terminal:
        terminal.answer("What should your agent", snippet.join(marks) + ENTER)
        for question, keys in [("KEY:", KEY + ENTER), *answers()[5:]]:
            terminal.answer(question, keys)
        assert terminal.status() == 0
    assert "Read as a config snippet: mine." in terminal.text
    assert user.run("test", "mine").stdout.startswith("mine: ok")


def test_clients_that_are_not_here_share_a_row(user):
    user.write("~/.codex/config.toml", "")
    with Terminal(user, "install") as terminal:
        for question, keys in [("What should your agent", shlex.join(SERVER) + ENTER), ("Where?", ENTER)]:
            terminal.answer(question, keys)
        terminal.wait_for("not found here")
        assert "Cursor" not in terminal.text
        terminal.process.send(DOWN + " " + ENTER)
        again(terminal, "Which others?", DOWN * 2 + " " + ENTER)
        again(terminal, "Go ahead?", ENTER)
        assert terminal.status() == 0
    assert user.path(".codex/config.toml").exists()
    assert "Which others? OpenCode" in terminal.text
    assert "stdio_server" in user.read("opencode.json")


def test_a_server_that_offers_nothing_is_questioned(user):
    with serve(tools=[]) as empty, Terminal(user, "install") as terminal:
        for question, keys in [("What should your agent", empty.url + ENTER), *answers()[5:]]:
            terminal.answer(question, keys)
        terminal.answer("offers no tools")
        terminal.answer("What now?")
        terminal.answer("What should your agent", CTRL_C)
        assert terminal.status() == 130
    assert not user.path(".mcp.json").exists()


def test_rows_that_look_alike_differ_and_a_hosted_one_names_its_host(user, registry):
    schema = {"properties": {"lang": {"type": "string", "description": "The language of the results."}}}
    connection = {"type": "http", "deploymentUrl": "https://host.invalid/mcp", "configSchema": schema}
    rows = [
        {"qualifiedName": f"acme/{name}", "displayName": title, "remote": True, "connections": [connection]}
        for name, title in [("wiki", "Wiki"), ("wiki-2", "wiki MCP")]
    ]
    registry.routes["/servers"] = 200, {"servers": rows}, {}
    for row in rows:
        registry.routes[f"/servers/{row['qualifiedName'].replace('/', '%2F')}"] = 200, row, {}
    with Terminal(user, "smithery-search", "wiki") as terminal:
        terminal.wait_for("smithery:acme/wiki-2 ")
        terminal.wait_for("Your data goes to: host.invalid, acme")
        terminal.seen = 0
        terminal.process.send(ENTER)
        terminal.wait_for("host.invalid will receive")
        terminal.answer("lang  The language of the results.", CTRL_C)
        assert terminal.status() == 130


def test_an_empty_answer_browses_the_built_in_servers(user):
    with Terminal(user, "install", rows=24) as terminal:
        terminal.answer("What should your agent")
        terminal.wait_until(lambda: terminal.text.count("built in") > 15)
        assert ": " in terminal.text.splitlines()[-1]


@pytest.mark.parametrize("lock", [ENTER, "y" + ENTER])
def test_enter_throughout_chooses_the_built_in_server_that_fits(user, lock):
    with Terminal(user, "install", "--dry-run") as terminal:
        terminal.answer("What should your agent", "read and write my files" + ENTER)
        for question, keys in [
            ("Which server?", ENTER),
            ("folders:", "." + ENTER),
            ("Another?", ENTER),
            *answers()[5:7],
            ("Lock it", lock),
        ]:
            terminal.answer(question, keys)
        assert terminal.status() == 0
    assert "builtin:filesystem" in terminal.text
    assert ("mcp.lock" in terminal.text) == ("--lock" in terminal.text) == (lock != ENTER)
