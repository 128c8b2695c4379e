import re
import shutil
from pathlib import Path

import pytest

import mcplumb
from tests.state.machines import USER_FILE

TOKEN = "planted-0123456789abc"
CLIENTS = ["claude-code", "codex", "cursor", "opencode"]


@pytest.fixture(params=["user", "project"])
def scope(request, me):
    options = ["--scope", request.param, "--env", "MODE=ro", "--env", f"API_TOKEN={TOKEN}", "--no-verify"]
    me.add("db", *options, clients=CLIENTS)
    return request.param


def everywhere(me, name, variable):
    return {me.variable(client, name, variable) for client in CLIENTS}


def test_a_patch_changes_only_what_it_names(me, scope):
    me.run("edit", "db", "--env", "LEVEL=high", "--unset", "MODE", "--", "witness", "other")
    assert [everywhere(me, "db", name) for name in ("LEVEL", "MODE", "API_TOKEN")] == [{"high"}, {None}, {TOKEN}]
    assert me.started("codex", "db")["argv"] == ["other"]
    assert "Nothing to change" in me.run("edit", "db", "--env", "LEVEL=high").stderr


def test_a_typed_secret_replaces_the_stored_one(me, scope):
    me.run("edit", "db", "--env", "API_TOKEN=planted-9876543210xyz")
    assert everywhere(me, "db", "API_TOKEN") == {"planted-9876543210xyz"}
    assert not me.holders("planted")


def test_an_edit_that_does_not_start_writes_nothing(me, scope):
    before = me.configs()
    me.run("edit", "db", "--", "no-such-program", status=1)
    assert me.configs() == before


def test_a_tool_can_be_hidden_and_shown_again(me, scope):
    me.run("edit", "db", "--hide", "delete_*")
    assert "delete_all" not in me.started("cursor", "db")["tools"]
    me.run("edit", "db", "--show", "delete_all")
    assert "delete_all" in me.started("cursor", "db")["tools"]


def test_with_no_option_the_entry_opens_in_the_editor(me, scope):
    me.install("my-editor", 'sed -i s/\\"ro\\"/\\"rw\\"/ "$2"')
    me.run("edit", "db", env={"EDITOR": "my-editor --wait"})
    assert everywhere(me, "db", "MODE") == {"rw"}


def test_text_that_is_no_entry_is_kept_for_the_user(me, scope):
    me.install("my-editor", 'echo "{ my work" > "$1"')
    run = me.run("edit", "db", env={"EDITOR": "my-editor"}, status=1)
    kept = Path(re.search(r"still in (.*)\.", run.stderr)[1])
    assert "my work" in kept.read_text()
    shutil.rmtree(kept.parent)


def test_a_rename_takes_along_secrets_and_the_clients_rules(me, scope):
    me.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__db__delete_all"]}})
    me.sync("--pull", "--no-verify")
    before = me.configs()
    me.run("rename", "db", "store")
    assert everywhere(me, "store", "API_TOKEN") == {TOKEN}
    assert not any("db" in me.launches(client) for client in CLIENTS)
    assert "mcp__store__delete_all" in me.json("~/.claude/settings.json")["permissions"]["deny"]
    me.run("sync", "--check")
    me.run("undo")
    assert me.configs() == before
    assert everywhere(me, "db", "API_TOKEN") == {TOKEN}


@pytest.mark.parametrize("has_its_own", [False, True])
def test_a_rename_lifts_no_rule_in_another_project(me, has_its_own):
    other = me.project.parent / "other"
    (other / ".git").mkdir(parents=True)
    me.write("~/.claude.json", {"projects": {str(other): {}}})
    me.add("db", "--scope", "user", "--no-verify", clients=["claude-code"])
    me.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__db__drop"]}})
    me.write("../other/.claude/settings.json", {"permissions": {"deny": ["mcp__db__delete_all"]}})
    if has_its_own:
        me.write("../other/.mcp.json", {"mcpServers": {"db": {"command": "witness"}}})

    me.run("rename", "db", "store")
    there = me.json("../other/.claude/settings.json")["permissions"]["deny"]
    assert there == ["mcp__db__delete_all", "mcp__store__delete_all"]
    everywhere = me.json("~/.claude/settings.json")["permissions"]["deny"]
    assert everywhere == ["mcp__db__drop"] * has_its_own + ["mcp__store__drop"]


def test_a_rename_takes_no_name_that_is_in_use(me):
    me.add("db", "--scope", "user", "--no-verify", clients=["codex", "cursor"])
    content = me.json("~/.cursor/mcp.json")
    content["mcpServers"]["store"] = {"command": "mine"}
    me.write("~/.cursor/mcp.json", content)
    before = me.configs()
    assert "already has a server called store" in me.run("rename", "db", "store", status=1).stderr
    assert me.configs() == before


def test_a_move_keeps_the_server_in_its_clients_with_its_secret(me, scope):
    other = "user" if scope == "project" else "project"
    me.run("move", "db", "--scope", other)
    assert everywhere(me, "db", "API_TOKEN") == {TOKEN}
    assert me.run("get", "db", "--json").json["scope"] == other
    assert not me.json(USER_FILE if scope == "user" else ".mcp.json")["mcpServers"]
    elsewhere = me.path("~/elsewhere/.git").parent
    (elsewhere / ".git").mkdir(parents=True)
    assert {bool(me.launches(client, elsewhere)) for client in CLIENTS} == {other == "user"}
    me.run("sync", "--check")


def test_several_servers_are_switched_in_one_client(me, scope):
    me.add("notes", "--scope", scope, "--no-verify", clients=CLIENTS)
    for client in ("cursor", "claude-code"):
        me.run("disable", "db", "notes", "--client", client)
        me.sync()
        assert [each for each in CLIENTS if not me.launches(each)] == [client]
        me.run("enable", "db", "notes", "--client", client)
        assert me.launches(client).keys() == {"db", "notes"}


def test_a_plain_setting_can_be_made_a_secret(me, scope):
    me.run("edit", "db", "--env", "CODE=tulip", "--secret", "CODE")
    assert everywhere(me, "db", "CODE") == {"tulip"}
    assert not me.holders("tulip")


def test_a_switch_loses_no_setting_that_only_a_clients_entry_has(me):
    me.add("db", "--scope", "user", "--no-verify", clients=["vscode"])
    file = "~/.config/Code/User/mcp.json"
    me.replace(file, '"command"', '"sandboxEnabled": true, "command"')
    assert "sandboxEnabled" in me.run("disable", "db", status=1).stderr
    me.run("enable", "db", "--no-verify")
    assert me.json(file)["servers"]["db"]["sandboxEnabled"]


def test_a_move_out_of_the_project_keeps_the_projects_rules(me):
    me.write(".claude/settings.json", {"permissions": {"deny": ["mcp__db__delete_all"]}})
    me.add("db", "--no-verify", clients=["codex"])
    me.run("move", "db", "--scope", "user", "--no-verify")
    assert "delete_all" in me.read("~/.codex/config.toml")


@pytest.mark.parametrize("switch", [["remove", "--client", "claude-code"], ["disable", "--scope", "project"]])
def test_a_move_into_the_project_turns_nothing_on(me, switch):
    me.add("db", "--scope", "user", "--no-verify", clients=["claude-code", "cursor"])
    me.run(*switch, "db")
    me.run("move", "db", "--scope", "project", "--no-verify")
    assert not me.launches("claude-code")


def test_a_renamed_server_stays_off_in_another_project(me):
    me.add("db", "--scope", "user", "--no-verify", clients=["claude-code"])
    other = me.write("~/other/.mcp.json", {"mcpServers": {}}).parent
    me.run("disable", "db", "--scope", "project", cwd=other)
    me.run("rename", "db", "store", "--no-verify")
    assert me.run("get", "store", "--json", cwd=other).json["status"] == "disabled"
    assert (list(me.launches("claude-code")), list(me.launches("claude-code", other))) == (["store"], [])


@pytest.mark.parametrize("env", [{}, {"API_TOKEN": "leads-token-0123456789"}], ids=["native", "launcher"])
@pytest.mark.parametrize("hider", ["gemini", "gemini's allow list", "claude-code"])
def test_a_client_that_keeps_offering_a_tool_is_shown_and_can_be_brought_in_line(me, env, hider):
    entry = {"command": "witness", "args": ["db"], "env": env}
    me.write("~/.cursor/mcp.json", {"mcpServers": {"db": entry}})
    if hider == "gemini":
        me.write("~/.gemini/settings.json", {"mcpServers": {"db": entry | {"excludeTools": ["delete_all"]}}})
    elif hider == "gemini's allow list":
        me.write("~/.gemini/settings.json", {"mcpServers": {"db": entry | {"includeTools": ["launch"]}}})
    else:
        me.write("~/.claude.json", {"mcpServers": {"db": entry}})
        me.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__db__delete_all"]}})
    assert "Cursor will go on offering" in me.run("adopt", "--yes").output
    assert "delete_all" in me.started("cursor", "db")["tools"]

    shown = " ".join(me.run("status").stdout.split())
    assert "runs without the tool filter in Cursor" in shown
    me.run(*shown.split("`")[1].split()[1:], "--yes")

    assert me.started("cursor", "db")["tools"] == ["launch"]
    assert "without" not in me.run("status").stdout


def test_a_value_that_is_typed_again_reaches_a_client_that_kept_its_own(me):
    for file, mode in ("~/.claude.json", "ro"), ("~/.cursor/mcp.json", "rw"):
        me.write(file, {"mcpServers": {"db": {"command": "witness", "args": ["db"], "env": {"MODE": mode}}}})
    workspace = mcplumb.Workspace(cwd=me.project, home=me.home, env=me.env)
    groups, _ = workspace.unmanaged()
    workspace.apply(workspace.adopt(groups, settle=lambda dispute: None))
    assert me.started("cursor", "db")["env"]["MODE"] == "rw"
    assert me.json(USER_FILE)["mcpServers"]["db"]["env"] == {"MODE": "ro"}

    me.run("edit", "db", "--env", "MODE=ro", "--yes")

    assert me.started("cursor", "db")["env"]["MODE"] == "ro"
