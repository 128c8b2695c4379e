"""Writes under real kills, a real full disk and a real rival."""

import random
import shlex
import subprocess
import sys

import pytest

from tests.writes.scenes import CANONICAL, CLAUDE, CLIENTS, CURSOR, TEXTS, adding, drafts, furnish, summaries, texts

pytestmark = pytest.mark.real

ADD = adding("new", *CLIENTS)

# Loads the program once. For each line of input, forks a command and kills it that long after it opens its first draft.
KILLER = """
import os, signal, sys, time
import mcplumb_cli.app, mcplumb_cli.commands.add, mcplumb_cli.commands.history
import mcplumb_installer.files.syntax.toml, mcplumb_installer.files.syntax.yaml
from mcplumb_cli.main import main

for line in sys.stdin:
    delay, *sys.argv[1:] = line.split()
    reader, writer = os.pipe()
    if not (child := os.fork()):
        os.dup2(2, 1)
        sys.addaudithook(lambda event, what: event == "open" and "-draft" in str(what[0]) and os.write(writer, b"."))
        main()
    os.close(writer)
    os.read(reader, 1)
    began = time.monotonic()
    if delay != "never":
        time.sleep(float(delay))
        os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    os.close(reader)
    print(status, time.monotonic() - began, flush=True)
"""


def test_after_each_of_200_kills_every_file_is_whole_and_the_next_command_recovers(user):
    old, chance = furnish(user), random.Random(7)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLER], cwd=user.project, env=user.env, **pipes) as killer:

        def run(arguments, delay="never"):
            print(delay, *arguments, file=killer.stdin, flush=True)
            status, seconds = killer.stdout.readline().split()
            return int(status), float(seconds)

        _, longest = run(ADD)
        new, reached = texts(user), []
        run(["undo"])
        for _ in range(200):
            run(ADD, chance.uniform(0, longest))
            found = texts(user)
            assert all(found[name] in (old[name], new[name]) for name in TEXTS)
            reached.append(sum(found[name] == new[name] for name in TEXTS))
            longest *= 0.8 if found == new else 1.1  # Keeps the kills around the renames, whatever the machine's speed.
            if chance.random() < 0.5:
                assert run(ADD)[0] == 0
                assert texts(user) == new
            assert run(["undo"])[0] == 0
            assert (texts(user), drafts(user)) == (old, [])
    assert summaries(user) == []
    print("Kills by the number of files written:", [reached.count(count) for count in range(len(TEXTS) + 1)])
    assert len(set(reached)) > 2, "no kill came between two renames"


def unshared(user, script):
    """Run shell commands with mounts of their own."""
    command = ["unshare", "--mount", "--map-root-user", "sh", "-ec", script]
    run = subprocess.run(command, cwd=user.home, env=user.env, capture_output=True, text=True)
    assert "Traceback" not in run.stderr
    return run


@pytest.mark.parametrize("folder", [".cursor", ".local/state"])
def test_a_full_disk_changes_nothing_and_the_command_works_once_there_is_room(user, folder):
    before = furnish(user)
    user.path(f"~/{folder}").mkdir(parents=True, exist_ok=True)
    run = unshared(
        user,
        f"""cp -a {folder} saved; mount -t tmpfs -o size=256k none {folder}; cp -a saved/. {folder}
        cat /dev/zero > {folder}/filler 2> /dev/null || true
        mcp {shlex.join(ADD)} && exit 9
        mkdir after; cp -a .cursor .codex .config .claude.json after
        rm {folder}/filler
        mcp {shlex.join(ADD)}""",
    )
    assert run.returncode == 0, run.stderr
    assert "Free some space" in run.stderr
    assert {name: user.read(name.replace("~", "~/after")) for name in TEXTS} == before
    assert drafts(user) == []
    assert "new" in user.json(CLAUDE)["mcpServers"]


@pytest.mark.parametrize(
    ("mount", "cause"),
    [("-o bind,ro .cursor .cursor", "read-only"), ("--bind .cursor/mcp.json .cursor/mcp.json", "Mount its folder")],
)
def test_a_file_that_even_root_cannot_replace_leaves_the_others_as_they_were(user, mount, cause):
    before = furnish(user)
    run = unshared(user, f"mount {mount}; mcp {shlex.join(ADD)}")
    assert (run.returncode, str(user.path(CURSOR)) in run.stderr, cause in run.stderr) == (1, True, True), run.stderr
    assert (texts(user), drafts(user), summaries(user)) == (before, [], [])


# Counts up in its file, and prints how many of its writes it finds lost. So that nothing is left to luck, a lock keeps
# it out of our last look and rename, the window that docs/safety.md states. At all other times it writes freely.
CLIENT = """
import fcntl, json, os, sys, time
from pathlib import Path

path, lock, count = Path(sys.argv[1]), open(sys.argv[2], "w"), 0
while not path.with_name("stop").exists():
    fcntl.flock(lock, fcntl.LOCK_EX)
    state = json.loads(path.read_text())
    print(count - state["count"], flush=True)
    state["count"] = count = count + 1
    target = path if sys.argv[3] == "in place" else path.with_suffix(".new")
    target.write_text(json.dumps(state, indent=2))
    target.replace(path)
    fcntl.flock(lock, fcntl.LOCK_UN)
    time.sleep(0.03)
"""
POLITE = """
import fcntl, sys
from mcplumb_cli.main import main
from mcplumb_installer.files.drafts import Draft

lock, install_over = open(sys.argv.pop(1), "w"), Draft.install_over

def locked(draft, expected):
    fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        return install_over(draft, expected)
    finally:
        fcntl.flock(lock, fcntl.LOCK_UN)

Draft.install_over = locked
main()
"""


@pytest.mark.parametrize("manner", ["in place", "by rename"])
def test_a_client_that_keeps_rewriting_its_file_loses_nothing(user, manner):
    history = [{"display": f"line {number}"} for number in range(2000)]
    path, lock = user.write(CLAUDE, {"count": 0, "history": history}), user.path("~/lock")
    names = [f"server{number}" for number in range(20)]
    with subprocess.Popen([sys.executable, "-c", CLIENT, path, lock, manner], stdout=subprocess.PIPE) as client:
        try:
            for name in names:
                command = [sys.executable, "-c", POLITE, lock, *adding(name, "--client", "claude-code")]
                subprocess.run(command, cwd=user.project, env=user.env, check=True)
        finally:
            user.write("~/stop", "")
        assert set(client.stdout.read().split()) == {b"0"}
    assert (list(user.json(CLAUDE)["mcpServers"]), user.json(CLAUDE)["history"]) == (names, history)
    assert list(user.json(CANONICAL)["mcpServers"]) == names
