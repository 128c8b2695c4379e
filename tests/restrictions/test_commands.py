"""Whole commands on a machine with restrictions, judged by what is written and what is started."""

import pytest

from fixtures.gateway.client import Client
from tests.restrictions.cases import CLAUDE, OPENCODE, PLANNER, VSCODE, Case, claude
from tests.terminal import ENTER, Terminal
from tests.user import SERVER

PI = "~/.pi/agent/mcp.json"
ASKING = Case("codex", "ask", {"tools": {"delete_all": {"approval_mode": "prompt"}}})
SANDBOXED = Case("vscode", "confined", {"sandboxEnabled": True})
HIDE = ("--tool-exposure", "delete_all=hidden")


@pytest.fixture
def server(user):
    return [*SERVER, "--tools", "echo,delete_all", "--record", str(user.path("~/started"))]


def offered(user, entry):
    with Client([entry["command"], *entry["args"]], cwd=user.project, env=user.env) as client:
        return list(client.tools())


@pytest.mark.parametrize("case", [ASKING, SANDBOXED], ids=["ask", "sandbox"])
def test_what_cannot_be_kept_is_left_out_and_unstarted_until_it_is_allowed(user, server, case):
    case.set_up(user, server)
    command = ["migrate", "--from", case.client, "--to", "pi", "--yes"]

    assert "--allow-wider" in user.run(*command, "--force", status=1).stderr
    assert not user.path(PI).exists() and not user.path("~/started").exists()

    assert "In Pi, " in user.run(*command, "--allow-wider").stderr
    assert "db" in user.json(PI)["mcpServers"]


@pytest.mark.parametrize(("answer", "status"), [(ENTER, 1), (f"y{ENTER}", 0)])
def test_a_terminal_asks_a_question_of_its_own_and_takes_no_for_granted(user, server, answer, status):
    ASKING.set_up(user, server)
    with Terminal(user, "migrate", "--from", "codex", "--to", "pi") as terminal:
        terminal.wait_for("delete_all would run without asking")
        terminal.answer("Let db do more in Pi (delete_all would run without asking)?", answer)
        if status == 0:
            terminal.answer("Go ahead?")
        assert terminal.status() == status
    assert user.path(PI).exists() == (status == 0)


def test_one_client_that_cannot_keep_a_rule_holds_up_no_other_and_is_allowed_only_once(user, server):
    user.run("add", "first", "--scope", "user", "--no-verify", "--", "run")
    user.run("sync", "--to", "pi", "--to", "opencode", "--yes", "--no-verify")
    ASKING.set_up(user, server)

    user.run("import", "--from", "codex", "--yes", status=1)
    assert user.json(OPENCODE)["permission"] == {"db_delete_all": "ask"}
    assert "db" not in user.json(PI)["mcpServers"]

    user.run("sync", "--yes", "--allow-wider")
    user.write("~/.config/mcplumb/mcp.json", user.read("~/.config/mcplumb/mcp.json").replace("started", "begun"))
    user.run("sync", "--yes")
    assert "begun" in user.read(PI)


def test_a_sandboxed_server_is_never_started_by_us(user, server):
    SANDBOXED.set_up(user, server)
    user.run("import", "--from", "vscode", "--yes")
    user.run("sync", "--gateway", "--to", "vscode", "--yes")
    assert "sandboxEnabled" in user.run("list").output
    user.run("call", "db", "echo", status=1)
    user.run("test", "mcplumb", "--client", "vscode")

    assert user.json(f"{VSCODE}/mcp.json")["servers"]["db"]["sandboxEnabled"] is True
    assert not user.path("~/started").exists()


def test_a_waiver_in_the_target_spoils_its_habit_of_asking(user, server):
    ASKING.set_up(user, server)
    user.write("~/.cursor/permissions.json", {"mcpAllowlist": ["db:*"]})
    assert "without asking" in user.run("migrate", "--from", "codex", "--to", "cursor", "--yes", status=1).stderr


@pytest.mark.parametrize(
    ("scope", "rules", "target"),
    [
        ("user", CLAUDE, OPENCODE),
        ("project", ".claude/settings.json", "opencode.json"),
        ("project", ".claude/settings.local.json", OPENCODE),
    ],
)
@pytest.mark.parametrize("later", [False, True])
def test_claude_codes_rule_reaches_a_copy(user, server, scope, rules, target, later):
    user.run("add", "db", "--scope", scope, "--client", "claude-code", "--", *server)
    if later:
        user.run("sync", "--to", "opencode", "--yes")
    ((name, content),) = claude("deny", "mcp__db__delete_all", rules).items()
    user.write(name, content)

    user.run("sync", "--to", "opencode", "--yes")

    assert user.json(target)["permission"] == {"db_delete_all": "deny"}
    if target != "opencode.json" and scope == "project":  # A rule of this machine alone stays out of shared files.
        assert "permission" not in user.json("opencode.json")
    assert "Nothing to change" in user.run("sync", "--to", "opencode", "--yes").stderr


def test_a_rule_of_this_machine_that_a_shared_copy_cannot_hold_leaves_it_out(user, server):
    user.run("add", "db", "--", *server)
    user.write(CLAUDE, {"permissions": {"deny": ["mcp__db__delete_all"]}})
    assert "no longer be hidden" in user.run("sync", "--to", "codex", "--yes", status=1).stderr
    assert not user.path(".codex/config.toml").exists()


def test_a_projects_hidden_tool_is_hidden_in_every_client_that_gets_the_server(user, server):
    user.run("add", "db", *HIDE, "--client", "claude-code,vscode,copilot", "--", *server)

    assert user.json(".mcp.json")["mcpServers"] == {}
    assert offered(user, user.json(".vscode/mcp.json")["servers"]["db"]) == ["echo"]
    assert offered(user, user.json("~/.claude.json")["projects"][str(user.project)]["mcpServers"]["db"]) == ["echo"]
    assert user.json(".github/mcp.json")["mcpServers"]["db"]["excludeTools"] == ["delete_all"]


def test_an_entry_that_was_restricted_by_hand_leaves_the_shared_container_at_the_next_sync(user, server):
    entry = {"type": "stdio", "command": server[0], "args": server[1:], "toolExposure": {"delete_all": "hidden"}}
    user.write(".mcp.json", {"mcpServers": {"db": entry}})
    user.run("trust", "--yes")

    user.run("sync", "--yes")

    assert user.json(".mcp.json") == {"mcpServers": {}, "mcplumb": {"unshared": {"db": entry}}}


def test_a_file_that_two_clients_read_hides_the_tool_from_both(user, server):
    user.path(VSCODE).mkdir(parents=True)
    user.run("add", "db", *HIDE, "--scope", "user", "--client", "copilot", "--", *server)
    assert offered(user, user.json("~/.copilot/mcp-config.json")["mcpServers"]["db"]) == ["echo"]


@pytest.mark.parametrize("typo", ["delete-all", "delete-*"])
def test_a_name_that_fits_no_tool_is_refused(user, server, typo):
    run = user.run("add", "db", "--tool-exposure", f"{typo}=hidden", "--", *server, status=1)
    assert "Did you mean delete_all?" in " ".join(run.stderr.split())
    assert not user.path(".mcp.json").exists()


def test_replacing_an_entry_without_its_restriction_stops_first(user, server):
    user.run("add", "db", *HIDE, "--", *server)
    before = user.read(".mcp.json")
    user.path("~/started").unlink()

    assert "delete_all would no longer be hidden" in user.run("add", "db", "--force", "--", *server, status=1).stderr
    assert user.read(".mcp.json") == before and not user.path("~/started").exists()

    user.run("add", "db", "--force", "--allow-wider", "--", *server)
    assert "db" in user.json(".mcp.json")["mcpServers"]


def test_a_rule_spelled_as_the_model_sees_the_tool_still_hides_it(user):
    dotted = [*SERVER, "--tools", "echo,db.drop"]
    Case("claude-code", "deny", files=claude("deny", "mcp__db__db_drop")).set_up(user, dotted)

    user.run("migrate", "--from", "claude-code", "--to", "cursor", "--yes")
    refusal = user.run("migrate", "--from", "claude-code", "--to", "codex", "--yes", status=1)

    assert offered(user, user.json("~/.cursor/mcp.json")["mcpServers"]["db"]) == ["echo"]
    assert "Codex would offer db.drop" in refusal.stderr


def test_an_imported_server_is_managed_in_its_source_though_the_rules_stood_elsewhere(user, server):
    rules = {"permissions": {"deny": ["mcp__db__delete_all"], "ask": ["mcp__*__echo"]}}
    Case("claude-code", "", files={CLAUDE: rules}).set_up(user, server)
    user.run("import", "--from", "claude-code", "--yes")

    user.run("sync", "--to", "claude-code", "--to", "opencode", "--to", "codex", "--yes")

    user.run("sync", "--check")
    assert user.json(OPENCODE)["permission"]["db_echo"] == "ask"


def test_a_rename_keeps_the_rules_that_a_copy_has_from_claude_code(user, server):
    user.write(".claude/settings.json", {"permissions": {"deny": ["mcp__db__delete_all"]}})
    user.run("add", "db", "--client", "codex,opencode", "--", *server)

    user.run("rename", "db", "store", "--yes")

    assert 'disabled_tools = ["delete_all"]' in user.read(".codex/config.toml")
    assert user.json("opencode.json")["permission"] == {"store_delete_all": "deny"}
    user.run("sync", "--check")


@pytest.mark.parametrize(
    "files",
    [{"opencode.json": {"permission": {"d*": "deny"}}}, {".opencode/agent/planner.md": PLANNER}],
    ids=["pattern", "agent"],
)
def test_a_rename_that_a_rule_cannot_follow_stops(user, server, files):
    user.run("add", "db", "--scope", "user", "--client", "opencode", "--", *server)
    for name, content in files.items():
        user.write(name, content)
    assert "--allow-wider" in user.run("rename", "db", "store", "--yes", status=1).stderr
    assert list(user.json(OPENCODE)["mcp"]) == ["db"]
