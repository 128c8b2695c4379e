import tomllib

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
    assert user.run("secret", "list", "--json").json == {"secrets": []}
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
    user.run("secret", "remove", "a", "KEY")
    assert not any(b"stored-value" in content for content in user.files().values())
