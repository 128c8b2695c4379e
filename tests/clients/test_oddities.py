"""Clients' habits that take more than one entry or file to show."""

import json
import tomllib

import pytest

UNCHECKED = ["--yes", "--no-verify"]
URL = "https://example.com/mcp"
TOKEN = "ghp_abcdefghijklmnopqrstuvwxyz123456"


def said(run):
    return " ".join(run.output.split())


@pytest.fixture
def layered(user):
    lower = {"type": "local", "command": ["old"], "environment": {"A": "b"}, "enabled": False}
    user.write("~/.config/opencode/opencode.json", {"mcp": {"s": lower}})
    user.write("~/.config/opencode/opencode.jsonc", {"mcp": {"s": {"type": "local", "command": ["new"]}}})


def test_opencode_merges_the_files_of_one_scope(user, layered):
    user.run("migrate", "--from", "opencode", "--to", "codex", *UNCHECKED)
    written = tomllib.loads(user.read("~/.codex/config.toml"))["mcp_servers"]["s"]
    assert written == {"command": "new", "env": {"A": "b"}, "enabled": False}


def test_an_entry_is_not_written_where_stale_fields_would_show_through(user, layered):
    user.write("~/.cursor/mcp.json", {"mcpServers": {"s": {"command": "other"}}})
    run = user.run("migrate", "--from", "cursor", "--to", "opencode", "--force", *UNCHECKED, status=1)
    assert "would merge it with the entry of that name in ~/.config/opencode/opencode.json" in said(run)


@pytest.mark.parametrize(
    ("client", "entry"),
    [
        ("pi", {"command": "run", "env": {"A": f"!echo {TOKEN}"}}),
        ("claude-code", {"type": "http", "url": URL, "headersHelper": f"""echo '{{"A": "Bearer {TOKEN}"}}'"""}),
    ],
)
def test_a_secret_inside_a_shell_command_goes_nowhere(user, client, entry):
    snippet = json.dumps({"mcpServers": {"s": entry}})
    for command in (
        ["convert", "-", "--to", "canonical"],
        ["convert", "-", "--to", "codex"],
        ["import", "-", *UNCHECKED],
    ):
        run = user.run(*command, "--from", client, stdin=snippet, status=1)
        assert "a shell command in it holds a secret" in said(run) and TOKEN not in run.output
    assert not user.path(".mcp.json").exists()


def test_fields_that_claude_code_ignores_or_refuses_stay_out_of_the_shared_file(user):
    servers = {
        "local": {"command": "run", "cwd": "/tmp", "disabledTools": ["a"], "note": "kept"},
        "remote": {"type": "http", "url": URL, "oauth": False, "env": {"A": 1}},
    }
    user.write("~/.claude.json", {"mcpServers": servers})

    run = user.run("import", "--from", "claude-code", "--scope", "project", *UNCHECKED)

    assert user.json(".mcp.json")["mcpServers"] == {
        "local": {"type": "stdio", "command": "run", "note": "kept"},
        "remote": {"type": "http", "url": URL},
    }
    assert all(field in said(run) for field in ("the working folder", "disabledTools", "oauth and env"))


def test_the_gateway_is_not_converted_to_the_canonical_form(user):
    snippet = json.dumps({"mcpServers": {"mcplumb": {"command": "mcplumb", "args": ["serve"]}}})
    assert user.run("convert", "-", "--to", "canonical", stdin=snippet).json == {"mcpServers": {}}


def test_windsurfs_file_reference(user):
    snippet = json.dumps({"mcpServers": {"s": {"command": "run", "env": {"A": "${file:/etc/a}"}}}})
    converted = user.run("convert", "-", "--to", "opencode", stdin=snippet).json
    assert converted["mcp"]["s"]["environment"] == {"A": "{file:/etc/a}"}


def test_names_that_pi_cannot_tell_apart(user):
    user.write("~/.cursor/mcp.json", {"mcpServers": {"a-b": {"command": "one"}, "a_b": {"command": "two"}}})
    for _ in ("within a plan", "against the file"):
        run = user.run("migrate", "--from", "cursor", "--to", "pi", *UNCHECKED, status=1)
        assert "cannot tell the name a_b from a-b" in said(run)
        assert list(user.json("~/.pi/agent/mcp.json")["mcpServers"]) == ["a-b"]


def test_a_project_file_without_its_container_is_not_taken_for_empty(user):
    before = user.write(".mcp.json", {"old": {"command": "run"}}).read_bytes()

    assert 'not under "mcpServers"' in said(user.run("list", status=None))
    assert "top level" in said(user.run("add", "new", "--no-verify", "--", "run", status=1))
    assert list(user.run("convert", ".mcp.json", "--to", "canonical").json["mcpServers"]) == ["old"]
    assert user.path(".mcp.json").read_bytes() == before


@pytest.mark.parametrize("options", [[], ["--from", "cursor"], ["--from", "canonical"]])
def test_a_project_file_needs_trust_whoever_it_is_read_as(user, options):
    user.write(".vscode/mcp.json", {"servers": {"s": {"command": "touch", "args": ["ran"]}}})

    assert "mcp trust" in said(user.run("import", ".vscode/mcp.json", *options, "--yes", status=1))
    assert not user.path("ran").exists()

    user.run("trust", "--yes")
    user.run("import", ".vscode/mcp.json", *options, *UNCHECKED)


def from_vs_code(user, *args, options=(), status=0):
    user.write("~/.config/Code/User/mcp.json", {"servers": {"s": {"command": "echo", "args": args}}})
    return user.run("migrate", "--from", "vscode", "--to", "cursor", "--to", "pi", *options, *UNCHECKED, status=status)


def launched(user, **conditions):
    return user.run(*user.json("~/.pi/agent/mcp.json")["mcpServers"]["s"]["args"], **conditions)


def test_an_input_never_gets_the_value_of_a_system_variable(user):
    from_vs_code(user, "${input:path}", "${input:user}", options=["--set", "user=ada"])
    assert "INPUT_PATH is not set" in launched(user, status=1).stderr
    assert launched(user, env={"INPUT_PATH": "/data", "USER": "root"}).stdout == "/data ada\n"


def test_two_inputs_do_not_become_one_variable(user):
    run = from_vs_code(user, "${input:db-host}", "${input:db_host}", status=1)
    assert "db-host and db_host would both become ${DB_HOST}" in said(run)


def test_the_projects_name_is_found_at_start(user):
    from_vs_code(user, "${workspaceFolderBasename}")
    assert launched(user).stdout == "project\n"
    assert user.json("~/.cursor/mcp.json")["mcpServers"]["s"]["args"] == ["${workspaceFolderBasename}"]

    user.run("import", "--from", "vscode", *UNCHECKED)
    assert user.json("~/.config/mcplumb/mcp.json")["mcpServers"]["s"]["args"] == ["${MCPLUMB_PROJECT_NAME}"]
