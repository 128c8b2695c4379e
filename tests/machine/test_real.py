"""From servers that real clients added themselves, to the same clients without mcplumb."""

import json
import os

import pytest

from tests.user import SERVER

pytestmark = pytest.mark.real

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
CLIENTS = ("claude-code", "codex", "opencode", "gemini")


def test_adopt_pull_rename_and_eject(user, real_clients):
    record = user.path("~/started.json")
    command = [*SERVER, "--require", "GITHUB_TOKEN", "--record", str(record)]
    variables = [f"GITHUB_TOKEN={TOKEN}", "MODE=one"]

    def each(flag):
        return [word for variable in variables for word in (flag, variable)]

    add_lines = {
        "claude-code": ["notes", "--scope", "user", *each("--env"), "--", *command],
        "codex": ["notes", *each("--env"), "--", *command],
        "opencode": ["notes", *each("--env"), "--", *command],
        "gemini": ["--scope", "user", *each("--env"), "notes", command[0], "--", *command[1:]],
    }
    for client, words in add_lines.items():
        done = real_clients.run(client, "mcp", "add", *words)
        assert done.returncode == 0, done.stdout + done.stderr

    user.run("adopt", "--yes")
    user.write("~/.codex/config.toml", user.read("~/.codex/config.toml").replace('"one"', '"two"'))
    user.run("sync", "--pull", "--yes")
    user.run("rename", "notes", "journal", "--yes")
    (row,) = user.run("status", "--json").json["servers"]
    assert {cell["client"]: cell["state"] for cell in row["clients"]} == dict.fromkeys(CLIENTS, "in-step")
    user.run("secret", "set", "journal", "GITHUB_TOKEN", stdin=TOKEN + "new")  # Now every copy needs the launcher.
    assert "mcplumb" in user.read("~/.codex/config.toml")

    user.run("eject", "--secrets", "inline", "--yes")

    for cell in row["clients"]:
        assert "mcplumb" not in user.path(cell["file"]).read_text()
    user.path("~/.local/share/mcplumb").rename(user.path("~/uninstalled"))
    real_clients.env["PATH"] = real_clients.env["PATH"].replace(user.env["PATH"], os.defpath)
    for client in CLIENTS:
        record.unlink(missing_ok=True)
        assert real_clients.connected(client) == {"journal"}, client
        env = json.loads(record.read_text())["env"]
        assert (env["GITHUB_TOKEN"], env["MODE"]) == (TOKEN + "new", "two"), client
