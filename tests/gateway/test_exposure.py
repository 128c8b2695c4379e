"""Which tools are declared, found and reachable, and under which names."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures.gateway.server import describe
from mcplumb_gateway.naming import MAX_LENGTH, Narrowing, may_own, unique_names

OWN = {"tool_search", "tool_call", "codemode"}
READS = {"annotations": {"readOnlyHint": True, "openWorldHint": False}}


def found(gateway, query="", **more):
    return [tool["name"] for tool in gateway.value("tool_search", query=query, limit=100, **more)["tools"]]


def test_a_server_starts_only_when_needed_and_is_then_known_from_the_cache(site):
    site.configure({"a": site.entry("a", description="Alpha things"), "b": site.entry("b")})
    first = site.serve()
    assert set(tools := first.tools()) == OWN
    assert tools["tool_search"]["description"].endswith(": a (Alpha things), b")
    assert not site.starts("a")
    assert first.value("mcp__a__echo", x=1) == {"server": "a", "tool": "echo", "arguments": {"x": 1}}
    assert not site.starts("b")
    assert sorted(found(first, "sleep")) == ["mcp__a__sleep", "mcp__b__sleep"]
    first.close()

    site.configure({"a": site.entry("a", exposure="direct"), "b": site.entry("b", env={"CHANGED": "1"})})
    second = site.serve()
    assert "mcp__a__echo" in second.tools()
    assert "Be kind to a." in second.greeting["instructions"]
    assert found(second, "sleep", server="a") == ["mcp__a__sleep"]
    assert (len(site.starts("a")), len(site.starts("b"))) == (1, 1)
    found(second, "sleep")
    assert (len(site.starts("a")), len(site.starts("b"))) == (1, 2)


def test_an_old_cache_still_answers_and_is_renewed_behind_the_answer(site, user):
    site.configure({"a": site.entry("a", ["old"], exposure="direct")})
    user.run("tools")
    site.entry("a", ["new"])
    (cache,) = user.path("~/.cache/mcplumb/tools").iterdir()
    cache.write_text(json.dumps(json.loads(cache.read_text()) | {"saved": 0}))
    gateway = site.serve()
    assert list(gateway.tools()) == ["mcp__a__old"]
    gateway.take("notifications/tools/list_changed")
    assert list(gateway.tools()) == ["mcp__a__new"]


def test_a_list_that_quotes_a_secret_is_not_cached(site, user):
    tool = describe("query", description="Signs in with hunter2hunter2")
    site.configure({"a": site.entry("a", [tool], env={"LOGIN": "${MY_TOKEN}"})})
    user.env["MY_TOKEN"] = "hunter2hunter2"
    assert found(site.serve()) == ["mcp__a__query"]
    (cache,) = user.path("~/.cache/mcplumb/tools").iterdir()
    assert "hunter2" not in cache.read_text()


def test_precedence_and_that_no_route_reaches_a_hidden_tool(site):
    modes = {"get_*": "deferred", "*_key": "hidden", "get_all": "direct", "get-x": "hidden"}
    site.configure(
        {
            "a": site.entry("a", ["get_key", "get_all", "set_key", "other", "get-x", "get_x"], toolExposure=modes),
            "b": site.entry("b", ["shown", "kept"], exposure="hidden", toolExposure={"shown": "direct"}),
            "c": site.entry("c", exposure="hidden"),
        }
    )
    gateway = site.serve()
    assert set(gateway.tools()) == OWN | {"mcp__a__get_all", "mcp__b__shown"}
    *plain, hashed, shown = found(gateway)
    assert [*plain, shown] == ["mcp__a__get_key", "mcp__a__get_all", "mcp__a__other", "mcp__b__shown"]
    assert gateway.value(hashed)["tool"] == "get_x"

    for name in ("mcp__a__set_key", "mcp__A__set-key", "set_key", "mcp__a__get-x", "mcp__b__kept", "mcp__c__echo"):
        assert gateway.request("tools/call", name=name)["error"]["code"] == -32602
        assert "Unknown tool" in gateway.text("tool_call", name=name, failed=True)
    assert "Name" not in gateway.result("tools/call", name="mcp__a__other", Name="set_key")["content"][0]["text"]
    script = "text(await describeTool('mcp__a__set_key')); await tools.mcp__a__set_key()"
    assert re.search("undefined\nScript error: .*Unknown tool", gateway.text("codemode", code=script, failed=True))
    assert [prompt["name"] for prompt in gateway.result("prompts/list")["prompts"]] == ["mcp__a__greet"]
    assert "error" in gateway.request("resources/read", uri="mcplumb://b/b://a")
    assert not site.starts("c")


def test_a_search_declares_what_it_finds_and_tool_call_needs_no_list_change(site):
    odd = describe("query", inputSchema={"type": "object", "properties": {"$filter": {}}})
    site.configure({"a": site.entry("a", ["create_issue", "delete_branch", odd], exposure="deferred")})
    gateway = site.serve()
    assert set(gateway.tools()) == {"tool_search", "tool_call"}
    result = gateway.value("tool_search", query="creating issues")
    assert result == {
        "tools": [describe("create_issue") | {"name": "mcp__a__create_issue"}],
        "instructions": {"a": "Be kind to a."},
    }
    gateway.take("notifications/tools/list_changed")
    assert gateway.value("tool_call", name="mcp__a__delete_branch", arguments={"n": 1})["arguments"] == {"n": 1}
    assert found(gateway, "query") == ["mcp__a__query"]
    assert set(gateway.tools()) == {"tool_search", "tool_call", "mcp__a__create_issue"}
    assert "There are: a." in gateway.text("tool_search", query="issue", server="b", failed=True)
    assert "must be an object" in gateway.text("tool_call", name="mcp__a__query", arguments="{}", failed=True)


def test_a_direct_tool_that_would_break_clients_is_mended_or_not_declared(site):
    odd = describe("query", inputSchema={"type": "object", "properties": {"$filter": {}}})
    site.configure({"a": site.entry("a", [odd, {"name": "bare", "description": None}], exposure="direct")})
    tools = site.serve().tools()
    assert set(tools) == OWN | {"mcp__a__bare"}
    assert tools["mcp__a__bare"] == {"name": "mcp__a__bare", "inputSchema": {"type": "object"}}


def test_without_scripts_their_tools_are_deferred(site, user):
    site.configure({"a": site.entry("a")}, autoEnableCodemode=False)
    gateway = site.serve()
    assert set(gateway.tools()) == {"tool_search", "tool_call"}
    assert "error" in gateway.request("tools/call", name="codemode", arguments={"code": "1"})
    user.write(".mcp.json", {"mcpServers": {}, "autoEnableCodemode": True})
    assert set(gateway.tools()) == OWN

    user.write("~/no-wheel/sitecustomize.py", "import sys; sys.modules['_quickjs'] = None")
    gateway = site.serve(env={"PYTHONPATH": str(user.path("~/no-wheel"))})
    assert set(gateway.tools()) == {"tool_search", "tool_call"}
    assert gateway.value("tool_call", name="mcp__a__echo")["server"] == "a"


def test_tools_that_reach_others_are_as_cautious_as_the_riskiest(site):
    tools = [describe("grow", **READS), "wipe"]
    site.configure({"a": site.entry("a", tools, toolExposure={"wipe": "hidden"})})
    gateway = site.serve()
    worst = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
    assert gateway.tools()["codemode"]["annotations"] == worst  # Nothing is known yet.
    found(gateway)
    listed = gateway.tools()
    assert listed["codemode"]["annotations"] == listed["tool_call"]["annotations"] == {k: not worst[k] for k in worst}

    gateway.heard.clear()
    gateway.call("tool_call", name="mcp__a__grow", arguments={"name": "erase"})
    gateway.take("notifications/tools/list_changed")
    assert "can do more" in gateway.text("codemode", code="await tools.mcp__a__erase()", failed=True)
    assert gateway.tools()["tool_call"]["annotations"] == worst
    assert gateway.value("tool_call", name="mcp__a__erase")["tool"] == "erase"


def test_patterns_narrow_one_run(site):
    site.configure({name: site.entry(name, ["get_x", "web-search", "put"]) for name in ("a", "b", "c")})
    gateway = site.serve("--tools", "a,mcp__b__get_*", "--exclude", "web-search")
    assert found(gateway) == ["mcp__a__get_x", "mcp__a__put", "mcp__b__get_x"]
    assert "error" in gateway.request("tools/call", name="mcp__a__web_search")
    assert not site.starts("c")


@pytest.mark.parametrize(
    ("only", "exclude", "started"),
    [
        ([], ["a", "mcp__b_c__*"], ["d"]),
        ([], ["*search*", "mcp__a__x*"], ["a", "b-c", "d"]),
        (["mcp__b-c__x"], [], ["b-c"]),
        (["get_*"], ["d"], ["a", "b-c"]),
        (["mcp__*__get"], [], ["a", "b-c", "d"]),
    ],
)
def test_servers_that_patterns_rule_out(only, exclude, started):
    servers = ["a", "b-c", "d"]
    assert [name for name in servers if Narrowing(only, exclude).may_keep(name, servers)] == started


@given(st.lists(st.tuples(*[st.text("a_-é", min_size=1, max_size=3) | st.text("ab", min_size=40)] * 2), unique=True))
def test_names_are_valid_unique_and_independent_of_order(items):
    names = unique_names(items)
    assert len(set(names)) == len(items)
    assert names == unique_names(items[::-1])[::-1]
    for (server, _), name in zip(items, names, strict=True):
        assert re.fullmatch(rf"\w{{1,{MAX_LENGTH}}}", name, re.ASCII)
        assert may_own(server, name)
