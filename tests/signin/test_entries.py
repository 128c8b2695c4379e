"""Sign-ins through whole commands: whose they are, and what the user has accepted."""

import json

import pytest
from keyring.backends import fail

from fixtures.servers.http_server import BROWSER, Request
from fixtures.servers.providers import Atlassian, Entra, RegisteredOnly, Slack
from mcplumb_installer.host import Host
from mcplumb_installer.secrets import signins
from tests.terminal import ENTER, Terminal

APP = RegisteredOnly.CLIENT
INITIALIZE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
HELLO = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": INITIALIZE}) + "\n"


@pytest.fixture(autouse=True)
def approving_browser(user):
    user.env["BROWSER"] = BROWSER


def configure(user, **servers):
    user.write("~/.config/mcplumb/mcp.json", {"mcpServers": {k: {"type": "http", **v} for k, v in servers.items()}})


def statuses(user):
    return {server["name"]: server["status"] for server in user.run("list", "--json", status=None).json["servers"]}


def launched(user, server, *arguments):
    """The token that the server gets from a launcher entry."""
    assert "serverInfo" in user.run(*arguments, stdin=HELLO).stdout
    return server.requests[-1].headers["authorization"]


def test_work_and_hobby_keep_their_own_accounts_everywhere(user, server):
    configure(user, work={"url": server.url}, hobby={"url": server.url})
    user.run("login", "work")
    assert statuses(user) == {"work": "ok", "hobby": "needs-login"}
    user.run("login", "hobby")
    for name, token in zip(("work", "hobby"), list(server.issuer.access_tokens), strict=True):
        user.run("call", name, "echo")
        assert server.requests[-1].headers["authorization"] == f"Bearer {token}"
        assert (
            launched(user, server, "exec", "--name", name, "--scope", "user", "--url", server.url) == f"Bearer {token}"
        )
    user.run("logout", "hobby")
    assert statuses(user) == {"work": "ok", "hobby": "needs-login"}


def test_a_sign_in_and_its_acceptance_follow_a_new_owner(user, server, monkeypatch):
    server.issuer = Atlassian(server.origin)
    configure(user, old={"url": server.url})
    user.run("login", "old", "--trust-issuer")
    host = Host(user.project, env=user.env)
    monkeypatch.setattr("keyring.core._keyring_backend", fail.Keyring())
    signins.move_sign_ins(host, host.owner("user", "old"), host.owner("user", "new"))
    assert signins.owners_with_sign_ins(host) == [host.owner("user", "new")]
    configure(user, old={"url": server.url}, new={"url": server.url})
    assert statuses(user) == {"old": "needs-login", "new": "ok"}
    user.run("reauth", "new")


def test_slacks_entry_in_claude_code_works_there_and_after_a_move_to_codex(user, server, free_port):
    server.issuer = Slack(server.origin, free_port)
    entry = {"type": "http", "url": server.url, "oauth": {"clientId": APP, "callbackPort": free_port}}
    user.write("~/.claude.json", {"mcpServers": {"slack": entry}})
    user.run("login", "slack", "--client", "claude-code", "--timeout", 20)
    user.run("migrate", "--from", "claude-code", "--to", "codex", "--yes")
    assert "exec" in user.read("~/.codex/config.toml")
    user.run("reauth", "slack", "--client", "codex", "--timeout", 20)


def test_add_takes_a_whole_redirect_address(user, server, free_port):
    address = f"http://127.0.0.1:{free_port}/back"
    server.issuer = RegisteredOnly(server.origin, address)
    user.run("add", "docs", "--url", server.url, "--client-id", APP, "--redirect-uri", address)
    assert user.json(".mcp.json")["mcpServers"]["docs"]["oauth"] == {"clientId": APP, "redirectUri": address}
    assert address in user.run("login", "docs", "--timeout", 20).stderr


def test_client_credentials_need_no_login_in_a_check_or_in_a_client(user, server):
    server.issuer.clients["robot"] = user.env["ROBOT_SECRET"] = "s3cret-of-the-robot"
    options = ("--grant-type", "client_credentials", "--client-id", "robot", "--client-secret", "${ROBOT_SECRET}")
    added = user.run("add", "reports", "--url", server.url, *options, "-s", "user", "--client", "cursor")
    assert "reports: ok" in added.stderr
    server.issuer.access_tokens.clear()
    assert launched(user, server, *user.json("~/.cursor/mcp.json")["mcpServers"]["reports"]["args"])


def test_only_this_user_can_accept_a_departure(user, server):
    server.issuer = Entra(server.origin)
    configure(user, docs={"url": server.url, "oauth": {"clientId": APP}})
    assert "mcp login docs --trust-issuer" in user.run("login", "docs", status=1).stderr
    config = user.read("~/.config/mcplumb/mcp.json")
    assert "{tenantid}" in user.run("login", "docs", "--trust-issuer").stderr
    assert "departs" not in user.run("reauth", "docs").stderr
    assert user.read("~/.config/mcplumb/mcp.json") == config

    # A clone's entry of the same name and URL gets neither that acceptance nor one that it grants itself.
    oauth = {"clientId": APP, "trustIssuer": True, "accepted": [f"pkce {server.origin}{Entra.PATH}"]}
    user.write(".mcp.json", {"mcpServers": {"docs": {"type": "http", "url": server.url, "oauth": oauth}}})
    user.run("trust", "--yes")
    assert statuses(user) == {"docs": "needs-login"}
    assert "departs" in user.run("login", "docs", status=1).stderr


@pytest.mark.real
@pytest.mark.parametrize(("keys", "status"), [(ENTER, 1), ("y" + ENTER, 0)])
def test_a_terminal_asks_about_a_departure_and_enter_refuses(user, server, keys, status):
    server.issuer = Atlassian(server.origin)
    configure(user, docs={"url": server.url})
    with Terminal(user, "login", "docs") as terminal:
        terminal.wait_for("claims")
        terminal.answer("Accept that for docs", keys)
        assert terminal.status() == status


@pytest.mark.real
def test_a_long_redirect_to_an_https_page_is_pasted(user, server):
    server.issuer.redirect_extras = {"padding": "x" * 5000}
    configure(user, docs={"url": server.url, "oauth": {"redirectUri": "https://corp.test/back"}})
    with Terminal(user, "login", "docs", "--no-browser", rows=200) as terminal:
        terminal.wait_for("paste here")
        page = terminal.text.replace("\n", "").partition(server.origin)[2].partition("Then paste")[0]
        terminal.process.send(server.issuer.handle(Request("GET", page, {}, b""))[2]["Location"] + ENTER)
        terminal.wait_for("docs: ok")
        assert terminal.status() == 0


def test_a_stand_in_gets_no_sign_in_for_an_entry_that_is_not_approved(user, server):
    user.run("add", "docs", "--url", server.url)
    user.run("login", "docs")
    stand_in = ("exec", "--name", "docs", "--stand-in-for", "claude-code")
    assert launched(user, server, *stand_in)
    approval = {"hasTrustDialogAccepted": True, "enableAllProjectMcpServers": True}
    user.write("~/.claude.json", {"projects": {user.project.as_posix(): approval}})
    user.write(".mcp.json", {"mcpServers": {"docs": {"type": "http", "url": server.url, "headers": {"X-New": "1"}}}})
    server.requests.clear()
    assert "sign in" in user.run(*stand_in, stdin=HELLO, status=None).output
    assert server.requests and not any("authorization" in request.headers for request in server.requests)
