"""A project whose files were written by hand, token and all, and in which VS Code has its own name for the server."""

import pytest

from fixtures.client_files import Launch
from tests.state.machines import USER_FILE, Machine, entry
from tests.terminal import ENTER, Terminal

OLD, NEW = "old-token-0123456789", "new-token-0123456789"
VSCODE = ".vscode/mcp.json"


@pytest.fixture(autouse=True)
def project(me):
    tracker = entry("tracker", TRACKER_TOKEN=OLD)
    me.write(".mcp.json", {"mcpServers": {"tracker": tracker}})
    me.write(VSCODE, {"servers": {"issues": {"type": "stdio", **tracker}}})
    me.commit()


def tokens(me):
    """What the server gets from Claude Code, and from VS Code."""
    issues = me.json(VSCODE)["servers"]["issues"]
    launch = Launch([issues["command"], *issues["args"]], me.env | issues.get("env", {}), me.project)
    return [me.variable("claude-code", "tracker", "TRACKER_TOKEN"), launch.ask()["env"]["TRACKER_TOKEN"]]


def rotate(me, name="tracker", variable="TRACKER_TOKEN", **keywords):
    return me.run("secret", "set", name, variable, stdin=NEW, **keywords)


def adopt(me, *options):
    me.run("trust", "--yes")
    return me.run("adopt", "--yes", *options)


def choose_vscode_by_hand(me):
    """VS Code's entry is a copy, and still has the token written out."""
    config = me.json(".mcp.json") | {"mcplumb": {"servers": {"tracker": {"to": {"vscode": {"name": "issues"}}}}}}
    me.write(".mcp.json", config)
    me.run("trust", "--yes")


class TestRotation:
    def test_puts_a_reference_in_the_entry_and_in_every_copy(self, me):
        choose_vscode_by_hand(me)
        files = me.configs()
        rotate(me)
        assert tokens(me) == [NEW, NEW]
        assert not me.holders(OLD) | me.holders(NEW)
        me.run("sync", "--check")
        me.run("undo")
        assert me.configs() == files

    def test_by_edit_reaches_the_copies_too(self, me):
        choose_vscode_by_hand(me)
        me.run("edit", "tracker", "--env", f"TRACKER_TOKEN={NEW}")
        assert tokens(me) == [NEW, NEW]

    def test_stores_nothing_for_an_entry_that_it_may_not_change(self, me):
        assert "mcp trust" in rotate(me, status=1).stderr
        assert me.run("secret", "list", "--json").json["secrets"] == []

    def test_names_an_entry_that_is_not_managed_with_commands_that_work(self, me):
        me.run("trust", "--yes")
        said = rotate(me).stderr
        assert f"issues in {VSCODE} still has the old value" in said
        assert "`mcp adopt issues` and then `mcp secret set issues TRACKER_TOKEN`" in said
        assert "mcp adopt issues" in rotate(me, "issues", status=1).stderr
        me.run("adopt", "issues", "--yes")
        assert "old value" not in rotate(me, "issues").stderr
        assert tokens(me) == [NEW, NEW]

    def test_names_a_namesake_with_a_command_that_works(self, me):
        me.write(".cursor/mcp.json", me.json(".mcp.json"))
        me.run("trust", "--yes")
        assert "`mcp adopt tracker --prefer canonical`" in rotate(me).stderr
        me.run("adopt", "tracker", "--prefer", "canonical", "--yes")
        assert me.variable("cursor", "tracker", "TRACKER_TOKEN") == NEW

    def test_names_every_other_server_that_has_the_old_value(self, me):
        adopt(me)
        me.add("boards", "--scope", "user", "--env", f"BOARDS_TOKEN={OLD}", "--no-verify")
        other = me.write("~/other/.git/HEAD", "").parent.parent
        me.add("wiki", "--scope", "project", "--env", f"API_KEY={OLD}", "--no-verify", cwd=other)
        said = rotate(me).stderr
        assert "Run `mcp secret set boards BOARDS_TOKEN`" in said
        assert "In ~/other, run `mcp secret set wiki API_KEY`" in said
        assert said.count("old value") == 2 and OLD not in said

    def test_on_a_terminal_takes_one_command(self, me):
        with Terminal(me, "secret", "set", "tracker", "TRACKER_TOKEN") as terminal:
            terminal.answer("Adopt it now?")
            terminal.answer("Trust tracker?", "y" + ENTER)
            terminal.answer("Go ahead?")
            terminal.answer("TRACKER_TOKEN for tracker:", NEW + ENTER)
            assert terminal.status() == 0
        assert tokens(me) == [NEW, NEW]

    @pytest.mark.parametrize("old", ["tulip", "postgres://me:tulip@db/shop"])
    def test_replaces_a_variable_whatever_its_value_looks_like(self, me, old):
        me.write(USER_FILE, {"mcpServers": {"db": entry("tulip", CODE=old)}})
        me.sync("db", to=["cursor"])
        rotate(me, "db", "CODE")
        started = me.started("cursor", "db")
        assert (started["env"]["CODE"], started["argv"]) == (NEW, ["tulip"])

    def test_of_a_flag_says_what_its_variable_is_called(self, me):
        me.write(USER_FILE, {"mcpServers": {"db": entry("--password", OLD)}})
        me.sync("db", to=["cursor"])
        assert "`mcp secret set db DB_PASSWORD`" in rotate(me, "db", "password", status=1).stderr
        rotate(me, "db", "DB_PASSWORD")
        assert me.started("cursor", "db")["argv"] == ["--password", NEW]

    def test_of_a_variable_that_the_entry_lacks_gives_the_next_step(self, me):
        adopt(me)
        assert "`mcp edit tracker --env 'PIN=${PIN}'`" in rotate(me, variable="PIN").stderr
        assert "Nothing refers to the stored PIN" in me.run("edit", "tracker", "--env", "MODE=ro").stderr


class TestAnotherValueInTheStore:
    @pytest.fixture(autouse=True)
    def stored(self, me, project):
        adopt(me)
        rotate(me)
        me.git("checkout", ".")
        me.run("trust", "--yes")

    @pytest.mark.parametrize(
        "command",
        [["edit", "tracker", "--secret", "TRACKER_TOKEN"], ["edit", "tracker", "-e", "A=b"], ["adopt", "--yes"]],
    )
    def test_is_not_replaced_by_the_files(self, me, command):
        files = me.files()
        assert "mcp secret set tracker TRACKER_TOKEN" in me.run(*command, status=1).stderr
        assert me.files() == files

    def test_is_replaced_by_one_that_is_typed_and_that_is_said(self, me):
        run = me.run("edit", "tracker", "--env", "TRACKER_TOKEN=third-token-0123456789")
        assert "replaces the stored one" in run.stderr

    def test_can_be_set_again(self, me):
        rotate(me)
        assert me.variable("claude-code", "tracker", "TRACKER_TOKEN") == NEW


class TestAdopting:
    def test_takes_the_token_out_of_both_files(self, me):
        files = me.configs()
        adopt(me)
        assert not me.holders(OLD)
        assert tokens(me) == [OLD, OLD]
        assert "written out" not in me.run("status").stdout
        assert "nothing to adopt" in me.run("adopt", "--yes").stderr
        me.run("doctor", "--ci")
        me.run("undo")
        assert me.configs() == files

    @pytest.mark.parametrize("name", ["tracker", "issues"])
    def test_is_what_status_and_doctor_advise(self, me, name):
        choose_vscode_by_hand(me)
        assert "`mcp adopt` moves" in me.run("status").stdout
        assert f"`mcp adopt {name}` moves" in me.run("doctor", status=1).output
        me.run("adopt", name, "--yes")
        assert not me.holders(OLD)
        assert tokens(me) == [OLD, OLD]

    def test_stores_a_token_that_only_a_copy_has(self, me):
        me.replace(".mcp.json", OLD, "${TRACKER_TOKEN}")
        choose_vscode_by_hand(me)
        adopt(me)
        assert not me.holders(OLD)
        assert tokens(me) == [OLD, OLD]

    def test_covers_the_users_own_canonical_file(self, me):
        me.write(USER_FILE, {"mcpServers": {"db": entry("db", API_KEY=NEW)}})
        assert "Stored API_KEY for db" in me.run("adopt", "db", "--yes").stdout
        me.sync("db", to=["cursor"])
        assert not me.holders(NEW)
        assert me.variable("cursor", "db", "API_KEY") == NEW

    def test_is_not_advised_for_a_private_file_that_it_leaves_alone(self, me):
        me.write("~/.cursor/mcp.json", {"mcpServers": {"db": entry("db", API_KEY=NEW)}}).chmod(0o600)
        adopt(me)
        said = me.run("status", env={"COLUMNS": "160"}).stdout
        assert "API_KEY is written out in 1 private file" in said and "mcp adopt" not in said
        me.sync("db", "--force")
        assert not me.holders(NEW)

    def test_leaves_what_the_user_has_called_plain(self, me):
        adopt(me, "--plain", "TRACKER_TOKEN")
        assert me.holders(OLD) == {"project/.mcp.json", f"project/{VSCODE}"}
        assert "nothing to adopt" in me.run("adopt", "--yes").stderr
        assert "mcp adopt" not in me.run("status").stdout + me.run("doctor", status=None).output

    def test_asks_for_trust_once_and_goes_through(self, me):
        with Terminal(me, "adopt") as terminal:
            terminal.answer("Which servers")
            terminal.answer("Trust tracker?", "y" + ENTER)
            terminal.answer("Go ahead?")
            assert terminal.status() == 0
            assert f"tracker (.mcp.json, {VSCODE} as issues)" in terminal.text
        assert not me.holders(OLD)


class TestAClone:
    @pytest.fixture
    def mate(self, me, tmp_path):
        adopt(me, "--secret", "TRACKER_TOKEN")
        me.run("edit", "tracker", "--env", "DEMO_TOKEN=demo", "--plain", "DEMO_TOKEN")
        me.commit()
        return Machine(tmp_path.resolve() / "mate", me.project)

    def test_is_asked_once_about_a_server_with_two_names(self, mate):
        with Terminal(mate, "setup") as terminal:
            terminal.answer("Trust tracker?", "y" + ENTER)
            terminal.answer("TRACKER_TOKEN for tracker", NEW + ENTER)
            terminal.answer("Go ahead?")
            assert terminal.status() == 0
            assert "secrecy" not in terminal.text and "there is no secret in DEMO_TOKEN" in terminal.text
        assert tokens(mate) == [NEW, NEW]
        assert "Nothing here awaits" in mate.run("trust").stderr

    def test_is_shown_a_copy_that_runs_anything_else(self, mate):
        mate.write(VSCODE, mate.read(VSCODE).replace('"witness"', '"other-program"'))
        assert "other-program" in mate.run("trust", "--dry-run").stderr
