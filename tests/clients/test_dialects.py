"""Each client's own spelling, in both directions, against entries written out by hand from its documentation."""

import pytest

from mcplumb_installer.clients.canonical import DIALECT
from mcplumb_installer.clients.opencode import SECOND_SHAPE
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.errors import BadEntry

URL = "https://example.com/mcp"
LOCAL = {"type": "stdio", "command": "run", "args": ["-v"], "env": {"TOKEN": "${TOKEN}"}}
REMOTE = {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${TOKEN}"}}
RUN = {"command": "run", "args": ["-v"]}
PREFIXED_ENV = {"env": {"TOKEN": "${env:TOKEN}"}}
PREFIXED_HEADERS = {"headers": {"Authorization": "Bearer ${env:TOKEN}"}}
MINUTE = {"timeout": 60_000}
DENIED = {"toolExposure": {"drop": "hidden"}}
ALLOWED = {"exposure": "hidden", "toolExposure": {"read": "direct"}}

NATIVE = [
    ("claude-code", LOCAL | MINUTE, LOCAL | MINUTE),
    ("claude-code", REMOTE | {"oauth": {"scopes": "a b"}}, REMOTE | {"oauth": {"scopes": "a b"}}),
    ("claude-desktop", {"type": "stdio"} | RUN, RUN),
    ("cline", {"type": "http", "url": URL} | MINUTE, {"type": "streamableHttp", "url": URL, "timeout": 60}),
    ("codex", LOCAL | MINUTE, RUN | {"env_vars": ["TOKEN"], "tool_timeout_sec": 60}),
    ("codex", REMOTE | DENIED, {"url": URL, "bearer_token_env_var": "TOKEN", "disabled_tools": ["drop"]}),
    (
        "codex",
        REMOTE | {"headers": {"A": "1", "B": "${B}"}} | ALLOWED,
        {"url": URL, "http_headers": {"A": "1"}, "env_http_headers": {"B": "B"}, "enabled_tools": ["read"]},
    ),
    ("continue", LOCAL, LOCAL | {"env": {"TOKEN": "${{ secrets.TOKEN }}"}}),
    ("copilot", LOCAL | ALLOWED, LOCAL | {"tools": ["read"]}),
    (
        "copilot",
        REMOTE | {"oauth": {"clientId": "id", "redirectUri": "http://127.0.0.1:8123/"}},
        REMOTE | {"oauthClientId": "id", "auth": {"redirectPort": 8123}, "tools": ["*"]},
    ),
    ("cursor", LOCAL, LOCAL | PREFIXED_ENV),
    ("droid", LOCAL, RUN | {"env": {"TOKEN": "${TOKEN}"}}),
    ("gemini", LOCAL | DENIED | MINUTE, LOCAL | MINUTE | {"excludeTools": ["drop"]}),
    (
        "goose",
        LOCAL,
        {"type": "stdio", "cmd": "run", "args": ["-v"], "env_keys": ["TOKEN"], "description": "", "enabled": True},
    ),
    ("kiro", {"type": "stdio"} | RUN | DENIED, RUN | {"disabledTools": ["drop"]}),
    ("devin", LOCAL, RUN | PREFIXED_ENV),
    ("devin", REMOTE | {"type": "sse"}, {"transport": "sse", "url": URL} | PREFIXED_HEADERS),
    ("zoo", LOCAL | DENIED, LOCAL | PREFIXED_ENV | {"disabledTools": ["drop"]}),
    (
        "antigravity",
        {"type": "stdio", "cwd": "/srv", "enabled": False} | RUN | MINUTE | ALLOWED,
        RUN | {"cwd": "/srv", "disabled": True, "timeoutSeconds": 60, "enabledTools": ["read"]},
    ),
    ("omp", LOCAL | {"enabled": False}, LOCAL | {"enabled": False}),
    ("opencode", LOCAL, {"type": "local", "command": ["run", "-v"], "environment": {"TOKEN": "{env:TOKEN}"}}),
    ("pi", LOCAL | MINUTE | DENIED, LOCAL | DENIED | {"timeout": 60}),
    ("pi", LOCAL | {"env": {"A": "!x", "B": "pa$word"}}, LOCAL | {"env": {"A": "$!x", "B": "pa$$word"}}),
    ("pi", LOCAL | {"args": ["${HOME}/x"]}, LOCAL | {"args": ["~/x"]}),
    ("roo", LOCAL | {"enabled": False}, LOCAL | PREFIXED_ENV | {"disabled": True}),
    ("vscode", LOCAL | {"cwd": "sub"}, LOCAL | PREFIXED_ENV | {"cwd": "${workspaceFolder}/sub"}),
    ("vscode", LOCAL | {"env": {"PATH": "${PATH}:/opt/bin"}}, LOCAL | {"env": {"PATH": "/opt/bin"}}),
    ("vscode", REMOTE, REMOTE | PREFIXED_HEADERS),
    ("zed", {"type": "stdio", "command": "run"} | MINUTE, {"command": "run", "args": [], "timeout": 60}),
]


def translate(host, client, canonical, **options):
    place = CLIENTS[client].place(host, "user")
    translator = Translator(host, CLIENTS[client], place, private=True, **options)
    return translator.translate(host.owner(place.scope, "s"), DIALECT.read(canonical), {})


@pytest.mark.parametrize(("client", "canonical", "native"), NATIVE, ids=[row[0] for row in NATIVE])
def test_the_native_form_is_written_and_read(host, client, canonical, native):
    assert translate(host, client, canonical).raw == native
    assert CLIENTS[client].dialect.read(native) == DIALECT.read(canonical)


@pytest.mark.parametrize(
    ("client", "canonical", "supplied"),
    [
        ("claude-code", LOCAL | {"cwd": "sub"}, "cwd"),
        ("claude-code", REMOTE | {"headers": {"A": "${NPM_TOKEN}"}}, "headers.A"),
        ("claude-desktop", {"type": "http", "url": URL}, "transport"),
        ("cline", LOCAL, "env.TOKEN"),
        ("codex", LOCAL | {"env": {"A": "${B}"}}, "env.A"),
        ("codex", REMOTE | {"type": "sse"}, "transport"),
        ("copilot", LOCAL | {"env": {"A": "${GITHUB_TOKEN}"}}, "env.A"),
        ("copilot", LOCAL | {"env": {"A": "HOME"}}, "env.A"),
        ("gemini", LOCAL | {"env": {"A": "pa$word"}}, "env.A"),
        ("gemini", LOCAL | {"env": {"PYTHONPATH": "lib"}}, "env.PYTHONPATH"),
        ("goose", LOCAL | {"exposure": "hidden"}, "tool filter"),
        ("omp", LOCAL | {"env": {"A": "!rm"}}, "env.A"),
        ("opencode", LOCAL | {"env": {"A": "{file:/etc/hosts}"}}, "env.A"),
        ("pi", LOCAL | {"env": {"A": "${B:-c}"}}, "env.A"),
        ("vscode", LOCAL | DENIED, "tool filter"),
    ],
)
def test_the_launcher_supplies_what_the_client_cannot_say(host, client, canonical, supplied):
    assert translate(host, client, canonical).launcher_for == [supplied]
    if supplied != "transport":
        assert translate(host, client, canonical, native_only=True).lost == [supplied]


@pytest.mark.parametrize(
    ("client", "native", "canonical"),
    [
        ("cline", {"url": URL}, {"type": "sse", "url": URL}),
        ("cline", {"transport": {"type": "stdio"} | RUN, "oauth": {"tokens": "live"}}, RUN),
        ("cline", RUN | PREFIXED_ENV, LOCAL),
        ("codex", {"type": "sse", "url": URL}, {"type": "http", "url": URL}),
        ("copilot", {"type": "local", "tools": []} | RUN, RUN | {"exposure": "hidden"}),
        ("gemini", {"httpUrl": URL, "headers": {"Authorization": "Bearer $TOKEN"}}, REMOTE),
        ("gemini", {"type": "SSE", "url": URL, "timeout": "60000"}, {"type": "sse", "url": URL} | MINUTE),
        ("omp", {"url": URL, "auth": {"credentialId": "local"}}, {"type": "http", "url": URL}),
        ("pi", {"url": URL, "auth": "bearer", "bearerTokenEnv": "TOKEN"}, REMOTE),
        ("vscode", RUN | {"env": {"N": 1, "B": True}}, RUN | {"env": {"N": "1", "B": "true"}}),
        ("zed", {"source": "custom", "command": {"path": "run", "args": ["-v"]}}, RUN),
    ],
)
def test_older_and_looser_spellings_are_read(client, native, canonical):
    assert CLIENTS[client].dialect.read(native) == DIALECT.read(canonical)


def test_opencodes_second_shape():
    server = DIALECT.read(RUN | MINUTE | {"enabled": False})
    timeout = {"execution": 60_000, "catalog": 60_000}
    native = {"type": "local", "command": ["run", "-v"], "disabled": True, "timeout": timeout}
    assert SECOND_SHAPE.write(server) == native
    assert SECOND_SHAPE.read(native) == server


def test_a_timeout_pasted_in_seconds_does_not_shrink_to_one(host):
    assert translate(host, "codex", RUN | {"timeout": 60}).raw["tool_timeout_sec"] == 60


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("npx server", "the entry is not an object"),
        ({"args": ["x"]}, "neither a command nor a url"),
        ({"type": "http"}, "it has no url"),
        ({"type": "ws", "url": URL}, "its type, 'ws', is not"),
        ({"command": "run", "args": "-v"}, "args should be a list"),
        ({"command": "run", "env": {"A": ["b"]}}, "env.A should be a string"),
        ({"command": "run", "timeout": "soon"}, "timeout should be a number"),
        ({"command": "run", "disabled": "yes"}, "disabled should be true or false"),
    ],
)
def test_an_unusable_entry_gives_its_reason(entry, reason):
    with pytest.raises(BadEntry, match=reason):
        DIALECT.read(entry)
