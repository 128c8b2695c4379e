import pytest

from mcplumb_cli.app import JOBS


def test_help_groups_every_command_by_job(user):
    shown = user.run("--help").stdout
    assert all(f"{job}:\n  {next(iter(commands))} " in shown for job, commands in JOBS.items())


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
    assert "typer" in loaded
    assert not loaded & {"asyncio", "httpx", "keyring", "pydantic", "questionary", "rich", "ruamel.yaml"}
