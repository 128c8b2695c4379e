"""What each client is given on Windows and macOS, planned here for a machine that says it is one."""

import pytest

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.host import Host
from mcplumb_installer.planning import conditions, notes
from mcplumb_installer.planning.routes import Copy

IN_HOME = DIALECT.read({"command": "files", "args": ["${HOME}/x"]})


def translation(user, platform, client_id, scope, server):
    env = {name: text for name, text in user.env.items() if name != "HOME"}
    host = Host(user.project, home=user.home, env=env, platform=platform)
    client = CLIENTS[client_id]
    place, owner = client.place(host, scope), host.owner(scope, "a")
    made = Translator(host, client, place).translate(owner, server, {})
    copy = Copy(host, owner, client, place, "a", None, server, {})
    return made, [note.text for note in notes.on_entry(copy, made)]


@pytest.mark.parametrize(
    ("client", "needs_launcher"), [("claude-code", True), ("gemini", True), ("cursor", False), ("pi", False)]
)
def test_on_windows_the_launcher_supplies_a_home_folder_that_the_client_has_no_word_for(user, client, needs_launcher):
    assert translation(user, "win32", client, "user", IN_HOME)[0].launcher_for == ["the home folder"] * needs_launcher
    assert translation(user, "linux", client, "user", IN_HOME)[0].launcher_for == []


def test_a_tracked_copy_is_the_same_on_windows_and_says_what_it_needs_there(user):
    on_windows, said = translation(user, "win32", "gemini", "project", IN_HOME)
    assert on_windows.raw == translation(user, "linux", "gemini", "project", IN_HOME)[0].raw
    assert any("Windows does not set HOME" in text for text in said)


@pytest.mark.parametrize(("platform", "is_there"), [("linux", True), ("darwin", False)])
def test_a_desktop_app_on_macos_has_no_usr_local_bin(user, platform, is_there):
    host = Host(user.project, home=user.home, env=user.env, platform=platform)
    path = conditions.inherited(host, CLIENTS["claude-desktop"])["PATH"]
    assert ("/usr/local/bin" in path.split(":")) == is_there


@pytest.mark.parametrize(
    ("scope", "typed", "saved"),
    [
        ("project", "cmd /c npx -y notes", "npx -y notes"),
        ("project", "npx.cmd -y notes", "npx -y notes"),
        ("project", "cmd /c npx -y notes %TEMP%", "cmd /c npx -y notes %TEMP%"),
        ("user", "cmd /c npx -y notes", "cmd /c npx -y notes"),
    ],
)
def test_a_projects_entry_loses_what_only_windows_can_run(user, scope, typed, saved):
    user.run("add", "a", "-s", scope, "--no-verify", "--", *typed.split())
    entry = user.run("get", "a", "--json").json["entry"]
    assert [entry["command"], *entry["args"]] == saved.split()


def test_an_imported_entry_is_still_in_step_with_its_wrapped_original(user):
    user.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": "npx.cmd", "args": ["-y", "notes"]}}})
    user.run("trust", "--yes")
    user.run("import", "--from", "cursor", "-s", "project", "--no-verify", "--yes")
    assert user.json(".mcp.json")["mcpServers"]["a"]["command"] == "npx"
    user.run("sync", "--to", "cursor", "--no-verify", "--yes")
    user.run("sync", "--check")
