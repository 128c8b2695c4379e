"""Amp, Antigravity, Factory Droid, Grok Build, Kilo Code, Kimi Code and Qwen Code, in their makers' own spelling."""

import pytest

from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value

URL = "https://example.com/mcp"
BEARER = {"Authorization": "Bearer ${TOKEN}"}
SIGNED = Server("http", url=value(URL), headers={"Authorization": value("Bearer ", Ref("TOKEN"))})


@pytest.mark.parametrize(
    ("client", "entry"),
    [
        ("amp", {"url": URL, "headers": BEARER}),
        ("antigravity", {"serverUrl": URL}),  # The launcher has to supply the rest.
        ("factory", {"type": "http", "url": URL, "headers": BEARER}),
        ("grok", {"url": URL, "headers": BEARER}),
        ("kilo", {"type": "remote", "url": URL, "headers": {"Authorization": "Bearer {env:TOKEN}"}}),
        ("kimi", {"transport": "http", "url": URL, "bearerTokenEnvVar": "TOKEN"}),
        ("qwen", {"httpUrl": URL, "headers": BEARER}),
    ],
)
def test_a_bearer_token_is_written_in_the_clients_form(client, entry):
    assert CLIENTS[client].dialect.write(SIGNED) == entry


@pytest.mark.parametrize(
    ("client", "entry", "transport"),
    [("qwen", {"type": "http", "url": URL}, "sse"), ("kimi", {"type": "sse", "url": URL}, "http")],
)
def test_a_type_that_the_client_ignores_is_ignored(client, entry, transport):
    assert CLIENTS[client].dialect.read(entry).transport == transport


def test_an_empty_allow_list_means_all_in_factory_droid_and_none_in_kimi_code():
    entry = {"command": "server", "enabledTools": []}
    assert [CLIENTS[client].dialect.read(entry).hides("tool") for client in ("factory", "kimi")] == [False, True]


def test_qwen_codes_lists_take_patterns(user, host):
    servers = {name: {"command": "server"} for name in ("a-ours", "b-ours", "theirs")}
    user.write("~/.qwen/settings.json", {"mcp": {"allowed": ["*-ours"], "excluded": ["b*"]}})
    user.write(".qwen/settings.json", {"mcpServers": servers})
    assert [entry.name for entry in CLIENTS["qwen"].entries(host) if entry.server.enabled] == ["a-ours"]


def test_what_is_switched_off_in_grok_build_stays_off_elsewhere(user):
    switches = 'disabled_mcp_servers = ["off"]\ndisabled_mcp_tools.on = ["delete"]\n'
    user.write("~/.grok/config.toml", switches + 'mcp_servers.off.command = "a"\nmcp_servers.on.command = "b"\n')
    user.run("migrate", "--from", "grok", "--to", "kimi", "--no-verify", "--yes")

    written = user.json("~/.kimi-code/mcp.json")["mcpServers"]
    assert (written["off"]["enabled"], written["on"]["disabledTools"]) == (False, ["delete"])
