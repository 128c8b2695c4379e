"""The real Claude Code and Codex run what mcplumb says they do."""

import json

import pytest

from fixtures.real_clients import RealClients, loopback_only
from tests.state.machines import Machine
from tests.user import SERVER

pytestmark = pytest.mark.real

BOTH = ("claude-code", "codex")
OLD, NEW = "old-token-0123456789", "new-token-0123456789"


@pytest.fixture(autouse=True)
def network():
    with loopback_only():
        yield


class Desk(RealClients):
    """A machine's real clients, and a server there, `recorder`, that notes how it was last started."""

    def __init__(self, tools, machine: Machine):
        super().__init__(tools, machine.home, machine.project, machine.env)
        self.trust_project()
        self.record = machine.home / "started.json"
        machine.install("recorder", f'exec "{SERVER[0]}" "{SERVER[1]}" --record "{self.record}" "$@"')

    def started(self, client):
        """The environment in which the client starts the server, or None if it does not."""
        self.record.unlink(missing_ok=True)
        connected = self.connected(client)
        if not self.record.exists():
            return None
        assert "tracker" in connected
        return json.loads(self.record.read_text())["env"]

    def add(self, client, *options):
        """With the client's own command."""
        done = self.run(client, "mcp", "add", "tracker", *options, "--", "recorder")
        assert done.returncode == 0, done.stderr


@pytest.fixture
def desk(me, tools):
    return Desk(tools, me)


@pytest.mark.parametrize(
    ("client", "options"), [("claude-code", ["--scope", "user"]), ("claude-code", ["--scope", "local"]), ("codex", [])]
)
def test_import_sync_and_remove_leave_nothing_running(me, desk, client, options):
    desk.add(client, *options, "--env", f"API_TOKEN={OLD}")
    me.run("import", "--from", client, "--yes")
    me.sync(to=BOTH)
    assert [desk.started(each)["API_TOKEN"] for each in BOTH] == [OLD, OLD]
    me.run("remove", "tracker", "--yes")
    assert [desk.started(each) for each in BOTH] == [None, None]
    assert [desk.connected(each) for each in BOTH] == [set(), set()]


@pytest.mark.parametrize("scope", ["user", "local"])
def test_a_rotated_token_is_the_one_that_the_server_gets(me, desk, scope):
    desk.add("claude-code", "--scope", scope, "--env", f"API_TOKEN={OLD}", "--env", "MODE=ro")
    me.run("import", "--from", "claude-code", "--yes")
    me.sync(to=BOTH)
    me.run("secret", "set", "tracker", "API_TOKEN", "--yes", stdin=NEW)
    assert [desk.started(client)["API_TOKEN"] for client in BOTH] == [NEW, NEW]
    me.replace("~/.config/mcplumb/mcp.json" if scope == "user" else ".mcp.json", '"ro"', '"rw"')
    me.sync()
    for client in BOTH:
        environment = desk.started(client)
        assert (environment["API_TOKEN"], environment["MODE"]) == (NEW, "rw"), client


@pytest.mark.parametrize("has_a_stored_secret", [False, True])
def test_claude_code_follows_a_pull(me, desk, clone, tools, has_a_stored_secret):
    me.run("add", "tracker", "--env", f"API_TOKEN={OLD}", "--env", "MODE=ro", "--client", "codex", "--", "recorder")
    mate = clone()
    mate.env["API_TOKEN"] = "from-the-shell"
    mates_desk = Desk(tools, mate)
    mate.run("trust", "--yes")
    if has_a_stored_secret:
        mate.run("secret", "set", "tracker", "API_TOKEN", "--yes", stdin=NEW)
    assert mates_desk.started("claude-code")["MODE"] == "ro"

    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync()
    me.commit()
    mate.git("pull")
    if has_a_stored_secret:  # The old server stops at once, but the secret goes only to what has been approved.
        environment = mates_desk.started("claude-code")
        assert environment is None or (environment["MODE"], environment["API_TOKEN"]) == ("rw", "from-the-shell")
        mate.run("trust", "--yes")
    environment = mates_desk.started("claude-code")
    assert (environment["MODE"], environment["API_TOKEN"]) == ("rw", NEW if has_a_stored_secret else "from-the-shell")

    me.run("remove", "tracker", "--yes")
    me.commit()
    mate.git("pull")
    assert [mates_desk.started(client) for client in BOTH] == [None, None]


def test_claude_code_gives_each_project_of_a_repository_its_own_server(me, desk):
    for name, options in (("a", ["--env", f"API_TOKEN={OLD}"]), ("b", [])):
        folder = me.write(f"{name}/.mcp.json", {"mcpServers": {}}).parent
        me.run("add", "tracker", "--env", f"FOLDER={name}", *options, "--", "recorder", cwd=folder)
    for name, token in (("a", OLD), ("b", None)):
        desk.project = me.path(name)
        environment = desk.started("claude-code")
        assert (environment["FOLDER"], environment.get("API_TOKEN")) == (name, token)
