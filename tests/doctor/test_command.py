import re
import shlex

import pytest

from fixtures.servers.http_server import serve
from mcplumb_installer.clients.table import CLIENTS
from tests.user import BIN, SERVER

STDIO = {"type": "stdio", "command": SERVER[0], "args": SERVER[1:]}
URL = "http://127.0.0.1:9/mcp"


def follow_the_advice(user, kind):
    """Run the commands that `doctor` suggests, after which it must have nothing more to say of that kind."""

    def found():
        return [each for each in user.run("doctor", "--json", status=None).json["findings"] if each["kind"] == kind]

    (finding,) = found()
    for command in re.findall(r"`mcp (.*?)`", finding["fix"]):
        unchecked = ["--no-verify"] if command.startswith(("import", "sync")) else []
        user.run(*shlex.split(command), "--yes", *unchecked)
    assert found() == []


def test_with_no_files_there_is_nothing_to_find(user):
    assert user.run("doctor").stdout == "No faults in 0 files with 0 servers.\n"


def test_a_fault_is_shown_with_its_file_server_and_fix(user):
    user.write("~/.claude.json", {"mcpServers": {"docs": {"url": URL}, "fine": STDIO}})
    user.write(".cursor/mcp.json", '{"mcpServers": {\n  "a": }}')

    lines = user.run("doctor", status=1, cwd=user.home).stdout.splitlines()
    assert lines == [
        "~/.claude.json",
        "  fault    docs: Claude Code skips it: it has no type.",
        '           Add "type": "http".',
        "",
        "1 fault and 0 warnings in 1 file with 2 servers.",
    ]
    (finding,) = user.run("doctor", "--client", "cursor", "--json", status=1).json["findings"]
    assert (finding["path"], finding["line"], finding["client"]) == (str(user.path(".cursor/mcp.json")), 2, "cursor")


def test_it_starts_contacts_and_writes_nothing(user):
    touch = {"type": "stdio", "command": "touch", "args": [str(user.home / "started")]}
    with serve() as server:
        user.write("~/.config/mcplumb/mcp.json", {"mcpServers": {"a": touch, "b": {"url": server.url}}})
        asks = touch | {"env": {"PATH": f"!touch {user.home}/asked"}}
        user.write("~/.pi/agent/mcp.json", {"mcpServers": {"c": asks}})
        before = user.files()
        user.run("doctor")
    assert (user.files(), server.requests) == (before, [])


def test_trust_is_a_warning_until_it_is_given(user):
    user.write(".codex/config.toml", '[mcp_servers.s]\ncommand = "true"\n')
    user.write("~/.codex/config.toml", "")
    assert "Codex will not start these servers here until you trust this folder" in user.run("doctor").stdout
    user.write("~/.codex/config.toml", f'[projects."{user.project}"]\ntrust_level = "trusted"\n')
    assert user.run("doctor").stdout.startswith("No faults")

    user.write(".mcp.json", {"mcpServers": {"cloned": STDIO}})
    follow_the_advice(user, "untrusted")


def test_a_switch_that_claude_code_ignores(user):
    user.write(".mcp.json", {"mcpServers": {"my server": STDIO | {"enabled": False}}})
    follow_the_advice(user, "starts-anyway")


def test_a_remote_server_in_claude_desktop(user):
    user.write("~/.config/Claude/claude_desktop_config.json", {"mcpServers": {"docs": {"type": "http", "url": URL}}})
    follow_the_advice(user, "skipped")


def test_another_reader_that_misses_something(user):
    user.run("add", "s", "--cwd", "/", "--no-verify", "--", *SERVER)
    user.write("~/.claude.json", {})
    follow_the_advice(user, "other-reader")


@pytest.mark.parametrize("keep_canonical", [True, False])
def test_a_launcher_that_has_moved(user, keep_canonical):
    user.run("add", "s", "--scope", "user", "--client", "zed", "--cwd", "/", "--no-verify", "--", *SERVER)
    name = "~/.config/zed/settings.json"
    user.write(name, user.read(name).replace(str(BIN / "mcplumb"), "/gone/mcplumb"))
    if not keep_canonical:
        user.path("~/.config/mcplumb/mcp.json").unlink()
    follow_the_advice(user, "stale-launcher")


def test_the_gateways_log_is_named(user):
    user.write("~/.local/state/mcplumb/gateway.log", "2027-01-01 10:00:00 s: it crashed\n")
    assert "~/.local/state/mcplumb/gateway.log" in user.run("doctor").stdout


@pytest.mark.parametrize("scope", ["user", "project"])
def test_what_we_write_for_any_client_has_no_fault(user, scope):
    env = {"SET": "1"}
    servers = {
        "plain": STDIO,
        "odd": STDIO | {"cwd": "/", "env": {"A": "${SET}", "B": "${ABSENT:-x}", "C": "${MCPLUMB_DOLLAR:-$}{X}"}},
        "secret": STDIO | {"env": {"API_KEY": "s3cret-value"}},
        "filtered": STDIO | {"toolExposure": {"rm": "hidden"}},
        "off": STDIO | {"enabled": False},
        "http": {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${SET}"}},
        "sse": {"type": "sse", "url": URL},
    }
    source = user.write("~/servers.json", {"mcpServers": servers, "mcplumb": {}})
    user.run("import", source, "--scope", scope, "--no-verify", "--yes", env=env)
    user.run("sync", "--to", ",".join(CLIENTS), "--no-verify", "--yes", env=env)

    report = user.run("doctor", "--json", env=env, status=None).json
    assert [finding for finding in report["findings"] if finding["kind"] not in ("untrusted", "other-reader")] == []
    assert len(report["files"]) >= len(CLIENTS) - 2


def stale(user):
    findings = user.run("doctor", "--json", status=None).json["findings"]
    return {(each["client"], each["server"]) for each in findings if each["kind"] == "out-of-step"}


def test_one_broken_file_hides_no_stale_copy_in_another(user):
    for name in "ab":
        user.run("add", name, "--no-verify", "--client", "cursor,gemini", "--", "run")
    config = user.json(".mcp.json")
    del config["mcpServers"]["b"]
    user.write(".mcp.json", config)
    user.write(".gemini/settings.json", "{ broken")

    assert stale(user) == {("cursor", "b")}


def test_a_copy_that_its_client_no_longer_needs_is_stale(user):
    user.write(".mcp.json", {"mcpServers": {}, "mcplumb": {"unshared": {"a": {"command": "run"}}}})
    user.run("trust", "--yes")
    user.run("sync", "--to", "copilot", "--yes", "--no-verify")
    config = user.json(".mcp.json")
    config["mcpServers"] = config["mcplumb"].pop("unshared")
    user.write(".mcp.json", config)
    user.run("trust", "--yes")

    assert stale(user) == {("copilot", "a")}
