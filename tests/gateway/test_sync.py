"""`sync --gateway` and its way back."""

import tomllib

import pytest

from fixtures.gateway.client import Client
from mcplumb_installer.clients.table import CLIENTS
from tests.user import BIN

PROGRAM = str(BIN / "mcplumb")
CURSOR, DESKTOP = "~/.cursor/mcp.json", "~/.config/Claude/claude_desktop_config.json"


def sync(user, *args, status=0):
    return user.run("sync", *args, "--yes", "--no-verify", status=status)


def add(user, name, entry, *args):
    return user.run("add", name, "--no-verify", *args, "--", entry["command"], *entry["args"])


def test_one_entry_takes_the_place_of_the_copies_until_it_is_reversed(site, user):
    site.configure({"a": site.entry("a"), "b": site.entry("b")}, mcplumb={"servers": {"b": {"clients": ["codex"]}}})
    user.write(CURSOR, '{\n  // Mine.\n  "mcpServers": {"own": {"command": "x"}}\n}\n')
    sync(user, "--to", "cursor")
    copies = user.read(CURSOR)
    assert "mcplumb: ok (3 tools" in user.run("sync", "--gateway", "--yes").stderr
    servers = user.run("list", "--client", "cursor", "--no-connect", "--json").json["servers"]
    assert [server["name"] for server in servers] == ["own", "mcplumb"]
    assert "Nothing to change" in sync(user, "--gateway").stderr
    user.run("sync", "--check")
    assert [tool["name"] for tool in site.serve("--client", "cursor").value("tool_search", query="echo")["tools"]] == [
        "mcp__a__echo"
    ]

    fronted = user.read(CURSOR)
    assert "Cursor gets it through the gateway" in add(user, "c", site.entry("c"), "--scope", "user").stderr
    assert user.read(CURSOR) == fronted
    user.run("remove", "c", "--yes")
    sync(user, "--no-gateway")
    assert user.read(CURSOR) == copies
    user.run("undo", "--yes")
    assert user.read(CURSOR) == fronted


@pytest.mark.real
def test_the_project_file_never_holds_it_and_claude_code_starts_nothing_twice(site, user):
    user.path("~/.claude").mkdir()
    add(user, "a", site.entry("a"))
    add(user, "b", site.entry("b"), "--cwd", "..")  # Which takes a launcher entry in the local scope.
    shared, before = user.read(".mcp.json"), user.json("~/.claude.json")["projects"][str(user.project)]

    def local():
        return user.json("~/.claude.json")["projects"][str(user.project)]

    sync(user, "--gateway", "--to", "claude-code")
    entry = {"type": "stdio", "command": PROGRAM, "args": ["serve", "--client", "claude-code"]}
    assert local() == {"mcpServers": {"mcplumb": entry}, "disabledMcpServers": ["a", "b"]}
    add(user, "c", site.entry("c"))
    assert local()["disabledMcpServers"] == ["a", "b", "c"]
    user.run("remove", "c", "--yes")
    assert "it is the gateway" in user.run("import", "--from", "claude-code", "--only", "mcplumb", "--yes").stderr
    assert "never the gateway" in user.run("add", "gw", "--", "mcplumb", "serve", status=1).stderr
    assert user.read(".mcp.json") == shared

    sync(user, "--no-gateway")
    assert local() == before | {"disabledMcpServers": []}
    user.run("remove", "b", "--yes")
    assert local()["mcpServers"] == {}


@pytest.mark.real
def test_imported_originals_go_but_an_entry_that_differs_stays(user):
    entries = {"same": {"command": "x", "env": {"API_KEY": "s3cret-value"}}, "edited": {"command": "y"}}
    user.write(".cursor/mcp.json", {"mcpServers": entries})
    user.run("trust", "--yes")
    user.run("import", "--from", "cursor", "--yes", "--no-verify")
    user.write(".cursor/mcp.json", {"mcpServers": entries | {"edited": {"command": "z"}}})
    assert "edited in .cursor/mcp.json" in sync(user, "--gateway", "--to", "cursor", status=1).stderr
    left = user.json(".cursor/mcp.json")["mcpServers"]
    assert (list(left), left["mcplumb"]["command"]) == (["edited", "mcplumb"], "mcplumb")


@pytest.mark.real
def test_variables_and_the_project_reach_it_from_clients_that_pass_on_little(site, user):
    user.env["GREETING"] = "hello"
    add(user, "a", site.entry("a"), "--env", "SEEN=${GREETING}")
    user.run("sync", "--gateway", "--to", "codex", "--to", "claude-desktop", "--yes")
    codex = tomllib.loads(user.read(".codex/config.toml"))["mcp_servers"]["mcplumb"]
    assert {"GREETING", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} <= set(codex["env_vars"])

    assert "hello" not in user.read(DESKTOP)
    (entry,) = user.json(DESKTOP)["mcpServers"].values()
    with Client([entry["command"], *entry["args"]], cwd="/", env={"HOME": str(user.home)} | entry["env"]) as gateway:
        assert gateway.value("mcp__a__env", name="SEEN") == "hello"


def test_the_users_own_arguments_stay_and_a_stale_path_is_mended(site, user):
    site.configure({"a": site.entry("a")})
    user.write(CURSOR, {"mcpServers": {"mcplumb": {"command": "/gone/mcplumb", "args": ["serve", "--manage"]}}})
    sync(user, "--gateway")
    entry = user.json(CURSOR)["mcpServers"]["mcplumb"]
    assert (entry["command"], entry["args"]) == (PROGRAM, ["serve", "--manage"])

    text = user.write(CURSOR, {"mcpServers": {"mcplumb": {"command": "other"}}}).read_text()
    assert "is another server" in sync(user, "--gateway", "--to", "cursor", status=1).stderr
    assert user.read(CURSOR) == text


@pytest.mark.real
def test_every_client_takes_it_and_gets_its_copies_back(site, user):
    everyone = ",".join(CLIENTS)
    user.path(".cursor").mkdir()
    add(user, "a", site.entry("a"))
    add(user, "b", site.entry("b"), "--scope", "user")
    user.path(".cursor/mcp.json").symlink_to("../.mcp.json")
    sync(user, "--to", everyone)

    def names():
        found = user.run("clients", "--json").json["clients"]
        return {client["id"]: {name for file in client["files"] for name in file["servers"]} for client in found}

    before = names()
    sync(user, "--gateway")
    assert [client for client, each in names().items() if "mcplumb" not in each or "b" in each] == []
    assert list(user.json(".mcp.json")["mcpServers"]) == ["a"]
    user.run("sync", "--check")
    sync(user, "--no-gateway")
    assert names() == before
