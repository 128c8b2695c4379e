"""`mcp install TEXT`, from the paste to what the client runs."""

import json
import shlex
import zipfile

import pytest

from fixtures.servers.http_server import serve
from tests.terminal import ENTER, Terminal
from tests.user import SERVER

KEY = "typed-by-the-user-4242"
COMMAND = shlex.join([*SERVER, "--require", "NOTES_KEY"])
ADD_LINE = f"claude mcp add --scope user notes -e NOTES_KEY=YOUR_API_KEY -e TEAM='<your team>' -- {COMMAND}"


def stored(user):
    return b"".join(user.files().values()).decode(errors="replace")


def test_an_add_line_is_installed_where_we_say(user):
    run = user.run("install", ADD_LINE, "--set", f"NOTES_KEY={KEY}", "--set", "team=blue", "--client", "codex", "-y")
    assert "Read as Claude Code's add line: notes." in run.stderr
    assert "notes: ok" in run.output
    assert user.json(".mcp.json")["mcpServers"]["notes"]["env"] == {"NOTES_KEY": "${NOTES_KEY}", "TEAM": "blue"}
    assert KEY not in run.output + user.read(".mcp.json") + user.read(".codex/config.toml")
    assert user.run("test", "notes", "--client", "codex").stdout.startswith("notes: ok")


def test_a_placeholder_without_an_answer_is_named_and_never_stored(user):
    run = user.run("install", "-", "--yes", stdin=ADD_LINE)
    assert "mcp secret set notes NOTES_KEY" in run.stderr
    assert user.json(".mcp.json")["mcpServers"]["notes"]["env"] == {"NOTES_KEY": "${NOTES_KEY}", "TEAM": "${TEAM}"}
    assert "YOUR_API_KEY" not in stored(user)
    assert "your team" not in stored(user)
    user.run("secret", "set", "notes", "NOTES_KEY", stdin=KEY, env={"TEAM": "blue"})
    assert user.run("test", "notes", env={"TEAM": "blue"}).stdout.startswith("notes: ok")


def test_a_url_gets_its_answer_and_a_handshake(user):
    with serve() as remote:
        user.run("install", f"{remote.url}?team=<your team>", "a&b", "--name", "docs", "--yes")
    assert remote.requests[-1].path == "/mcp?team=a%26b"
    assert user.json(".mcp.json")["mcpServers"]["docs"] == {"type": "http", "url": f"{remote.url}?team=a%26b"}


def test_a_hosted_server_says_who_receives_the_data(user):
    assert "mcp.notes.invalid will receive" in user.run("install", "https://mcp.notes.invalid/mcp", "--dry-run").stderr


def test_nothing_pasted_runs_without_consent_or_reaches_a_shell(user):
    line = f"{COMMAND} --tools $(touch ran)"
    assert "--yes" in user.run("install", line, status=2).stderr
    assert user.files() == {}
    user.run("install", line, "--yes")
    assert not user.path("ran").exists()


def test_a_pasted_server_that_fails_is_not_written(user):
    user.run("install", COMMAND, "--yes", status=1)
    assert not user.path(".mcp.json").exists()


def test_a_key_that_was_filled_in_before_pasting_stays_out_of_the_project_and_the_output(user):
    token = "ghp_" + "a1B2" * 9
    run = user.run("install", f"env NOTES_KEY={token} {COMMAND}", "--yes")
    assert token not in run.output + user.read(".mcp.json")
    assert token not in user.run("install", f"env NOTES_KEY={token} {COMMAND} | cat", status=1).output


def test_servers_that_share_a_variable_can_be_given_different_values(user):
    entry = {"command": SERVER[0], "args": SERVER[1:], "env": {"TEAM": "<team>"}}
    snippet = json.dumps({"mcpServers": {"a": entry, "b": entry}})
    user.run("install", snippet, "--set", "TEAM=blue", "--set", "b.TEAM=red", "--yes")
    assert [entry["env"]["TEAM"] for entry in user.json(".mcp.json")["mcpServers"].values()] == ["blue", "red"]


def test_a_command_without_quotes(user):
    assert "put -- before it" in user.run("install", "npx", "-y", "notes", status=2).stderr
    user.run("install", "--yes", "--name", "notes", "--", *SERVER, "--tools", "a")
    assert user.json(".mcp.json")["mcpServers"]["notes"]["args"] == [*SERVER[1:], "--tools", "a"]


@pytest.mark.parametrize("command", ["install", "import"])
def test_a_piped_snippet_is_asked_about_on_the_terminal(user, command):
    user.write("line", ADD_LINE)
    with Terminal(user, "-c", f"cat line | mcp {command} -", program="/bin/sh") as terminal:
        terminal.answer("NOTES_KEY:", KEY + ENTER)
        terminal.wait_for("The instructions have <your team>")
        terminal.answer("TEAM:", "blue" + ENTER)
        terminal.answer("Go ahead?")
        assert terminal.status() == 0
    assert "notes: ok" in terminal.text
    assert KEY.encode() not in terminal.raw


def test_cursors_command_in_one_string_is_checked_as_cursor_runs_it(user):
    user.write("~/.cursor/mcp.json", {"mcpServers": {"notes": {"command": shlex.join(SERVER)}}})
    assert user.run("test", "notes", "--client", "cursor").stdout.startswith("notes: ok")
    user.run("import", "--from", "cursor", "--scope", "project", "--yes")
    assert user.json(".mcp.json")["mcpServers"]["notes"]["args"] == SERVER[1:]


def test_import_fills_a_files_placeholders_as_install_does(user):
    entry = {"command": SERVER[0], "args": [SERVER[1], "--tools", "path/to/x"], "env": {"KEY": "nt_****"}}
    user.write("team.json", {"mcpServers": {"notes": entry, "broken": {"args": []}}})
    run = user.run("import", "team.json", "--set", "tools=./a", "--set", f"KEY={KEY}", "--yes", status=1)
    assert "neither a command nor a url" in run.stderr
    notes = user.json(".mcp.json")["mcpServers"]["notes"]
    assert (notes["args"][-1], notes["env"]) == ("./a", {"KEY": "${KEY}"})
    assert "does not exist" in user.run("import", "taem.json", status=1).stderr


def test_import_takes_a_bundle(user):
    server = {"type": "binary", "entry_point": "a", "mcp_config": {"command": SERVER[0], "args": SERVER[1:]}}
    with zipfile.ZipFile(user.path("notes.mcpb"), "w") as bundle:
        bundle.writestr("manifest.json", json.dumps({"name": "notes", "version": "1.0.0", "server": server}))
    assert "notes: ok" in user.run("import", "notes.mcpb", "--yes").output


def test_a_pasted_secret_is_stored_in_user_scope_too(user):
    user.run("install", f"NOTES_KEY={KEY} {COMMAND}", "--scope", "user", "--yes")
    assert KEY not in user.read("~/.config/mcplumb/mcp.json")
