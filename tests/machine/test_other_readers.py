"""What is said of a client that also reads another client's file."""

from pathlib import Path

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
COPILOT = "~/.copilot/mcp-config.json"


def test_a_secret_that_eject_wrote_out_is_not_said_to_be_missed(me):
    me.add("notes", "-s", "user", "-e", f"NOTES_API_TOKEN={TOKEN}", clients=["vscode", "copilot"])
    me.run("eject", "--secrets", "both", "--yes")

    run = me.run("edit", "notes", "--env", "MODE=fast", "--yes")

    assert TOKEN in me.read(COPILOT)
    assert "NOTES_API_TOKEN" not in run.output
    me.run("sync", "--check")


def test_a_secret_that_is_missed_is_named_once(me):
    run = me.add("notes", "-e", f"NOTES_API_TOKEN={TOKEN}", clients=["qwen"])  # It expands nothing in that file.

    assert "will also see the entry in .mcp.json, without the stored secret NOTES_API_TOKEN." in run.output


def test_the_other_file_is_named_with_its_folder(me):
    me.add("notes", "-s", "user", clients=["copilot"])

    run = me.sync("notes", to=["vscode"])

    assert f"VS Code reads {Path(COPILOT)} itself" in run.output
