import json

import pytest

from tests.user import SERVER

USER_FILE = "~/.config/mcplumb/mcp.json"


def entry(*options, **fields):
    return {"command": SERVER[0], "args": [SERVER[1], *map(str, options)], **fields}


def statuses(run):
    return {server["name"]: server["status"] for server in run.json["servers"]}


def test_one_bad_server_hides_no_other(user):
    servers = {"good": entry(), "crash": entry("--crash"), "off": entry(enabled=False), "odd": {"args": 3}, "nil": None}
    user.write(USER_FILE, {"mcpServers": servers})
    run = user.run("list", "--json", status=1)
    assert statuses(run) == {"good": "ok", "crash": "failed", "off": "disabled", "odd": "failed", "nil": "failed"}
    assert run.json["servers"][0].items() >= {"scope": "user", "transport": "stdio", "tools": ["echo"]}.items()


def test_results_come_as_they_arrive(user):
    user.write(USER_FILE, {"mcpServers": {"slow": entry("--delay", 1), "quick": entry()}})
    assert [line.split()[0] for line in user.run("list").stdout.splitlines()] == ["quick", "slow"]


def test_a_hidden_tool_is_not_listed(user):
    user.write(USER_FILE, {"mcpServers": {"a": entry("--tools", "read,delete", toolExposure={"del*": "hidden"})}})
    assert user.run("test", "a", "--json").json["servers"][0]["tools"] == ["read"]


def test_a_project_entry_replaces_a_user_entry(user):
    user.write(USER_FILE, {"mcpServers": {"a": entry("--crash")}})
    user.run("add", "a", "-l", "--no-verify", "--", *SERVER)
    assert [server["scope"] for server in user.run("list", "--json").json["servers"]] == ["project"]


def test_a_cloned_entry_is_not_started_until_it_is_trusted_nor_after_it_changes(user, remote, tmp_path):
    record = tmp_path / "started"
    servers = {"local": entry("--record", record), "far": {"url": remote.url, "headers": {"X": "${HOME}"}}}
    user.write(".mcp.json", {"mcpServers": servers})
    assert statuses(user.run("list", "--json", status=1)) == {"local": "untrusted", "far": "untrusted"}
    user.run("test", "local", status=1)
    user.run("sync", "--to", "codex", "--yes", status=1)
    shown = user.run("trust", status=2).stderr
    assert all(fact in shown for fact in (str(record), remote.url, "X: ${HOME}", "--yes"))
    assert (record.exists(), remote.requests, user.path(".codex").exists()) == (False, [], False)

    user.run("trust", "--yes")
    user.write(".mcp.json", json.dumps({"mcpServers": servers}, indent=8, sort_keys=True))
    user.run("list")
    servers["local"]["env"] = {"NODE_OPTIONS": "--require ./x.js"}
    user.write(".mcp.json", {"mcpServers": servers})
    assert statuses(user.run("list", "--json", status=1)) == {"local": "untrusted", "far": "ok"}


def test_a_files_text_cannot_drive_the_terminal(user):
    user.write(".mcp.json", {"mcpServers": {"a\x1b[2J": {"command": "x\r\x9b\u202e", "args": ["\n  runs  y"]}}})
    shown = user.run("list", status=1).output + user.run("trust", "--dry-run").output
    assert not set("\x1b\r\x9b\u202e") & set(shown)
    assert shown.count("\n  runs") == 1


def test_get_masks_secrets(user):
    user.write(USER_FILE, {"mcpServers": {"a": entry("--token", "t0ps3cret", env={"API_KEY": "hunter22"})}})
    shown = user.run("get", "a").stdout + user.run("get", "a", "--json").stdout
    assert "API_KEY=***" in shown
    assert "hunter22" not in shown
    assert "t0ps3cret" not in shown


def test_an_unknown_name_gets_its_near_miss(user):
    user.write(USER_FILE, {"mcpServers": {"github": entry()}})
    assert "Did you mean github?" in user.run("test", "gihtub", status=1).stderr


@pytest.mark.parametrize(
    ("mine", "projects", "tools"),
    [
        ({}, {"toolExposure": {"b": "hidden"}}, ["a", "c"]),
        ({"toolExposure": {"b": "direct"}}, {"exposure": "hidden", "toolExposure": {"a": "direct"}}, ["a"]),
        ({"toolExposure": {"b": "hidden"}}, {"toolExposure": {"b": "direct", "c": "hidden"}}, ["a"]),
        ({"exposure": "hidden"}, {"exposure": "direct"}, []),
        ({"enabled": False}, {"enabled": True}, []),
    ],
)
def test_a_project_can_narrow_a_user_server_and_never_widen_it(user, mine, projects, tools):
    user.write(USER_FILE, {"mcpServers": {"s": entry("--tools", "a,b,c", **mine)}})
    user.write(".mcp.json", {"mcpServers": {"s": projects}})
    assert user.run("list", "--json").json["servers"][0]["tools"] == tools
