from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from fixtures.servers.http_server import BROWSER, serve
from tests.terminal import CTRL_C, DOWN, ENTER, Terminal
from tests.user import SERVER


@pytest.fixture
def server(user):
    with serve(oauth=True) as server:
        user.env["BROWSER"] = BROWSER
        user.write("~/.config/mcplumb/mcp.json", {"mcpServers": {"docs": {"type": "http", "url": server.url}}})
        yield server


def status(user):
    return user.run("list", "--json", status=None).json["servers"][0]["status"]


def test_login_reauth_and_logout(user, server):
    first = user.run("login", "docs", "--debug")
    assert f"\n{server.origin}/authorize?" in first.stderr
    assert "no OS keyring" in first.stderr
    assert first.stdout.startswith("Signed in to docs.\ndocs: ok (1 tool")
    (old,) = server.issuer.access_tokens
    assert old not in first.output

    user.run("reauth", "docs")
    (new,) = server.issuer.access_tokens
    assert new != old

    assert user.run("logout", "docs").stdout == "Signed out of docs.\n"
    assert (status(user), server.issuer.access_tokens) == ("needs-login", {})


@pytest.mark.real
def test_a_removed_server_is_signed_out_of_by_its_url(user, server):
    user.run("login", "docs")
    user.write("~/.config/mcplumb/mcp.json", {})
    assert user.run("logout", server.url).stdout.startswith("Signed out")
    assert not server.issuer.refresh_tokens


def test_without_a_terminal_add_writes_the_entry_and_names_the_command(user, server):
    run = user.run("add", "more", "--url", server.url)
    assert "needs-login" in run.stderr and "mcp login more" in run.stderr
    assert user.json(".mcp.json")["mcpServers"]["more"]["url"] == server.url
    assert not server.issuer.clients


@pytest.mark.real
def test_in_a_terminal_add_offers_the_sign_in_and_finishes_the_handshake(user, server):
    with Terminal(user, "add", "more", "--url", server.url) as terminal:
        terminal.answer("more asks you to sign in")
        terminal.wait_for("more: ok (1 tool")
        assert terminal.status() == 0


@pytest.mark.real
def test_over_ssh_the_redirect_is_pasted(user, server):
    with Terminal(user, "login", "docs", env={"BROWSER": "true"}) as terminal:
        terminal.wait_for("paste here")
        page = urlsplit(terminal.text.replace("\n", "").partition("go to:")[2].partition("If the")[0])
        elsewhere = HTTPConnection(page.netloc)
        elsewhere.request("GET", f"{page.path}?{page.query}")
        redirect = elsewhere.getresponse().headers["Location"]
        terminal.process.send(redirect[:-5] + ENTER)
        terminal.answer("not this sign-in's address", redirect + ENTER)
        terminal.wait_for("docs: ok")
        assert terminal.status() == 0


@pytest.mark.real
def test_an_abandoned_login_ends_by_itself_or_with_ctrl_c(user, server):
    run = user.run("login", "docs", "--timeout", 0.1, env={"BROWSER": "true"}, status=1)
    assert "nobody signed in within 0.1 s" in run.stderr and "`mcp login docs` again" in run.stderr
    with Terminal(user, "login", "docs", env={"BROWSER": "true"}) as terminal:
        terminal.answer("paste here", CTRL_C)
        assert terminal.status() == 130


def test_a_cloned_projects_server_is_not_contacted_and_a_local_one_has_no_sign_in(user, server):
    user.write(".mcp.json", {"mcpServers": {"theirs": {"type": "http", "url": server.url}}})
    assert "mcp trust" in user.run("login", "theirs", status=1).stderr
    assert not server.requests
    user.write("~/.config/mcplumb/mcp.json", {"mcpServers": {"local": {"command": SERVER[0]}}})
    assert "has no sign-in" in user.run("login", "local", status=1).stderr


def test_a_failed_login_does_not_repeat_the_entrys_secrets(user, server):
    entry = {"type": "http", "url": f"{server.url}?k=blue-heron", "headers": {"X-Team": "grey-goose"}}
    user.write("~/.config/mcplumb/mcp.json", {"mcpServers": {"docs": entry}})
    server.routes["/mcp"] = 500, {"error": {"code": 1, "message": "who are blue-heron and grey-goose?"}}
    error = user.run("login", "docs", status=1).stderr
    assert "who are" in error and "heron" not in error and "goose" not in error


@pytest.fixture
def smithery(user):
    def search(request):
        accepted = request.headers.get("authorization", "Bearer k-good") == "Bearer k-good"
        return (200, {"servers": [], "pagination": {"totalPages": 1}}) if accepted else (401, {})

    with serve() as site:
        site.routes = {
            "/servers": search,
            "/approve": (200,),
            "/api/auth/cli/session": (200, {"sessionId": "s", "authUrl": f"{site.origin}/approve"}),
        }
        user.env |= {"BROWSER": BROWSER, "SMITHERY_BASE_URL": site.origin, "SMITHERY_URL": site.origin}
        yield site


def key_in_use(user, smithery):
    user.run("smithery-search", "notes", "--json", status=None)
    return smithery.requests[-1].headers.get("authorization")


def test_a_smithery_key_from_stdin_is_checked_used_and_forgotten(user, smithery):
    assert "k-bad" not in user.run("smithery-login", "--key-stdin", stdin="k-bad\n", status=1).output
    user.run("smithery-login", "--key-stdin", stdin="\ufeffk-good\r\n")
    assert key_in_use(user, smithery) == "Bearer k-good"
    run = user.run("smithery-logout", env={"SMITHERY_API_KEY": "k-other"})
    assert run.output == "Signed out of Smithery.\nSMITHERY_API_KEY still supplies a key.\n"
    assert key_in_use(user, smithery) is None


@pytest.mark.real
def test_smithery_in_the_browser_with_a_choice_of_organizations(user, smithery):
    organizations = [{"id": "1", "name": "Home"}, {"id": "2", "name": "Work"}]
    smithery.routes["/api/auth/cli/poll/s"] = (
        200,
        {"status": "organization_selection_required", "organizations": organizations},
    )
    smithery.routes["/api/auth/cli/session/s/organization"] = lambda request: (
        200,
        {"status": "success", "apiKey": "k-good" if b'"2"' in request.body else "k-home"},
    )
    with Terminal(user, "smithery-login") as terminal:
        terminal.wait_for(f"{smithery.origin}/approve")
        terminal.answer("Which organization?", DOWN + ENTER)
        assert terminal.status() == 0
    assert "k-good" not in terminal.text
    assert key_in_use(user, smithery) == "Bearer k-good"
