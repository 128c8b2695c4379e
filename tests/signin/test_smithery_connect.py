"""Hosted listings: through Smithery Connect, and with a secret in their URL."""

import json

import pytest

from fixtures.servers.http_server import BROWSER
from mcplumb_installer.host import Host
from mcplumb_registry import lookup
from mcplumb_registry.one_liner import one_liner
from tests.registry.fixtures import official_row, schema
from tests.terminal import Terminal

KEY = "k-0f1e2d3c4b5a6978"
CONNECTION = "/connect/home/acme-notes"


@pytest.fixture
def smithery(user, serve):
    """Smithery, with one hosted listing. Its connection is the fixture server's own endpoint, which wants the key."""
    site = serve(token=KEY)
    site.status = {"state": "connected"}
    connection = {"type": "http", "deploymentUrl": serve().url, "configSchema": schema(["apiKey"], apiKey="string")}
    site.routes = {
        "/servers/acme%2Fnotes": (200, {"remote": True, "connections": [connection]}),
        "/namespaces": (200, {"namespaces": [{"name": "home"}]}),
        CONNECTION: lambda request: (200, {"status": site.status}),
        f"{CONNECTION}/mcp": (307, b"", {"Location": "/mcp"}),
        "/setup": lambda request: site.status.update(state="connected") or (200,),
    }
    user.env |= {"SMITHERY_BASE_URL": site.origin, "BROWSER": BROWSER}
    return site


def made(site):
    return [json.loads(request.body) for request in site.requests if request.method == "PUT"]


def test_connect_is_a_choice_that_says_who_holds_the_credentials(user, smithery):
    assert "mcp smithery-login" in user.run("install", "smithery:acme/notes#connect", status=1).stderr
    key = {"SMITHERY_API_KEY": KEY}
    assert "#connect" in user.run("install", "smithery:acme/notes", "a-key", "--dry-run", env=key).stderr
    assert "Smithery holds" in user.run("install", "smithery:acme/notes#connect", "--dry-run", env=key).output
    user.run("install", "smithery:acme/notes#connect", env=key, status=2)  # Nobody has agreed.
    assert not made(smithery)

    run = user.run("install", "smithery:acme/notes#connect", "--yes", env=key)
    assert made(smithery)[0] == {"server": "acme/notes"}
    assert user.json(".mcp.json")["mcpServers"]["notes"]["url"] == f"{smithery.origin}{CONNECTION}/mcp"
    assert KEY not in run.output + user.read(".mcp.json")
    user.run("test", "notes")
    assert "outdated" not in json.dumps(user.run("outdated", "--json", env=key).json["servers"])


def test_among_several_namespaces_the_user_chooses(user, smithery):
    smithery.routes["/namespaces"] = 200, {"namespaces": [{"name": "team"}, {"name": "home"}]}
    user.env["SMITHERY_API_KEY"] = KEY
    assert "team, home" in user.run("install", "smithery:acme/notes#connect", "--yes", status=2).stderr
    user.run("install", "smithery:acme/notes#connect/home", "--yes")


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (
            {"state": "auth_required", "setupUrl": "https://smithery.test/setup?token=8f14e45fceea167a"},
            "8f14e45fceea167a",
        ),
        ({"state": "input_required", "setupUrl": "file:///setup"}, "refused to open"),
        ({"state": "error", "message": "upstream is down"}, "upstream is down"),
    ],
)
def test_without_a_terminal_an_unfinished_connection_writes_nothing(user, smithery, status, said):
    smithery.status = status
    run = user.run("install", "smithery:acme/notes#connect", "--yes", env={"SMITHERY_API_KEY": KEY}, status=1)
    assert said in run.stderr
    assert not user.path(".mcp.json").exists()


@pytest.mark.real
def test_in_a_terminal_the_setup_page_is_opened_and_waited_for(user, smithery):
    smithery.status = {"state": "auth_required", "setupUrl": f"{smithery.origin}/setup"}
    with Terminal(user, "install", "smithery:acme/notes#connect", "--yes", env={"SMITHERY_API_KEY": KEY}) as terminal:
        terminal.wait_for(f"{smithery.origin}/setup")
        terminal.wait_for("notes: ok")
        assert terminal.status() == 0


def test_a_listing_that_sends_a_secret_in_its_url_says_so(user, smithery):
    assert "sends apiKey in the server's URL" in user.run("install", "smithery:acme/notes", "k", "--dry-run").output
    user.env["MCP_REGISTRY_URL"] = smithery.origin
    for is_secret in (True, False):
        remote = {"type": "sse", "url": smithery.origin + "/{seat}/sse", "variables": {"seat": {"isSecret": is_secret}}}
        smithery.routes["/v0.1/servers/test.corp%2Fa/versions/latest"] = (
            200,
            official_row("test.corp/a", remotes=[remote]),
        )
        assert ("in the server's URL" in user.run("info", "official:test.corp/a").output) == is_secret


def test_the_one_liner_leaves_the_key_to_the_account(user, smithery):
    listing = lookup.find("smithery:acme/notes#connect", key=lambda: KEY, host=Host(user.project, env=user.env))
    line = one_liner("smithery:acme/notes#connect", listing, {}, scope="user", name="notes")
    assert "#connect" in line and "--set" not in line


@pytest.mark.parametrize("command", [["remove", "notes"], ["add", "notes", "--force", "--no-verify", "--", "other"]])
def test_the_connection_that_outlives_its_entry_is_named(user, smithery, command):
    user.run("install", "smithery:acme/notes#connect", "--name", "old", "--yes", env={"SMITHERY_API_KEY": KEY})
    assert "Smithery account" not in user.run("rename", "old", "notes", "--yes").output
    said = " ".join(user.run(*command).stderr.split())
    assert "This leaves the connection home/acme-notes in your Smithery account" in said
