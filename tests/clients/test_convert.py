import json
import tomllib

VSCODE = """{
  // Shared by the team.
  "inputs": [{"id": "notes-key", "type": "promptString", "password": true}],
  "servers": {
    "notes": {"command": "run", "args": ["${workspaceFolder}/src"], "env": {"KEY": "${input:notes-key}", "OLD": null}},
    "docs": {"type": "http", "url": "https://example.com/mcp", "headers": {"Authorization": "Bearer s3cret-value"}},
  }
}"""


def said(run):
    return " ".join(run.stderr.split())


def test_it_prints_the_file_without_its_secrets_and_touches_nothing(user):
    user.write(".vscode/mcp.json", VSCODE)
    before = user.files()

    run = user.run("convert", ".vscode/mcp.json", "--to", "codex")

    servers = tomllib.loads(run.stdout)["mcp_servers"]
    assert servers["docs"] == {"url": "https://example.com/mcp", "bearer_token_env_var": "DOCS_TOKEN"}
    assert servers["notes"]["args"] == ["exec", "--name", "notes", "--env", "KEY=@{NOTES_KEY}", "--", "run", "@{.}/src"]
    assert "NOTES_KEY" in servers["notes"]["env_vars"]
    assert "Set DOCS_TOKEN" in said(run) and "unsetEnv" in said(run) and "s3cret-value" not in run.output
    assert user.files() == before


def test_a_whole_command_line_in_a_clients_own_file_is_split(user):
    user.write(".vscode/mcp.json", {"servers": {"notes": {"command": "npx -y notes"}}})

    run = user.run("convert", ".vscode/mcp.json", "--to", "codex")

    assert tomllib.loads(run.stdout)["mcp_servers"]["notes"] == {"command": "npx", "args": ["-y", "notes"]}


def test_what_only_one_client_has_survives_the_canonical_form(user):
    canonical = user.run("convert", "-", "--to", "canonical", stdin=VSCODE).stdout

    back = user.run("convert", "-", "--to", "vscode", stdin=canonical).json

    assert back["inputs"] == [{"id": "notes-key", "type": "promptString", "password": True}]
    assert back["servers"]["notes"]["env"] == {"KEY": "${input:notes-key}", "OLD": None}
    assert back["servers"]["notes"]["args"] == ["${workspaceFolder}/src"]


def test_without_the_launcher_each_loss_is_named(user):
    run = user.run("convert", "-", "--to", "opencode", "--native-only", stdin=VSCODE)
    assert run.json["mcp"]["notes"]["command"] == ["run", "./src"]
    assert "the project's full path" in said(run)


def test_a_server_that_cannot_do_without_the_launcher_is_left_out(user):
    run = user.run("convert", "-", "--to", "claude-desktop", "--native-only", stdin=VSCODE, status=1)
    assert list(run.json["mcpServers"]) == ["notes"]
    assert "docs is left out" in said(run) and "the variable KEY" in said(run)


def test_a_variable_that_the_client_will_not_hand_over_is_named(user):
    run = user.run("convert", "-", "--to", "claude-desktop", stdin=VSCODE)
    assert "Claude Desktop cannot pass on DOCS_TOKEN" in said(run)


def test_a_disabled_server_after_an_enabled_one(user):
    servers = {"on": {"command": "run"}, "off": {"command": "run", "disabled": True}}
    converted = user.run("convert", "-", "--to", "canonical", stdin=json.dumps({"mcpServers": servers})).json
    assert (list(converted["mcpServers"]), list(converted["mcplumb"]["disabled"])) == (["on"], ["off"])
