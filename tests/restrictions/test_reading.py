"""What clients' rules are read as, how they are written, and how they follow a server to a new name."""

import itertools
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.clients.restrictions import leaving
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rules import STRICTEST_FIRST, Rule, ruling_of
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.files.edits import apply
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools
from tests.restrictions.cases import CASES, CLAUDE, IDS, OPENCODE, Case, claude

TOOLS = ("echo", "delete_all")
LOCAL = {"type": "local", "command": ["run"]}


def kinds_of(restrictions):
    def kind(word, tools):
        held = tuple(tool in tools for tool in TOOLS)
        return {(False, False): None, (False, True): word, (True, True): f"{word}-all"}[held]

    found = [
        kind("deny", restrictions.policy.denied),
        kind("ask", restrictions.policy.ask_first),
        not restrictions.enabled and "off",
        restrictions.confinements and "confined",
        restrictions.provisos and "proviso",
    ]
    return list(filter(None, found))


def read(host, client, name="db"):
    client = CLIENTS[client]
    return leaving(client.with_tool_rules(host, client.find(host, "user", name)))


def carry_out(host, edits):
    for path in dict.fromkeys(change.path for change in edits):
        text = apply(host.read(path), [change for change in edits if change.path == path])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def write(host, client, policy, name="db"):
    client = CLIENTS[client]
    place = client.place(host, "user")
    server = Server.stdio("run").narrowed_by(policy)
    translation = Translator(host, client, place).translate(host.owner("user", name), server, {})
    carry_out(host, client.put(host, place, name, translation.raw, translation.runs))
    return translation


@pytest.mark.parametrize("case", CASES, ids=IDS)
def test_each_restriction_is_read_as_what_it_is(user, machine, case):
    case.set_up(user)
    assert kinds_of(read(machine(), case.client)) == [case.kind]


@pytest.mark.parametrize("client", sorted({case.client for case in CASES}))
def test_a_plain_entry_has_no_restriction(user, machine, client):
    Case(client, "").set_up(user)
    assert kinds_of(read(machine(), client)) == []


def is_ours_to_edit(case):
    """Not what an administrator has set, what an app writes for itself, or Markdown."""
    return case.client != "claude-desktop" and not any("//" in name or name.endswith(".md") for name in case.files)


RENAMED = list(filter(is_ours_to_edit, CASES))


@pytest.mark.parametrize("case", RENAMED, ids=[IDS[CASES.index(case)] for case in RENAMED])
def test_a_rule_follows_its_server_to_a_new_name(user, machine, case):
    case.set_up(user)
    host, client = machine(), CLIENTS[case.client]
    entry = client.find(host, "user", "db")
    renamed = client.named("store", {key: field for key, field in entry.raw.items() if key != "name"})
    edits = client.follow_rename(host, "user", "db", "store", has_namesake=False)

    carry_out(host, edits + client.drop(host, entry) + client.put(host, entry.place, "store", renamed, entry.server))

    assert kinds_of(read(machine(), case.client, "store")) == [case.kind]


def test_a_rule_of_the_users_stays_for_other_projects_when_a_projects_server_is_renamed(user, machine):
    user.write(CLAUDE, {"permissions": {"deny": ["mcp__db__drop"]}})
    user.write(".claude/settings.json", {"permissions": {"allow": ["mcp__db", "mcp__dbx__read"]}})
    host = machine()

    carry_out(host, CLIENTS["claude-code"].follow_rename(host, "project", "db", "store", has_namesake=False))

    assert user.json(CLAUDE)["permissions"]["deny"] == ["mcp__db__drop", "mcp__store__drop"]
    assert user.json(".claude/settings.json")["permissions"]["allow"] == ["mcp__dbx__read", "mcp__store"]


DENY_ONE = ToolPolicy(Tools.named(["delete_all"]))
ASK_ALL = ToolPolicy(ask_first=Tools(rest=True))


@pytest.mark.parametrize(
    ("before", "policy", "after"),
    [
        (None, DENY_ONE, {"db_delete_all": "deny"}),
        ("ask", DENY_ONE, {"*": "ask", "db_delete_all": "deny"}),
        ({"db_delete_all": "allow", "*": "allow"}, DENY_ONE, {"*": "allow", "db_delete_all": "deny"}),
        (None, DENY_ONE.narrowed_by(ASK_ALL), {"db_*": "ask", "db_delete_all": "deny"}),
        ({"*": "allow", "*_drop": "deny"}, ASK_ALL, {"*": "allow", "db_*": "ask", "*_drop": "deny"}),
        ({"db_drop": "deny"}, DENY_ONE, {"db_drop": "deny", "db_delete_all": "deny"}),
    ],
)
def test_opencodes_own_rules_are_written_where_they_hold_and_lift_none(user, machine, before, policy, after):
    user.write(OPENCODE, {"permission": before} if before else {})
    assert not write(machine(), "opencode", policy).launcher_for
    assert list(user.json(OPENCODE)["permission"].items()) == list(after.items())


@pytest.mark.parametrize(
    "files",
    [
        {"opencode.json": {"permission": {"*": "allow"}}},
        {OPENCODE: {"agent": {"helper": {"tools": {"db_*": True}}}}},
        {OPENCODE: {"permissions": []}},
    ],
)
def test_the_launcher_filters_where_opencodes_own_rule_would_not_hold(user, machine, files):
    for name, content in files.items():
        user.write(name, content)
    assert write(machine(), "opencode", DENY_ONE).launcher_for == ["tool filter"]


@pytest.mark.parametrize("client", ["claude-code", "opencode", "kilo"])
def test_a_written_rule_is_read_back_and_goes_when_the_policy_drops_it(user, machine, client):
    policy = ToolPolicy(Tools.named(["delete_all"]), Tools.named(["send_*"]))
    assert write(machine(), client, policy).runs.policy == policy
    assert CLIENTS[client].find(machine(), "user", "db").server.policy == policy

    write(machine(), client, DENY_ONE)

    assert CLIENTS[client].find(machine(), "user", "db").server.policy == DENY_ONE


def test_a_rule_goes_with_its_entry_and_a_neighbours_rule_stays(user, machine):
    rules = {"db_drop": "deny", "db_admin_drop": "deny"}
    user.write(OPENCODE, {"mcp": {"db": LOCAL, "db_admin": LOCAL}, "permission": rules})
    host, client = machine(), CLIENTS["opencode"]

    carry_out(host, client.drop(host, client.find(host, "user", "db")))

    assert user.json(OPENCODE)["permission"] == {"db_admin_drop": "deny"}


def test_claude_codes_rule_outlives_the_entry_since_it_holds_for_projects_too(user, machine):
    Case("claude-code", "deny", files=claude("deny", "mcp__db__delete_all")).set_up(user)
    host, client = machine(), CLIENTS["claude-code"]
    carry_out(host, client.drop(host, client.find(host, "user", "db")))
    assert "mcp__db__delete_all" in user.read(CLAUDE)


patterns = st.text("ab_*", min_size=1, max_size=4)
NAMES = ["".join(letters) for length in (1, 2, 3) for letters in itertools.product("ab_", repeat=length)]


@given(patterns)
def test_a_pattern_over_whole_names_covers_the_same_tools_once_the_server_is_taken_off(pattern):
    remainders = RuleSyntax("", "_", names_servers=False).tools_in(pattern, "a")
    for tool in NAMES:
        assert any(fnmatchcase(tool, each) for each in remainders) == fnmatchcase(f"a_{tool}", pattern)


@given(st.lists(st.builds(Rule, st.sampled_from(STRICTEST_FIRST), patterns, st.just("")), max_size=4), st.booleans())
def test_the_first_rule_that_matches_decides(rules, asks):
    ruling = ruling_of(rules, asks=asks)
    for tool in NAMES:
        verdict = next((rule.verdict for rule in rules if fnmatchcase(tool, rule.tools)), None)
        assert (tool in ruling.policy.denied) == (verdict == "deny")
        assert verdict == "deny" or (tool in ruling.policy.ask_first) == (verdict == "ask")
        assert (tool in ruling.confirmed) == (verdict in ("deny", "ask") or (verdict is None and asks))
