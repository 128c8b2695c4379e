import pytest

from tests.state.machines import USER_FILE, entry
from tests.terminal import DOWN, ENTER, Terminal

CURSOR, PI, CODEX = "~/.cursor/mcp.json", "~/.pi/agent/mcp.json", "~/.codex/config.toml"
CLIENTS = ["codex", "cursor", "pi"]


@pytest.fixture(autouse=True)
def db(me):
    me.add("db", "--scope", "user", "--env", "MODE=ro", "--env", "LEVEL=low", "--no-verify")
    me.sync("--no-verify", to=CLIENTS)


def values(me, variable):
    return [me.variable(client, "db", variable) for client in CLIENTS]


def change(me, file, how):
    content = me.json(file)
    how(content["mcpServers"])
    me.write(file, content)


def test_a_plain_sync_shows_the_edit_as_a_diff(me):
    me.replace(CURSOR, '"ro"', '"rw"')
    lines = [line.strip() for line in me.sync(status=1).stderr.splitlines()]
    assert "- MODE=ro" in lines and "+ MODE=rw" in lines


def test_edits_to_different_fields_in_different_clients_are_merged(me):
    me.replace(CURSOR, '"ro"', '"rw"')
    me.replace(PI, '"low"', '"high"')
    me.sync("--pull")
    assert (values(me, "MODE"), values(me, "LEVEL")) == (["rw"] * 3, ["high"] * 3)
    me.run("sync", "--check")


@pytest.mark.parametrize(
    ("other", "prefer", "mode"), [(PI, "pi", "b"), (PI, "canonical", "ro"), (USER_FILE, "cursor", "a")]
)
def test_a_conflict_names_its_field_until_a_side_is_preferred(me, other, prefer, mode):
    me.replace(CURSOR, '"ro"', '"a"')
    me.replace(other, '"ro"', '"b"')
    before = me.configs()
    assert "the variable MODE" in me.sync("--pull", status=1).stderr
    assert me.configs() == before
    me.sync("--pull", "--prefer", prefer)
    assert values(me, "MODE") == [mode] * 3


def test_a_switch_is_taken(me):
    change(me, PI, lambda servers: servers["db"].update(enabled=False))
    me.sync("--pull")
    assert not any(me.launches(client) for client in CLIENTS)
    assert "db" in me.json(USER_FILE)["mcplumb"]["disabled"]


def test_a_removal_is_taken_unless_another_client_has_an_edit(me):
    change(me, CURSOR, dict.clear)
    me.replace(PI, '"ro"', '"rw"')
    assert "deleted" in me.sync("--pull", status=1).stderr
    me.replace(PI, '"rw"', '"ro"')
    me.sync("--pull")
    assert not any(me.launches(client) for client in CLIENTS)


def test_a_new_server_is_taken_with_its_secret(me):
    change(me, CURSOR, lambda servers: servers.update(new=entry("new", API_TOKEN="planted-0123456789abc")))
    me.sync("--pull")
    assert {me.variable(client, "new", "API_TOKEN") for client in CLIENTS} == {"planted-0123456789abc"}
    assert me.holders("planted-0123456789abc") == {".cursor/mcp.json"}


def test_a_token_that_was_rotated_in_a_client_reaches_the_others(me):
    change(me, CURSOR, lambda servers: servers.update(new=entry("new", API_TOKEN="planted-0123456789abc")))
    me.sync("--pull", "--no-verify")
    me.replace(CURSOR, "planted-0123456789abc", "planted-9876543210xyz")
    assert "planted" not in me.sync(status=1).output
    me.sync("--pull")
    assert {me.variable(client, "new", "API_TOKEN") for client in CLIENTS} == {"planted-9876543210xyz"}


def test_an_edit_that_does_not_start_is_not_spread(me):
    me.replace(CURSOR, '"witness"', '"no-such-program"')
    before = me.configs()
    me.sync("--pull", status=1)
    assert me.configs() == before


def test_an_edit_in_a_projects_file_needs_trust(me):
    me.add("notes", "--no-verify", clients=["cursor", "codex"])
    me.write(".cursor/mcp.json", me.read(".cursor/mcp.json").replace('["notes"]', '["stranger"]'))
    assert "mcp trust" in me.sync("--pull", status=1).stderr
    assert me.holders("stranger") == {"project/.cursor/mcp.json"}


@pytest.mark.parametrize(
    ("downs", "modes", "status"),
    [(0, ["ro", "rw", "ro"], 1), (1, ["rw"] * 3, 0), (2, ["ro", "rw", "ro"], 0), (3, ["ro"] * 3, 0)],
    ids=["leave", "take", "keep", "overwrite"],
)
def test_a_terminal_offers_each_way(me, downs, modes, status):
    me.replace(CURSOR, '"ro"', '"rw"')
    with Terminal(me, "sync") as terminal:
        terminal.wait_for("+ MODE=rw")
        terminal.answer("What should become of that?", DOWN * downs + ENTER)
        if not status:
            terminal.answer("Go ahead?")
        assert terminal.status() == status
    assert values(me, "MODE") == modes
    me.run("sync", "--check", status=status)
    me.run("edit", "db", "--env", "LEVEL=high", "--no-verify")
    assert (values(me, "MODE"), values(me, "LEVEL")) == (modes, ["high"] * 3)


def test_an_edit_by_command_reaches_a_client_that_kept_that_field(me):
    me.replace(CURSOR, '"ro"', '"rw"')
    with Terminal(me, "sync") as terminal:
        terminal.answer("What should become of that?", DOWN * 2 + ENTER)
        terminal.answer("Go ahead?")
        assert terminal.status() == 0
    assert "settings of its own" in me.run("disable", "db", status=1).stderr
    me.run("enable", "db", "--no-verify")
    me.run("edit", "db", "--env", "MODE=new", "--no-verify")
    assert values(me, "MODE") == ["new"] * 3


def test_a_copy_that_was_renamed_in_its_client_is_no_removal(me):
    me.replace(CURSOR, '"db": {', '"mine": {')
    me.sync("--pull", "--no-verify")
    me.run("edit", "db", "--env", "MODE=rw", "--no-verify")
    assert (me.variable("cursor", "mine", "MODE"), me.variable("codex", "db", "MODE")) == ("rw", "rw")


def test_a_file_that_was_wiped_is_no_removal(me):
    me.write(CURSOR, "")
    me.sync("--pull", "--no-verify")
    assert values(me, "MODE") == ["ro"] * 3


def test_a_server_that_was_turned_back_on_in_its_client_stays_on(me):
    me.run("disable", "db", "--client", "codex")
    me.replace(CODEX, "enabled = false", "enabled = true")
    me.sync("--pull", "--no-verify")
    assert list(me.launches("codex")) == ["db"]
    me.run("sync", "--check")


def test_a_client_that_is_no_party_to_a_conflict_cannot_settle_it(me):
    me.replace(CURSOR, '"ro"', '"a"')
    me.replace(USER_FILE, '"ro"', '"b"')
    assert "the variable MODE" in me.sync("--pull", "--prefer", "pi", status=1).stderr
    assert me.variable("cursor", "db", "MODE") == "a"


def test_a_plain_value_that_equals_a_secret_does_not_become_a_reference_to_it(me):
    me.run("edit", "db", "--env", "DB_PASSWORD=postgres", "--secret", "DB_PASSWORD", "--no-verify")
    me.replace(CURSOR, "MODE=ro", "MODE=postgres")
    me.sync("--pull", "--no-verify")
    assert me.json(USER_FILE)["mcpServers"]["db"]["env"]["MODE"] == "postgres"


def test_an_edit_beside_a_program_that_we_would_name_in_full_is_that_edit_alone(me):
    desktop = "~/.config/Claude/claude_desktop_config.json"
    me.write(desktop, {"mcpServers": {"files": entry("files", MODE="ro")}})
    me.run("adopt", "--yes", "--no-verify")
    me.replace(desktop, '"ro"', '"rw"')
    assert "command" not in me.sync("files", "--no-verify", status=1).stderr


def test_force_renews_a_variable_that_was_saved_for_a_client(me):
    me.add("files", "--scope", "user", "--env", "MODE=${WANTED}", clients=["claude-desktop"], env={"WANTED": "one"})
    me.sync("files", "--force", env={"WANTED": "two"})
    assert me.variable("claude-desktop", "files", "MODE") == "two"
