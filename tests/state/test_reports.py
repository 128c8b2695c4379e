"""What a command reports is true in the clients: "removed" means that it no longer runs, or says where it does."""

import pytest

from tests.state.machines import USER_FILE, entry, names

CURSOR_FILES = {"project": ".cursor/mcp.json", "user": "~/.cursor/mcp.json"}
CANONICAL_FILES = {"project": ".mcp.json", "user": USER_FILE}


@pytest.fixture(params=["project", "user"])
def scope(request):
    return request.param


@pytest.fixture
def imported(me, scope):
    me.write(CURSOR_FILES[scope], {"mcpServers": {"notes": entry("notes", MODE="ro")}})
    me.run("trust", "--yes")
    me.run("import", "--from", "cursor", "--yes")


def test_the_original_of_an_import_goes_with_its_server_once_the_client_is_synced(me, imported):
    me.sync(to=["cursor"])
    me.run("remove", "notes", "--yes")
    assert me.launches("cursor") == {}


def test_it_is_turned_off_and_on_with_its_server(me, imported):
    me.sync(to=["cursor"])
    me.run("disable", "notes")
    assert me.launches("cursor") == {}
    me.run("enable", "notes")
    assert me.variable("cursor", "notes", "MODE") == "ro"


def test_it_follows_an_edit(me, imported, scope):
    me.sync(to=["cursor"])
    me.replace(CANONICAL_FILES[scope], '"ro"', '"rw"')
    me.sync()
    assert me.variable("cursor", "notes", "MODE") == "rw"


def test_taking_over_an_equal_entry_leaves_its_file_as_it_is(me, imported, scope):
    before = me.read(CURSOR_FILES[scope])
    me.sync(to=["cursor"])
    assert me.read(CURSOR_FILES[scope]) == before


def test_an_equal_entry_that_was_typed_into_a_synced_client_is_managed(me):
    me.write(".codex/config.toml", '# Mine.\n[mcp_servers.notes]\nargs = ["notes"]\ncommand = "witness"\n')
    me.run("trust", "--yes")
    me.add("notes", clients=["codex"])
    me.run("remove", "notes", "--yes")
    assert me.launches("codex") == {}


@pytest.mark.parametrize("verb", ["remove", "disable"])
class TestAServerThatGoesOnRunningIsNamed:
    def test_the_original_of_an_import(self, me, imported, verb):
        run = me.run(verb, "notes", "--yes", status=None)
        assert "notes" not in me.launches("cursor") or names(run, "cursor")

    def test_another_server_of_that_name_in_a_synced_client(self, me, verb):
        me.add("notes", clients=["codex"])
        me.add("files", clients=["cursor"])
        theirs = me.json(".cursor/mcp.json")["mcpServers"] | {"notes": entry("other")}
        me.write(".cursor/mcp.json", {"mcpServers": theirs})
        run = me.run(verb, "notes", "--yes", status=None)
        assert me.started("cursor", "notes")["argv"] == ["other"]
        assert names(run, "cursor")

    def test_a_copy_that_was_edited(self, me, verb):
        me.add("notes", "--env", "MODE=ro", clients=["cursor", "codex"])
        me.replace(".cursor/mcp.json", '"ro"', '"rw"')
        run = me.run(verb, "notes", "--yes", status=None)
        assert me.variable("cursor", "notes", "MODE") == "rw"
        assert names(run, "cursor")

    def test_what_claude_code_itself_added_to_its_local_scope(self, me, verb):
        me.add("notes")
        me.write("~/.claude.json", {"projects": {str(me.project): {"mcpServers": {"notes": entry("other")}}}})
        run = me.run(verb, "notes", "--yes", status=None)
        assert me.started("claude-code", "notes")["argv"] == ["other"]
        assert "still" in run.output and names(run, "claude-code")

    def test_a_copy_that_migrate_made(self, me, verb):
        me.add("notes", clients=["cursor"])
        me.run("migrate", "--from", "cursor", "--to", "opencode", "--yes")
        run = me.run(verb, "notes", "--yes", status=None)
        assert "notes" not in me.launches("opencode") or names(run, "opencode")

    def test_a_copy_in_a_file_that_does_not_parse(self, me, verb):
        me.add("notes", clients=["cursor"])
        broken = me.read(".cursor/mcp.json") + "<<<<<<< HEAD\n"
        me.write(".cursor/mcp.json", broken)
        run = me.run(verb, "notes", "--yes", status=1)
        assert me.read(".cursor/mcp.json") == broken
        assert ".cursor/mcp.json" in run.output


@pytest.mark.parametrize("client", ["codex", "opencode"])
class TestClientsThatMergeTheirScopesKeyByKey:
    @pytest.fixture
    def options(self, me):
        me.path("~/elsewhere").mkdir()
        return "--scope", "user", "--cwd", me.path("~/elsewhere"), "--env", "MODE=rw"

    def assert_is_the_projects(self, me, client):
        started = me.started(client, "db")
        assert (started["cwd"], started["env"].get("MODE")) == (str(me.project), None)

    def test_a_users_server_does_not_change_the_projects(self, me, client, options):
        me.add("db", clients=[client])
        me.add("db", *options, clients=[client], status=None)
        self.assert_is_the_projects(me, client)

    def test_nor_when_the_users_came_first(self, me, client, options):
        me.add("db", *options, clients=[client])
        if me.add("db", "--scope", "project", clients=[client], status=None).returncode == 0:
            self.assert_is_the_projects(me, client)

    def test_turning_the_users_off_leaves_the_projects_on(self, me, client):
        me.add("db", clients=[client])
        if me.add("db", "--scope", "user", clients=[client], status=None).returncode == 0:
            me.run("disable", "db", "--scope", "user", status=None)
        self.assert_is_the_projects(me, client)


def test_codex_is_never_left_with_a_command_and_a_url_in_one_entry(me):
    """It would refuse its whole configuration."""
    me.add("db", clients=["codex"])
    remote = "--url", "http://127.0.0.1:9/mcp", "--transport", "http", "--no-verify"
    me.run("add", "db", "--scope", "user", "--client", "codex", *remote, status=None)
    assert me.launches("codex")["db"].url is None
