"""A change that would let a server do more is avoided, and where it cannot be, the server is left out."""

import pytest

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.converting import convert
from mcplumb_installer.sources import read_snippet

SERVER = {"command": "run"}


def converted(host, snippet, client, **options):
    text, (step,) = convert(host, read_snippet(host, snippet), CLIENTS[client], **options)
    entries = read_snippet(host, text, CLIENTS[client])
    return entries[0].server if entries else None, step.notes


def widenings(notes):
    return " ".join(note.text for note in notes if note.kind == "widens")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_deny_list_is_kept_or_the_server_is_left_out(host, client):
    snippet = '[mcp_servers.s]\ncommand = "run"\ndisabled_tools = ["drop"]'
    server, notes = converted(host, snippet, client)
    assert server.hides("drop") and not server.hides("read") and not widenings(notes)

    server, _ = converted(host, snippet, client, native_only=True)
    assert server is None or server.hides("drop")

    server, notes = converted(host, snippet, client, native_only=True, allow_wider=True)
    assert server.hides("drop") != ("drop would no longer be hidden" in widenings(notes))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_disabled_server_never_comes_on(host, client):
    server, notes = converted(host, '[mcp_servers.s]\ncommand = "run"\nenabled = false', client)
    assert not server.enabled if server else "Left out: it is disabled" in notes[0].text


@pytest.mark.parametrize(
    ("snippet", "field"),
    [
        ('{"servers": {"s": {"command": "run", "sandboxEnabled": true}}}', "sandboxEnabled"),
        ('[mcp_servers.s]\ncommand = "run"\nomit_tools_from = ["direct"]', "omit_tools_from"),
    ],
)
def test_a_restriction_that_only_the_source_has_is_named(host, snippet, field):
    assert converted(host, snippet, "cursor")[0] is None
    assert field in widenings(converted(host, snippet, "cursor", allow_wider=True)[1])


def test_a_waiver_goes_to_no_other_client(host):
    snippet = '{"mcpServers": {"s": {"command": "run", "alwaysAllow": ["drop"]}}}'
    assert converted(host, snippet, "cline")[0].extras == {}
    assert converted(host, snippet, "roo")[0].extras == {"roo": {"alwaysAllow": ["drop"]}}


@pytest.mark.parametrize(
    ("client", "files"),
    [
        ("gemini", {"~/.gemini/settings.json": {"mcpServers": {"s": SERVER}, "mcp": {"excluded": ["s"]}}}),
        ("gemini", {"~/.gemini/settings.json": {"mcpServers": {"s": SERVER}, "mcp": {"allowed": ["other"]}}}),
        (
            "gemini",
            {
                ".gemini/settings.json": {"mcpServers": {"s": SERVER}},
                "~/.gemini/settings.json": {"mcp": {"excluded": ["S"]}},
            },
        ),
        (
            "gemini",
            {
                "~/.gemini/settings.json": {"mcpServers": {"s": SERVER}},
                "~/.gemini/mcp-server-enablement.json": {"s": {"enabled": False}},
            },
        ),
        (
            "copilot",
            {
                "~/.copilot/mcp-config.json": {"mcpServers": {"s": SERVER}},
                "~/.copilot/settings.json": {"disabledMcpServers": ["s"]},
            },
        ),
        (
            "claude-code",
            {
                ".mcp.json": {"mcpServers": {"s": SERVER}},
                ".claude/settings.local.json": {"disabledMcpjsonServers": ["s"]},
            },
        ),
        ("omp", {"~/.omp/agent/mcp.json": {"mcpServers": {"s": SERVER}, "disabledServers": ["s"]}}),
        (
            "opencode",
            {
                "~/.config/opencode/opencode.json": {"mcp": {"s": {"type": "local", "command": ["run"]}}},
                "opencode.json": {"mcp": {"s": {"enabled": False}}},
            },
        ),
    ],
)
def test_a_switch_apart_from_the_entry_is_read(user, host, client, files):
    for name, content in files.items():
        user.write(name, content)
    assert CLIENTS[client].entries(host)[-1].server.enabled is False


@pytest.mark.parametrize(
    ("client", "files"),
    [
        (
            "claude-code",
            {
                ".mcp.json": {"mcpServers": {"s": SERVER}},
                ".claude/settings.json": {"permissions": {"deny": ["Bash(rm *)", "mcp__s__drop", "mcp__other__read"]}},
            },
        ),
        (
            "opencode",
            {"opencode.json": {"mcp": {"s": {"type": "local", "command": ["run"]}}, "tools": {"s_drop": False}}},
        ),
        (
            "opencode",
            {"opencode.json": {"mcp": {"s": {"type": "local", "command": ["run"]}}, "permission": {"s_dr*": "deny"}}},
        ),
        *(
            (client, {f".{client}/settings.json": {"mcpServers": {"s": SERVER}}, f"~/.{client}/settings.json": rules})
            for client, rules in [
                ("gemini", {"tools": {"exclude": ["run_shell_command(rm)", "mcp_s_drop", "mcp_other_read"]}}),
                ("gemini", {"tools": {"exclude": ["drop"]}}),
                ("qwen", {"tools": {"exclude": ["mcp__s__drop"]}}),
                ("qwen", {"permissions": {"deny": ["Bash(rm *)", "mcp__s__drop"]}}),
            ]
        ),
    ],
)
def test_a_tool_denied_in_the_clients_settings_stays_hidden(user, client, files):
    for name, content in files.items():
        user.write(name, content)
    user.run("trust", "--yes")

    user.run("migrate", "--from", client, "--to", "pi", "--yes", "--no-verify")

    assert list(user.json(".pi/mcp.json")["mcpServers"]["s"]["toolExposure"].values()) == ["hidden"]


def test_replacing_a_narrower_entry_takes_more_than_force(user):
    user.write("~/.cursor/mcp.json", {"mcpServers": {"s": SERVER}})
    user.write("~/.codex/config.toml", '[mcp_servers.s]\ncommand = "run"\nenabled = false\ndisabled_tools = ["drop"]\n')
    command = ["migrate", "--from", "cursor", "--to", "codex", "--yes", "--no-verify"]

    assert "--force" in user.run(*command, status=1).output
    said = " ".join(user.run(*command, "--force", status=1).output.split())

    assert "it would be on" in said
    assert "drop would no longer be hidden" in said


def test_a_project_server_rejected_in_claude_codes_state_file_stays_off(user):
    user.write(".mcp.json", {"mcpServers": {"s": SERVER}})
    user.write("~/.claude.json", {"projects": {str(user.project): {"disabledMcpjsonServers": ["s"]}}})
    user.run("trust", "--yes")

    user.run("migrate", "--from", "claude-code", "--to", "codex", "--yes")

    assert "enabled = false" in user.read(".codex/config.toml")


@pytest.mark.parametrize(
    ("command", "warned"),
    [(["import"], True), (["migrate", "--to", "cursor"], True), (["migrate", "--to", "goose"], False)],
)
def test_a_private_entry_does_not_reach_a_shared_file_unannounced(user, command, warned):
    user.write("~/.claude.json", {"projects": {str(user.project): {"mcpServers": {"s": SERVER}}}})
    assert ("It was yours alone" in user.run(*command, "--from", "claude-code", "--dry-run").stderr) == warned


def test_a_block_from_continues_hub_is_named_and_passed_over(user):
    user.write("~/.continue/config.yaml", "mcpServers:\n  - uses: acme/notes\n  - name: s\n    command: run\n")

    run = user.run("migrate", "--from", "continue", "--to", "cursor", "--yes", "--no-verify")

    assert "acme/notes: Passed over" in run.stderr
    assert list(user.json("~/.cursor/mcp.json")["mcpServers"]) == ["s"]


def test_a_converted_file_keeps_the_exclusions_that_it_holds(user):
    rules = {"tools": {"exclude": ["mcp_s_drop"]}, "mcp": {"excluded": ["s"]}}
    user.write("~/team.json", {"mcpServers": {"s": SERVER}} | rules)
    converted = user.run("convert", user.path("~/team.json"), "--to", "codex").stdout
    assert "enabled = false" in converted
    assert 'disabled_tools = ["drop"]' in converted
