import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.launcher.arguments import Invocation, from_arguments, to_arguments
from mcplumb_installer.server import Server
from mcplumb_installer.values import PROJECT, Ref, value
from tests.clients.strategies import servers, texts

# These sit in users' files. Add to them, but never change one.
STORED = [
    (
        "--name notes --scope user --cwd @{.}/sub --env-file .env --env A=@{B=x%24} --exposure hidden"
        " --tool-exposure read=direct -- run @{#36}C",
        Invocation(
            "notes",
            "user",
            Server(
                command=value("run"),
                args=(value("$C"),),
                env={"A": value(Ref("B", default=value("x$")))},
                env_file=value(".env"),
                cwd=value(PROJECT, "/sub"),
            ).with_modes("hidden", {"read": "direct"}),
        ),
    ),
    (
        "--name notes --project /app --url https://example.com --client-id id --client-secret @{S} --headers-helper h"
        " --client-metadata-url https://example.com/c --header A=b --transport sse --oauth-scope read"
        " --callback-port 8123",
        Invocation(
            "notes",
            "/app",
            Server(
                "sse",
                url=value("https://example.com"),
                headers={"A": value("b")},
                headers_helper="h",
                client_id=value("id"),
                client_secret=value(Ref("S")),
                client_metadata_url="https://example.com/c",
                scopes=("read",),
                callback_port=8123,
            ),
        ),
    ),
]


@pytest.mark.parametrize(("line", "invocation"), STORED)
def test_the_stored_format_keeps_its_meaning(line, invocation):
    assert from_arguments(line.split()) == invocation


@given(texts.map("n".__add__), st.sampled_from(["", "user", "/a b/$c"]), servers)
def test_arguments_read_back(name, realm, server):
    invocation = Invocation(name, realm, server._replace(enabled=True, timeout=None))
    assert from_arguments(to_arguments(invocation)[1:]) == invocation
