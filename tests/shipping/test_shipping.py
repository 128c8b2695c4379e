"""The product as users get it: built, and installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from fixtures.gateway.client import Client
from mcplumb_cli.app import JOBS
from tests.user import BIN

pytestmark = pytest.mark.real

CHECKOUT = Path(__file__).parents[2]


def run(*command, **process):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600, **process)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def uv(tools, tmp_path_factory):
    return tools / "servers/bin/uv", "--system-certs", "--cache-dir", tmp_path_factory.mktemp("uv")


@pytest.fixture(scope="module")
def wheel(uv, tmp_path_factory):
    """Built from the source archive, so that whatever that lacks is missing here too."""
    folder = tmp_path_factory.mktemp("dist")
    run(*uv, "build", "--python", sys.executable, "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(wheel):
    packages = ":(glob)*/mcplumb*/**"
    paths = run("git", "ls-files", "--cached", "--others", "--exclude-standard", packages, cwd=CHECKOUT).split()
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert held == {path.partition("/")[2] for path in paths}
    assert {
        "mcplumb_registry/providers/builtin/listings.toml",
        "mcplumb_gateway/codemode/prelude.js",
        "mcplumb_cli/py.typed",
    } <= held
    assert {Path(name).suffix for name in held} <= {".py", ".typed", ".toml", ".js", ".json", ".txt"}


@pytest.mark.parametrize(
    ("platform", "has_scripts"),
    [
        ("x86_64-apple-darwin", False),
        ("aarch64-pc-windows-msvc", False),
        ("aarch64-apple-darwin", True),
        ("x86_64-pc-windows-msvc", True),
        ("aarch64-unknown-linux-gnu", True),
        ("x86_64-unknown-linux-musl", True),
    ],
)
def test_it_needs_no_compiler_even_where_quickjs_has_no_wheel(uv, platform, has_scripts):
    target = "--python", sys.executable, "--python-version", "3.13", "--python-platform", platform
    pins = run(*uv, "pip", "compile", *target, "--only-binary", ":all:", CHECKOUT / "pyproject.toml")
    assert "typer==" in pins
    assert ("quickjs-ng==" in pins) == has_scripts


# Between them, the four cover each pair of installer, source and Python.
@pytest.mark.parametrize(
    ("installer", "source", "version"),
    [("pip", "wheel", "3.11"), ("pip", "git", "3.13"), ("uv", "wheel", "3.13"), ("uv", "git", "3.11")],
)
def test_it_installs_a_server_launches_it_and_serves_it(user, tools, uv, wheel, installer, source, version):
    python = tools / f"python-{version}/bin/python"
    package = wheel if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    if installer == "pip":
        run(python, "-m", "venv", user.path("~/venv"))
        scripts = user.path("~/venv/bin")
        run(scripts / "pip", "install", "--quiet", package)
    else:
        scripts = user.path("~/.local/bin")
        folders = {"UV_TOOL_DIR": str(user.path("~/.local/share/uv/tools")), "UV_TOOL_BIN_DIR": str(scripts)}
        run(*uv, "tool", "install", "--python", python, package, env=os.environ | folders)

    # npx finds the listed version of the server in the project, and so downloads nothing.
    user.path("node_modules").symlink_to(tools / "npm/node_modules")
    node = f"{tools}/node/node_modules/.bin:{Path(shutil.which('npx')).parent}"
    desktop = user.env | {"PATH": user.env["PATH"].replace(str(BIN), node), "npm_config_offline": "true"}
    shell = desktop | {"PATH": f"{scripts}:{desktop['PATH']}"}
    note = str(user.write("note.txt", "shipped"))

    def mcp(*args):
        return run(scripts / "mcp", *args, cwd=user.project, env=shell)

    def started(name):
        """As a desktop app would start it: from its entry, without the shell's PATH."""
        entry = user.json("~/.config/Claude/claude_desktop_config.json")["mcpServers"][name]
        assert entry["command"] == str(scripts / "mcplumb")
        return Client([entry["command"], *entry["args"]], cwd=user.home, env=desktop | entry.get("env", {}))

    for command in (name for names in JOBS.values() for name in names):  # Its help imports it.
        assert f"Usage: mcp {command}" in mcp(command, "--help")
    mcp("install", "filesystem", ".", "--client", "claude-desktop", "--yes")
    assert "read_text_file" in mcp("test", "filesystem")

    with started("filesystem") as launched:  # Only the launcher can give it the project's folder.
        assert launched.text("read_text_file", path=note) == "shipped"

    mcp("sync", "--gateway", "--yes")
    with started("mcplumb") as gateway:
        script = f"return (await tools.mcp__filesystem__read_text_file({{path: '{note}'}})).content[0].text"
        assert gateway.text("codemode", code=script).endswith("\nshipped")
