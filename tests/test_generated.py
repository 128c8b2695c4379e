import json

import pytest
from hypothesis import given
from jsonschema import Draft202012Validator

from mcplumb_installer.clients.canonical import DIALECT, details_of
from scripts.generated import DOCS, FILES, schema
from tests.clients.strategies import servers
from tests.user import SERVER

VALIDATOR = Draft202012Validator(json.loads(schema.text()))
STDIO = {"type": "stdio", "command": "server"}
HTTP = {"type": "http", "url": "https://example.com/mcp"}


@pytest.mark.parametrize("name", FILES)
def test_a_generated_file_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == FILES[name](), "Run scripts/generate-docs."


def test_the_schema_is_a_schema():
    Draft202012Validator.check_schema(VALIDATOR.schema)


@given(servers)
def test_any_entry_that_we_write_is_valid(server):
    VALIDATOR.validate({"mcpServers": {"s": DIALECT.write(server)}, "mcplumb": {"servers": {"s": details_of(server)}}})


def test_a_file_that_the_commands_wrote_is_valid(user):
    user.run("add", "local", "--client", "codex", "--env", "API_KEY=s3cret", "--no-verify", "--", *SERVER)
    user.run("add", "remote", "--url", "http://127.0.0.1:9/mcp", "--tool-exposure", "rm=hidden", "--no-verify")
    user.run("disable", "remote")
    written = user.json(".mcp.json")
    assert {"servers", "disabled"} <= written["mcplumb"].keys()
    VALIDATOR.validate(written)


@pytest.mark.parametrize(
    "entry",
    [
        {},
        {"url": HTTP["url"]},
        {"type": "local", "command": "server"},
        STDIO | {"url": HTTP["url"]},
        STDIO | {"args": "--flag"},
        STDIO | {"env": {"PORT": 80}},
        STDIO | {"timeout": 1.5},
        STDIO | {"enabled": False},
        STDIO | {"toolExposure": {"rm": "off"}},
        HTTP | {"cwd": "/"},
        HTTP | {"oauth": {"scopes": ["read"]}},
    ],
)
def test_a_wrong_entry_is_invalid(entry):
    assert VALIDATOR.is_valid({"mcpServers": {"a": STDIO, "b": HTTP}})
    assert not VALIDATOR.is_valid({"mcpServers": {"s": entry}})


@pytest.mark.parametrize(
    "file", [{"servers": {}}, {"mcpServers": []}, {"mcplumb": {"servers": {"s": {"clients": "codex"}}}}]
)
def test_a_wrong_file_is_invalid(file):
    assert not VALIDATOR.is_valid(file)
