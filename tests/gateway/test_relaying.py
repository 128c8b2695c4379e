"""What passes through the gateway besides calls, in both protocol eras."""

import json
import os
import signal

import pytest

from fixtures.gateway.client import META
from fixtures.servers.http_server import serve
from tests.user import SERVER
from tests.verifier.peers import eventually

both_eras = pytest.mark.parametrize("stateless", [False, True], ids=["handshake", "stateless"])


@both_eras
def test_prompts_and_resources_lead_back_to_their_server(site, stateless):
    site.configure({"a": site.entry("a"), "b": site.entry("b")})
    gateway = site.serve(stateless=stateless)

    def reader(uri):
        return gateway.result("resources/read", uri=uri)["contents"][0]["text"]

    assert reader("x://b/7") == "b"
    listed = gateway.result("resources/list")
    assert [each["uri"] for each in listed["resources"]] == [
        "a://a",
        "mcplumb://a/both://a",
        "b://a",
        "mcplumb://b/both://a",
    ]
    assert ("ttlMs" in listed) == ("resultType" in listed) == stateless
    assert [reader(each["uri"]) for each in listed["resources"]] == ["a", "a", "b", "b"]
    assert "Unknown resource" in gateway.request("resources/read", uri="unlisted:1")["error"]["message"]
    assert reader(gateway.call("mcp__b__link")["content"][0]["uri"]) == "b"
    assert reader(gateway.call("mcp__b__link", uri="a://a")["content"][0]["uri"]) == "a"

    assert gateway.result("prompts/get", name="mcp__b__greet")["description"] == "greet of b"
    completed = gateway.result("completion/complete", ref={"type": "ref/prompt", "name": "mcp__a__greet"})
    assert completed["completion"]["values"] == ["a", json.dumps({"type": "ref/prompt", "name": "greet"})]


@both_eras
def test_questions_progress_errors_and_cancellation_pass_through(site, stateless):
    older = {"command": SERVER[0], "args": [SERVER[1], "--tools", "ask", "--era", "stateless"]}
    site.configure({"a": site.entry("a"), "b": site.entry("b"), "new": older})
    gateway = site.serve(
        stateless=stateless,
        capabilities={"sampling": {}, "elicitation": {}, "tasks": {}},
        answer=lambda question: {"to": question["params"]["message"], "by": question["method"]},
    )
    assert gateway.value("mcp__a__ask", method="sampling/createMessage") == {
        "offered": {"sampling": {}, "elicitation": {}},
        "answer": {"to": "from a", "by": "sampling/createMessage"},
    }
    assert gateway.value("mcp__new__ask") == {"to": "Who?", "by": "elicitation/create"}
    script = "return Promise.all(['a', 'b'].map(s => tools[`mcp__${s}__ask`]({method: 'roots/list'})))"
    output = gateway.text("codemode", code=script)
    assert output.index("from a") < output.index("from b")

    assert gateway.call("mcp__a__fail")["isError"]
    refusal = {"code": -32050, "message": "not today", "data": {"by": "a"}}
    assert gateway.request("tools/call", name="mcp__a__refuse")["error"] == refusal

    long = {"name": "mcp__a__sleep", "arguments": {"seconds": 60, "steps": 1}}
    id = gateway.begin("tools/call", **long, _meta={"progressToken": 0})
    assert gateway.take("notifications/progress")["params"] == {"progressToken": 0, "progress": 0}
    gateway.send(method="notifications/cancelled", params={"requestId": id})
    assert any(gateway.value("mcp__a__cancelled") for _ in range(20))
    assert not [message for message in gateway.heard if message.get("id") == id]


def test_servers_whose_names_differ_only_in_punctuation_stay_apart(site):
    site.configure({"a-b": site.entry("dash", ["echo"]), "a_b": site.entry("bar", ["echo"])})
    gateway = site.serve()
    shared = [each["uri"] for each in gateway.result("resources/list")["resources"] if "both" in each["uri"]]
    assert [gateway.result("resources/read", uri=uri)["contents"][0]["text"] for uri in shared] == ["dash", "bar"]
    names = [tool["name"] for tool in gateway.value("tool_search", query="")["tools"]]
    assert [gateway.value(name)["server"] for name in names] == ["dash", "bar"]


def test_notifications_reach_a_client_of_the_handshake_era(site):
    site.configure({"a": site.entry("a", exposure="direct"), "b": site.entry("b")})
    gateway = site.serve()
    gateway.tools()
    gateway.result("prompts/list")
    gateway.call("mcp__a__grow", name="fresh")
    gateway.take("notifications/tools/list_changed")
    gateway.take("notifications/prompts/list_changed")
    assert "mcp__a__fresh" in gateway.tools()

    gateway.result("resources/subscribe", uri="mcplumb://b/both://a")
    gateway.call("mcp__b__touch")
    update = gateway.take("notifications/resources/updated")
    assert update["params"] == {"uri": "mcplumb://b/both://a"}
    os.kill(site.starts("b")[0], signal.SIGKILL)  # The subscription outlasts the process.
    eventually(lambda: gateway.call("mcp__b__touch") and update in gateway.heard)

    gateway.result("logging/setLevel", level="warning")
    gateway.call("mcp__b__log")
    assert gateway.take("notifications/message")["params"] == {"logger": "b", "level": "error", "data": "error"}


def test_a_stateless_client_hears_only_what_it_listens_for(site):
    site.configure({"a": site.entry("a", exposure="direct")})
    gateway = site.serve(stateless=True)
    gateway.tools()
    wanted = {"toolsListChanged": True, "resourceSubscriptions": ["a://a"]}
    id = gateway.begin("subscriptions/listen", notifications=wanted | {"unknown": True})
    meta = {"_meta": {f"{META}subscriptionId": id}}
    assert gateway.take("notifications/subscriptions/acknowledged")["params"] == {"notifications": wanted} | meta
    gateway.call("mcp__a__log")
    gateway.call("mcp__a__touch")
    gateway.call("mcp__a__grow", name="fresh")
    assert gateway.take("notifications/tools/list_changed")["params"] == meta
    assert [message["params"] for message in gateway.heard] == [{"uri": "a://a"} | meta]

    error = gateway.request("tools/list", _meta={f"{META}protocolVersion": "2031-01-01"})["error"]
    assert (error["code"], error["data"]["supported"][0]) == (-32022, "2026-07-28")
    assert "expired" in gateway.request("tools/call", name="mcp__a__echo", requestState="x")["error"]["message"]


def test_remote_servers_are_reached_with_their_headers(site):
    with serve(token="t0ken-value") as http, serve() as sse:
        headers = {"Authorization": "Bearer ${TOKEN}"}
        site.configure({"h": {"url": http.url, "headers": headers}, "s": {"type": "sse", "url": sse.sse_url}})
        gateway = site.serve(env={"TOKEN": "t0ken-value"})
        assert gateway.value("mcp__h__echo", n=1) == gateway.value("mcp__s__echo", n=1) == {"n": 1}
        http.forget_sessions()
        assert gateway.value("mcp__h__echo", n=2) == {"n": 2}
        gateway.close()


def test_bad_requests_are_refused_and_the_next_is_answered(site, user):
    site.configure({"a": site.entry("a")})
    requests = [
        ("tools/call", {}),
        ("tools/call", {"name": "mcp__a__echo", "arguments": [1]}),
        ("prompts/get", {"name": 5}),
        ("completion/complete", {"ref": "x"}),
        ("logging/setLevel", {"level": []}),
        ("nothing", {}),
        ("ping", {"_meta": 3}),
    ]
    lines = [json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) for n, (m, p) in enumerate(requests)]
    run = user.run("serve", stdin="\n".join(["{", "[]", *lines]))
    codes = [json.loads(line).get("error", {}).get("code") for line in run.stdout.splitlines()]
    assert codes == [-32700, -32600, -32602, -32602, -32602, -32602, -32602, -32601, None]
