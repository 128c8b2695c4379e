"""The gateway keeps the rules of the client that it serves, as they are at each moment."""

import pytest

CLAUDE = "~/.claude/settings.json"
DELETE = "mcp__db__delete_all"


@pytest.fixture
def db(site):
    entry = site.entry("db", ["echo", "delete_all"])
    site.configure({"db": entry})
    return entry


def found(gateway):
    if "tool_search" not in gateway.tools():
        return []
    return [tool["name"] for tool in gateway.value("tool_search")["tools"]]


def ways_to_run(gateway):
    """Those by which `delete_all` really runs."""
    results = {
        "name": gateway.request("tools/call", name=DELETE, arguments={}),
        "tool_call": gateway.request("tools/call", name="tool_call", arguments={"name": DELETE}),
        "script": gateway.request("tools/call", name="codemode", arguments={"code": f"return await tools.{DELETE}()"}),
    }
    return [way for way, reply in results.items() if "result" in reply and not reply["result"].get("isError")]


def test_a_rule_that_is_added_later_holds_at_the_next_request_and_restarts_nothing(site, user, db):
    gateway = site.serve("--client", "claude-code")
    assert found(gateway) == ["mcp__db__echo", DELETE]
    assert ways_to_run(gateway) == ["name", "tool_call", "script"]

    user.write(CLAUDE, {"permissions": {"deny": [DELETE]}})

    assert ways_to_run(gateway) == []
    assert found(gateway) == ["mcp__db__echo"]
    assert DELETE not in gateway.tools()
    assert gateway.text("codemode", code=f"return typeof await describeTool('{DELETE}')").endswith("undefined")
    assert len(site.starts("db")) == 1


@pytest.mark.parametrize(
    ("client", "file", "rules"),
    [
        ("claude-code", CLAUDE, {"permissions": {"deny": [f"mcp__mcplumb__{DELETE}"]}}),
        ("claude-code", "//etc/claude-code/managed-settings.d/10.json", {"permissions": {"deny": ["mcp__db__del*"]}}),
        ("gemini", "~/.gemini/policies/new.toml", '[[rule]]\ntoolName = "mcp_db_delete_all"\ndecision = "deny"\n'),
        ("opencode", "opencode.json", {"permission": {"*_delete_all": "deny"}}),
        ("opencode", "opencode.json", {"permission": {"db_delete_all": "ask"}}),  # It would not ask for ours.
        ("claude-code", CLAUDE, {"permissions": {"ask": [DELETE], "allow": ["mcp__mcplumb"]}}),
    ],
)
def test_a_new_file_of_rules_takes_the_tool_away(site, user, db, client, file, rules):
    gateway = site.serve("--client", client)
    assert DELETE in found(gateway)
    user.write(file, rules)
    assert (found(gateway), ways_to_run(gateway)) == (["mcp__db__echo"], [])


def test_a_tool_that_must_be_confirmed_runs_only_by_its_own_name(site, user, db):
    user.write(CLAUDE, {"permissions": {"ask": [DELETE], "allow": ["mcp__mcplumb__tool_call"]}})
    gateway = site.serve("--client", "claude-code")
    assert DELETE in gateway.tools()
    assert ways_to_run(gateway) == ["name"]


def test_a_client_that_we_do_not_know_gets_no_tool_that_must_be_confirmed(site, db):
    site.configure({"db": db}, mcplumb={"servers": {"db": {"askFirst": ["delete_all"]}}})
    gateway = site.serve()
    assert (found(gateway), ways_to_run(gateway)) == (["mcp__db__echo"], [])
    assert "withheld" in gateway.text("tool_search")


def test_a_rejected_server_stays_off_and_our_own_switch_does_not_count(site, user):
    user.write(".mcp.json", {"mcpServers": {name: site.entry(name, ["echo"]) for name in ("kept", "rejected", "off")}})
    user.write(".claude/settings.local.json", {"disabledMcpjsonServers": ["rejected"]})
    user.write("~/.claude.json", {"projects": {str(user.project): {"disabledMcpServers": ["off"]}}})
    user.run("trust", "--yes")
    user.run("sync", "--gateway", "--to", "claude-code", "--yes")

    assert "kept" in user.json("~/.claude.json")["projects"][str(user.project)]["disabledMcpServers"]
    assert found(site.serve("--client", "claude-code")) == ["mcp__kept__echo"]
    assert not site.starts("rejected") and not site.starts("off")


def test_a_server_that_is_off_in_one_client_is_off_in_that_clients_gateway(site, user, db):
    user.run("sync", "--gateway", "--to", "cursor", "--yes", "--no-verify")
    user.run("disable", "db", "--client", "cursor", "--yes")
    assert found(site.serve("--client", "cursor")) == []
    assert found(site.serve("--client", "zed")) != []


def test_rules_that_cannot_be_read_keep_all_servers_away_rather_than_none(site, user, db):
    user.write(CLAUDE, '{"permissions": {"deny": [')
    gateway = site.serve("--client", "claude-code")
    assert ways_to_run(gateway) == []
    user.write(CLAUDE, {})
    assert DELETE in found(gateway)


def test_codexs_questions_keep_a_server_outside(site, user, db):
    user.write("~/.codex/config.toml", "")
    site.configure({"db": db, "a": site.entry("a")}, mcplumb={"servers": {"db": {"askFirst": ["*"]}}})

    run = user.run("sync", "--gateway", "--to", "codex", "--yes", "--no-verify")

    assert "db stays outside the gateway" in " ".join(run.output.split())
    assert 'default_tools_approval_mode = "prompt"' in user.read("~/.codex/config.toml")
    assert "mcp_servers.a" not in user.read("~/.codex/config.toml")
    assert "unavailable" not in site.serve("--client", "codex").value("tool_search")
