"""The relay as a client sees it: a process with JSON-RPC on its pipes."""

import json
import pickle
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from mcplumb_verifier import protocol
from mcplumb_verifier.launch import Remote
from tests.verifier.peers import EVENTS, echoed, eventually, methods, stdio, survivors

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "editor", "version": "1"}}


class Client:
    def __init__(self, process):
        self.process = process

    def send(self, message):
        self.process.stdin.write((message if isinstance(message, bytes) else protocol.encode(message)) + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, id=1, **params):
        self.send(protocol.request(id, method, params))
        return self.receive()

    def greet(self):
        reply = self.ask("initialize", **HELLO)
        self.send(protocol.notification("notifications/initialized"))
        return reply

    def leave(self):
        """The exit status, the unread messages and the log."""
        unread, log = self.process.communicate()
        return self.process.returncode, list(map(json.loads, unread.splitlines())), log.decode()


@pytest.fixture
def connect():
    def connect(launch, hidden=None):
        code = f"""
import pickle
from mcplumb_verifier.relay import relay
launch = pickle.loads({pickle.dumps(launch)!r})
raise SystemExit(relay(launch, hides={hidden!r} and {hidden!r}.__contains__, name="notes"))
"""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = stack.enter_context(subprocess.Popen([sys.executable, "-c", code], **pipes))
        watchdog = threading.Timer(30, process.terminate)
        watchdog.start()
        stack.callback(watchdog.cancel)
        stack.callback(process.terminate)
        return Client(process)

    with ExitStack() as stack:
        yield connect


@pytest.mark.parametrize("way", ["stdio", "http", "sse", "stateless"])
def test_messages_pass_in_both_directions(connect, serve, way):
    server = serve(era="stateless" if way == "stateless" else "handshake")
    client = connect(stdio() if way == "stdio" else Remote(server.sse_url if way == "sse" else server.url))
    assert client.greet()["result"]["protocolVersion"] == "2025-06-18"
    assert client.ask("ping", "a")["result"] == {}

    arguments = {"text": "é\u2028😀" * 50_000, "big": 2**70}
    assert echoed(client.ask("tools/call", name="any", arguments=arguments)["result"]) == arguments

    assert client.ask("tools/call", name="notify")["method"] == "notifications/progress"
    assert "result" in client.receive()

    question = client.ask("tools/call", 5, name="ask")
    assert question["method"] == "elicitation/create"
    client.send(protocol.success(question["id"], {"action": "decline"}))
    reply = client.receive()
    assert (reply["id"], echoed(reply["result"])) == (5, {"action": "decline"})

    assert client.ask("no/such")["error"]["code"] == protocol.METHOD_NOT_FOUND
    assert client.leave() == (0, [], "")


@pytest.mark.parametrize(("era", "sign"), [("handshake", 9), ("stateless", "hung up")])
def test_a_cancellation_reaches_the_server_and_gets_no_reply(connect, serve, era, sign):
    server = serve(era=era)
    client = connect(Remote(server.url))
    client.greet()
    client.send(protocol.request(9, "tools/call", {"name": "wait"}))
    eventually(lambda: "tools/call" in methods(server))
    client.send(protocol.notification("notifications/cancelled", {"requestId": 9}))
    eventually(lambda: sign in server.mcp.cancelled)
    assert client.leave() == (0, [], "")


def test_what_a_server_says_unasked_arrives_even_after_it_restarts(connect, serve):
    server, news = serve(), protocol.notification("notifications/tools/list_changed")
    client = connect(Remote(server.url))
    client.greet()
    for streams in (1, 2):
        assert client.ask("ping")["result"] == {}
        eventually(lambda n=streams: sum(request.method == "GET" for request in server.requests) >= n)
        server.push(news)
        assert client.receive() == news
        server.forget_sessions()


def test_a_stateless_server_is_asked_for_the_notifications_that_an_older_client_expects(connect, serve):
    server, dropped = serve(era="stateless"), []

    def answer(request):
        """Each subscription's first stream ends with nothing said."""
        message = json.loads(request.body)
        if message["method"] != "subscriptions/listen":
            return 200, server.mcp.handle(message)[0]
        if (wanted := message["params"]["notifications"]) not in dropped:
            dropped.append(wanted)
            return 200, b"", EVENTS
        said = [
            "subscriptions/acknowledged",
            "tools/list_changed" if wanted.get("toolsListChanged") else "resources/updated",
        ]
        messages = [protocol.notification(f"notifications/{name}") for name in said] + [
            protocol.error(message["id"], 1, "Enough")
        ]
        return 200, b"".join(b"data: %s\n\n" % protocol.encode(each) for each in messages), EVENTS

    server.routes["/mcp"] = answer
    client = connect(Remote(server.url))
    client.greet()
    assert client.receive()["method"] == "notifications/tools/list_changed"
    assert client.ask("resources/subscribe", uri="a://b")["result"] == {}
    assert client.receive()["method"] == "notifications/resources/updated"
    assert dropped[1] == {"resourceSubscriptions": ["a://b"]}
    assert client.ask("resources/unsubscribe", uri="a://b")["result"] == {}
    assert client.leave() == (0, [], "")


def test_a_stateless_client_is_passed_through_or_may_fall_back(connect, serve):
    discover = protocol.as_stateless(protocol.request(1, "server/discover", {}), HELLO)
    modern, old = connect(Remote(serve(era="stateless").url)), connect(stdio("--fragile"))
    modern.send(discover)
    old.send(discover)
    assert modern.receive()["result"]["supportedVersions"] == ["2026-07-28"]
    assert "error" in old.receive()
    assert old.greet()["result"]["serverInfo"]["name"] == "fixture"


def test_hidden_tools_can_be_neither_listed_nor_called(connect):
    client = connect(stdio("--tools", "read,exit"), hidden=["exit"])
    client.greet()
    assert [tool["name"] for tool in client.ask("tools/list")["result"]["tools"]] == ["read"]
    assert client.ask("tools/call", name="exit")["error"]["message"] == "Unknown tool: exit"
    assert "Ambiguous" in client.ask("tools/call", name="read", Name="exit")["error"]["message"]
    client.send([protocol.request(n, "tools/call", {"name": name}) for n, name in enumerate(["exit", "read"])])
    assert [("error" in reply, reply["id"]) for reply in client.receive()] == [(True, 0), (False, 1)]


def test_bad_lines_get_errors_and_a_script_may_close_the_pipe_at_once(connect):
    client = connect(stdio("--noise"))
    for line in [
        b"{",
        b"",
        b"[]",
        b'{"jsonrpc":"2.0","id":[],"method":"ping"}',
        protocol.request(1, "initialize", HELLO),
    ]:
        client.send(line)
    client.process.stdin.write(protocol.encode(protocol.request(2, "ping", {})))
    status, replies, log = client.leave()
    assert [protocol.dig(reply, "error", "code") or reply["id"] for reply in replies] == [-32700, -32600, -32600, 1, 2]
    assert (status, log) == (0, "Fixture server listening on stdio\n")


def test_the_relay_ends_with_the_servers_status(connect):
    client = connect(stdio())
    client.greet()
    assert "exited with code 7" in client.ask("tools/call", name="exit")["error"]["message"]
    assert client.process.wait() == 7


@pytest.mark.parametrize("end", [Client.leave, lambda client: client.process.terminate()])
def test_the_server_ends_with_the_relay(connect, tmp_path, end):
    client = connect(stdio("--children", "--record", tmp_path / "record"))
    client.greet()
    end(client)
    client.process.wait()
    assert survivors(tmp_path / "record") == []


def test_a_client_is_told_how_to_sign_in_and_may_try_again(connect, serve):
    server = serve(oauth=True)
    client = connect(Remote(server.url))
    assert client.ask("initialize", **HELLO)["error"]["message"].endswith("Run `mcp login notes`.")
    server.issuer = None
    assert "result" in client.greet()


def test_a_legacy_server_that_restarts_is_joined_again(connect, serve):
    server = serve()
    client = connect(Remote(server.sse_url))
    client.greet()
    assert client.ask("ping")["result"] == {}
    server.forget_sessions()
    eventually(lambda: "result" in client.ask("ping"))
    assert client.leave()[0] == 0


@pytest.mark.parametrize("variable", ["DB_NAME", "NAMESPACE_ID"])
def test_a_missing_variable_is_not_taken_for_the_servers_name(connect, variable):
    client = connect(stdio("--require", variable, env={}))
    assert client.ask("initialize", **HELLO)["error"]["message"].endswith(f"Give the server the variable {variable}.")
