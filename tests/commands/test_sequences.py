"""Seeded runs of everyday changes, after each of which the clients must agree with the canonical config."""

import random

import pytest

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.commit import commit, records, undo
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.planning.adding import Addition, plan_add
from mcplumb_installer.planning.managing import plan_remove, plan_secret, plan_switch
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.syncing import drift, plan_sync, stale_copies
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value

SECRET = "planted-0123456789"
SERVERS = [
    Server(command=value("run")),
    Server(command=value("run"), env={"API_KEY": value(SECRET)}),
    Server(command=value("run"), args=(value(Ref("API_KEY")),), cwd=value("sub")),
    Server(command=value("run")).with_modes(None, {"drop": "hidden"}),
    Server("http", url=value("http://127.0.0.1:9/"), headers={"Authorization": value("Bearer ", Ref("API_KEY"))}),
    Server("sse", url=value("http://127.0.0.1:9/")),
]
SCOPES = {"one": "project", "two": "project", "mine": "user"}


def some_plan(rng, host, clients):
    planner, name = Planner(host), rng.choice(list(SCOPES))
    chosen = rng.sample(clients, rng.randrange(3))
    addition = Addition(SCOPES[name], name, rng.choice(SERVERS), clients=chosen)
    return rng.choice(
        [
            *[lambda: plan_add(Planner(host, force=True), addition)] * 3,
            lambda: plan_remove(planner, name),
            lambda: plan_remove(planner, name, clients=chosen),
            lambda: plan_switch(planner, name, on=False),
            lambda: plan_switch(planner, name, on=True),
            lambda: plan_secret(planner, name, "API_KEY", SECRET + "x"),
            lambda: plan_sync(planner, to=chosen),
        ]
    )()


def configs(user):
    return {path: content for path, content in user.files().items() if ".local" not in path.parts}


@pytest.mark.parametrize("seed", [*range(5), 50, 65, 106])
def test_copies_follow_every_change_and_undo_takes_them_all_back(user, monkeypatch, seed):
    for variable, text in user.env.items():
        monkeypatch.setenv(variable, text)
    rng = random.Random(seed)
    clients = [CLIENTS["claude-code"], *rng.sample([c for c in CLIENTS.values() if c.id != "claude-code"], 3)]
    user.write("~/.claude.json", {})
    host, before = Host(user.project, env=user.env), configs(user)

    for _ in range(15):
        try:
            plan = some_plan(rng, host, clients)
        except Error:  # Such as for a server that is not there.
            continue
        assert plan.complete, [(step.problem, step.left_behind) for step in plan.steps]
        if plan.ready:
            commit(host, plan)
        running = {entry.name for entry in CANONICAL.entries(host) if entry.server.enabled}
        for client in clients:
            assert {entry.name for entry in client.entries(host) if entry.server.enabled} <= running, plan.summary
        assert not stale_copies(host), plan.summary
        assert not any(SECRET.encode() in content for content in configs(user).values())

    if (plan := plan_sync(Planner(host))).ready:
        commit(host, plan)
    assert not drift(plan_sync(Planner(host)))
    for _ in records(Host()):
        undo(host)
    assert configs(user) == before
