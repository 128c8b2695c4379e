"""`serve --manage`."""

import json
import shlex
import sys

import pytest

from fixtures.gateway import server as fixture

YES = {"action": "accept", "content": {"confirm": True}}


@pytest.fixture(autouse=True)
def npx(site, user):
    """Stands in for the one that would download a built-in listing's package."""
    command = shlex.join([sys.executable, fixture.__file__, "npx", "--starts", str(user.path("~/npx.starts"))])
    user.write("~/bin/npx", f"#!/bin/sh\n[ -e broken ] && exit 3\nexec {command}\n").chmod(0o755)
    user.env["PATH"] = f"{user.path('~/bin')}:{user.env['PATH']}"
    user.path("~/my projects").mkdir()


def folder_setting(gateway):
    complaint = gateway.text("server_install", id="filesystem", failed=True)
    return {complaint.splitlines()[1].split()[1]: "~/my projects"}


@pytest.mark.parametrize("stateless", [False, pytest.param(True, marks=pytest.mark.real)])
def test_an_install_takes_the_users_confirmation_and_a_handshake(site, user, stateless):
    questions, answers = [], [{"action": "decline"}, {"action": "accept", "content": {"confirm": False}}, YES, YES]
    gateway = site.serve(
        "--manage",
        stateless=stateless,
        capabilities={"elicitation": {}},
        answer=lambda question: questions.append(question["params"]["message"]) or answers.pop(0),
    )
    assert gateway.tools()["server_install"]["annotations"]["destructiveHint"]
    id = gateway.value("registry_search", query="filesystem")["results"][0]["id"]
    request = {"id": id, "settings": folder_setting(gateway), "name": "files"}
    for _ in range(2):
        assert "did not confirm" in gateway.text("server_install", **request, failed=True)
    assert not site.starts("npx")
    assert "runs: npx -y --fetch-retry-mintimeout=50 @modelcontextprotocol/server-filesystem" in questions[0]
    assert "my projects" in questions[0]
    assert "writes: .mcp.json" in questions[0]

    user.write("broken", "")
    assert "exited with code 3" in gateway.text("server_install", **request, failed=True)
    assert not user.path(".mcp.json").exists()
    user.path("broken").unlink()
    assert "Installed files in project scope" in gateway.text("server_install", **request)
    assert gateway.value("mcp__files__echo")["server"] == "npx"
    assert gateway.value("server_list")["servers"] == [{"name": "files", "scope": "project", "status": "unchecked"}]
    assert "echo" in gateway.value("server_test", name="files")["tools"]


def test_without_elicitation_it_gives_the_command_to_run(site, user):
    gateway = site.serve("--manage")
    text = gateway.text("server_install", id="filesystem", settings=folder_setting(gateway), scope="user")
    assert not site.starts("npx")
    user.run(*shlex.split(text.splitlines()[-1])[1:], "--yes")
    assert "my projects" in json.dumps(user.json("~/.config/mcplumb/mcp.json")["mcpServers"]["filesystem"])


def test_it_takes_no_command_secret_or_reference(site, user):
    gateway = site.serve("--manage", capabilities={"elicitation": {}}, answer=lambda question: YES)
    (key,) = folder_setting(gateway)
    token = "ghp_" + "a1" * 18
    refused = [
        {"id": "filesystem", "command": "sh"},
        {"id": "filesystem", "settings": {key: ".", "command": "sh"}},
        {"id": "filesystem", "settings": {key: token}},
        {"id": "filesystem", "settings": {key: [".", "${AWS_KEY}"]}},
        {"id": "filesystem", "settings": {key: "."}, "scope": "everywhere"},
    ]
    for request in refused:
        assert token not in gateway.text("server_install", **request, failed=True)
    assert "needs a secret" in gateway.text("server_install", id="builtin:brave-search")
    assert not site.starts("npx")
    assert not user.path(".mcp.json").exists()
    assert "error" in site.serve().request("tools/call", name="server_list")
