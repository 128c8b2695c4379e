import pytest

from tests.state.machines import USER_FILE, entry
from tests.terminal import DOWN, ENTER, Terminal

TOKEN, OTHER_TOKEN = "planted-0123456789abc", "planted-9876543210xyz"
CLIENTS = ("claude-code", "codex", "cursor", "opencode")
CURSOR = "~/.cursor/mcp.json"


def put(me, client, **servers):
    """Give a client servers as its user would have, in a file that only they can read."""
    if client == "codex":
        tables = []
        for name, server in servers.items():
            variables = ", ".join(f'{key} = "{text}"' for key, text in server.get("env", {}).items())
            tables.append(f"[mcp_servers.{name}]\ncommand = '{server['command']}'\nargs = {server['args']}\n")
            tables.append(f"env = {{ {variables} }}  # Mine.\n" if variables else "")
        path = me.write("~/.codex/config.toml", "".join(tables))
    elif client == "opencode":
        local = {
            name: {"type": "local", "command": [each["command"], *each["args"]], "environment": each.get("env", {})}
            for name, each in servers.items()
        }
        path = me.write("~/.config/opencode/opencode.json", {"mcp": local})
    else:
        path = me.write(CURSOR if client == "cursor" else "~/.claude.json", {"mcpServers": servers})
    path.chmod(0o600)


def running(me):
    """What each client starts, by the name that it has for it."""
    return {
        client: {name: (started["argv"], started["env"].get("API_TOKEN")) for name, started in answers.items()}
        for client in CLIENTS
        for answers in [{name: launch.ask() for name, launch in me.launches(client).items()}]
    }


@pytest.fixture
def scattered(me):
    tracker = entry("tracker", API_TOKEN=TOKEN)
    put(me, "claude-code", files=entry("files"), tracker=tracker)
    put(me, "codex", fs=entry("files"), tracker=tracker)
    put(me, "cursor", files=entry("files"), db=entry("db"))
    put(me, "opencode", notes=entry("notes"))


def test_no_client_notices_and_one_undo_takes_it_back(me, scattered):
    before, files = running(me), me.configs()
    me.run("adopt", "--yes")
    assert running(me) == before
    assert list(me.json(USER_FILE)["mcpServers"]) == ["db", "files", "notes", "tracker"]
    assert TOKEN not in me.read(USER_FILE)
    assert {path: me.configs()[path] for path in files} == files
    assert "Nothing to change" in me.sync().stderr
    assert "nothing to adopt" in me.run("adopt", "--yes").stderr
    me.run("undo")
    assert me.configs() == files


def test_the_originals_are_managed_under_their_own_names(me, scattered):
    me.run("adopt", "--yes", "--no-verify")
    me.run("edit", "files", "--env", "MODE=ro")
    assert (me.variable("codex", "fs", "MODE"), me.variable("cursor", "files", "MODE")) == ("ro", "ro")
    me.run("secret", "set", "tracker", "API_TOKEN", stdin=OTHER_TOKEN)
    assert {me.variable(client, "tracker", "API_TOKEN") for client in ("codex", "claude-code")} == {OTHER_TOKEN}
    me.run("remove", "files")
    assert not any({"files", "fs"} & me.launches(client).keys() for client in CLIENTS)


def test_a_client_that_gets_every_server_does_not_get_an_adopted_one_until_it_is_named(me, scattered):
    me.add("first", "--scope", "user")
    me.sync(to=["pi"])
    me.run("adopt", "--yes", "--no-verify")
    me.sync()
    assert list(me.launches("pi")) == ["first"]
    me.sync(to=["pi"])
    assert len(me.launches("pi")) == 5


def test_two_accounts_of_one_service_stay_two_servers(me):
    put(me, "cursor", work=entry("tracker", API_TOKEN=TOKEN))
    put(me, "codex", hobby=entry("tracker", API_TOKEN=OTHER_TOKEN))
    me.run("adopt", "--yes", "--no-verify")
    assert list(me.json(USER_FILE)["mcpServers"]) == ["hobby", "work"]


def test_a_broken_server_is_adopted_and_named(me):
    put(me, "cursor", broken={"command": "no-such-program"}, db=entry("db"))
    run = me.run("adopt", "--yes")
    assert "broken: failed" in run.stderr
    assert run.stderr.splitlines()[-1].startswith("warning: broken failed the handshake")
    assert "no-such-program" in me.run("test", "broken", status=1).output
    assert list(me.json(USER_FILE)["mcpServers"]) == ["broken", "db"]


def test_a_row_that_is_too_long_for_the_checklist_ends_in_dots(me):
    for client in CLIENTS:
        put(me, client, **{f"the-database-in-{client}": entry("db")})
    with Terminal(me, "adopt") as terminal:
        terminal.wait_for("(as ")
        terminal.wait_until(
            lambda: any("(as " in row and row.rstrip().endswith("...") for row in terminal.text.splitlines())
        )


def test_a_projects_server_reaches_no_reader_of_the_project_file(me):
    me.write(".cursor/mcp.json", {"mcpServers": {"db": entry("db", API_TOKEN=TOKEN)}})
    assert "mcp trust" in me.run("adopt", "--yes", status=1).stderr
    me.run("trust", "--yes")
    me.run("adopt", "--yes")
    me.sync()
    assert (me.launches("claude-code"), me.json(".mcp.json")["mcpServers"]) == ({}, {})
    assert me.variable("cursor", "db", "API_TOKEN") == TOKEN
    assert not me.holders(TOKEN)
    me.run("enable", "db", "--client", "claude-code")
    assert me.variable("claude-code", "db", "API_TOKEN") == TOKEN


def test_a_server_that_is_off_in_one_client_stays_off_there(me):
    put(me, "cursor", db=entry("db"))
    me.write("~/.codex/config.toml", '[mcp_servers.db]\ncommand = "witness"\nargs = ["db"]\nenabled = false\n')
    me.run("adopt", "--yes", "--no-verify")
    me.run("edit", "db", "--env", "MODE=ro", "--no-verify")
    assert (list(me.launches("cursor")), list(me.launches("codex"))) == (["db"], [])
    assert "MODE" in me.read("~/.codex/config.toml")


def test_a_tool_that_one_client_denies_is_hidden_wherever_the_server_goes_next(me):
    put(me, "claude-code", db=entry("db"))
    put(me, "cursor", db=entry("db"))
    me.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__db__delete_all"]}})
    files = me.configs()
    me.run("adopt", "--yes", "--no-verify")
    assert {path: me.configs()[path] for path in files} == files
    me.sync("db", to=["codex"])
    assert "delete_all" in me.read("~/.codex/config.toml")


class TestTwinsThatDiffer:
    @pytest.fixture(autouse=True)
    def twins(self, me):
        put(me, "codex", tracker=entry("tracker", API_TOKEN=TOKEN))
        put(me, "cursor", tracker=entry("tracker", API_TOKEN=OTHER_TOKEN), db=entry("db"))

    def tokens(self, me):
        return [me.variable(client, "tracker", "API_TOKEN") for client in ("codex", "cursor")]

    def test_are_left_out_and_the_field_is_named(self, me):
        run = me.run("adopt", "--yes", status=1)
        assert "the variable API_TOKEN" in run.stderr and "--prefer cursor" in run.stderr
        assert list(me.json(USER_FILE)["mcpServers"]) == ["db"]

    def test_are_not_sent_to_a_terminal_from_one(self, me):
        with Terminal(me, "adopt", "--yes") as terminal:
            assert terminal.status() == 1
        assert "or leave out --yes to be asked." in " ".join(terminal.text.split())
        assert "terminal" not in terminal.text

    def test_follow_the_preferred_client(self, me):
        me.run("adopt", "--yes", "--prefer", "cursor")
        assert self.tokens(me) == [OTHER_TOKEN, OTHER_TOKEN]
        me.run("sync", "--check")

    @pytest.mark.parametrize(("keys", "tokens"), [(ENTER, [TOKEN, OTHER_TOKEN]), (DOWN + ENTER, [TOKEN, TOKEN])])
    def test_are_asked_about_on_a_terminal(self, me, keys, tokens):
        with Terminal(me, "adopt") as terminal:
            terminal.answer("Which servers")
            terminal.answer("tracker differs in the variable API_TOKEN", keys)
            terminal.answer("Go ahead?")
            assert terminal.status() == 0
        assert TOKEN.encode() not in terminal.raw and OTHER_TOKEN.encode() not in terminal.raw
        assert self.tokens(me) == tokens
        me.run("sync", "--check")


@pytest.mark.parametrize("command", [["edit", "fs", "--env", "A=b"], ["secret", "set", "fs", "API_TOKEN"]])
def test_a_clients_own_name_leads_to_the_servers(me, scattered, command):
    me.run("adopt", "--yes")
    assert "fs is what Codex calls files." in me.run(*command, stdin=TOKEN, status=1).stderr


def test_an_import_into_a_deleted_config_takes_nothing_from_the_clients(me, scattered):
    me.run("adopt", "--yes")
    before = running(me)
    me.path(USER_FILE).unlink()
    me.run("import", "--from", "claude-code", "--yes")
    after = running(me)
    assert after["claude-code"] == before["claude-code"]
    assert all(list(after[client].values()).count(each) == 1 for client in CLIENTS for each in before[client].values())


def test_an_adopted_entry_is_handed_no_more_variables_than_before(me):
    put(me, "codex", browser=entry("playwright"))
    before = me.read("~/.codex/config.toml")
    me.run("adopt", "--yes")
    me.sync()
    assert me.read("~/.codex/config.toml") == before
    me.sync("--force")
    assert "DISPLAY" in me.read("~/.codex/config.toml")


def test_the_plan_shows_what_each_client_is_left_with(me):
    put(me, "codex", db=entry("db", MODE="read-only", API_TOKEN=TOKEN))
    put(me, "cursor", db=entry("db", MODE="read-write", API_TOKEN=OTHER_TOKEN))
    with Terminal(me, "adopt") as terminal:
        for question in ("Which servers", "Which is right?", "db differs in the variable API_TOKEN"):
            terminal.answer(question)
        terminal.wait_for("Go ahead?")
        plan = terminal.text.partition("Manage db")[2]
    assert "MODE=read-only" in plan
    assert "Cursor will keep the variable MODE as it is there: MODE=read-write." in plan
    assert "Cursor will keep the variable API_TOKEN as it is there" in plan
    assert OTHER_TOKEN.encode() not in terminal.raw


@pytest.mark.parametrize(
    "command", [["edit", "-e", "A=b"], ["secret", "set"], ["remove"], ["test"], ["sync"], ["update"]]
)
def test_a_command_that_gets_a_clients_name_for_a_server_gives_the_right_one(me, command):
    put(me, "claude-code", filesystem=entry("a"))
    put(me, "cursor", filesystem=entry("a"))
    put(me, "codex", fs=entry("a"))
    me.run("adopt", "--yes")

    assert "Use the name filesystem." in me.run(*command, "fs", status=1).stderr


def test_a_secret_for_a_server_that_is_only_in_a_client_leads_to_adopt(me):
    put(me, "codex", fs=entry("a"))

    assert "`mcp adopt fs`" in me.run("secret", "set", "fs", status=2).stderr


def test_a_server_that_fails_only_as_its_client_starts_it_is_named(me):
    me.env["MIRROR"] = "near"
    me.install("picky", 'test -n "$MIRROR" && exec witness')
    put(me, "codex", docs={"command": "picky", "args": []})

    words = " ".join(me.run("adopt", "--yes").stderr.split())

    assert "docs failed the handshake in Codex, but went through all the same. `mcp test --client codex`" in words
    assert "docs: failed" in me.run("test", "--client", "codex", status=1).output


def test_a_failing_twin_of_a_managed_server_is_named(me):
    me.add("docs", "-s", "user", "-e", "MODE=revoked", "--no-verify")
    put(me, "cursor", docs=entry("docs", MODE="revoked"))

    assert "docs failed the handshake in Cursor" in me.run("adopt", "--yes").stderr


def test_a_failing_version_that_a_client_keeps_is_named(me):
    put(me, "claude-code", docs=entry("docs", MODE="good"))
    put(me, "cursor", docs=entry("docs", MODE="revoked"))

    with Terminal(me, "adopt", "docs") as terminal:
        terminal.answer("Which is right?")
        terminal.answer("Go ahead?")
        assert terminal.status() == 0

    assert "docs failed the handshake in Cursor" in terminal.text
