import json

import pytest

from fixtures.servers.http_server import serve
from tests.user import SERVER


@pytest.fixture
def remote():
    with serve(tools=["search_docs"]) as server:
        yield server


@pytest.fixture
def registry(user, remote):
    """Smithery with a local server, acme/notes, and a hosted one, acme/docs."""
    command, script = map(json.dumps, SERVER)
    function = f"""config => ({{
        command: {command},
        args: [{script}, "--tools", "add_note,find_note", "--require", "NOTES_KEY", "--era", config.era],
        env: {{NOTES_KEY: config.apiKey, REGION: config.region}}
    }})"""
    local = {
        "apiKey": {"type": "string", "description": "From your account page."},
        "era": {"type": "string", "minLength": 4},
        "region": {"type": "string", "enum": ["eu", "us"]},
    }
    hosted = {"apiKey": {"type": "string", "x-from": {"header": "x-key"}}, "lang": {"type": "string"}}
    rows = [
        {
            "qualifiedName": "acme/notes",
            "displayName": "Acme Notes",
            "description": "Keep and find notes.",
            "useCount": 12345,
            "verified": True,
            "tools": [{"name": "add_note"}, {"name": "find_note"}],
            "connections": [{"type": "stdio", "stdioFunction": function, "configSchema": schema(local, list(local))}],
        },
        {
            "qualifiedName": "acme/docs",
            "displayName": "Docs \x1b]0;owned\x07",
            "description": "Search the docs and release notes.",
            "remote": True,
            "connections": [{"type": "http", "deploymentUrl": remote.url, "configSchema": schema(hosted, ["apiKey"])}],
        },
    ]
    with serve() as server:
        server.routes["/servers"] = 200, {"servers": rows, "pagination": {"totalPages": 1}}, {}
        server.routes["/v0.1/servers"] = 200, {"servers": [], "metadata": {}}, {}
        for row in rows:
            server.routes[f"/servers/{row['qualifiedName'].replace('/', '%2F')}"] = 200, row, {}
        user.env |= dict.fromkeys(("SMITHERY_BASE_URL", "MCP_REGISTRY_URL"), server.origin)
        yield server


def schema(properties, required):
    return {"type": "object", "properties": properties, "required": required}
