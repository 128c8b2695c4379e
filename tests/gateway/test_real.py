"""The gateway between real clients and real servers, and in front of recorded ones."""

import json
import subprocess
import sys
from itertools import product

import pytest

from mcplumb_registry.listing.listing import entry_name
from mcplumb_verifier.protocol import encode
from tests.user import BIN, FIXTURES


@pytest.mark.real
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_sdk_lists_searches_calls_and_runs_a_script(site, user, tools, mode, version):
    programs = tools / "npm/node_modules/.bin"
    user.env["PATH"] += f":{tools}/node/node_modules/.bin"
    user.write("note.txt", "from a file")
    servers = {
        "everything": {"command": str(programs / "mcp-server-everything"), "args": ["stdio"]},
        "filesystem": {"command": str(programs / "mcp-server-filesystem"), "args": ["."]},
        "time": {"command": str(tools / "servers/bin/mcp-server-time")},
    }
    site.configure(servers)
    command = [tools / "sdk/bin/python", FIXTURES / "gateway/sdk_client.py", mode, BIN / "mcplumb", "serve"]
    done = subprocess.run(command, cwd=user.project, env=user.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["version"] == version
    assert seen["declared"] == ["tool_search", "tool_call", "codemode"]
    assert seen["found"] == seen["loaded"][-1] == "mcp__time__get_current_time"
    assert json.loads(seen["called"])["timezone"] == "UTC"
    assert seen["wrapped"] == "Echo: hi"
    assert seen["script"].endswith('\n["The sum of 2 and 3 is 5.","from a file","Asia/Tokyo"]')
    assert "sampled words" in seen["sampled"]
    assert seen["progress"] == [1, 2]
    assert "simple prompt" in seen["prompt"]
    assert "Everything" in seen["resource"]


@pytest.mark.real
@pytest.mark.parametrize("stateless", [False, True])
def test_the_call_that_starts_a_server_already_meets_the_clients_roots(site, user, tools, stateless):
    user.env["PATH"] += f":{tools}/node/node_modules/.bin"
    site.configure({"files": {"command": str(tools / "npm/node_modules/.bin/mcp-server-filesystem")}})
    roots = {"roots": [{"uri": user.project.as_uri()}]}
    gateway = site.serve(stateless=stateless, capabilities={"roots": {}}, answer=lambda question: roots)
    assert gateway.text("mcp__files__list_allowed_directories").endswith(str(user.project))


@pytest.mark.real
@pytest.mark.parametrize(
    ("client", "scope"), [*product(["claude-code", "pi", "opencode"], ["project", "user"]), ("codex", "project")]
)
def test_real_clients_connect_to_the_entry_that_sync_wrote(site, user, real_clients, client, scope):
    entry = site.entry("a", ["shown_tool", "kept_back"])
    exposure = ("--tool-exposure", "shown*=direct")
    user.run("add", "a", "--scope", scope, "--client", client, *exposure, "--", entry["command"], *entry["args"])
    user.run("sync", "--gateway", "--to", client, "--yes")
    assert real_clients.connected(client) == {"mcplumb"}
    if scope == "project":
        offered = real_clients.offered(client)
        assert "mcp__a__shown_tool" in offered
        assert "codemode" in offered
        assert "kept_back" not in offered


@pytest.mark.corpus
def test_the_default_tool_list_is_twenty_times_smaller_than_the_servers_own(site, user, shared):
    """The servers are the first twenty hosted ones, as recorded, that have from 5 to 30 tools."""
    details = map(json.loads, (shared / "data/registry/smithery-details-2025-10.jsonl").read_text().splitlines())
    hosted = [each for each in details if each.get("deploymentUrl") and 5 <= len(each.get("tools") or ()) <= 30][:20]
    with subprocess.Popen([sys.executable, shared / "tools/mock-registry"], stdout=subprocess.PIPE, text=True) as mock:
        try:
            base = mock.stdout.readline().strip()
            servers = {
                entry_name(each["qualifiedName"]): {
                    "url": f"{base}/hosted/{each['qualifiedName'].lstrip('@')}",
                    "description": each["description"],
                }
                for each in hosted
            }
            site.configure(servers)
            listed = user.run("tools", "--json").json["tools"]
        finally:
            mock.terminate()

    theirs = [{k: v for k, v in tool.items() if k not in ("server", "gatewayName", "exposure")} for tool in listed]
    gateway = site.serve()
    ours = gateway.result("tools/list")["tools"]
    assert "instructions" not in gateway.greeting
    print(f"{len(theirs)} tools: {len(encode(theirs))} bytes, against {len(encode(ours))}")
    assert (len(servers), len(theirs) >= 200) == (20, True)
    assert len(encode(theirs)) >= 20 * len(encode(ours))
    for tool in listed[::10]:  # Smaller is of use only if they can still be found.
        found = gateway.value("tool_search", query=tool["name"], server=tool["server"])["tools"]
        assert found[0]["name"] == tool["gatewayName"]
