import os
import subprocess
import sys
import time

import pytest

from tests.user import SERVER


@pytest.fixture
def desktop(user, tmp_path):
    """A session bus of the user's own, with GNOME's keyring on it."""
    del user.env["PYTHON_KEYRING_BACKEND"]
    user.env |= {"XDG_RUNTIME_DIR": str(tmp_path), "DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/bus"}
    bus = ["dbus-daemon", "--session", "--print-address", f"--address={user.env['DBUS_SESSION_BUS_ADDRESS']}"]
    keyring = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
    ask = [
        "dbus-send",
        "--session",
        "--print-reply",
        "--dest=org.freedesktop.DBus",
        "/",
        "org.freedesktop.DBus.ListNames",
    ]
    started = [subprocess.Popen(bus, env=user.env, stdout=subprocess.PIPE)]
    try:
        started[0].stdout.readline()
        started.append(daemon := subprocess.Popen(keyring, env=user.env, stdin=subprocess.PIPE))
        os.write(daemon.stdin.fileno(), b"password")
        daemon.stdin.close()
        deadline = time.monotonic() + 30
        while b"org.freedesktop.secrets" not in subprocess.check_output(ask, env=user.env):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield
    finally:
        for process in started:
            process.terminate()
            process.wait()


@pytest.mark.real
def test_a_secret_goes_to_the_real_keyring_and_reaches_the_launcher(user, desktop):
    run = user.run("add", "a", "--env", "API_KEY=planted-123456", "--", *SERVER, "--require", "API_KEY")
    assert "in the OS keyring" in run.stderr
    assert not any(b"planted-123456" in content for content in user.files().values())
    launch = "exec", "--name", "a", "--env", "K=@{API_KEY}", "--", "printenv", "K"
    assert user.run(*launch).stdout == "planted-123456\n"
    away = {"DBUS_SESSION_BUS_ADDRESS": "unix:path=/nonexistent"}
    assert "cannot be reached from here" in user.run(*launch, env=away, status=1).stderr
    user.run("secret", "remove", "a", "API_KEY")
    user.run(*launch, status=1)


@pytest.fixture
def recorded_smithery(user, shared):
    with subprocess.Popen([sys.executable, shared / "tools/mock-registry"], stdout=subprocess.PIPE, text=True) as mock:
        user.env |= dict.fromkeys(("SMITHERY_BASE_URL", "MCP_REGISTRY_URL"), mock.stdout.readline().strip())
        yield
        mock.terminate()


@pytest.mark.corpus
def test_from_a_search_to_a_working_entry_and_back(user, recorded_smithery):
    assert user.run("smithery-search", "look things up online", "--semantic", "--json").json["results"]
    found = user.run("smithery-search", "exa", "--json").json["results"][0]
    user.run("install", found["id"], "--yes")
    installed = user.read(".mcp.json")
    (server,) = user.run("list", "--json").json["servers"]
    assert (server["name"], server["status"], bool(server["tools"])) == ("exa", "ok", True)
    user.run("disable", "exa")
    assert user.run("list", "--json").json["servers"][0]["status"] == "disabled"
    user.run("enable", "exa")
    user.run("remove", "exa")
    assert user.json(".mcp.json") == {"mcpServers": {}}
    user.run("undo")
    assert user.read(".mcp.json") == installed
