"""What happens to one call, or to one setting, leaves the other calls and the running servers alone."""

import json
import sys
import time

import pytest

from mcplumb_verifier.limits import MESSAGE_BYTES
from tests.user import FIXTURES

APPS = "io.modelcontextprotocol/ui"


def serial(site, **fields):
    """An entry for a server that takes one request at a time."""
    args = ["-S", str(FIXTURES / "gateway" / "serial_server.py"), str(site.user.path("~/serial.starts"))]
    return {"command": sys.executable, "args": args} | fields


def begin(gateway, tool, **arguments):
    return gateway.begin("tools/call", name=tool, arguments=arguments)


def outcome(gateway, id):
    return gateway.take(id)["result"]["content"][0]["text"]


def test_a_server_that_works_through_a_queue_is_not_silent(site):
    site.configure({"serial": serial(site, timeout=1500)})
    gateway = site.serve()
    calls = [begin(gateway, "mcp__serial__work", seconds=0.05) for _ in range(70)]
    assert [outcome(gateway, id) for id in calls] == ["done"] * 70
    assert len(site.starts("serial")) == 1


@pytest.mark.real
def test_one_call_that_runs_out_of_time_does_not_cost_a_later_one_its_server(site):
    site.configure({"serial": serial(site, timeout=5000)})
    gateway = site.serve()
    gateway.call("mcp__serial__work")
    slow = begin(gateway, "mcp__serial__work", seconds=8)
    time.sleep(4.5)
    queued = begin(gateway, "mcp__serial__work")
    assert "silent for 5 s" in outcome(gateway, slow)
    after = begin(gateway, "mcp__serial__work")
    assert (outcome(gateway, queued), outcome(gateway, after)) == ("done", "done")
    assert len(site.starts("serial")) == 1


@pytest.mark.parametrize("id_last", [False, True])
def test_an_oversized_result_fails_only_its_own_call(site, id_last):
    site.configure({"serial": serial(site)})
    gateway = site.serve()
    huge = begin(gateway, "mcp__serial__work", size=MESSAGE_BYTES, id_last=id_last)
    other = begin(gateway, "mcp__serial__work")
    assert "longer than 32 MiB" in outcome(gateway, huge)
    assert outcome(gateway, other) == "done"
    assert gateway.text("mcp__serial__work") == "done"
    assert len(site.starts("serial")) == 1


def test_an_oversized_request_fails_only_itself(site):
    site.configure({"serial": serial(site)})
    gateway = site.serve()
    other = begin(gateway, "mcp__serial__work", seconds=0.5)
    huge = begin(gateway, "mcp__serial__work", padding="x" * MESSAGE_BYTES)
    assert "longer than 32 MiB" in gateway.take(huge)["error"]["message"]
    assert outcome(gateway, other) == "done"
    assert gateway.text("mcp__serial__work") == "done"


def test_only_a_secret_that_the_server_uses_restarts_it(site, user):
    site.configure({"a": site.entry("a", env={"KEY": "${USED:-none}"})})
    gateway = site.serve()
    assert gateway.value("mcp__a__env", name="KEY") == "none"
    user.run("secret", "set", "a", "SPARE", stdin="first-secret-value")
    assert gateway.value("mcp__a__env", name="KEY") == "none"
    assert len(site.starts("a")) == 1
    user.run("secret", "set", "a", "USED", stdin="second-secret-value")
    assert gateway.value("mcp__a__env", name="KEY") == "second-secret-value"


@pytest.mark.parametrize("stateless", [False, True])
def test_a_clients_extensions_reach_the_servers(site, stateless):
    site.configure({"a": site.entry("a")})
    apps = {APPS: {"mimeTypes": ["text/html;profile=mcp-app"]}}
    capabilities = {"extensions": apps | {"io.modelcontextprotocol/tasks": {}}}
    gateway = site.serve(capabilities=capabilities, stateless=stateless, answer=lambda question: {})
    assert gateway.value("mcp__a__ask", method="ping")["offered"] == {"extensions": apps}


def test_a_tools_page_is_shown_to_a_client_with_apps_though_another_filled_the_cache(site, user):
    site.configure({"a": site.entry("a"), "serial": serial(site, exposure="direct")})
    assert "_meta" not in site.serve().tools()["mcp__serial__work"]

    gateway = site.serve(capabilities={"extensions": {APPS: {}}})
    gateway.tools()
    gateway.take("notifications/tools/list_changed")
    page = gateway.tools()["mcp__serial__work"]["_meta"]["ui"]["resourceUri"]
    assert "<p>" in json.dumps(gateway.result("resources/read", uri=page))
