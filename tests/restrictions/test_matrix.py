"""Every restriction of every client, to every client, by every route: none lets a tool do more unasked.

The plans are applied to the files in memory. What a client then does with a tool is worked out here from its entry, its
rules and the table below, and not by the comparison that the planner uses.
"""

import pytest

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.planning import fronting
from mcplumb_installer.planning.gate import held_back
from mcplumb_installer.planning.gateways import plan_gateway
from mcplumb_installer.planning.migrating import entries_to_move, migrants_of, plan_import, plan_migrate
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.syncing import plan_sync
from mcplumb_installer.state.desired import ServerId
from tests.restrictions.cases import CASES, IDS

RUNS, ASKS, UNREACHABLE = range(3)
# The least that each kind demands for `echo` and for `delete_all`.
DEMANDS = {
    "off": (UNREACHABLE, UNREACHABLE),
    "deny": (RUNS, UNREACHABLE),
    "deny-all": (UNREACHABLE, UNREACHABLE),
    "ask": (RUNS, ASKS),
    "ask-all": (ASKS, ASKS),
    "confined": (UNREACHABLE, UNREACHABLE),  # In any client but its own.
    "proviso": (UNREACHABLE, UNREACHABLE),
}
ASK_BY_HABIT = {"antigravity", "claude-code", "claude-desktop", "copilot", "cursor", "devin", "gemini", "kiro", "qwen"}
ASK_BY_HABIT |= {"roo", "vscode", "zed", "zoo"}
HAVE_ASK_RULES = {"codex", "kilo", "opencode"}


def after(plan):
    return after_edits(plan.host, [write.edit for write in plan.writes])


def treatment(host, client, tool):
    """What a client does with a tool of `db`, by the laxest of the ways in which it gets that server."""
    found = [UNREACHABLE]
    for entry in client.entries(host):
        if entry.name == "db" and entry.server.enabled:
            policy = entry.server.policy
            if entry.client is CANONICAL:  # It reads the shared file, and knows nothing of our keys there.
                policy = type(policy)()
            found.append(under(client, policy.narrowed_by(client.ruling(host, entry.place, "db").policy), tool))
    shared = host.read(host.root / ".mcp.json").get(("mcpServers", "db"))
    if shared and (CANONICAL.id, "project") in client.also_reads:
        found.append(ASKS if client.id in ASK_BY_HABIT else RUNS)
    return min(found)


def under(client, policy, tool):
    if tool in policy.denied:
        return UNREACHABLE
    has_a_rule = client.id in HAVE_ASK_RULES and tool in policy.ask_first
    return ASKS if has_a_rule or client.id in ASK_BY_HABIT else RUNS


def assert_kept(case, plan, target):
    host = after(plan)
    got = tuple(treatment(host, target, tool) for tool in ("echo", "delete_all"))
    assert all(map(int.__ge__, got, DEMANDS[case.kind])), (target.id, got)

    # Nor is a server left out where the restriction can be kept.
    cannot_ask = case.kind.startswith("ask") and target.id not in ASK_BY_HABIT | HAVE_ASK_RULES
    is_left_out = cannot_ask or case.kind in ("confined", "proviso")
    assert bool(held_back(plan)) == is_left_out, (target.id, [problem.message for problem in held_back(plan)])
    assert plan.complete != is_left_out, (target.id, [step.problem for step in plan.steps])
    if case.kind in ("deny", "ask") and not is_left_out:
        assert got[0] != UNREACHABLE, target.id


def others(case):
    return [client for client in CLIENTS.values() if client.id != case.client]


@pytest.fixture(params=CASES, ids=IDS)
def case(request, user):
    request.param.set_up(user)
    return request.param


@pytest.fixture
def migrants(case, machine):
    host = machine()
    return migrants_of(host, entries_to_move(host, CLIENTS[case.client]))


def test_migrating(case, machine, migrants):
    host = machine()
    for target in others(case):
        assert_kept(case, plan_migrate(Planner(host), migrants, [target]), target)


@pytest.mark.parametrize("scope", ["user", "project"])
def test_importing_and_then_syncing(case, machine, migrants, scope):
    imported = plan_import(Planner(machine()), migrants, scope)
    assert bool(held_back(imported)) == (case.kind == "proviso")
    if case.kind == "proviso":
        assert not imported.writes
        return
    host = after(imported)
    for target in others(case):
        plan = plan_sync(Planner(host), to=[target], scope=scope, checking=True)
        if scope == "project" and target.overrides_locally:
            continue  # Its stand-in needs an approval on disk; test_commands.py has that route.
        assert_kept(case, plan, target)


def test_the_gateway_in_the_client_that_has_the_restriction(case, machine, migrants):
    client = CLIENTS[case.client]
    host = after(plan_import(Planner(machine(), allow_wider=True), migrants, "user"))
    host = after(plan_gateway(Planner(host), [client], "user", on=True))

    server = CANONICAL.find(host, "user", "db").server
    terms = fronting.behind_the_gateway(host, client, ServerId("user", "db"), server)
    stays_outside = client.find(host, "user", "db") is not None
    if case.kind in ("confined", "proviso"):
        assert stays_outside and fronting.beyond_the_gateway(terms)
    elif case.kind.startswith("ask"):
        will_ask = "mcp__db__delete_all" in fronting.on_the_gateway(host, client).confirmed
        assert "delete_all" in terms.policy.ask_first and (will_ask or stays_outside)
    else:
        assert not terms.enabled or "delete_all" in terms.policy.denied
