"""`library NAME SIZE`: print the seconds that one use of the library takes, in a home that `growth` has filled."""

import sys
import timeit
from pathlib import Path

from benchmarks.inputs import CURSOR, README
from mcplumb import Patch, Plan, Workspace
from mcplumb_installer.checking import prepare, trial_of
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.commit import commit, undo
from mcplumb_installer.converting import convert
from mcplumb_installer.host import Host
from mcplumb_installer.planning.adding import Addition, plan_add
from mcplumb_installer.planning.migrating import migrants_of, plan_migrate
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.selection import select
from mcplumb_installer.server import Server
from mcplumb_installer.sources import read_snippet
from mcplumb_installer.values import value
from mcplumb_registry.search import search
from mcplumb_verifier.check import check


def check_one(host: Host, size: int) -> None:
    assert len(check(prepare(host, trial_of(host, *select(host))).launch).tools) == size


def select_all(host: Host, size: int) -> None:
    assert len(select(host)) == size


def add_and_undo(host: Host, size: int) -> None:
    addition = Addition("user", "new", Server(command=value("node")), clients=[CLIENTS["codex"]])
    commit(host, plan_add(Planner(host), addition))
    assert len(undo(host)[1]) == 3  # The canonical file, and the two clients that get every server.


def migrate_and_undo(host: Host, size: int) -> None:
    plan = plan_migrate(Planner(host), migrants_of(host, select(host, client=CLIENTS["cursor"])), [CLIENTS["codex"]])
    commit(host, plan)
    assert len(plan.ready) == size
    assert undo(host)[1][0].after is None


def adopt_and_undo(host: Host, size: int) -> None:
    _apply_and_undo(Workspace().adopt(), steps=size)


def pull_and_undo(host: Host, size: int) -> None:
    _apply_and_undo(Workspace().pull(), steps=size * 3 // 4)  # The local servers.


def edit_and_undo(host: Host, size: int) -> None:
    _apply_and_undo(Workspace().edit("server-0010", Patch(env={"LOG_LEVEL": "debug"})), steps=1)


def rename_and_undo(host: Host, size: int) -> None:
    _apply_and_undo(Workspace().rename("server-0010", "renamed"), steps=1)


def install_and_undo(host: Host, size: int) -> None:
    _apply_and_undo(Workspace().install(Path(README).read_text(), clients=["cursor"]), steps=size)


def _apply_and_undo(plan: Plan, *, steps: int) -> None:
    assert len(plan.ready) == steps
    workspace = Workspace()
    workspace.apply(plan, verify=False)
    assert workspace.undo()[1]


def convert_all(host: Host, size: int) -> None:
    text, _ = convert(host, read_snippet(host, Path(CURSOR).read_text()), CLIENTS["opencode"])
    assert text.count('"type"') == size


def search_index(host: Host, size: int) -> None:
    assert len(search("github", offline=True).hits) == 10


use, size = globals()[sys.argv[1]], int(sys.argv[2])
# The best of two, since the first also loads modules.
print(min(timeit.repeat(lambda: use(Host(), size), "gc.enable()", number=1, repeat=2)))
