import pytest

pytestmark = pytest.mark.usefixtures("registry")

NOTES = "install", "acme/notes", "key-for-notes", "both", "--set", "region=eu"


def test_a_hosted_server_gets_its_settings_and_the_secret_stays_out_of_the_project(user, remote):
    run = user.run("install", "smithery:acme/docs", "--set", "apiKey=s3cret-key", "--set", "lang=a&b", "--yes")
    assert remote.requests[-1].headers["x-key"] == "s3cret-key"
    assert remote.requests[-1].path == "/mcp?lang=a%26b"
    assert "s3cret-key" not in run.output + user.read(".mcp.json")
    assert "no OS keyring" in run.stderr
    assert user.run("list", "--json").json["servers"][0]["tools"] == ["search_docs"]


def test_a_reference_stays_a_reference(user):
    user.run("install", "acme/docs", "--set", "apiKey=${MINE}", "--yes", env={"MINE": "abcdef"})
    assert user.json(".mcp.json")["mcpServers"]["docs"]["headers"] == {"x-key": "${MINE}"}
    assert user.run("secret", "list", "--json").json == {"secrets": []}


def test_nothing_from_a_registry_is_contacted_without_consent(user, remote):
    refused = user.run("install", "acme/docs", "k-1234", status=2)
    assert remote.url in refused.stderr
    assert "--yes" in refused.stderr
    assert '+    "docs": {' in user.run("install", "acme/docs", "k-1234", "--dry-run").stdout
    assert (remote.requests, user.files()) == ([], {})


def test_a_missing_setting_names_its_flag(user):
    assert "--set apiKey=VALUE" in user.run("install", "acme/docs", "--yes", status=2).stderr


def test_a_stored_secret_reaches_claude_code_through_its_local_scope(user):
    user.write("~/.claude.json", {})
    user.run(*NOTES, "--yes")
    local = user.json("~/.claude.json")["projects"][str(user.project)]["mcpServers"]["notes"]
    assert local["args"][0] == "exec"
    assert "key-for-notes" not in user.read("~/.claude.json") + user.read(".mcp.json")
    assert user.run("test", "notes", "--client", "claude-code").stdout.startswith("notes: ok")
    user.run("remove", "notes")
    assert "notes" not in user.read("~/.claude.json")
