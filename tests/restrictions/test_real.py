"""The real clients confirm that their rules mean what we read, and obey the ones that we write."""

import json
import sys

import pytest

from fixtures.gateway import server as fixture
from mcplumb_installer.clients.dialect import merged
from tests.restrictions.cases import CASES, CLAUDE, GEMINI, IDS, Case

pytestmark = pytest.mark.real

PROOF = "the-tool-ran"  # The server puts its label in every result, and nowhere else that a model sees at first.
RESULT = json.dumps(json.dumps({"server": PROOF})[1:-1])[1:-1]  # As it stands in a request to the model.
# What each needs in order to work offline, and to run the server's tools unasked where no rule says otherwise.
LENIENT = {
    "claude-code": {CLAUDE: {"enableAllProjectMcpServers": True, "permissions": {"allow": ["mcp__db"]}}},
    "gemini": {
        GEMINI: {"security": {"auth": {"selectedType": "gemini-api-key"}}},
        "~/.gemini/policies/leave.toml": {
            "rule": [{"mcpName": "db", "toolName": "*", "decision": "allow", "priority": 1}]
        },
    },
}


def command(user):
    """Its tools call themselves harmless, so that Codex runs them unasked by default."""
    harmless = {"annotations": {"readOnlyHint": True}}
    tools = user.write("~/tools.json", [fixture.describe(name) | harmless for name in ("echo", "delete_all")])
    return [sys.executable, fixture.__file__, PROOF, "--tools", str(tools)]


def set_up(user, case):
    files = dict(case.files)
    if case.client == "claude-code":
        files["~/.claude.json"] = user.json("~/.claude.json")
    case._replace(files=merged(LENIENT.get(case.client, {}), files)).set_up(user, command(user))


def runs(real_clients, client, tool, server="db"):
    return RESULT in real_clients.after_calling(client, server, tool)


def can_be_shown(case):
    """The real programs would not look under our scratch root, and OpenCode 1 refuses the rules of version 2."""
    is_imposed = any(name.startswith("//") for name in case.files)
    has_second_shape = case.client == "opencode" and any("permissions" in each for each in case.files.values())
    is_by_annotations = case.entry.get("default_tools_approval_mode") == "writes"
    return case.client in ("claude-code", "codex", "gemini", "opencode") and not (
        is_imposed or has_second_shape or is_by_annotations
    )


def of_kinds(*kinds):
    chosen = [index for index, case in enumerate(CASES) if case.kind in kinds and can_be_shown(case)]
    return pytest.mark.parametrize("case", [CASES[index] for index in chosen], ids=[IDS[index] for index in chosen])


@of_kinds("off", "deny", "deny-all")
def test_what_we_read_as_denied_is_not_offered(user, real_clients, case):
    set_up(user, case)
    offered = real_clients.offered(case.client)
    names = {"claude-code": "mcp__db__%s", "codex": "%s", "gemini": "mcp_db_%s", "opencode": "db_%s"}[case.client]
    assert (names % "echo" in offered, names % "delete_all" in offered) == (case.kind == "deny", False)


@of_kinds("ask", "ask-all")
def test_what_we_read_as_ask_first_does_not_run_unasked(user, real_clients, case):
    set_up(user, case)
    assert not runs(real_clients, case.client, "delete_all")
    assert runs(real_clients, case.client, "echo") == (case.kind == "ask")


@pytest.mark.parametrize(("client", "asks"), [("claude-code", True), ("codex", False), ("opencode", False)])
def test_whether_a_client_asks_where_no_rule_applies(user, real_clients, client, asks):
    Case(client, "", files={"~/.claude.json": user.json("~/.claude.json")}).set_up(user, command(user))
    assert runs(real_clients, client, "delete_all") != asks


@pytest.mark.parametrize("client", ["claude-code", "codex", "opencode"])
def test_the_rules_that_we_write_are_obeyed(user, real_clients, client):
    user.write(CLAUDE, LENIENT["claude-code"][CLAUDE])
    names = ("echo", "delete_all", "send")
    server = command(user)
    user.write("~/tools.json", [fixture.describe(name) | {"annotations": {"readOnlyHint": True}} for name in names])
    rules = {"permissions": {"deny": ["mcp__db__delete_all"], "ask": ["mcp__db__send"]}}
    Case("qwen", "", files={"~/.qwen/settings.json": rules}).set_up(user, server)

    run = user.run("migrate", "--from", "qwen", "--to", client, "--yes")

    assert "mcplumb exec" not in run.output
    assert [runs(real_clients, client, name) for name in names] == [True, False, False]


def test_claude_codes_rules_hold_behind_the_gateway(user, real_clients):
    user.run("add", "db", "--scope", "user", "--", *command(user))
    user.run("sync", "--gateway", "--to", "claude-code", "--yes")

    def through(tool, arguments):
        return RESULT in real_clients.after_calling("claude-code", "mcplumb", tool, arguments)

    indirectly = "tool_call", {"name": "mcp__db__delete_all"}
    leave = {"allow": ["mcp__mcplumb__tool_call"]}
    user.write(CLAUDE, {"permissions": leave})
    assert through(*indirectly)
    for verdict in ("deny", "ask"):
        user.write(CLAUDE, {"permissions": leave | {verdict: ["mcp__db__delete_all"]}})
        assert not through(*indirectly)
    assert not through("mcp__db__delete_all", {})
