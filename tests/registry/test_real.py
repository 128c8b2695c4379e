"""Real servers, each installed by one command. npm and uv fetch them through this machine's own package settings."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

_NETWORK = ("npm_config_", "uv_", "ssl_cert_", "node_extra_ca_certs", "http_proxy", "https_proxy", "no_proxy")
NETWORK_SETTINGS = {name: text for name, text in os.environ.items() if name.lower().startswith(_NETWORK)}
STDIO_SERVER = Path(__file__).parents[2] / "fixtures/servers/stdio_server.py"


@pytest.fixture
def home():
    """In place of this folder's fixture, since `user` makes the home."""


@pytest.fixture
def user(user, tools, tmp_path):
    """With Node and uv, and as on Debian, with `python3` but no `python`."""
    programs = tmp_path / "programs"
    programs.mkdir()
    wanted = [tools / "node/node_modules/.bin/node", tools / "servers/bin/uv", tools / "servers/bin/uvx"]
    wanted += [tools / "python-3.13/bin/python3", *(Path(shutil.which(name)) for name in ("npm", "npx", "sh", "env"))]
    wanted += [Path(shutil.which(name)) for name in ("realpath", "dirname")]  # uv's scripts start with these.
    for program in wanted:
        (programs / program.name).symlink_to(program)
    user.env |= NETWORK_SETTINGS | {"PATH": str(programs)}
    return user


def tools_of(user, name):
    """What the entry answers, once it has been written."""
    (server,) = user.run("test", name, "--json").json["servers"]
    return server["tools"]


def test_an_npm_server(user):
    folder = user.write("notes/a.txt", "").parent
    user.run("install", "npm:@modelcontextprotocol/server-filesystem", folder, "--yes", timeout=600)
    *_, package, argument = user.json(".mcp.json")["mcpServers"]["filesystem"]["args"]
    assert package.rpartition("@")[2][0].isdigit()
    assert argument == str(folder)
    assert "read_text_file" in tools_of(user, "filesystem")
    assert user.run("outdated", "--json").json["servers"][0]["status"] == "current"


def test_a_pypi_server(user):
    user.run("install", "pypi:mcp-server-time", "--yes", timeout=600)
    (package,) = user.json(".mcp.json")["mcpServers"]["time"]["args"]
    assert package.partition("==")[2][0].isdigit()
    assert "convert_time" in tools_of(user, "time")


def test_a_bundle_packed_by_the_official_tool(user, tools):
    manifest = {
        "manifest_version": "0.3",
        "name": "echo-mcp",
        "version": "1.0.0",
        "description": "Repeats what it is told.",
        "author": {"name": "mcplumb"},
        "server": {
            "type": "python",
            "entry_point": "server/main.py",
            "mcp_config": {
                "command": "python",
                "args": ["${__dirname}/server/main.py"],
                "env": {"KEY": "${user_config.key}"},
            },
        },
        "user_config": {
            "key": {"type": "string", "title": "Key", "description": "Any.", "required": True, "sensitive": True}
        },
    }
    user.write("~/echo/manifest.json", json.dumps(manifest))
    shutil.copytree(STDIO_SERVER.parent, user.path("~/echo/server"))
    shutil.copy(STDIO_SERVER, user.path("~/echo/server/main.py"))
    pack = [tools / "mcpb/node_modules/.bin/mcpb", "pack", user.path("~/echo"), user.path("~/echo.mcpb")]
    subprocess.run(pack, env=user.env, check=True, stdin=subprocess.DEVNULL)

    user.run("install", "~/echo.mcpb", "--set", "key=made-up-key", "--yes")
    assert "made-up-key" not in user.read(".mcp.json")
    assert user.json(".mcp.json")["mcpServers"]["echo"]["command"] == "python3"
    assert tools_of(user, "echo") == ["echo"]
