import tomllib

import pytest

from tests.user import SERVER


def status(user, name, **options):
    return user.run("get", name, "--json", **options).json["status"]


def test_disable_and_enable_reach_the_copies_and_keep_the_entry(user):
    user.run("add", "a", "--no-verify", "--client", "codex", "--", *SERVER)
    before = user.json(".mcp.json")
    user.run("disable", "a")
    assert user.json(".mcp.json")["mcpServers"] == {}
    assert tomllib.loads(user.read(".codex/config.toml"))["mcp_servers"]["a"]["enabled"] is False
    assert "warning" not in user.run("enable", "a").stderr
    assert user.json(".mcp.json") == before
    assert "enabled" not in user.read(".codex/config.toml")


def test_enable_verifies_first(user):
    user.run("add", "a", "--no-verify", "--", *SERVER, "--crash")
    user.run("disable", "a")
    user.run("enable", "a", status=1)
    assert status(user, "a") == "disabled"


def test_a_user_server_can_be_off_in_one_project(user):
    user.run("add", "a", "--scope", "user", "--no-verify", "--", *SERVER)
    user.run("disable", "a", "-l")
    assert (status(user, "a"), status(user, "a", cwd=user.home)) == ("disabled", "unchecked")
    assert not user.path(".mcp.json").exists()
    user.run("enable", "a")
    assert status(user, "a") == "unchecked"


def test_remove_takes_the_copies_and_secrets_and_undo_brings_them_back(user):
    user.run("add", "a", "--env", "API_KEY=k-123456", "--client", "cursor", "--", *SERVER, "--require", "API_KEY")
    user.run("remove", "a")
    assert user.json(".cursor/mcp.json") == user.json(".mcp.json") == {"mcpServers": {}}
    assert user.run("secret", "list", "--json").json["secrets"][0]["removed"]
    user.run("undo")
    user.run("test", "a", "--client", "cursor")


def test_remove_from_one_client_leaves_the_rest(user):
    user.run("add", "a", "--no-verify", "--client", "cursor", "--client", "gemini", "--", "x")
    user.run("remove", "a", "--client", "cursor")
    assert user.json(".cursor/mcp.json") == {"mcpServers": {}}
    assert "a" in user.json(".gemini/settings.json")["mcpServers"].keys() & user.json(".mcp.json")["mcpServers"].keys()


def test_a_stored_secret_beats_the_environment_for_its_own_server_alone(user, tmp_path):
    for name in "ab":
        user.run("add", name, "--no-verify", "--env", "K=${KEY}", "--", *SERVER, "--record", tmp_path / name)
    user.run("secret", "set", "a", "KEY", stdin="stored-value\r\n")
    user.run("list", env={"KEY": "from-environment"})
    assert '"K": "stored-value"' in (tmp_path / "a").read_text()
    assert '"K": "from-environment"' in (tmp_path / "b").read_text()
    user.run("secret", "set", "a", "KEY", stdin="another")
    user.run("secret", "remove", "a", "KEY")
    assert not any(b"stored-value" in content for content in user.files().values())


def test_being_off_in_one_project_does_not_make_a_copy_look_edited(user):
    user.run("add", "a", "--scope", "user", "--client", "claude-code", "--no-verify", "--", "x")
    user.run("disable", "a", "-l")
    user.run("disable", "a", "--scope", "user")
    assert user.json("~/.claude.json")["mcpServers"] == {}
    user.run("remove", "a")
    assert '"a"' not in user.read("~/.claude.json")


def test_removing_from_claude_code_takes_no_other_clients_copy(user):
    user.run("add", "a", "--no-verify", "--env", "API_KEY=k-123456", "--client", "claude-code,codex", "--", "x")
    before = user.files()
    assert "Codex" in user.run("remove", "a", "--client", "claude-code", status=1).stderr
    assert user.files() == before
    user.run("remove", "a", "--client", "codex")
    user.run("remove", "a", "--client", "claude-code")
    assert '"a"' not in user.read(".mcp.json") + user.read("~/.claude.json")


@pytest.mark.parametrize("clients", ["claude-code,codex,cursor", "cursor,codex,claude-code"])
def test_removing_from_several_clients_takes_it_from_each(user, clients):
    user.run("add", "a", "--no-verify", "--client", "claude-code,codex", "--", "x")
    user.write("~/.cursor/mcp.json", {"mcpServers": {"a": {"command": "its-own"}}})
    assert "still runs" not in user.run("remove", "a", "--client", clients).output
    assert user.json(".mcp.json")["mcpServers"] == user.json("~/.cursor/mcp.json")["mcpServers"] == {}
    assert "mcp_servers.a" not in user.read(".codex/config.toml")


def test_a_saved_variable_belongs_to_one_server(user):
    add = "add", "a", "--no-verify", "--env", "TOK=${TOK}"
    user.run(*add, "--scope", "user", "--client", "claude-desktop", "--", *SERVER, env={"TOK": "saved-value"})
    user.run(*add, "--cwd", "..", "--client", "zed", "--", *SERVER)
    assert "TOK is not set" in user.run("test", "a", "--client", "zed", status=1).stdout
    user.run("remove", "a")
    user.run("test", "a", "--client", "claude-desktop")


@pytest.mark.parametrize("source", [".vscode/mcp.json", "~/.config/Code/User/mcp.json"])
def test_a_migrated_server_can_be_given_a_secret_and_keeps_it(user, source):
    user.write(source, {"servers": {"a": {"command": SERVER[0], "args": SERVER[1:], "env": {"T": "${input:tok}"}}}})
    user.run("trust", "--yes")
    user.run("migrate", "--from", "vscode", "--to", "codex", "--yes")
    user.run("secret", "set", "a", "TOK", stdin="tok-123456")
    user.run("add", "a", "--no-verify", "--", "unrelated")
    user.run("remove", "a")
    user.run("test", "a", "--client", "codex")


def test_a_bare_switch_in_the_project_file_can_be_lifted(user):
    user.write("~/.claude.json", {})
    user.run("add", "a", "--scope", "user", "--no-verify", "--", "x")
    user.write(".mcp.json", {"mcpServers": {"a": {"enabled": False}}})
    user.run("sync", "--check")
    assert status(user, "a") == "disabled"
    user.run("enable", "a")
    assert status(user, "a") == "unchecked"


def test_removing_a_server_that_only_clients_have_names_the_way(user):
    user.write("~/.cursor/mcp.json", {"mcpServers": {"notes": {"command": "run"}}})
    assert "`mcp remove notes --client cursor`" in user.run("remove", "notes", status=1).stderr
    assert "`mcp list --client zed`" in user.run("remove", "notes", "--client", "zed", status=1).stderr


def test_a_server_and_its_copies_are_reviewed_once(user):
    for name in (".mcp.json", ".cursor/mcp.json"):
        user.write(name, {"mcpServers": {"notes": {"command": "run"}}})
    user.write(".roo/mcp.json", {"mcpServers": {"notes": {"command": "other"}}})

    shown = user.run("trust", "--yes").stderr

    assert [line for line in shown.splitlines() if line.startswith("notes")] == [
        "notes (.mcp.json, .cursor/mcp.json)",
        "notes (.roo/mcp.json)",
    ]
    assert user.run("trust", "--json").json == {"trusted": []}
