"""Servers that others wrote, on each transport that they have."""

import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

from fixtures.real_clients import loopback_only
from fixtures.servers.http_server import BROWSER
from fixtures.servers.listening import listening
from mcplumb_verifier.check import check
from mcplumb_verifier.launch import Remote, Stdio
from tests.user import FIXTURES
from tests.verifier.peers import call, in_session

pytestmark = pytest.mark.real

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
SDK_SERVER = str(FIXTURES / "servers/sdk_server.py")


@pytest.fixture
def env(tools, user):
    folders = [tools / "node/node_modules/.bin", tools / "npm/node_modules/.bin", tools / "servers/bin"]
    with loopback_only():
        yield user.env | {"PATH": os.pathsep.join([*map(str, folders), user.env["PATH"]])}


def facts(launch):
    report = check(launch)
    assert (report.status, report.warnings) == ("ok", ()), report
    return report.transport, report.protocol, len(report.tools)


@pytest.mark.parametrize(
    ("command", "tool_count", "versions"),
    [
        ("mcp-server-everything stdio", 13, [HANDSHAKE]),
        ("mcp-server-filesystem .", 14, [HANDSHAKE]),
        ("mcp-server-memory", 9, [HANDSHAKE]),
        ("mcp-server-time", 2, [HANDSHAKE, STATELESS]),
        ("mcp-server-git", 12, [HANDSHAKE, STATELESS]),
    ],
)
def test_reference_servers_on_stdio(env, user, command, tool_count, versions):
    program, *args = command.split()
    others = set(psutil.Process().children())  # Such as a helper that other tests share.
    for version in versions:
        launch = Stdio(program, tuple(args), env, str(user.project), version)
        assert facts(launch) == ("stdio", version, tool_count)
    assert set(psutil.Process().children()) <= others


@pytest.mark.parametrize(("mode", "path", "transport"), [("streamableHttp", "/mcp", "http"), ("sse", "/sse", "sse")])
def test_the_everything_server_over_http(env, mode, path, transport):
    with listening(["mcp-server-everything", mode], 3001, env) as origin:
        assert facts(Remote(origin + path)) == (transport, HANDSHAKE, 13)
        assert check(Remote(f"{origin}/wrong")).cause == "wrong-path"


@pytest.mark.parametrize(
    ("sdk", "transport", "versions"),
    [
        ("sdk", "stdio", [HANDSHAKE, STATELESS]),
        ("sdk", "http", [HANDSHAKE, STATELESS]),
        ("sdk", "sse", [HANDSHAKE]),
        ("sdk-1.9", "stdio", ["2025-03-26"]),
        ("sdk-1.9", "http", ["2025-03-26"]),
        ("sdk-1.9", "sse", ["2025-03-26"]),
        ("sdk-1.2", "stdio", ["2024-11-05"]),
        ("sdk-1.2", "sse", ["2024-11-05"]),
    ],
)
def test_servers_on_the_python_sdk(env, tools, sdk, transport, versions):
    def works(launch):
        for version in versions:
            pinned = launch._replace(protocol=STATELESS) if version == STATELESS else launch
            assert facts(pinned) == (transport, version, 1)
            assert in_session(pinned, lambda session: call(session, "add", a=2, b=3)) == 5
        assert check(launch).status == "ok"  # Our visits have done it no harm.

    python = str(tools / sdk / "bin/python")
    if transport == "stdio":
        return works(Stdio(python, (SDK_SERVER, "stdio"), env))
    mode, path = ("sse", "/sse") if transport == "sse" else ("streamable-http", "/mcp")
    with listening([python, SDK_SERVER, mode], 8000, env) as origin:
        return works(Remote(origin + path))


@pytest.mark.parametrize(("version", "scored"), [(HANDSHAKE, 18), (STATELESS, 32)])
def test_every_scored_scenario_of_the_official_conformance_suite(env, tools, user, version, scored):
    suite = tools / "npm/node_modules/@modelcontextprotocol/conformance"
    required = YAML().load(suite / f"requirements/{version}.yaml")["client"]
    driver = f"{sys.executable} {Path(__file__).with_name('conformance_driver.py')}"
    run = subprocess.run(
        ["conformance", "client", "--command", driver, "--requirements", version, "--timeout", "120000"],
        env=env | {"BROWSER": BROWSER},
        cwd=user.project,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    passed = re.findall(r"^✓ (\S+): [1-9]\d* passed, 0 failed$", run.stdout, re.MULTILINE)
    assert (len(required), set(required) - set(passed), run.returncode) == (scored, set(), 0), run.stdout


@pytest.mark.parametrize("proof", ["basic", "jwt"])
def test_the_conformance_suites_client_credentials(env, user, proof):
    driver = f"{sys.executable} {Path(__file__).with_name('conformance_driver.py')}"
    run = subprocess.run(
        ["conformance", "client", "--command", driver, "--scenario", f"auth/client-credentials-{proof}"],
        env=env,
        cwd=user.project,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert run.returncode == 0 and re.search(r"Passed: [1-9].* 0 failed", run.stdout + run.stderr), run.stderr
