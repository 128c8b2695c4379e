"""Real servers from their real registries, started by real clients that have no network."""

import os

import pytest

from fixtures.real_clients import RealClients, loopback_only

pytestmark = pytest.mark.real

NETWORK = ("SSL_CERT_", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_", "UV_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@pytest.fixture
def online(user, equip, registry):
    """A user who gets packages from wherever this machine does."""
    equip(user)
    for name in registry.env:
        del user.env[name]
    user.env |= {name: text for name, text in os.environ.items() if name.upper().startswith(NETWORK)}
    return user


def test_claude_code_and_codex_start_locked_servers_with_no_network(online, tools):
    clients = RealClients(tools, online.home, online.project, online.env)
    clients.trust_project()
    both = "--client", "claude-code", "--client", "codex", "--lock"
    online.run("add", "memory", *both, "--", "npx", "-y", "@modelcontextprotocol/server-memory@2026.8.31", timeout=600)
    online.run("add", "time", *both, "--scope", "user", "--", "uvx", "mcp-server-time@2026.10.19", timeout=600)
    for cache in (".cache/npm", ".cache/uv"):  # Without these, neither runner could start anything.
        online.path(f"~/{cache}").rename(online.path(f"~/{cache}-gone"))
    with loopback_only():
        assert clients.connected("claude-code") == {"memory", "time"}
        assert clients.connected("codex") == {"memory", "time"}


def test_a_version_that_has_rotted_is_locked_as_of_its_own_time(online):
    """Today this release resolves an SDK that it was not written for."""
    pinned = "mcp-server-time==2026.7.10"
    online.run("add", "time", "--lock", "--", "uvx", pinned, status=1, timeout=600)
    assert not online.path("mcp.lock").exists()
    online.run("add", "time", "--lock", "--", "uvx", "--exclude-newer", "2026-07-20", pinned, timeout=600)
    with loopback_only():
        online.run("test", "time")
