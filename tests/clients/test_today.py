"""Clients as they are today: where they have moved to, what they have learnt, and the variables that they hand on."""

import tomllib

import pytest

from fixtures.servers.http_server import serve
from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator, missed_by
from mcplumb_installer.host import Host
from mcplumb_installer.planning import conditions
from mcplumb_installer.server import Server
from tests.user import SERVER

URL = "https://example.com/mcp"
RUN = {"command": "run"}
ZOO = "~/.config/Code/User/globalStorage/zoocodeorganization.zoo-code/settings/mcp_settings.json"


@pytest.mark.parametrize(
    ("client", "file"),
    [
        ("devin", "~/.config/devin/mcp_config.json"),
        ("devin", "~/.config/devin/config.json"),
        ("devin", ".devin/mcp_config.json"),
        ("devin", ".devin/mcp_config.local.json"),
        ("zoo", ZOO),
        ("zoo", ".roo/mcp.json"),
        ("antigravity", ".agents/mcp_config.json"),
        ("continue", "~/.continue/mcpServers/pasted.json"),
    ],
)
def test_a_server_is_found(user, client, file):
    user.write(file, {"mcpServers": {"notes": RUN}})
    assert "notes" in user.run("list", "--client", client, "--no-connect").stdout


@pytest.mark.parametrize(
    ("client", "variable", "file"),
    [("goose", "GOOSE_PATH_ROOT", "config/config.yaml"), ("continue", "CONTINUE_GLOBAL_DIR", "config.yaml")],
)
def test_a_variable_moves_the_folder(user, client, variable, file):
    host = Host(user.project, home=user.home, env={variable: str(user.home / "x")})
    assert CLIENTS[client].place(host, "user").path == user.home / "x" / file


def test_continues_older_file_is_not_displaced(user):
    user.write("~/.continue/config.json", {"models": [{"title": "mine"}]})

    user.run("add", "notes", "--scope", "user", "--client", "continue", "--", *SERVER)

    assert not user.path("~/.continue/config.yaml").exists()
    assert "name: notes" in user.read("~/.continue/mcpServers/mcplumb.yaml")


@pytest.mark.parametrize(
    ("client", "entry", "meant"),
    [
        ("cline", {"transportType": "http", "url": URL}, {"type": "http", "url": URL}),
        (
            "goose",
            {"type": "stdio", "cmd": "run", "env": {"A": "1"}, "cwd": "/a"},
            RUN | {"env": {"A": "1"}, "cwd": "/a"},
        ),
        ("antigravity", RUN | {"enabledTools": []}, RUN),
        (
            "continue",
            {"type": "sse", "url": URL, "apiKey": "${{ secrets.KEY }}"},
            {"type": "sse", "url": URL, "headers": {"Authorization": "Bearer ${KEY}"}},
        ),
    ],
)
def test_an_entry_means_what_it_does_to_its_client(client, entry, meant):
    assert CLIENTS[client].dialect.read(entry) == DIALECT.read(meant)


@pytest.mark.parametrize(
    ("entry", "missed"),
    [({"type": "sse", "url": URL}, "transport"), ({"type": "http", "url": "https://${HOST}/mcp"}, "url")],
)
def test_vs_code_reads_less_of_the_shared_file_than_of_its_own(host, entry, missed):
    dialect = CLIENTS["vscode"].also_reads["canonical", "project"]
    assert missed in missed_by(host, dialect, entry, DIALECT.read(entry), ())


def translated(host, client, server, scope="user"):
    client = CLIENTS[client]
    return Translator(host, client, client.place(host, scope)).translate(host.owner(scope, "s"), server, {})


def test_kiro_is_not_relied_on_to_expand_a_variable(host):
    assert translated(host, "kiro", DIALECT.read(RUN | {"env": {"A": "${A}"}})).launcher_for == ["env.A"]


def test_continue_signs_in_by_itself_only_over_sse(host):
    servers = [DIALECT.read({"type": transport, "url": URL}) for transport in ("sse", "http")]
    assert [translated(host, "continue", server).launcher_for for server in servers] == [[], ["a sign-in"]]


@pytest.mark.parametrize("scope", ["user", "project"])
def test_codex_hands_a_display_to_a_server_that_opens_a_browser(user, scope):
    user.run("add", "web", "--scope", scope, "--client", "codex", "--no-verify", "--", "npx", "@playwright/mcp")

    entry = tomllib.loads(user.read("~/.codex/config.toml" if scope == "user" else ".codex/config.toml"))
    assert "DISPLAY" in entry["mcp_servers"]["web"]["env_vars"]
    assert "DISPLAY" not in user.run("get", "web", "--client", "codex").stdout
    user.run("sync", "--check", env={"DISPLAY": ":0"})


def test_a_proxy_is_handed_to_a_runner_but_never_named_in_a_shared_file(user):
    host = Host(user.project, home=user.home, env=user.env | {"HTTPS_PROXY": "http://127.0.0.1:9"})
    server = Server.stdio("npx", "-y", "notes")
    assert translated(host, "codex", server).raw["env_vars"] == ["HTTPS_PROXY"]
    assert "env_vars" not in translated(host, "codex", server, "project").raw


@pytest.mark.parametrize("helper", ["""echo '{"X-Team": "'$TEAM_NAME'"}'""", "sh helper.sh"])
def test_what_a_helper_for_headers_reads_is_handed_on(user, helper):
    user.write("helper.sh", """echo "{\\"X-Team\\": \\"${TEAM_NAME}\\"}"\n""")
    host = Host(user.project, home=user.home, env=user.env | {"TEAM_NAME": "blue"})
    server = DIALECT.read({"type": "http", "url": URL, "headersHelper": helper})

    translation = translated(host, "codex", server)

    assert translation.launcher_for == ["the variable TEAM_NAME"]
    assert "TEAM_NAME" in translation.raw["env_vars"]
    assert not translated(host, "claude-code", server).launcher_for


@pytest.mark.parametrize(
    ("client", "platform", "kept", "withheld"),
    [
        ("codex", "linux", "LANG", "APPDATA"),
        ("codex", "win32", "ProgramFiles(x86)", "TEAM_NAME"),
        ("claude-desktop", "win32", "AppData", "TEAM_NAME"),
        ("continue", "darwin", "PATH", "TEAM_NAME"),
        ("gemini", "win32", "TEAM_NAME", "Team_Token"),
    ],
)
def test_what_a_server_inherits_on_each_system(client, platform, kept, withheld):
    assert [CLIENTS[client].inherits(name, platform) for name in (kept, withheld)] == [True, False]


def test_on_windows_too_claude_desktop_is_checked_without_the_shells_variables(user):
    env = user.env | {"Team_Name": "blue", "UserProfile": str(user.home)}
    host = Host(user.project, home=user.home, env=env, platform="win32")
    client = CLIENTS["claude-desktop"]
    translation = translated(host, client.id, DIALECT.read(RUN | {"env": {"TEAM": "${TEAM_NAME}"}}))

    assert set(conditions.inherited(host, client)) == {"PATH", "USERPROFILE"}
    assert conditions.out_of_reach(host, client, translation, ()) == {"TEAM_NAME": "blue"}


def test_a_helper_is_checked_without_what_its_client_withholds(user):
    with serve(token="blue") as remote:
        helper = """printf '{"Authorization": "Bearer %s"}' $(printenv TEAM_NAME)"""
        user.write(
            "~/.codex/config.toml", f"[mcp_servers.r]\nurl = '{remote.url}'\nhttp_headers_helper = '''{helper}'''"
        )
        user.write(
            "~/.claude.json", {"mcpServers": {"r": {"type": "http", "url": remote.url, "headersHelper": helper}}}
        )

        user.run("test", "r", "--client", "claude-code", env={"TEAM_NAME": "blue"})
        run = user.run("test", "r", "--client", "codex", env={"TEAM_NAME": "blue"}, status=1)

    assert "as Codex would" in " ".join(run.output.split())
