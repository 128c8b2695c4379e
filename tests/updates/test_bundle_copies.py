"""An unpacked bundle stays while a file runs it or `undo` could need it, and no longer."""

import pytest

from mcplumb_installer.commit import commit, undo
from mcplumb_installer.host import Host
from mcplumb_installer.planning.adding import Addition, plan_add
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.server import Server
from mcplumb_installer.state import bundles, history
from mcplumb_installer.values import value
from mcplumb_registry import lookup, updating
from mcplumb_registry.installing import plan_install
from tests.registry.fixtures import archive

KEPT = 3  # Changes in the history.


class Machine:
    def __init__(self, user):
        self.user = user
        self.changes = 0

    def host(self, folder=None):
        return Host(folder or self.user.project, env=self.user.env)

    def publish(self, version):
        manifest = {"version": version, "server": {"mcp_config": {"command": "node", "args": ["main.js"]}}}
        self.user.path("~/notes.mcpb").write_bytes(archive(manifest, {"main.js": version}))

    def install(self, folder=None):
        host = self.host(folder)
        listing = lookup.fetch(lookup.find("~/notes.mcpb", host=host), on_progress=lambda *_: None, host=host)
        commit(host, plan_install(Planner(host), listing, {}, scope="project"))

    def update(self):
        host = self.host()
        standings = updating.survey(host, updating.installed(host, [], None), key=None)
        commit(host, updating.plan_update(Planner(host), standings))

    def let_the_history_pass(self):
        for _ in range(KEPT):
            self.changes += 1
            host = self.host(self.user.home)
            commit(host, plan_add(Planner(host), Addition("user", f"s{self.changes}", Server(command=value("s")))))

    def versions(self):
        return sorted(path.read_text() for path in bundles.folder(self.host()).glob("*/main.js"))


@pytest.fixture
def machine(user, monkeypatch):
    monkeypatch.setattr(history, "MAX_RECORDS", KEPT)
    machine = Machine(user)
    machine.publish("1")
    return machine


def test_three_updates_and_a_removal(machine, user):
    machine.install()
    for version in "234":
        machine.publish(version)
        machine.update()
    assert machine.versions() == ["1", "2", "3", "4"]  # Undoing the first update needs the first version.
    machine.let_the_history_pass()
    assert machine.versions() == ["4"]

    user.run("remove", "notes", "--yes")
    assert machine.versions() == ["4"]
    machine.let_the_history_pass()
    assert machine.versions() == []
    assert not list(machine.host().cache_folder.rglob("*.mcpb"))


def test_undoing_an_update_deletes_only_the_new_version(machine):
    machine.install()
    machine.publish("2")
    machine.update()
    undo(machine.host())
    assert machine.versions() == ["1"]


@pytest.mark.parametrize("moved", [False, True])
def test_another_project_keeps_it_even_after_moving(machine, user, moved):
    other = user.write("~/other/.git/HEAD", "").parents[1]
    machine.install(other)
    machine.let_the_history_pass()
    if moved:
        other.rename(user.path("~/elsewhere"))
    machine.install()
    undo(machine.host())
    assert machine.versions() == ["1"]


def test_one_whose_uses_are_unknown_stays(machine):
    machine.install()
    machine.let_the_history_pass()
    (machine.host().state_folder / "bundles.json").write_text("{")
    machine.let_the_history_pass()
    assert machine.versions() == ["1"]
