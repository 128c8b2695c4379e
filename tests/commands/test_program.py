import os
import subprocess
import sys

import pytest

from mcplumb_cli.app import JOBS
from tests.user import SERVER


def test_help_groups_every_command_by_job(user):
    shown = user.run("--help").stdout
    in_one_line = " ".join(shown.split())
    assert all(f"{job} {', '.join(commands)}" in in_one_line for job, commands in JOBS.items())


def test_help_leads_with_five_commands_and_fits_a_screen(user):
    lines = user.run("--help").stdout.splitlines()
    start = lines.index("Start here:") + 1
    assert [line.split()[0] for line in lines[start : start + 5]] == ["status", "adopt", "install", "sync", "undo"]
    assert len(lines) < 24 and max(map(len, lines)) <= 80


@pytest.mark.parametrize("remove", ["rm", "uninstall"])
def test_aliases_work(user, remove):
    user.run("add", "notes", "--no-verify", "--", "notes")
    assert user.run("ls", "--no-connect").stdout.startswith("notes ")
    user.run(remove, "notes")
    assert user.json(".mcp.json")["mcpServers"] == {}


def test_a_mistyped_command_gets_its_near_miss(user):
    assert "'install'" in user.run("instal", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"), [("mcp sy", "sync"), ("mcp remove gi", "github"), ("mcp sync --to cod", "codex")]
)
def test_completion(user, typed, offered):
    user.write(".mcp.json", {"mcpServers": {"github": {"command": "x"}, "gi$(id)": {"command": "x"}}})
    words = {"_MCP_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert user.run(env=words).stdout.split() == [offered]


@pytest.mark.parametrize("command", [["list", "--no-connect"], ["add", "a", "--no-verify", "--client", "cursor", "x"]])
def test_quick_commands_load_no_heavy_library(user, command):
    trace = user.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert "optparse" in loaded
    assert not loaded & {"asyncio", "httpx", "keyring", "pydantic", "questionary", "rich", "ruamel.yaml"}
    assert not loaded & {"dataclasses", "typer"}
    if sys.version_info < (3, 15):  # From then on, the standard library loads it during `add`.
        assert "inspect" not in loaded


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("mcp convert .mcp.json --to codex >&-", 0, ""),
        ("mcp get a <&- >&- 2>&-", 0, ""),
        ("mcp secret set a KEY <&-", 2, "The secret is empty"),
        ("mcp get a >/dev/full", 1, "No space left"),
        ("mcp get b 2>/dev/full", 1, ""),
        ("mkdir gone; cd gone; rmdir ../gone; mcp list", 1, "no longer exists"),
        ("mcp add b -- run $(printf '\\377')", 2, "not valid text"),
    ],
)
def test_odd_surroundings_end_in_a_plain_message(user, line, status, said):
    user.write(".mcp.json", {"mcpServers": {"a": {"command": "run"}}})
    run = subprocess.run(["sh", "-c", line], cwd=user.project, env=user.env, capture_output=True, text=True)
    assert (run.returncode, said in run.stderr) == (status, True), run.stderr
    assert "Traceback" not in run.stderr


def test_looking_at_an_empty_history_writes_nothing(user):
    user.run("history")
    user.run("undo", "--dry-run", status=1)
    assert not user.files()


def test_a_servers_own_option_gets_the_advice_to_put_dashes_first(user):
    assert "put -- before" in user.run("add", "a", "run", "--tools", "x", status=2).stderr
    assert "put -- before" not in user.run("add", "a", "--clinet", "x", "--", "run", status=2).stderr


def test_usage_lines_show_plain_names(user):
    assert "mcp secret set [OPTIONS] NAME [VARIABLE]\n" in user.run("secret", "set", "--help").stdout


def test_a_limit_on_tools_holds_without_a_search(user):
    user.run("add", "a", "--no-verify", "--", *SERVER, "--tools", "x,y,z")
    assert [tool["name"] for tool in user.run("tools", "--limit", 2, "--json").json["tools"]] == ["x", "y"]


def test_a_reader_that_has_had_enough_ends_the_command_quietly(user):
    user.write(".mcp.json", {"mcpServers": {"a": {"command": "run"}}})
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        run = subprocess.run(["mcp", "get", "a"], cwd=user.project, env=user.env, stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (1, b"")
