"""`mcp tools` and `mcp call`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fixtures.gateway.server import describe
from mcplumb_gateway.arguments import parse, typed
from mcplumb_installer.errors import UsageError
from mcplumb_installer.files.documents import MAX_BYTES

SCHEMA = {
    "type": "object",
    "required": ["text"],
    "$defs": {"Size": {"enum": [1, 2]}, "Loop": {"$ref": "#/$defs/Loop"}},
    "properties": {
        "text": {"type": "string"},
        "count": {"type": "integer"},
        "ratio": {"type": ["number", "null"]},
        "on": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "ids": {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]},
        "label": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "size": {"$ref": "#/$defs/Size"},
        "filter": {"type": "object"},
        "free": {"$ref": "#/$defs/Loop"},
    },
}
TOOL = describe("make-thing", inputSchema=SCHEMA, description="Makes a \x1b[2J thing.\n\nAt length.")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("count=3 ratio=2 on=false size=2", {"count": 3, "ratio": 2, "on": False, "size": 2}),
        ("tags=1 tags=a=b ids=7", {"tags": ["1", "a=b"], "ids": [7]}),
        ('tags=["x"] ids=null filter={"a":1}', {"tags": ["x"], "ids": None, "filter": {"a": 1}}),
        ("label=null ratio=null free=[1]", {"label": "null", "ratio": None, "free": [1]}),
        ("label=5 free=NaN", {"label": "5", "free": "NaN"}),
    ],
)
def test_values_get_the_types_of_the_schema(words, expected):
    assert typed(TOOL, parse(["text=", *words.split()])) == {"text": ""} | expected


@given(st.text() | st.sampled_from(["007", "1e3", "true", '"quoted"', "[]", "null"]))
def test_a_string_stays_as_it_was_typed(text):
    assert typed(TOOL, parse([f"text={text}"])) == {"text": text}


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("count=1.5", "whole number"),
        ("count=true", "whole number"),
        ("ratio=1e999", "a number"),
        ("on=yes", "true or false"),
        ("ids=1 ids=x", "Each of ids"),
        ("on=true on=false", "more than once"),
        ("cuont=1", "no parameter called cuont"),
        ("count=1", "needs text"),
        ("word", "NAME=VALUE"),
        ('{"a":', "not valid JSON"),
    ],
)
def test_wrong_arguments_are_named(words, complaint):
    with pytest.raises(UsageError, match=complaint):
        typed(TOOL, parse(words.split()))


def test_tools_lists_searches_and_warms_the_gateway(site, user):
    a = site.entry("a", [TOOL, "wipe", "read_note"], toolExposure={"wipe": "hidden", "read*": "direct"})
    site.configure({"a": a, "off": site.entry("off", enabled=False), "typo": {"command": "no-such-program"}})
    run = user.run("tools", status=1)
    assert run.stdout.startswith("a make-thing text=STRING [count=INTEGER] [ratio=NUMBER] [on=BOOLEAN]")
    assert run.stdout.endswith("\n  Makes a \\x1b[2J thing.\na read_note\n  The read_note tool\n")
    assert run.stderr.startswith("error: typo: ")
    (tool,) = user.run("tools", "a", "--search", "notes", "--json").json["tools"]
    assert tool == describe("read_note", server="a", gatewayName="mcp__a__read_note", exposure="direct")
    assert "mcp__a__read_note" in site.serve().tools()
    assert (len(site.starts("a")), site.starts("off")) == (2, [])


def test_call_prints_the_result_and_exits_as_the_tool_did(site, user):
    tools = [TOOL, "env", "fail", "refuse", "sleep", "wipe"]

    site.configure({"a": site.entry("a", tools, env={"KEY": "${MY_TOKEN}"}, toolExposure={"wipe": "hidden"})})
    user.env["MY_TOKEN"] = "hunter2hunter2"
    sent = user.run("call", "a", "make_thing", "text=page_token=abc123", "count=2").json["arguments"]
    assert sent == {"text": "page_token=abc123", "count": 2}
    result = user.run("call", "a", "make-thing", "-", "--json", stdin='\ufeff{"any": null}').json
    assert json.loads(result["content"][0]["text"])["arguments"] == {"any": None}

    run = user.run("call", "a", "env", "name=KEY", "--debug")
    assert (run.stdout, "hunter2" in run.stderr, "tools/call" in run.stderr) == ('"***"\n', False, True)
    assert user.run("call", "a", "fail", status=1).stderr == '"it went wrong"\n'
    assert "not today" in user.run("call", "a", "refuse", status=1).stderr
    assert "wipe is hidden" in user.run("call", "a", "wipe", status=1).stderr
    assert "Did you mean sleep?" in user.run("call", "a", "slep", status=1).stderr


@pytest.mark.real
def test_arguments_on_stdin_are_bounded(site, user):
    site.configure({"a": site.entry("a")})
    assert "stdin is larger" in user.run("call", "a", "env", "-", stdin=" " * (MAX_BYTES + 1), status=1).stderr


def test_neither_starts_an_entry_that_is_not_approved(site, user):
    user.write(".mcp.json", {"mcpServers": {"a": site.entry("a")}})
    assert "mcp trust" in user.run("tools", status=1).stderr
    assert "mcp trust" in user.run("call", "a", "echo", status=1).stderr
    assert not site.starts("a")
