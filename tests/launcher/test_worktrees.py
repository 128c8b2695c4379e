"""Claude Code starts one local entry in every worktree of a repository."""

import subprocess

import pytest

from tests.user import SERVER


@pytest.fixture
def start_in(user):
    """Starts the project's local entry in a folder, and gives what the server recorded."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    options = ["--env", "API_KEY=s3cret-value", "--client", "claude-code", "--no-verify"]
    user.run("add", "s", *options, "--", *SERVER, "--record", user.home / "record")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["worktree", "add", "../linked"]):
        subprocess.run([*git, *arguments], cwd=user.project, env=user.env, check=True, capture_output=True)
    entry = user.json("~/.claude.json")["projects"][str(user.project)]["mcpServers"]["s"]

    def start(folder, status=0):
        user.run(*entry["args"], cwd=folder, status=status)
        return user.path("~/record").exists() and user.json("~/record")

    return start


def test_the_server_works_on_the_worktree_that_the_client_has_open(user, start_in):
    for folder in (user.project, user.home / "linked"):
        record = start_in(folder)
        assert (record["cwd"], record["env"]["API_KEY"]) == (str(folder), "s3cret-value")


def test_another_folder_cannot_take_the_projects_place(user, start_in):
    user.path("~/other/.git").mkdir(parents=True)
    user.write("~/unpacked/.git", user.read("~/linked/.git"))
    for name in ("other", "unpacked"):
        user.write(f"~/{name}/.mcp.json", user.read(".mcp.json"))
        assert not start_in(user.home / name, status=1)


def test_a_list_of_the_clients_servers_tests_what_it_would_start_there(user, start_in):
    linked = user.home / "linked"
    assert "untrusted" not in user.run("list", "--client", "claude-code", cwd=linked).stdout
    record = user.json("~/record")
    assert (record["cwd"], record["env"]["API_KEY"]) == (str(linked), "s3cret-value")

    user.write("~/linked/.mcp.json", user.read(".mcp.json").replace("--record", "--other"))
    assert "untrusted" in user.run("list", "--client", "claude-code", cwd=linked, status=None).stdout


def test_an_eject_in_a_worktree_keeps_the_secret(user, start_in):
    user.run("eject", "--secrets", "inline", "--yes", cwd=user.home / "linked")
    entry = user.json("~/.claude.json")["projects"][str(user.project)]["mcpServers"]["s"]
    assert entry["env"]["API_KEY"] == "s3cret-value"
