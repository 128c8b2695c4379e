"""Using a server after the handshake."""

import asyncio
import json

import pytest

from mcplumb_verifier import protocol
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.errors import Error, Failure
from mcplumb_verifier.launch import Remote
from tests.verifier.peers import EVENTS, call, in_session, methods, stdio


class Ada(Listener):
    wants_notifications = True

    async def answer(self, request):
        return protocol.success(request["id"], {"name": "Ada"})


@pytest.fixture(params=["stdio", "stdio stateless", "http", "http stateless", "sse"])
def launch(request, serve):
    era = "stateless" if "stateless" in request.param else "handshake"
    if request.param.startswith("stdio"):
        return stdio("--era", era)
    server = serve(era=era)
    return Remote(server.sse_url if request.param == "sse" else server.url)


def test_calls_overlap_and_a_servers_question_is_answered(launch):
    async def work(session):
        waiting = asyncio.create_task(call(session, "wait"))
        replies = await asyncio.gather(call(session, "ask"), *(call(session, "echo", n=n) for n in range(3)))
        assert waiting.cancel()
        return replies

    assert in_session(launch, work, Ada()) == [{"name": "Ada"}, {"n": 0}, {"n": 1}, {"n": 2}]


def test_a_question_that_nobody_answers_fails_the_call():
    with pytest.raises(Error, match="needs elicitation/create"):
        in_session(stdio("--era", "stateless"), lambda session: call(session, "ask"))


def test_an_exit_during_a_call_fails_it():
    with pytest.raises(Failure, match="exited with code 7"):
        in_session(stdio(), lambda session: call(session, "exit"))


def test_a_forgotten_session_is_renewed_once_for_all_its_calls(serve):
    server = serve()

    async def work(session):
        server.forget_sessions()
        return await asyncio.gather(*(call(session, "echo", n=n) for n in range(3)))

    assert in_session(Remote(server.url), work) == [{"n": 0}, {"n": 1}, {"n": 2}]
    assert methods(server).count("initialize") == 2


def test_a_call_whose_response_is_lost_is_not_repeated(serve):
    server = serve()

    async def work(session):
        server.routes["/mcp"] = 200, b"", EVENTS
        await call(session, "echo")

    with pytest.raises(Failure, match="without a reply"):
        in_session(Remote(server.url), work)
    assert methods(server).count("tools/call") == 1


@pytest.mark.parametrize("event_id", ["7", "é"])
def test_a_dropped_stream_is_resumed_from_its_last_event(serve, event_id):
    server = serve()

    def respond(request):
        if request.method == "POST":
            return 200, f"retry: 1\nid: {event_id}\ndata:\n\n".encode(), EVENTS
        result = {"from": request.headers["last-event-id"].encode("latin-1").decode()}
        return 200, f"data: {json.dumps(protocol.success(2, result))}\n\n".encode(), EVENTS

    async def work(session):
        server.routes["/mcp"] = respond
        return await session.call("tools/call", {"name": "echo"})

    assert in_session(Remote(server.url), work) == {"from": event_id}


def test_a_stateless_call_learns_its_headers_and_a_badly_marked_tool_is_left_out(serve):
    def tool(name, header):
        return {"name": name, "inputSchema": {"properties": {"region": {"type": "string", "x-mcp-header": header}}}}

    server = serve(era="stateless", tools=[tool("good", "Region"), tool("bad", "")])

    async def work(session):
        return await call(session, "good", region="eu"), [tool["name"] for tool in await session.list_tools()]

    assert in_session(Remote(server.url), work) == ({"region": "eu"}, ["good"])
    assert server.requests[-2].headers["mcp-param-region"] == "eu"
