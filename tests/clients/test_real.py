"""Migrate with the real command, then see what the real client hands to the server."""

import json
import subprocess

import pytest

from fixtures.real_clients import PROGRAMS
from fixtures.servers.http_server import serve
from mcplumb_installer.clients.table import CLIENTS
from tests.user import SERVER

pytestmark = pytest.mark.real

VARIABLES = {
    "REGION": "eu west",
    "SERVICE_TOKEN": "t0ken-from-the-shell",
    "AWKWARD": 'a"b\\c$HOME',
    "GITHUB_TOKEN": "kept-by-copilot",
    "NPM_TOKEN": "kept-by-claude",
}
SECRET = "s3cret $tored"
# By server: its entry in oh-my-pi, whose files can say the most, and what it must be started with. Each has one
# difficulty, so that the launcher that one of them needs does not hide a fault in another's native form.
LOCAL = {
    "plain": ({"args": ["a b", ""], "env": {"MODE": "fast"}}, {"argv": ["a b", ""], "env": {"MODE": "fast"}}),
    "same-name": ({"env": {"SERVICE_TOKEN": "${SERVICE_TOKEN}"}}, {"env": {"SERVICE_TOKEN": "t0ken-from-the-shell"}}),
    "renamed": ({"env": {"AREA": "in ${REGION}"}}, {"env": {"AREA": "in eu west"}}),
    "argument": ({"args": ["--area=${REGION}"]}, {"argv": ["--area=eu west"]}),
    "default": ({"env": {"A": "${UNSET:-one}", "B": "${REGION:-two}"}}, {"env": {"A": "one", "B": "eu west"}}),
    "dollar": ({"args": ["$HOME"], "env": {"A": "pa$REGION $$"}}, {"argv": ["$HOME"], "env": {"A": "pa$REGION $$"}}),
    "braces": ({"env": {"A": "${MCPLUMB_DOLLAR:-$}{HOME} {env:HOME}"}}, {"env": {"A": "${HOME} {env:HOME}"}}),
    "tilde": ({"args": ["~/x"]}, {"argv": ["~/x"]}),
    "awkward": ({"env": {"A": "${AWKWARD}"}}, {"env": {"A": 'a"b\\c$HOME'}}),
    "withheld": ({"env": {"A": "${GITHUB_TOKEN}"}}, {"env": {"A": "kept-by-copilot"}}),
    "refused": ({"env": {"PYTHONPATH": "lib"}}, {"env": {"PYTHONPATH": "lib"}}),
    "stored": ({"env": {"API_KEY": "${NOTES_KEY}"}}, {"env": {"API_KEY": SECRET}}),
    "directory": ({"cwd": "sub"}, {"cwd": "sub"}),
}


def recorder(user, name, *arguments):
    return {"command": SERVER[0], "args": [SERVER[1], "--record", str(user.home / f"{name}.record"), *arguments]}


def migrate(user, real_clients, source, client, *options):
    """Afterwards, whatever a server records is the client's doing."""
    user.env |= VARIABLES
    real_clients.env |= VARIABLES
    run = user.run("migrate", "--from", source, "--to", client, "--yes", *options)
    for record in user.home.glob("*.record"):
        record.unlink()
    return run


def assert_started_with(user, name, argv=(), env=None, cwd=""):
    record = user.json(f"~/{name}.record")
    assert record["argv"][2:] == list(argv), name
    assert {key: record["env"].get(key) for key in env or {}} == (env or {}), name
    assert record["cwd"] == str(user.project / cwd), name


def test_the_clients_run_here_are_marked_as_checked():
    assert {id for id, client in CLIENTS.items() if client.checked == "starts servers"} >= set(PROGRAMS)


@pytest.mark.parametrize("source", ["~/.omp/agent/mcp.json", ".omp/mcp.json"], ids=["user", "project"])
@pytest.mark.parametrize("client", PROGRAMS)
def test_a_migrated_server_starts_as_its_source_meant(user, real_clients, client, source):
    user.path("sub").mkdir()
    with serve(token=VARIABLES["SERVICE_TOKEN"]) as http, serve(version="2024-11-05") as sse, serve() as withheld:
        servers = {name: entry | recorder(user, name, *entry.get("args", ())) for name, (entry, _) in LOCAL.items()}
        servers["off"] = recorder(user, "off") | {"enabled": False}
        servers["bearer"] = {"url": http.url, "headers": {"Authorization": "Bearer ${SERVICE_TOKEN}", "X-Team": "a"}}
        servers["events"] = {"type": "sse", "url": sse.sse_url, "headers": {"X-Area": "${REGION}"}}
        servers["registry"] = {"url": withheld.url, "headers": {"X-Key": "${NPM_TOKEN}"}}
        user.write(source, {"mcpServers": servers})
        user.run("trust", "--yes")
        migrate(user, real_clients, "omp", client, "--set", f"NOTES_KEY={SECRET}")
        for server in (http, sse, withheld):
            server.requests.clear()

        assert real_clients.connected(client) == set(servers) - {"off"}

    for name, (_, expected) in LOCAL.items():
        assert_started_with(user, name, **expected)
    assert not user.path("~/off.record").exists()
    wanted = [(http, "x-team", "a"), (sse, "x-area", "eu west"), (withheld, "x-key", "kept-by-claude")]
    for server, header, text in wanted:
        assert {request.headers.get(header) for request in server.requests if request.method == "POST"} == {text}
    assert not any(b"$tored" in content for path, content in user.files().items() if path.is_relative_to(user.project))


@pytest.mark.parametrize("client", sorted(set(PROGRAMS) - {"codex"}))
def test_what_codex_hides_or_takes_literally_stays_so(user, real_clients, client):
    def table(name, *arguments):
        lines = (f"{key} = {json.dumps(field)}" for key, field in recorder(user, name, *arguments).items())
        return f"[mcp_servers.{name}]\n" + "\n".join(lines)

    user.write(
        "~/.codex/config.toml",
        f"""
{table("denied", "--tools", "keep_zebra,drop_zebra")}
disabled_tools = ["drop_zebra"]
{table("allowed", "--tools", "keep_okapi,drop_okapi")}
enabled_tools = ["keep_okapi"]
{table("literal")}
env = {{ BANG = "!touch ran", NAME = "REGION", TEXT = "${{REGION}}" }}
""",
    )
    migrate(user, real_clients, "codex", client)

    assert_filtered(real_clients.offered(client))
    assert_started_with(user, "literal", env={"BANG": "!touch ran", "NAME": "REGION", "TEXT": "${REGION}"})
    assert not user.path("ran").exists()


def test_codex_takes_over_a_tool_filter(user, real_clients):
    servers = {
        "denied": recorder(user, "denied", "--tools", "keep_zebra,drop_zebra") | {"toolExposure": {"drop_*": "hidden"}},
        "allowed": recorder(user, "allowed", "--tools", "keep_okapi,drop_okapi")
        | {"exposure": "hidden", "toolExposure": {"keep_okapi": "direct"}},
        "literal": recorder(user, "literal") | {"env": {"BANG": "$!touch ran"}},
    }
    user.write("~/.pi/agent/mcp.json", {"mcpServers": servers})
    migrate(user, real_clients, "pi", "codex")

    assert_filtered(real_clients.offered("codex"))
    assert_started_with(user, "literal", env={"BANG": "!touch ran"})


@pytest.mark.parametrize(
    ("source", "target", "settings"),
    [
        ("claude-code", "opencode", {"permissions": {"deny": ["mcp__one__drop_zebra", "mcp__two__drop_*"]}}),
        (
            "opencode",
            "claude-code",
            {"tools": {"one_drop_zebra": False}, "permission": {"two_*": "deny", "two_keep_okapi": "ask"}},
        ),
    ],
)
def test_tools_denied_in_the_sources_settings_are_denied_in_the_target(user, real_clients, source, target, settings):
    user.write(
        {"claude-code": "~/.claude/settings.json", "opencode": "~/.config/opencode/opencode.json"}[source], settings
    )
    for name, tools in (("one", "keep_zebra,drop_zebra"), ("two", "keep_okapi,drop_okapi")):
        user.run("add", name, "--scope", "user", "--client", source, "--", *SERVER, "--tools", tools)
    assert_filtered(real_clients.offered(source))

    migrate(user, real_clients, source, target)

    assert_filtered(real_clients.offered(target))


def assert_filtered(offered):
    tools = ("keep_zebra", "drop_zebra", "keep_okapi", "drop_okapi")
    assert [tool for tool in tools if tool in offered] == ["keep_zebra", "keep_okapi"]


@pytest.mark.parametrize(
    ("client", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("pi", "PI_CODING_AGENT_DIR", "mcp.json"),
    ],
)
def test_a_relocated_file_is_the_one_that_the_client_reads(user, real_clients, client, variable, file):
    user.write(f"~/elsewhere/{file}", user.read("~/.claude.json") if client == "claude-code" else "\n")
    moved = {variable: str(user.path("~/elsewhere")), "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    real_clients.env |= moved

    user.run("add", "notes", "--scope", "user", "--client", client, "--", *SERVER, env=moved)

    assert "notes" in user.read(f"~/elsewhere/{file}")
    assert real_clients.connected(client) == {"notes"}


def test_claude_code_finds_its_local_entry_from_a_linked_worktree(user, real_clients):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "Start"], ["worktree", "add", "../linked"]):
        subprocess.run([*git, *arguments], cwd=user.project, env=user.env, check=True, capture_output=True)
    linked = real_clients.project = user.home / "linked"
    (linked / "sub").mkdir()
    server = recorder(user, "notes")

    user.run("add", "notes", "--cwd", "sub", "--client", "claude-code", "--", SERVER[0], *server["args"], cwd=linked)
    user.path("~/notes.record").unlink()

    assert real_clients.connected("claude-code") == {"notes"}
    assert user.json("~/notes.record")["cwd"] == str(linked / "sub")

    real_clients.project = user.project
    user.path("sub").mkdir()
    user.write(".mcp.json", user.read("~/linked/.mcp.json"))  # As when its branch is merged.
    user.run("trust", "--yes")
    assert real_clients.connected("claude-code") == {"notes"}
    assert user.json("~/notes.record")["cwd"] == str(user.project / "sub")


def test_what_geminis_settings_exclude_stays_hidden(user, real_clients):
    servers = {name: recorder(user, name, "--tools", f"keep_{name},drop_{name}") for name in ("zebra", "okapi")}
    path = user.path("~/.gemini/settings.json")
    settings = json.loads(path.read_text()) if path.exists() else {}
    rules = {"exclude": ["drop_zebra", "mcp_okapi_drop_okapi"]}
    user.write("~/.gemini/settings.json", settings | {"mcpServers": servers, "tools": rules})
    assert_filtered(real_clients.offered("gemini"))

    migrate(user, real_clients, "gemini", "codex")

    assert_filtered(real_clients.offered("codex"))


def test_codex_hands_on_what_a_server_needs_without_naming_it(user, real_clients):
    needs = {"TEAM_NAME": "blue", "DISPLAY": ":7"}
    user.env |= needs
    real_clients.env |= needs
    with serve(token="blue") as remote:
        helper = "sh helper.sh"
        user.write("helper.sh", """printf '{"Authorization": "Bearer %s"}' "$TEAM_NAME" """)
        browser = recorder(user, "playwright")
        servers = {"team": {"type": "http", "url": remote.url, "headersHelper": helper}, "browser": browser}
        user.write("~/.claude.json", {"mcpServers": servers})
        migrate(user, real_clients, "claude-code", "codex")

        assert real_clients.connected("codex") == {"team", "browser"}
    assert_started_with(user, "playwright", env={"DISPLAY": ":7"})
