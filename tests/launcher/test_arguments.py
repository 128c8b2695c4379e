from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.launcher import shortcut
from mcplumb_installer.launcher.arguments import Invocation, from_arguments, to_arguments
from mcplumb_installer.launcher.start import resolve
from mcplumb_installer.server import Server
from mcplumb_installer.values import PROJECT, Ref, value
from tests.clients.strategies import servers, texts, values_of, variables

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
                exposure="hidden",
                tool_exposure={"read": "direct"},
            ),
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
    invocation = Invocation(name, realm, replace(server, enabled=True, timeout=None))
    assert from_arguments(to_arguments(invocation)[1:]) == invocation


simple_values = values_of(variables | st.just(PROJECT))
simple_servers = st.builds(
    Server,
    command=st.just(value("run")),
    args=st.lists(simple_values, max_size=2).map(tuple),
    env=st.dictionaries(st.sampled_from(["A", "C"]), simple_values, max_size=2),
    cwd=simple_values,
)


def test_the_shortcut_agrees_with_the_long_way(user, monkeypatch):
    # Claude Desktop passes on no variables, so the last two are saved for it.
    env = ["--env", "MY_TOKEN=st0red-value", "--env", "X=${GITHUB_TOKEN}", "--env", "Y=${A}"]
    saved = {"GITHUB_TOKEN": "saved", "A": "saved"}
    user.run("add", "notes", "--client", "claude-desktop", "--no-verify", *env, "--", "run", env=saved)
    user.path("sub").mkdir()
    monkeypatch.chdir(user.path("sub"))
    shell = {"A": "a=@{B}", "B": "", "MY_TOKEN": "shell", "NPM_TOKEN": "${NPM_TOKEN}", "PYTHONPATH": "lib"}
    for name, text in (user.env | shell).items():
        monkeypatch.setenv(name, text)
    taken = []

    @given(st.sampled_from(["", "user", str(user.project)]), simple_servers)
    def compare(realm, server):
        arguments = to_arguments(Invocation("notes", realm, server))[1:]
        try:
            words, env, directory = shortcut.prepare(arguments)
        except shortcut.NotSimple:
            return
        launch = resolve(from_arguments(arguments))
        assert (words, env, Path(directory)) == ([launch.command, *launch.args], launch.env, Path(launch.cwd or "."))
        taken.append(words)

    compare()
    assert len(taken) > 20
    words = ["--name", "notes", "--", "@{GITHUB_TOKEN=default}", "@{A}", "@{MY_TOKEN}"]
    assert shortcut.prepare(words)[0] == ["saved", "a=@{B}", "st0red-value"]
