"""A token is stored once, and the stored one is what every client's server gets."""

import pytest

from tests.state.machines import USER_FILE, entry
from tests.terminal import Terminal

OLD, NEW = "old-token-0123456789", "new-token-0123456789"
CLIENTS = ("claude-code", "codex", "cursor", "opencode")


@pytest.fixture(params=["user", "project"])
def scope(request):
    return request.param


@pytest.fixture
def original(me, scope):
    """Cursor has a server with a token written out, in a file that only I can read. I import it."""
    path = me.write(
        "~/.cursor/mcp.json" if scope == "user" else ".cursor/mcp.json",
        {"mcpServers": {"tracker": entry("tracker", API_TOKEN=OLD, MODE="ro")}},
    )
    path.chmod(0o600)
    me.run("trust", "--yes")
    me.run("import", "--from", "cursor", "--yes")
    return str(path.relative_to(me.home))


def tokens(me, clients=CLIENTS):
    return {me.variable(client, "tracker", "API_TOKEN") for client in clients}


def rotate(me, token=NEW, **keywords):
    return me.run("secret", "set", "tracker", "API_TOKEN", "--yes", stdin=token, **keywords)


def test_an_import_stores_the_token_and_a_sync_does_not_spread_it(me, original):
    assert [secret["variable"] for secret in me.run("secret", "list", "--json").json["secrets"]] == ["API_TOKEN"]
    me.sync(to=CLIENTS)
    assert me.holders(OLD) <= {original}
    assert tokens(me) == {OLD}


def test_a_new_token_takes_effect_everywhere_at_once(me, original):
    me.sync(to=CLIENTS)
    rotate(me)
    assert tokens(me) == {NEW}
    assert not me.holders(NEW)


def test_it_survives_an_edit_and_a_sync(me, original, scope):
    me.sync(to=CLIENTS)
    rotate(me)
    me.replace(USER_FILE if scope == "user" else ".mcp.json", '"ro"', '"rw"')
    me.sync()
    assert tokens(me) == {NEW}
    assert {me.variable(client, "tracker", "MODE") for client in CLIENTS} == {"rw"}


def test_a_token_that_the_server_refuses_is_not_stored(me, original):
    me.sync(to=CLIENTS)
    rotate(me, "revoked-0123456789", status=1)
    assert tokens(me) == {OLD}


def test_undo_brings_the_old_token_back(me, original):
    me.sync(to=CLIENTS)
    rotate(me)
    me.run("undo", "--yes")
    assert tokens(me) == {OLD}


@pytest.mark.parametrize(
    "command",
    [
        ["import", "--from", "cursor"],
        ["sync", "--to", "cursor"],
        ["migrate", "--from", "cursor", "--to", "pi"],
        ["add", "tracker", "--env", f"API_TOKEN={OLD}", "--env", "MODE=ro", "--", "witness", "tracker"],
    ],
    ids=lambda command: command[0],
)
def test_no_command_puts_the_old_token_back_unasked(me, original, scope, command):
    me.sync(to=["codex"])
    rotate(me)
    me.run(command[0], "--scope", scope, "--yes", *command[1:], status=None)
    assert tokens(me, ["codex"]) == {NEW}


def test_a_token_written_into_the_canonical_file_by_hand_does_not_spread(me):
    me.write(USER_FILE, {"mcpServers": {"tracker": entry("tracker", API_TOKEN=OLD)}}).chmod(0o600)
    me.sync(to=CLIENTS)
    assert tokens(me) == {OLD}
    rotate(me)
    me.sync(status=None)
    assert tokens(me) == {NEW}


def test_a_stored_token_beats_the_variable_in_clients_that_passed_that_on(me):
    me.env["API_TOKEN"] = OLD
    clients = [*CLIENTS, "claude-desktop"]
    me.add("tracker", "--scope", "user", "--env", "API_TOKEN=${API_TOKEN}", clients=clients)
    assert tokens(me, clients) == {OLD}
    rotate(me)
    assert tokens(me, clients) == {NEW}


def test_the_gateway_gives_the_new_token_too(me, original):
    me.sync("--gateway", to=["opencode"])
    rotate(me)
    with me.launches("opencode")["mcplumb"].connect() as gateway:
        assert gateway.value("tool_call", name="mcp__tracker__launch", arguments={})["env"]["API_TOKEN"] == NEW


@pytest.mark.parametrize(("name", "variable"), [("tracekr", "API_TOKEN"), ("tracker", "API_TOKN")])
def test_a_misspelled_rotation_fails(me, name, variable):
    me.add("tracker", "--scope", "user", "--env", f"API_TOKEN={OLD}", "--no-verify")
    assert "Did you mean" in me.run("secret", "set", name, variable, stdin=NEW, status=1).stderr


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["wiki", "Authorization"], "is called WIKI_TOKEN"),
        (["wiki", "WIKI_TOKN"], "Did you mean WIKI_TOKEN?"),
        (["wikki", "WIKI_TOKEN"], "Did you mean wiki?"),
        (["wikki"], "Did you mean wiki?"),
    ],
)
def test_a_wrong_name_is_refused_before_the_secret_is_asked_for(me, words, advice):
    me.run("add", "wiki", "--url", "http://127.0.0.1:9/mcp", "--header", f"Authorization: Bearer {OLD}", "--no-verify")
    with Terminal(me, "secret", "set", *words) as terminal:
        assert terminal.status() != 0
    assert terminal.text.startswith("error:")
    assert advice in terminal.text


def test_a_servers_only_variable_need_not_be_named(me):
    me.add("tracker", "-s", "user", "-e", f"API_TOKEN={OLD}", "-e", "MODE=ro", clients=["cursor"])
    me.run("secret", "set", "tracker", stdin=NEW)
    assert tokens(me, ["cursor"]) == {NEW}


def test_no_variable_is_guessed_among_several(me):
    me.add("tracker", "-s", "user", "-e", f"API_TOKEN={OLD}", clients=["cursor"])
    me.run("edit", "tracker", "--env", "DB_KEY=${DB_KEY}", "--yes", "--no-verify")
    assert "API_TOKEN and DB_KEY" in me.run("secret", "set", "tracker", stdin=NEW, status=2).stderr
