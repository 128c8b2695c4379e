import json
import re
from itertools import pairwise
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_verifier import limits
from mcplumb_verifier.channels.framing import Events, Lines, Messages, Overlong
from mcplumb_verifier.channels.headers import marks_in, mirrored
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.oauth.challenge import bearer_challenge


def parse(chunks):
    parser = Events()
    return [event for chunk in chunks for event in parser.feed(chunk)], parser.last_id


def cut(stream, places):
    bounds = [0, *sorted(places), len(stream)]
    return [stream[start:end] for start, end in pairwise(bounds)]


@pytest.mark.parametrize(
    ("stream", "events", "last_id"),
    [
        (b"data: a\n\n", [(b"message", b"a")], ""),
        (b"data:a\r\ndata:  b\r\n\r\n", [(b"message", b"a\n b")], ""),
        (b"event: endpoint\rdata: /x\r\rdata: y\n\n", [(b"endpoint", b"/x"), (b"message", b"y")], ""),
        (b": comment\n\nid: 1\ndata:\n\n", [], "1"),
        (b"id: 1\ndata: a\n\nid: 2\ndata: unfinished\n", [(b"message", b"a")], "1"),
        (b"id: 1\n\nid: a\0b\n\n", [], "1"),
        (b"\xef\xbb\xbfdata: a\n\n", [(b"message", b"a")], ""),
        ("data: a\u2028b\x0b\x85\n\n".encode(), [(b"message", "a\u2028b\x0b\x85".encode())], ""),
    ],
)
def test_events_whole_and_byte_by_byte(stream, events, last_id):
    assert parse([stream]) == parse(cut(stream, range(len(stream)))) == (events, last_id)


def by_the_standard(stream):
    """The HTML standard's algorithm on a whole stream, less the events without data that MCP ignores."""
    events, name, data, id, last_id = [], b"", [], "", ""
    for line in re.split(rb"\r\n|\r|\n", stream.removeprefix(b"\xef\xbb\xbf"))[:-1]:
        field, value = re.fullmatch(rb"([^:]*):? ?(.*)", line).groups()
        if not line:
            events += [(name or b"message", b"\n".join(data))] if b"\n".join(data) else []
            name, data, last_id = b"", [], id
        data += [value] if field == b"data" else []
        name = value if field == b"event" else name
        id = value.decode(errors="replace") if field == b"id" and b"\0" not in value else id
    return events, last_id


PIECES = [
    b"data",
    b"data: ",
    b"event:",
    b"id:",
    b"retry:",
    b":",
    b" ",
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"x",
    b"7",
    b"\0",
]
STREAMS = st.lists(st.sampled_from([*PIECES, b"\xef\xbb\xbf", b"\xff"]), min_size=10, max_size=60).map(b"".join)
PLACES = st.lists(st.integers(0, 120), max_size=40)


@given(STREAMS, PLACES)
def test_events_follow_the_standard_wherever_the_stream_is_cut(stream, places):
    assert parse(cut(stream, places)) == by_the_standard(stream)


@given(STREAMS, PLACES)
def test_lines_are_the_same_wherever_the_stream_is_cut(stream, places):
    lines = Lines()
    assert [line for chunk in cut(stream, places) for line in lines.feed(chunk)] == stream.split(b"\n")[:-1]


@given(
    id=st.integers(0, 10**9) | st.text(max_size=8),
    is_request=st.booleans(),
    decoy=st.sampled_from([{"id": "inner"}, {"method": "inner", "id": 0}, {"text": ',"id":1}'}]),
    data=st.data(),
)
def test_an_overlong_message_is_skipped_and_known_by_its_own_id(id, is_request, decoy, data):
    body = decoy | {"long": "x" * 3000, "last": decoy}
    members = {"jsonrpc": "2.0", "id": id} | ({"method": "m", "params": body} if is_request else {"result": body})
    message = dict(data.draw(st.permutations(list(members.items()))))
    stream = b"before\n" + json.dumps(message).encode() + b"\r\nafter\n"
    chunks = cut(stream, data.draw(st.lists(st.integers(0, len(stream)))))
    messages = Messages()
    with mock.patch.object(limits, "MESSAGE_BYTES", 1000):
        found = [line for chunk in chunks for line in messages.feed(chunk)]
    assert found == [b"before", Overlong(id, is_request), b"after"]


def test_a_dropped_stream_keeps_its_place_and_delay_but_not_its_half_event():
    parser = Events()
    assert not list(parser.feed(b"retry: 250\nretry: soon\nid: 1\n\nid: 2\ndata: half"))
    parser.restart()
    assert list(parser.feed(b"data: whole\n\n")) == [(b"message", b"whole")]
    assert (parser.last_id, parser.retry_seconds) == ("1", 0.25)


def test_an_event_of_endless_short_lines_is_cut_off(lower):
    lower(MESSAGE_BYTES=100)
    with pytest.raises(Failure, match="longer than"):
        parse([b"data: x\n"] * 60)


def marked(header, type="string"):
    return {"type": type, "x-mcp-header": header}


@pytest.mark.parametrize(
    ("schema", "marks"),
    [
        ({"properties": {"a": {"properties": {"b": marked("B")}}}}, {"B": ("a", "b")}),
        ({"properties": {"x-mcp-header": {"default": marked("")}}}, {}),
        ({"properties": {"a": marked("two words")}}, None),
        ({"properties": {"a": marked("A", "number")}}, None),
        ({"properties": {"a": marked("A"), "b": marked("a")}}, None),
        ({"anyOf": [{"properties": {"a": marked("A")}}]}, None),
    ],
)
def test_arguments_marked_for_headers(schema, marks):
    assert marks_in(schema) == marks


@pytest.mark.parametrize(
    ("value", "header"),
    [("eu", "eu"), (True, "true"), (7, "7"), (None, None), ("é", "=?base64?w6k=?="), ("a\n", "=?base64?YQo=?=")],
)
def test_header_values(value, header):
    message = {"method": "tools/call", "params": {"name": "t", "arguments": {"a": value}}}
    assert mirrored(message, {"A": ("a",)}).get("Mcp-Param-A") == header


@pytest.mark.parametrize(
    ("header", "parameters"),
    [
        ('Bearer scope="a b", error=invalid_token', {"scope": "a b", "error": "invalid_token"}),
        ('Basic realm="x", bearer Realm = "a, \\"b\\"", DPoP algs="ES256"', {"realm": 'a, "b"'}),
        ('Basic realm="Bearer scope=x"', {}),
    ],
)
def test_challenges(header, parameters):
    assert bearer_challenge(header) == parameters
