"""`library NAME SIZE`: print the seconds that one use of the library takes, in a home that `growth` has filled."""

import sys
import timeit
from pathlib import Path

from benchmarks.inputs import CURSOR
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
    assert len(undo(host)[1]) == 2


def migrate_and_undo(host: Host, size: int) -> None:
    plan = plan_migrate(Planner(host), migrants_of(host, select(host, client=CLIENTS["cursor"])), [CLIENTS["codex"]])
    commit(host, plan)
    assert len(plan.ready) == size
    assert undo(host)[1][0].after is None


def convert_all(host: Host, size: int) -> None:
    text, _ = convert(host, read_snippet(host, Path(CURSOR).read_text()), CLIENTS["opencode"])
    assert text.count('"type"') == size


def search_index(host: Host, size: int) -> None:
    assert len(search("github", offline=True).hits) == 10


use, size = globals()[sys.argv[1]], int(sys.argv[2])
# The best of three, since the first also loads modules.
print(min(timeit.repeat(lambda: use(Host(), size), "gc.enable()", number=1, repeat=3)))
