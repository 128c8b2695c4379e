"""A registered app's redirect address is part of the server, in whichever client it ends up."""

import os
import re
import signal
import subprocess
from urllib.parse import unquote

import pytest

from fixtures.real_clients import PROGRAMS
from fixtures.servers.http_server import serve
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.host import Host
from mcplumb_installer.launcher.entry import unwrap
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.values import value
from tests.verifier.peers import eventually

URL = "http://127.0.0.1:33879/mcp"

# A client, the OAuth part of an entry of its own, and the address that it sends for that.
SPELLINGS = [
    ("claude-code", {"clientId": "app", "callbackPort": 3118}, "http://localhost:3118/callback"),
    ("codex", {"client_id": "app", "callback_port": 3118}, "http://127.0.0.1:3118/callback/1xsZig0ni1Rz"),
    ("opencode", {"clientId": "app"}, "http://127.0.0.1:19876/mcp/oauth/callback"),
    ("opencode", {"clientId": "app", "callbackPort": 3118}, "http://127.0.0.1:3118/mcp/oauth/callback"),
    (
        "opencode",
        {"clientId": "app", "redirectUri": "http://localhost:3118/callback"},
        "http://localhost:3118/callback",
    ),
    ("pi", {"clientId": "app", "callbackPort": 3118}, "http://127.0.0.1:3118/callback"),
    ("pi", {"clientId": "app", "callbackUrl": "http://localhost/back", "callbackPort": 9}, "http://localhost:9/back"),
    ("gemini", {"clientId": "app"}, "http://localhost/oauth/callback"),
    ("gemini", {"clientId": "app", "redirectUri": "https://corp.test/back"}, "https://corp.test/back"),
]


def address(server):
    return server.redirect_uri or f"http://localhost:{server.callback_port}/callback"


def translated(user, server, target):
    host, client = Host(user.project, env=user.env), CLIENTS[target]
    translator = Translator(host, client, client.place(host, "user"), private=True)
    translation = translator.translate(host.owner("user", "a"), server, {})
    return translation, unwrap(host, translator.place.dialect.read(translation.raw))[0]


@pytest.mark.parametrize(("source", "oauth", "sent"), SPELLINGS)
def test_the_address_survives_a_move_to_every_client(user, source, oauth, sent):
    server = CLIENTS[source].dialect.read({"type": "http", "url": URL, "oauth": oauth})
    assert address(server) == sent
    assert {address(translated(user, server, target)[1]) for target in CLIENTS} == {sent}


def test_a_client_that_can_say_the_address_needs_no_launcher(user):
    slack = Server("http", url=value(URL), client_id=value("app"), callback_port=3118)
    moved = {
        target: translated(user, slack, target)[0] for target in ("claude-code", "opencode", "pi", "codex", "gemini")
    }
    assert [target for target, translation in moved.items() if translation.launcher_for] == ["codex", "gemini"]
    assert moved["opencode"].raw["oauth"] == {"clientId": "app", "redirectUri": "http://localhost:3118/callback"}


@pytest.mark.parametrize("fields", [{"client_id": value("app")}, {"callback_port": 3118}])
def test_without_a_registered_address_each_client_keeps_its_own(user, fields):
    server = Server("http", url=value(URL), **fields)
    assert not any(translated(user, server, target)[0].launcher_for for target in ("codex", "opencode", "pi"))


def test_an_app_behind_mcp_remote_keeps_that_bridges_address():
    words = ["mcp-remote", URL, "3334", "--static-oauth-client-info", '{"client_id": "app"}']
    server = unwrapped(Server(command=value("npx"), args=tuple(map(value, words))), "linux")
    assert address(server) == "http://localhost:3334/oauth/callback"


@pytest.mark.real
@pytest.mark.parametrize(("client", "verb"), [("codex", "login"), ("opencode", "auth"), ("pi", "login")])
@pytest.mark.parametrize("oauth", [{"callbackPort": 3118}, {}])
def test_a_real_client_sends_the_address_that_we_read_in_its_entry(user, real_clients, client, verb, oauth):
    with serve(oauth=True) as server:
        server.issuer.metadata["response_types_supported"] = ["code"]
        entry = {"type": "http", "url": server.url, "oauth": {"clientId": "app", **oauth}}
        user.write("~/.config/mcplumb/mcp.json", {"mcpServers": {"a": entry}})
        user.run("sync", "--to", client, "--scope", "user", "--native-only", "--yes", "--no-verify")
        (written,) = CLIENTS[client].entries(Host(user.project, env=user.env), "user")
        said = user.write("~/said", "")
        command = [real_clients.modules / PROGRAMS[client], "mcp", verb, "a"]
        with said.open("w") as out:
            streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": out}
            login = subprocess.Popen(command, cwd=user.project, env=real_clients.env, start_new_session=True, **streams)
        with login:
            try:
                sent = unquote(eventually(lambda: re.search(r"redirect_uri=([^&\s]+)[&\s]", said.read_text()), 60)[1])
            finally:
                os.killpg(login.pid, signal.SIGKILL)  # OpenCode ignores SIGTERM while it waits.
    if not re.search(r":\d", address(written.server)):  # Any free port will do.
        sent = re.sub(r":\d+", "", sent)
    assert sent == address(written.server)
