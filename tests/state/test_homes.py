"""Another home than the process's own, a home that cannot be written, and none at all."""

import subprocess
import sys

import pytest

from tests.user import BIN

PLAN = """
import sys
from pathlib import Path

from mcplumb_installer.checking import verify
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.commit import commit, undo
from mcplumb_installer.host import Host
from mcplumb_installer.planning.adding import Addition, plan_add
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value
from mcplumb_verifier.errors import Error

other = Path(sys.argv[1])
host = Host(other, home=other)
server = Server(command=value("witness"), env={"KEY": value(Ref("KEY"))})
addition = Addition("user", "notes", server, secrets={"KEY": sys.argv[2]}, clients=[CLIENTS["codex"]])
plan, verdicts = verify(host, plan_add(Planner(host), addition))
"""

WITHOUT_A_HOME = """
import pwd

def nobody(uid):
    raise KeyError(uid)

pwd.getpwuid = nobody  # As for a container's user, who is not in /etc/passwd.

from mcplumb_cli.main import main

main()
"""


def python(me, code, *args, env=None):
    command = [sys.executable, "-c", code, *args]
    return subprocess.run(command, cwd=me.project, env=env or me.env, capture_output=True, text=True, timeout=120)


@pytest.fixture
def other(tmp_path):
    (tmp_path / "other").mkdir()
    return tmp_path.resolve() / "other"


@pytest.mark.parametrize("with_xdg_variables", [False, True])
def test_a_host_with_another_home_stays_under_it(me, other, with_xdg_variables):
    env = {name: value for name, value in me.env.items() if with_xdg_variables or not name.startswith("XDG_")}
    before = me.files()
    done = python(me, PLAN + "commit(host, plan)", other, "planted-0123456789", env=env)
    assert done.returncode == 0, done.stderr
    assert me.files() == before
    assert "notes" in (other / ".config/mcplumb/mcp.json").read_text()
    assert "notes" in (other / ".codex/config.toml").read_text()


def test_committing_a_plan_that_failed_raises(me, other):
    code = PLAN + "assert not plan.complete\ntry:\n    commit(host, plan)\nexcept Error:\n    print('raised')"
    done = python(me, code, other, "revoked-0123456789")
    assert done.stdout == "raised\n", done.stderr
    assert not (other / ".config/mcplumb/mcp.json").exists()


def test_a_workspace_does_the_same_from_python(me, other):
    code = """
import sys
from pathlib import Path

import mcplumb

other = Path(sys.argv[1])
workspace = mcplumb.Workspace(cwd=other, home=other)
plan = workspace.add("notes", mcplumb.Server.stdio("witness", "notes"), clients=["codex", "cursor"])
assert "notes" in plan.diff()
workspace.apply(plan)
assert "notes" in (other / ".cursor/mcp.json").read_text()
try:
    workspace.apply(workspace.add("broken", mcplumb.Server.stdio("false")))
except mcplumb.Error:
    workspace.undo()
"""
    before = me.files()
    done = python(me, code, other)
    assert done.returncode == 0, done.stderr
    assert me.files() == before
    assert not (other / ".cursor/mcp.json").exists()


READERS = [["sync", "--check"], ["sync", "--dry-run"], ["list", "--no-connect"], ["get", "notes"], ["history"]]


@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_a_command_that_only_reads_needs_to_write_nothing(me, clone, command):
    me.add("notes", clients=["codex"])
    ci = clone("ci")
    before = sorted(ci.home.rglob("*"))
    run = ci.run(*command, status=None)
    assert sorted(ci.home.rglob("*")) == before
    assert run.returncode == 0 or "trust" in run.output


@pytest.mark.real
@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_nor_does_it_on_a_home_that_is_mounted_read_only(me, command):
    me.add("notes", clients=["codex"])
    script = 'mount --bind -o ro "$HOME" "$HOME" && cd "$HOME/project" && ! touch x && exec "$@"'
    in_its_own_mounts = ["unshare", "--mount", "sh", "-c", script, "sh", BIN / "mcp", *command]
    done = subprocess.run(in_its_own_mounts, env=me.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "command", [["list"], ["add", "notes", "--", "witness"], ["exec", "--name", "notes", "--", "true"]], ids=" ".join
)
def test_with_no_home_a_command_says_so(me, command):
    done = python(me, WITHOUT_A_HOME, *command, env={"PATH": me.env["PATH"]})
    assert "Traceback" not in done.stderr
    assert done.returncode == 1
    assert "HOME" in done.stderr
