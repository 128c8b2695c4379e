"""`setup` in a fresh clone, and `doctor --ci`."""

import re

import pytest

import mcplumb
from tests.state.machines import Machine, entry
from tests.terminal import ENTER, Terminal

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def mate(me, tmp_path):
    """A team-mate with a fresh clone of a project that has a server with a secret."""
    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}", clients=["cursor"])
    me.add("docs", clients=["cursor"])
    me.commit()
    return Machine(tmp_path.resolve() / "mate", origin=me.project)


def test_yes_grants_no_trust(mate):
    run = mate.run("setup", "--yes", "--json", status=1)

    assert [server["status"] for server in run.json["servers"]] == ["untrusted", "untrusted"]
    assert mate.uncommitted() == []


def test_trust_says_when_a_client_still_needs_setup(mate):
    mate.run("trust", "--yes")
    mate.run("secret", "set", "api", "GITHUB_TOKEN", "--yes", stdin=TOKEN)
    mate.write("~/.claude.json", {})
    advice = "Claude Code does not yet start api as you approved. Run `mcp setup`."

    assert advice in mate.run("trust", "--yes").stderr
    assert "conflicting scopes" in mate.run("setup", "--yes").output
    assert advice not in mate.run("trust", "--yes").stderr


def test_lock_asks_about_a_server_that_awaits_approval(mate):
    with Terminal(mate, "lock", "docs") as terminal:
        terminal.answer("Trust docs?", "y" + ENTER)
        assert terminal.status() == 0

    assert "docs" in mate.read("mcp.lock")


def test_a_missing_secret_is_named(mate):
    mate.run("trust", "--yes")

    run = mate.run("setup", "--yes", status=1)

    assert "mcp secret set api GITHUB_TOKEN" in run.stdout
    assert "1 of 2 servers" in run.stdout


def test_every_client_works_and_no_tracked_file_changes(mate):
    mate.run("trust", "--yes")
    workspace = mcplumb.Workspace(mate.project, home=mate.home, env=mate.env)
    workspace.apply(workspace.setup({"api": {"GITHUB_TOKEN": TOKEN}}))

    mate.run("setup", "--client", "claude-desktop", "--yes")

    for client in ("claude-code", "cursor", "claude-desktop"):
        assert mate.variable(client, "api", "GITHUB_TOKEN") == TOKEN
    assert mate.uncommitted() == []
    assert mate.run("setup", "--json").json["written"] is False
    assert "mcp sync --to codex" in mate.run("setup", "--client", "codex", "--yes", status=2).stderr


def test_a_file_that_git_ignores_is_written_and_a_stale_tracked_one_is_not(me, tmp_path):
    me.write(".gitignore", ".cursor/\n")
    me.add("docs", clients=["cursor", "codex"])
    config = me.json(".mcp.json")
    config["mcpServers"]["docs"]["args"] = ["manual"]
    me.write(".mcp.json", config)
    me.commit()
    mate = Machine(tmp_path.resolve() / "mate", origin=me.project)
    mate.run("trust", "--yes")

    mate.run("setup", "--yes")

    assert mate.started("cursor", "docs")["argv"] == ["manual"]
    assert mate.uncommitted() == []


def adopt_from_vscode(author):
    author.write(".vscode/mcp.json", {"servers": {"git": entry("git")}})
    author.run("trust", "--yes")
    author.run("adopt", "--yes")
    author.sync("--scope", "project", to=["vscode"])


def joining(author, folder):
    """A team-mate with Claude Code, who has cloned the author's project and set it up."""
    author.commit()
    mate = Machine(folder.resolve() / "mate", origin=author.project)
    mate.run("trust", "--yes")
    mate.run("setup", "--yes")
    return mate


@pytest.mark.parametrize("edits", [[], ["--hide"], ["--hide", "--show"]])
def test_an_adopted_server_stays_out_of_a_team_mates_claude_code(me, tmp_path, edits):
    adopt_from_vscode(me)
    for option in edits:
        me.run("edit", "git", option, "delete_all", "--yes")

    mate = joining(me, tmp_path)

    assert "git" not in mate.launches("claude-code")
    assert mate.uncommitted() == []


@pytest.mark.parametrize("giving", [["sync", "git", "--to"], ["sync", "--to"], ["enable", "git", "--client"]])
def test_team_mates_follow_when_claude_code_gains_or_loses_an_unshared_server(me, tmp_path, giving):
    adopt_from_vscode(me)
    me.run(*giving, "claude-code", "--yes")

    mate = joining(me, tmp_path)
    assert mate.started("claude-code", "git")

    me.run("remove", "git", "--client", "claude-code", "--yes")
    me.commit()
    mate.git("pull")
    assert not mate.started("claude-code", "git")
    mate.run("setup", "--yes")
    assert "git" not in mate.launches("claude-code")


def test_a_server_adopted_from_claude_code_reaches_a_team_mates(me, tmp_path):
    me.write("~/.claude.json", {"projects": {str(me.project): {"mcpServers": {"git": entry("git")}}}})
    me.run("adopt", "--yes")

    assert joining(me, tmp_path).started("claude-code", "git")


def test_naming_claude_code_approves_no_server_of_a_clone(me, tmp_path):
    adopt_from_vscode(me)
    me.commit()
    mate = Machine(tmp_path.resolve() / "mate", origin=me.project)

    mate.sync(to=["claude-code"], status=1)

    assert "git" not in mate.launches("claude-code")
    assert "untrusted" in mate.run("list", status=None).stdout


def test_of_the_unshared_servers_only_one_that_hides_tools_reaches_claude_code_unasked(me, tmp_path):
    unshared = {"git": entry("git"), "db": entry("db") | {"toolExposure": {"delete_all": "hidden"}}}
    me.write(".mcp.json", {"mcpServers": {}, "mcplumb": {"unshared": unshared}})
    me.run("trust", "--yes")
    me.sync()

    mate = joining(me, tmp_path)

    assert list(mate.launches("claude-code")) == list(me.launches("claude-code")) == ["db"]


def test_ci_finds_an_undefined_input(me):
    me.write(".vscode/mcp.json", {"servers": {"db": {"command": "witness", "args": ["${input:key}", "${env:UNSET}"]}}})

    run = me.run("doctor", "--ci", "--json", status=1)

    assert [finding["kind"] for finding in run.json["findings"]] == ["undefined-input"]


def test_ci_ignores_the_machine(mate):
    mate.write("~/.cursor/mcp.json", "{")
    (mate.programs / "witness").unlink()
    mate.run("doctor", status=1)

    assert mate.run("doctor", "--ci", "--json").json["findings"] == []


@pytest.mark.parametrize(
    ("file", "old", "new", "kind"),
    [
        (".cursor/mcp.json", '"witness"', '"other"', "out-of-step"),
        (".mcp.json", '"witness"', '"other"', "out-of-step"),
        (".mcp.json", "${GITHUB_TOKEN}", TOKEN, "secret"),
        (".cursor/mcp.json", "{", "{{", "unreadable"),
    ],
)
def test_ci_finds_faults_of_the_commit(mate, file, old, new, kind):
    mate.write(file, mate.read(file).replace(old, new))
    mate.commit()

    run = mate.run("doctor", "--ci", "--json", status=1)

    assert kind in {finding["kind"] for finding in run.json["findings"]}


def test_a_client_that_reads_only_the_plain_entry_is_named_with_a_step_that_works(mate):
    mate.install("code", "true")
    mate.run("trust", "--yes")
    mate.run("secret", "set", "api", "GITHUB_TOKEN", stdin=TOKEN)

    run = mate.run("setup", "--yes", status=1)

    assert re.search("VS Code starts api without .*the stored secret GITHUB_TOKEN", run.stderr)
    assert "Ready: 2 of 2 servers, but not all in VS Code." in run.stdout
    assert "the stored secret GITHUB_TOKEN in VS Code" in mate.run("status", env={"COLUMNS": "200"}).stdout
    follow_advice(mate, run)
    assert "exec" in mate.json(".vscode/mcp.json")["servers"]["api"]["args"]
    assert "Ready: 2 of 2 servers." in mate.run("setup", "--yes").stdout


@pytest.mark.parametrize("client", ["cursor", "vscode"])
def test_the_step_for_a_project_that_has_not_chosen_the_launcher(me, client):
    me.add("api", "-e", "GITHUB_TOKEN=${GITHUB_TOKEN}", "--no-verify", clients=[client])
    me.run("secret", "set", "api", "GITHUB_TOKEN", stdin=TOKEN)

    follow_advice(me, me.run("setup", "--yes", status=1))

    assert "exec" in me.read(f".{client}/mcp.json")
    assert me.run("setup", "--json").json["servers"][0]["shortfalls"] == []


def test_the_author_is_given_the_step_too(me):
    me.install("code", "true")

    follow_advice(me, me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}"))

    assert "exec" in me.json(".vscode/mcp.json")["servers"]["api"]["args"]


def follow_advice(user, run):
    user.run(*re.findall("Run `mcp (sync .*?)`", run.stderr)[0].split(), "--yes")


def test_each_handshake_is_shown_once(mate):
    mate.run("trust", "--yes")

    run = mate.run("setup", "--client", "claude-desktop", "--yes", env={"GITHUB_TOKEN": TOKEN})

    assert run.output.count("docs: ok") == 1
