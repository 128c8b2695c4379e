"""What a client runs for a locked server: on the machine that locked it, and on a team-mate's."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import mcplumb
from fixtures.packages.registry import serve_packages
from tests.terminal import ENTER, Terminal
from tests.warm import WarmUser

pytestmark = pytest.mark.real

RUNNERS = {"npm": ["npx", "-y"], "pypi": ["uvx"]}
HELPERS = {"npm": "helper-1.0.0.tgz", "pypi": "helper-1.0.0-py3-none-any.whl"}
LOCKED = {"notes": "1.0.0", "helper": "1.0.0"}


@pytest.fixture
def author(equip, ecosystem, tmp_path):
    """Has `notes` locked in the project, for Cursor and Claude Code."""
    author = equip(WarmUser(tmp_path.resolve() / "author"))
    clients = "--client", "cursor", "--client", "claude-code"
    author.run("add", "notes", *clients, "--yes", "--", *RUNNERS[ecosystem], "notes", "--verbose")
    author.run("lock", "--yes")
    return author


@pytest.fixture
def mate(author, equip, tmp_path):
    """Has cloned the author's project, and has run nothing yet."""
    mate = equip(WarmUser(tmp_path.resolve() / "mate"))
    pull(author, mate)
    return mate


def pull(author, mate):
    shutil.copytree(author.project, mate.project, dirs_exist_ok=True)


def facts(user, client="cursor"):
    with user.launches(client)["notes"].connect() as connection:
        return connection.value("facts") | {"started": connection.process.pid}


def refusal(user, client="cursor"):
    launch = user.launches(client)["notes"]
    done = subprocess.run(launch.command, env=launch.env, cwd=launch.cwd, input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    return " ".join(done.stderr.split())


def builds(user, pattern="*"):
    return list(user.path("~/.local/share/mcplumb/trees").glob(f"*/build-{pattern}"))


@pytest.mark.parametrize("client", ["cursor", "claude-code"])
def test_a_start_has_no_runner_and_makes_no_request(author, registry, client):
    registry.requests.clear()
    found = facts(author, client)
    assert (found["versions"], found["argv"]) == (LOCKED, ["--verbose"])
    assert found["pid"] == found["started"]
    assert registry.requests == []
    assert "mcplumb" not in str(author.json(".mcp.json")["mcpServers"])


def test_newer_releases_do_not_reach_a_team_mate_behind_a_mirror(mate, ecosystem, registry):
    registry.publish(ecosystem, "helper", "1.1.0")
    registry.publish(ecosystem, "notes", "1.1.0", needs=["helper"])
    registry.requests.clear()
    with serve_packages() as mirror:
        mirror.mirror(registry)
        mate.env |= mirror.env
        mate.run("trust", "--yes")
        assert facts(mate)["versions"] == LOCKED
    assert registry.requests == []


def test_two_machines_write_the_same_lock(author, mate):
    mate.path("mcp.lock").unlink()
    mate.run("trust", "--yes")
    mate.run("lock", "--yes")
    assert mate.configs()["project/mcp.lock"] == author.configs()["project/mcp.lock"]
    assert mate.read(".cursor/mcp.json") == author.read(".cursor/mcp.json")


def test_nothing_is_fetched_for_a_server_or_a_lock_that_is_not_approved(author, mate, ecosystem, registry):
    registry.requests.clear()
    assert "mcp trust" in refusal(mate)
    assert registry.requests == []
    mate.run("trust", "--yes")
    assert facts(mate)["versions"] == LOCKED

    registry.publish(ecosystem, "helper", "1.1.0")
    author.run("update", "notes", "--yes")
    pull(author, mate)
    registry.requests.clear()
    assert "mcp trust" in refusal(mate)
    assert registry.requests == []
    mate.run("trust", "--yes")
    assert facts(mate)["versions"] == LOCKED | {"helper": "1.1.0"}


def test_a_lock_or_an_entry_that_was_edited_by_hand_does_not_start(author, ecosystem):
    lock = author.read("mcp.lock")
    author.write("mcp.lock", lock.replace('"version": "1.0.0",\n', '"version": "0.9.0",\n', 1))
    assert "damaged" in author.run("lock", "--check", status=1).output
    author.run("trust", "--yes")
    assert "damaged" in refusal(author)

    author.write("mcp.lock", lock)
    config = author.json(".mcp.json")
    config["mcpServers"]["notes"]["args"][-2] = "notes@1.0.0"
    author.write(".mcp.json", config)
    author.run("trust", "--yes")
    assert "mcp lock notes" in refusal(author, "claude-code")
    author.run("lock", "--yes")
    assert facts(author, "claude-code")["versions"] == facts(author)["versions"] == LOCKED


def test_setup_restores_the_tree(mate, registry):
    mate.run("trust", "--yes")
    mate.run("setup", "--yes")
    registry.requests.clear()
    assert facts(mate)["versions"] == LOCKED
    assert registry.requests == []


def test_setup_names_a_client_that_would_start_the_runner(mate):
    mate.write("~/.config/Code/User/mcp.json", {})
    mate.run("trust", "--yes")
    warning = "VS Code starts notes without the locked code. Run `mcp sync --scope project --to vscode`"
    assert warning in mate.run("setup", "--yes", status=1).stderr
    mate.run("sync", "--scope", "project", "--to", "vscode", "--yes")
    assert "exec" in mate.json(".vscode/mcp.json")["servers"]["notes"]["args"]
    assert "Ready: 1 of 1 server." in mate.run("setup", "--yes").stdout


def test_the_author_is_told_how_to_lock_it_for_such_a_client(author, ecosystem):
    author.write("~/.config/Code/User/mcp.json", {})
    warning = "will miss the locked code. Run `mcp sync --scope project --to vscode`"
    assert warning in author.run("add", "more", "--yes", "--", *RUNNERS[ecosystem], "notes").stderr
    author.run("unlock", "more", "--yes")
    assert warning in author.run("lock", "more", "--yes").stderr


def test_a_swapped_archive_is_refused(mate, ecosystem, registry):
    registry.publish(ecosystem, "helper", "1.0.0", tool="Something else")  # With a hash to match, as a registry would.
    mate.run("trust", "--yes")
    assert "is not the one that was locked" in refusal(mate)
    assert builds(mate) == []


def test_twenty_first_starts_install_once(mate, ecosystem, registry):
    mate.run("trust", "--yes")
    registry.requests.clear()
    with ThreadPoolExecutor(20) as pool:
        found = list(pool.map(facts, [mate] * 20))
    assert [each["versions"] for each in found] == [LOCKED] * 20
    assert len({each["file"] for each in found}) == len(builds(mate)) == 1
    assert registry.downloads().count(HELPERS[ecosystem]) == 1


@pytest.mark.parametrize("victims", ["the launcher", "its installer too"])
def test_a_kill_in_mid_install_leaves_no_tree_and_the_next_start_makes_one(mate, registry, victims):
    mate.run("trust", "--yes")
    registry.downloading.clear()
    registry.flowing.clear()
    launch = mate.launches("cursor")["notes"]
    with subprocess.Popen(launch.command, env=launch.env, cwd=launch.cwd, start_new_session=True) as first:
        assert registry.downloading.wait(60)
        installers = psutil.Process(first.pid).children(recursive=True)
        (os.kill if victims == "the launcher" else os.killpg)(first.pid, signal.SIGKILL)
    assert builds(mate, "*/ready") == []

    registry.flowing.set()
    assert facts(mate)["versions"] == LOCKED
    psutil.wait_procs(installers, timeout=5)
    assert len(builds(mate, "*/ready")) == 1


def test_update_moves_the_lock_and_undo_moves_it_back(author, ecosystem, registry):
    before = author.configs()
    assert "up to date" in author.run("update", "notes", "--yes").output
    registry.publish(ecosystem, "helper", "1.1.0")
    registry.publish(ecosystem, "notes", "2.0.0", needs=["helper"], tool="Says more")
    author.run("lock", "--yes")
    assert author.configs() == before

    said = " ".join(author.run("update", "notes", "--yes").output.split())
    assert "helper 1.0.0 -> 1.1.0" in said
    assert "Says more" in said
    assert facts(author)["versions"] == {"notes": "2.0.0", "helper": "1.1.0"}
    assert len(builds(author)) == 1
    author.run("undo", "--yes")
    assert author.configs() == before
    assert facts(author)["versions"] == LOCKED


def test_a_python_program_updates_a_lock_as_the_command_does(author, ecosystem, registry):
    registry.publish(ecosystem, "notes", "2.0.0", needs=["helper"])
    workspace = mcplumb.Workspace(author.project, home=author.home, env=author.env)

    workspace.apply(workspace.update("notes"))

    assert facts(author)["versions"] == {"notes": "2.0.0", "helper": "1.0.0"}


def test_a_tree_is_shared_and_goes_with_its_last_user_but_for_its_data(author):
    other = author.home / "other"
    shutil.copytree(author.project, other)
    author.run("trust", "--yes", cwd=other)
    author.run("test", "notes", cwd=other)
    (build,) = builds(author)
    (build / "memory.jsonl").write_text("kept by the server")

    author.run("unlock", "notes", "--yes")
    assert not author.path("mcp.lock").exists()
    assert author.launches("cursor")["notes"].command[0] in ("npx", "uvx")
    assert builds(author) == [build]

    said = author.run("remove", "notes", "--yes", cwd=other).output
    assert builds(author) == []
    (saved,) = author.path("~/.local/share/mcplumb/saved").rglob("*.*")
    assert saved.read_text() == "kept by the server"
    assert saved.parent.name in said


def test_a_repeated_start_takes_a_shortcut_until_something_changes(author, ecosystem, registry):
    launch = author.launches("claude-code")["notes"]

    def imports_the_launcher():
        env = launch.env | {"PYTHONPROFILEIMPORTTIME": "1", "ALL_PROXY": "${ALL_PROXY}"}
        done = subprocess.run(launch.command, env=env, cwd=launch.cwd, input="", capture_output=True, text=True)
        return "launcher.run" in done.stderr

    time.sleep(1.1)  # Files that have only just changed are not relied on.
    assert imports_the_launcher()
    assert not imports_the_launcher()
    assert facts(author, "claude-code")["argv"] == ["--verbose"]
    author.write("mcp.lock", author.read("mcp.lock").replace('"program": "notes"', '"program": "helper"'))
    assert "mcp trust" in refusal(author, "claude-code")


@pytest.mark.parametrize(("ecosystem", "loss"), [("npm", "the file"), ("pypi", "its member"), ("npm", "its code")])
def test_a_pull_that_takes_the_lock_away_starts_no_runner_until_it_is_approved(mate, registry, loss):
    mate.write("~/.claude.json", {})
    mate.run("trust", "--yes")
    mate.run("setup", "--yes")
    state = mate.json("~/.claude.json")
    state["projects"][str(mate.project)] |= {"hasTrustDialogAccepted": True, "enableAllProjectMcpServers": True}
    mate.write("~/.claude.json", state)
    tools_alone = {"request": mate.json("mcp.lock")["servers"]["notes"]["request"]}
    mate.write("mcp.lock", {"version": 1, "servers": {"notes": tools_alone} if loss == "its code" else {}})
    if loss == "the file":
        mate.path("mcp.lock").unlink()

    registry.requests.clear()
    assert "untrusted" in mate.run("list", status=None).stdout
    mate.run("sync", "--yes", status=1)
    assert "mcp trust" in refusal(mate, "claude-code")
    assert "mcp trust" in refusal(mate)
    assert registry.requests == []

    assert "no longer holds its code, which was at 1.0.0" in " ".join(mate.run("trust", "--yes").output.split())
    mate.run("sync", "--yes")
    assert mate.launches("claude-code")["notes"].command[0] in ("npx", "uvx")


def test_a_worktree_that_lacks_the_lock_does_not_borrow_the_approval(author):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["worktree", "add", "../linked"]):
        author.git(*arguments)
    linked = author.home / "linked"
    stand_in = author.launches("claude-code")["notes"].command[1:]
    author.run(*stand_in, cwd=linked)
    (linked / "mcp.lock").unlink()
    assert "mcp trust" in author.run(*stand_in, cwd=linked, status=1).stderr
    author.run("trust", "--yes", cwd=linked)
    author.run(*stand_in, cwd=linked)
    assert facts(author, "claude-code")["versions"] == LOCKED


def test_eject_speaks_of_the_lock_and_status_takes_the_answer_for_a_choice(author):
    with Terminal(author, "eject") as terminal:
        terminal.answer("Let notes run without its lock?", f"y{ENTER}")
        terminal.answer("Go ahead?")
        assert terminal.status() == 0
    assert "mcp.lock and the `mcplumb` key in .mcp.json." in " ".join(terminal.text.split())

    screen = " ".join(author.run("status").output.split())
    assert "runs without the locked code in Claude Code, Cursor, as chosen" in screen
    assert "behind" not in screen and "--launcher" not in screen


def test_eject_says_who_is_not_pinned_and_its_advice_pins_a_fresh_clone(author, mate, ecosystem, registry):
    registry.publish(ecosystem, "notes", "1.1.0", needs=["helper"])

    words = " ".join(author.run("eject", "--yes", "--allow-wider").stderr.split())

    assert "Each ejected entry names 1.0.0" in words
    assert ".mcp.json does not pin notes" in words
    (unpinned,) = author.run("eject", "--json").json["left"]["unpinned"]
    assert (unpinned["name"], unpinned["version"]) == ("notes", "1.0.0")
    command = re.search("`mcp (edit .*?)`", words)[1]
    author.run(*shlex.split(command.replace(" -- ", " --yes -- ", 1)))
    author.run("lock", "--check")
    author.run("sync", "--check")
    assert not any(author.run("eject", "--json").json["left"].values())
    pull(author, mate)
    for client in ("cursor", "claude-code"):
        assert facts(mate, client)["versions"] == LOCKED


def test_a_version_that_is_pinned_before_eject_needs_no_private_entry(author, ecosystem):
    settings = author.json("~/.claude.json")
    settings["projects"][str(author.project)] |= {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["notes"]}
    author.write("~/.claude.json", settings)
    package = "notes@1.0.0" if ecosystem == "npm" else "notes==1.0.0"
    author.run("edit", "notes", "--yes", "--", *RUNNERS[ecosystem], package)

    assert "No client needs mcplumb now" in author.run("eject", "--yes", "--allow-wider").stderr

    assert "notes" not in author.json("~/.claude.json")["projects"][str(author.project)].get("mcpServers", {})


def test_eject_gives_the_runner_back_only_with_leave(author, ecosystem, registry):
    before = author.configs()
    assert "--allow-wider" in author.run("eject", "--yes", status=1).stderr
    assert author.configs() == before

    registry.publish(ecosystem, "notes", "1.1.0", needs=["helper"])
    assert "No client starts mcplumb now" in author.run("eject", "--yes", "--allow-wider").stderr
    author.run("sync", "--check")
    for client in ("cursor", "claude-code"):
        assert author.launches(client)["notes"].command[0] == RUNNERS[ecosystem][0]
        assert facts(author, client)["versions"] == LOCKED
    assert author.configs()["project/mcp.lock"] == before["project/mcp.lock"]

    author.run("sync", "notes", "--launcher", "--yes")
    assert "--locked" in author.launches("cursor")["notes"].command
    assert "exec" in author.launches("claude-code")["notes"].command


@pytest.mark.parametrize("ecosystem", ["npm"])
@pytest.mark.parametrize("client", ["vscode", "copilot"])
def test_every_report_names_a_client_that_starts_the_runner(author, client):
    author.write("~/.config/Code/User/mcp.json" if client == "vscode" else "~/.copilot/mcp-config.json", {})

    (server,) = author.run("status", "--json").json["servers"]
    (cell,) = [cell for cell in server["clients"] if cell["state"] != "in-step"]
    assert (cell["client"], cell["state"], cell["misses"]) == (client, "behind", ["the locked code"])
    assert cell["hint"] in author.run("status", env={"COLUMNS": "300"}).stdout
    assert "the locked code" in " ".join(author.run("doctor", status=None).stdout.split())
    assert "without the locked code" in " ".join(author.run("setup", "--yes", status=1).stderr.split())

    if client == "copilot":  # It would ignore an entry of its own.
        author.write("~/.copilot/settings.json", {"disabledMcpServers": ["notes"]})
    else:
        author.run(*cell["hint"].split("`")[1].split()[1:], "--yes")
    author.run("setup", "--yes")
    assert "locked code" not in " ".join((author.run("doctor").output + author.run("status").output).split())


@pytest.mark.parametrize("ecosystem", ["npm"])
def test_every_report_names_a_client_that_was_chosen_to_start_the_runner(author):
    author.run("sync", "notes", "--to", "cursor", "--native-only", "--yes")

    assert "without the locked code in Cursor, as chosen" in " ".join(author.run("status").stdout.split())
    assert "the locked code" in " ".join(author.run("doctor", status=None).stdout.split())
    assert "without the locked code" in " ".join(author.run("setup", "--yes", status=1).stderr.split())

    author.run("sync", "notes", "--launcher", "--to", "cursor", "--yes")
    author.run("setup", "--yes")
    assert "locked code" not in " ".join((author.run("doctor").output + author.run("status").output).split())


@pytest.mark.parametrize("ecosystem", ["npm"])
def test_setup_fails_if_the_lock_was_committed_without_the_copies(mate):
    mate.write(".cursor/mcp.json", {"mcpServers": mate.json(".mcp.json")["mcpServers"]})
    mate.run("trust", "--yes")
    assert "Cursor starts notes without the locked code" in mate.run("setup", "--yes", status=1).stderr


def test_outdated_goes_by_the_lock_where_the_entry_names_no_version(author, ecosystem, registry):
    def standing():
        (row,) = author.run("outdated", "--json").json["servers"]
        return row["installed"], row["latest"], row["status"]

    entries = author.read(".mcp.json")
    assert standing() == ("1.0.0", "1.0.0", "current")
    registry.publish(ecosystem, "notes", "1.1.0", needs=["helper"])
    assert standing() == ("1.0.0", "1.1.0", "outdated")
    author.run("update", "--yes")
    assert standing() == ("1.1.0", "1.1.0", "current")
    assert author.read(".mcp.json") == entries


@pytest.mark.parametrize("flags", [[], ["--no-verify"]])
def test_naming_the_locked_version_moves_no_dependency(author, ecosystem, registry, flags):
    registry.publish(ecosystem, "helper", "1.1.0")
    package = "notes@1.0.0" if ecosystem == "npm" else "notes==1.0.0"
    before = author.json("mcp.lock")["servers"]["notes"]

    author.run("edit", "notes", "--yes", *flags, "--", *RUNNERS[ecosystem], package)

    assert author.json("mcp.lock")["servers"]["notes"] == before | {"request": f"{ecosystem}:{package}"}
    assert facts(author)["versions"] == facts(author, "claude-code")["versions"] == LOCKED
    author.run("lock", "--check")
