"""`status`, and what `list`, `get` and `doctor` say of the whole machine."""

import json

from tests.state.machines import entry

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
CURSOR = "~/.cursor/mcp.json"

# For each client: its user file, the key of its servers, and how it spells one.
PLAIN = {
    "claude-code": ("~/.claude.json", "mcpServers"),
    "claude-desktop": ("~/.config/Claude/claude_desktop_config.json", "mcpServers"),
    "vscode": ("~/.config/Code/User/mcp.json", "servers"),
    "amp": ("~/.config/amp/settings.json", "amp.mcpServers"),
    "antigravity": ("~/.gemini/config/mcp_config.json", "mcpServers"),
    "copilot": ("~/.copilot/mcp-config.json", "mcpServers"),
    "cursor": (CURSOR, "mcpServers"),
    "gemini": ("~/.gemini/settings.json", "mcpServers"),
    "kiro": ("~/.kiro/settings/mcp.json", "mcpServers"),
    "pi": ("~/.pi/agent/mcp.json", "mcpServers"),
    "qwen": ("~/.qwen/settings.json", "mcpServers"),
    "windsurf": ("~/.codeium/windsurf/mcp_config.json", "mcpServers"),
    "zed": ("~/.config/zed/settings.json", "context_servers"),
}


def rows(me, *options, **keywords):
    return {row["name"]: row for row in me.run("status", "--json", *options, **keywords).json["servers"]}


def states(me, name, **keywords):
    return {cell["client"]: cell["state"] for cell in rows(me, **keywords)[name]["clients"]}


def scatter(me):
    """A lived-in machine. Returns each entry as its client, name and file."""
    planted = set()

    def plant(client, name, file, content):
        planted.add((client, name, str(me.write(file, content))))

    shop, blog, plugin = me.path("~/work/shop"), me.path("~/work/my blog"), "~/.claude/plugins/cache/market/review/1.0"
    for client, (file, key) in PLAIN.items():
        plant(client, f"in-{client}", file, {key: {f"in-{client}": entry(client)}})
    plant("codex", "in-codex", "~/.codex/config.toml", '[mcp_servers.in-codex]\ncommand = "witness"\n')
    local = {"type": "local", "command": ["witness", "opencode"]}
    plant("opencode", "in-opencode", "~/.config/opencode/opencode.json", {"mcp": {"in-opencode": local}})

    projects = {str(shop): {"mcpServers": {"orders": entry("orders")}}, str(me.path("~/gone")): {}, str(me.home): {}}
    plant("claude-code", "orders", "~/.claude.json", me.json("~/.claude.json") | {"projects": projects})
    plant("claude-code", "stock", "~/work/shop/.mcp.json", {"mcpServers": {"stock": entry("stock")}})
    plant("cursor", "prices", "~/work/shop/.cursor/mcp.json", {"mcpServers": {"prices": entry("prices")}})
    me.write("~/.config/Code/User/workspaceStorage/1f/workspace.json", {"folder": blog.as_uri()})
    plant("vscode", "posts", "~/work/my blog/.vscode/mcp.json", {"servers": {"posts": entry("posts")}})

    profiles = {"userDataProfiles": [{"location": "-4c2", "name": "Work"}]}
    me.write("~/.config/Code/User/globalStorage/storage.json", profiles)
    plant("vscode", "jira", "~/.config/Code/User/profiles/-4c2/mcp.json", {"servers": {"jira": entry("jira")}})
    plant("vscode", "far", "~/.vscode-server/data/User/mcp.json", {"servers": {"far": entry("far")}})
    installs = {"review@market": [{"scope": "user", "installPath": str(me.path(plugin))}]}
    me.write("~/.claude/plugins/installed_plugins.json", {"version": 2, "plugins": installs})
    plant("claude-code", "lint", f"{plugin}/.mcp.json", {"lint": {"command": "${CLAUDE_PLUGIN_ROOT}/lint"}})
    extension = {"name": "cloud", "mcpServers": {"cloud": entry("cloud")}}
    plant("gemini", "cloud", "~/.gemini/extensions/cloud/gemini-extension.json", extension)
    manifest = {"name": "notes", "server": {"mcp_config": entry("${__dirname}")}}
    plant("claude-desktop", "notes", "~/.config/Claude/Claude Extensions/acme.notes/manifest.json", manifest)
    plant("claude-code", "audit", "//etc/claude-code/managed-mcp.json", {"mcpServers": {"audit": entry("audit")}})
    return planted


def test_it_finds_every_entry_on_the_machine_and_writes_nothing(me):
    planted = scatter(me)
    before = me.files()

    found = rows(me, "--all-projects")

    cells = {(cell["client"], cell["name"], cell["file"]) for row in found.values() for cell in row["clients"]}
    assert len({client for client, _, _ in planted}) == 15
    assert planted <= cells
    assert {name for _, name, _ in cells - planted} == {"stock"}  # Other clients read .mcp.json too.
    provided = {name for name, row in found.items() if row["clients"][0]["state"] == "provided"}
    assert provided == {"lint", "cloud", "notes", "audit"}
    assert found["jira"]["clients"][0]["origin"] == {"kind": "profile", "name": "Work"}
    assert found["posts"]["project"] == str(me.path("~/work/my blog"))
    assert not {"orders", "stock", "prices", "posts"} & set(rows(me))
    assert me.files() == before


def test_fifteen_clients_fit_eighty_columns(me):
    scatter(me)
    me.write(CURSOR, {"mcpServers": {"a-server-whose-name-goes-on-and-on": entry(GITHUB_TOKEN=TOKEN)}})

    text = me.run("status", "--all-projects", env={"COLUMNS": "80"}).stdout

    assert max(map(len, text.splitlines())) <= 80
    assert "a-server-whose-name-goes-on-and-on" in text
    assert "claude-desktop" in text


def test_twins_their_difference_and_their_secrets(me):
    me.write("~/.claude.json", {"mcpServers": {"files": entry("a"), "tracker": entry(GITHUB_TOKEN=TOKEN)}})
    me.write(CURSOR, {"mcpServers": {"fs": entry("a"), "tracker": entry(GITHUB_TOKEN=TOKEN + "x")}})
    me.write("~/.pi/agent/mcp.json", {"mcpServers": {"files": entry("a"), "tracker": entry(GITHUB_TOKEN=TOKEN)}})

    run = me.run("status", env={"COLUMNS": "160"})

    assert list(rows(me)) == ["files", "tracker"]
    assert list(rows(me, "fs")) == ["files"]
    assert "called fs in Cursor" in run.stdout
    assert " GITHUB_TOKEN differs in Cursor" in run.stdout
    assert " GITHUB_TOKEN is written out in 3 files" in run.stdout
    assert TOKEN not in run.output + me.run("status", "--json").output


def test_a_secret_has_one_name_whatever_table_holds_it(me):
    me.write(CURSOR, {"mcpServers": {"tracker": entry(GITHUB_TOKEN=TOKEN)}})
    local = {"type": "local", "command": ["witness"], "environment": {"GITHUB_TOKEN": TOKEN}}
    me.write("~/.config/opencode/opencode.json", {"mcp": {"tracker": local}})

    assert "  GITHUB_TOKEN is written out in 2 files" in me.run("status", env={"COLUMNS": "160"}).stdout


def test_each_state_of_a_copy(me):
    clients = ["claude-code", "claude-desktop", "codex", "cursor", "pi"]
    me.add("db", "-s", "user", "-e", "MODE=one", clients=clients)
    assert states(me, "db") == dict.fromkeys(clients, "in-step")

    me.run("disable", "db", "--client", "codex")
    me.run("disable", "db", "--client", "claude-desktop")
    me.replace(CURSOR, "one", "two")
    expected = {"codex": "off", "claude-desktop": "off", "cursor": "edited", "pi": "in-step", "claude-code": "in-step"}
    assert states(me, "db") == expected
    assert "Cursor (edited)" in me.run("get", "db").stdout
    assert me.run("list", "--no-connect", "--json").json["servers"][0]["clients"] == ["claude-code", "cursor", "pi"]

    me.replace("~/.config/mcplumb/mcp.json", "one", "three")
    cells = {cell["client"]: (cell["state"], cell["differs"]) for cell in rows(me)["db"]["clients"]}
    assert cells["cursor"] == ("conflict", ["env.MODE"])
    assert cells["pi"] == ("behind", ["env.MODE"])


def test_it_looks_behind_the_gateway_and_through_a_stand_in(me):
    me.add("db", "-s", "user", clients=["pi"])
    me.add("api", "-e", f"GITHUB_TOKEN={TOKEN}")
    me.sync("--gateway", "-s", "user", to=["cursor"])

    found = rows(me)

    assert list(found) == ["db", "api"]
    routes = {
        (name, cell["client"]): (cell["route"], cell["state"]) for name in found for cell in found[name]["clients"]
    }
    assert routes["db", "cursor"] == ("gateway", "in-step")
    assert routes["api", "claude-code"] == ("override", "in-step")
    context = me.run("status", "--json").json["context"]
    assert context["pi"]["tokens"] == me.run("test", "db", "--json").json["servers"][0]["tokens"]
    assert "cursor" not in context


def test_only_connect_starts_servers_and_never_a_clones(me):
    me.install("marker", f'touch "{me.home}/started-$1"; exec witness')
    servers = {"good": {"command": "marker", "args": ["user"]}, "bad": entry(KEY="revoked")}
    me.write(CURSOR, {"mcpServers": servers})
    me.write(".mcp.json", {"mcpServers": {"cloned": {"command": "marker", "args": ["clone"]}}})
    me.run("status")
    assert not list(me.home.glob("started-*"))

    found = rows(me, "--connect", status=1)

    assert {name: row["check"]["status"] for name, row in found.items()} == {
        "good": "ok",
        "bad": "failed",
        "cloned": "untrusted",
    }
    assert found["good"]["clients"][0]["tokens"] > 0
    assert [path.name for path in me.home.glob("started-*")] == ["started-user"]


def test_a_broken_file_hides_no_other(me):
    me.write(CURSOR, {"mcpServers": {"db": entry()}})
    broken = ["~/.pi/agent/mcp.json", ".mcp.json", "~/.gemini/extensions/x/gemini-extension.json"]
    for name in broken:
        me.write(name, '{"mcpServers": {')

    run = me.run("status", "--json", status=1)

    assert [row["name"] for row in run.json["servers"]] == ["db"]
    assert all(name.removeprefix("~") in json.dumps(run.json["errors"]) for name in broken)


def test_list_points_to_servers_that_only_clients_have(me):
    me.write(CURSOR, {"mcpServers": {"db": entry(), "api": entry()}})

    assert "2 servers (Cursor). `mcp status`" in me.run("list").stderr


def test_doctor_names_servers_in_a_file_that_their_client_ignores(me):
    me.write("~/.claude/settings.json", {"mcpServers": {"db": entry("db")}})

    (finding,) = me.run("doctor", "--json", status=1).json["findings"]
    assert (finding["kind"], finding["path"]) == ("ignored-file", str(me.path("~/.claude/settings.json")))

    me.run(*finding["fix"].split("`")[1].split()[1:], "--yes")
    assert me.started("claude-code", "db")["argv"] == ["db"]
    me.run("doctor")
