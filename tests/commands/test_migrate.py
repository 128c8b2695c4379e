import json
import tomllib
from pathlib import Path

from tests.user import SERVER

VSCODE = "~/.config/Code/User/mcp.json"
CODEX = "~/.codex/config.toml"
MIGRATE = "migrate", "--from", "vscode", "--to", "codex"


def entry(*options, **fields):
    return {"command": SERVER[0], "args": [SERVER[1], *options], **fields}


def test_a_failed_server_is_named_and_the_others_go_through(user):
    unset = entry("--crash", env={"A": "${env:A}"})
    user.write(VSCODE, {"servers": {"good": entry(), "bad": entry("--crash"), "unset": unset}})
    run = user.run(*MIGRATE, "--yes", "--json", status=1)
    checks = {step["name"]: step["check"]["status"] for step in run.json["steps"]}
    assert checks == {"good": "ok", "bad": "failed", "unset": "unchecked"}
    assert list(tomllib.loads(user.read(CODEX))["mcp_servers"]) == ["good", "unset"]
    assert not user.path("~/.config/mcplumb").exists()


def test_a_server_is_verified_with_what_the_target_will_pass_on(user):
    user.write(VSCODE, {"servers": {"a": entry("--require", "TEAM_NAME")}})
    run = user.run(*MIGRATE, "--yes", env={"TEAM_NAME": "set in the shell"}, status=1)
    assert "as Codex would" in run.stderr
    assert "${TEAM_NAME}" in run.stderr


def test_yes_does_not_trust_a_projects_files(user):
    user.write(".vscode/mcp.json", {"servers": {"a": entry()}})
    assert "mcp trust" in user.run(*MIGRATE, "--yes", status=1).stderr
    user.run("trust", "--yes")
    user.run(*MIGRATE, "--yes")
    assert "[mcp_servers.a]" in user.read(".codex/config.toml")


def test_an_input_is_filled_by_set_and_stored(user):
    user.write(VSCODE, {"servers": {"a": entry("--require", "T", env={"T": "${input:api-token}"})}})
    user.run(*MIGRATE, "--yes", "--set", "api-token=tok-123456")
    assert "tok-123456" not in user.read(CODEX)
    user.run("test", "a", "--client", "codex")


def test_a_readme_snippet_is_imported_from_stdin(user):
    snippet = f'Add this:\n```json\n"notes": {json.dumps(entry(env={"API_KEY": "<your key>"}))},\n```\n'
    assert "--set" in user.run("import", "-", "--yes", stdin=snippet).stderr
    assert user.json(".mcp.json")["mcpServers"]["notes"]["env"] == {"API_KEY": "${API_KEY}"}


def test_import_keeps_each_scope_and_a_disabled_server_stays_off(user):
    user.write(CODEX, '[mcp_servers.off]\ncommand = "gone"\nenabled = false\n')
    user.run("import", "--from", "codex", "--yes")
    (server,) = user.run("list", "--json").json["servers"]
    assert (server["scope"], server["status"]) == ("user", "disabled")


def test_convert_prints_and_touches_nothing(user):
    source = user.write("old.json", {"servers": {"a": {"command": "x", "env": {"API_KEY": "hunter22"}}}})
    before = user.files()
    run = user.run("convert", source, "--to", "codex")
    assert tomllib.loads(run.stdout) == {"mcp_servers": {"a": {"command": "x", "env_vars": ["API_KEY"]}}}
    assert "API_KEY" in run.stderr
    assert user.files() == before


def test_clients_shows_files_and_servers_although_one_file_is_broken(user):
    user.write(VSCODE, {"servers": {"a": entry()}})
    user.write(CODEX, "\n[oops")
    found = {
        client["id"]: client["files"][0] for client in user.run("clients", "--json").json["clients"] if client["found"]
    }
    assert found.keys() == {"vscode", "codex"}
    assert found["vscode"]["servers"] == ["a"]
    assert "2" in found["codex"]["problem"].removeprefix(str(user.path(CODEX)))


def test_without_a_terminal_a_missing_answer_names_its_flag(user):
    user.write(VSCODE, {"servers": {"a": entry()}})
    assert "--from" in user.run("migrate", status=2).stderr
    assert "--to" in user.run("migrate", "--from", "vscode", status=2).stderr
    assert "--yes" in user.run(*MIGRATE, status=2).stderr


def test_a_link_to_the_canonical_file_gets_no_launcher(user):
    user.write(".vscode/mcp.json", {"servers": {"a": entry(cwd="${userHome}")}})
    user.path(".cursor").mkdir()
    user.path(".cursor/mcp.json").symlink_to(user.write(".mcp.json", {"mcpServers": {}}))
    user.run("trust", "--yes")
    user.run("migrate", "--from", "vscode", "--to", "cursor", "--yes")
    assert user.json(".mcp.json")["mcpServers"]["a"] == entry(type="stdio", cwd="${HOME}")


def test_a_project_server_imported_to_the_user_scope_still_finds_its_files(user):
    user.write("server.py", Path(SERVER[1]).read_text())
    user.write(".cursor/mcp.json", {"mcpServers": {"a": {"command": SERVER[0], "args": ["server.py"]}, "b": entry()}})
    user.run("trust", "--yes")
    user.run("import", "--from", "cursor", "--scope", "user", "--yes")
    user.run("list", cwd=user.home)
    assert "cwd" not in user.run("get", "b", "--json").json["entry"]


def test_a_literal_secret_stays_out_of_a_dotfiles_repository(user):
    user.write(CODEX, '[mcp_servers.a]\ncommand = "x"\nenv = {API_KEY = "k-123456"}\n')
    user.write("~/dotfiles/cursor.json", {}).chmod(0o600)
    user.path("~/dotfiles/.git").mkdir()
    user.path("~/.cursor").mkdir()
    user.path("~/.cursor/mcp.json").symlink_to(user.path("~/dotfiles/cursor.json"))
    user.run("migrate", "--from", "codex", "--to", "cursor", "--yes", "--no-verify")
    assert "exec" in user.json("~/dotfiles/cursor.json")["mcpServers"]["a"]["args"]
    assert "k-123456" not in user.read("~/dotfiles/cursor.json")
