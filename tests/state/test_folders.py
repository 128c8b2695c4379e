"""Each folder gets its own servers and secrets, and a project's writes stay in the project."""

import shutil

import pytest

from tests.state.machines import entry

TOKEN, OTHER = "first-token-0123456789", "other-token-0123456789"


class TestTwoProjectsInOneRepository:
    """Claude Code has one local scope for the whole repository."""

    @pytest.fixture(autouse=True)
    def folders(self, me):
        self.a, self.b = (me.write(f"{name}/.mcp.json", {"mcpServers": {}}).parent for name in "ab")
        me.run("add", "db", "--env", f"API_TOKEN={TOKEN}", "--", "witness", "a", cwd=self.a)

    def got(self, me, folder):
        started = me.started("claude-code", "db", folder)
        return started and (started["argv"], started["env"].get("API_TOKEN"), started["cwd"])

    def test_one_with_a_secret_and_one_without(self, me):
        me.run("add", "db", "--", "witness", "b", cwd=self.b)
        assert self.got(me, self.a) == (["a"], TOKEN, str(self.a))
        assert self.got(me, self.b) == (["b"], None, str(self.b))

    def test_each_with_a_secret(self, me):
        me.run("add", "db", "--env", f"API_TOKEN={OTHER}", "--", "witness", "b", cwd=self.b)
        assert self.got(me, self.a) == (["a"], TOKEN, str(self.a))
        assert self.got(me, self.b) == (["b"], OTHER, str(self.b))

    def test_one_that_has_no_such_server(self, me):
        assert self.got(me, self.b) is None

    def test_one_that_is_not_approved(self, me):
        me.write("b/.mcp.json", {"mcpServers": {"db": entry("b", API_TOKEN="${API_TOKEN:-none}")}})
        assert self.got(me, self.b) in (None, (["b"], "none", str(self.b)))

    @pytest.mark.parametrize("options", [[], ["--env", f"API_TOKEN={OTHER}"]], ids=["plain", "secret"])
    @pytest.mark.parametrize("verb", ["remove", "disable"])
    def test_stopping_one_leaves_the_other(self, me, verb, options):
        me.run("add", "db", *options, "--", "witness", "b", cwd=self.b)
        me.run(verb, "db", "--yes", cwd=self.b)
        me.sync(cwd=self.b)
        assert self.got(me, self.b) is None
        assert self.got(me, self.a) == (["a"], TOKEN, str(self.a))


class TestAWorktree:
    @pytest.fixture
    def worktree(self, me):
        me.add("db", "--env", f"API_TOKEN={TOKEN}", "--env", "MODE=ro")
        me.commit()
        me.git("worktree", "add", me.path("~/feature"))
        me.run("trust", "--yes", cwd=me.path("~/feature"))
        return me.path("~/feature")

    def test_runs_the_server_in_its_own_folder(self, me, worktree):
        started = me.started("claude-code", "db", worktree)
        assert (started["cwd"], started["env"]["API_TOKEN"]) == (str(worktree), TOKEN)

    @pytest.mark.parametrize("verb", ["remove", "disable"])
    def test_stops_it_there_alone(self, me, worktree, verb):
        me.run(verb, "db", "--yes", cwd=worktree)
        assert me.started("claude-code", "db", worktree) is None
        assert me.variable("claude-code", "db", "API_TOKEN") == TOKEN

    def test_edits_it_there_alone(self, me, worktree):
        me.write("~/feature/.mcp.json", me.read(".mcp.json").replace('"ro"', '"rw"'))
        me.run("trust", "--yes", cwd=worktree)
        assert me.variable("claude-code", "db", "MODE", worktree) == "rw"
        assert me.variable("claude-code", "db", "MODE") == "ro"


class TestARenamedFolder:
    @pytest.fixture
    def old_path(self, me):
        me.add("db", "--env", f"API_TOKEN={TOKEN}", clients=["cursor"])
        me.commit()
        old_path, me.project = me.project, me.project.rename(me.home / "renamed")
        return old_path

    def test_is_offered_its_secrets(self, me, old_path):
        output = me.run("trust", "--yes").output + me.run("list", status=None).output
        assert str(old_path) in output or "~/project" in output

    def test_gets_them_when_the_offer_is_taken(self, me, old_path):
        me.run("trust", "--yes")
        me.run("secret", "carry", "--yes")
        assert [me.variable(client, "db", "API_TOKEN") for client in ("cursor", "claude-code")] == [TOKEN, TOKEN]
        me.run("secret", "carry", "--yes", status=1)

    def test_can_erase_them(self, me, old_path):
        assert "API_TOKEN" in me.run("secret", "list").stdout
        me.run("secret", "remove", "db", "API_TOKEN", "--yes")
        assert not any(TOKEN.encode() in content for content in me.files().values())

    def test_leaves_none_to_another_repository_at_its_old_path(self, me, old_path):
        files = {name: me.read(name) for name in (".mcp.json", ".cursor/mcp.json")}
        me.project = old_path
        for name, text in files.items():
            me.write(name, text)
        me.write("README.md", "Somebody else's project.\n")
        me.git("init")
        me.commit()
        me.run("trust", "--yes")
        for client in ("claude-code", "cursor"):
            started = me.started(client, "db")
            assert started is None or TOKEN not in started["env"].values(), client
        assert me.run("list", "--json", status=None).json["servers"][0]["status"] != "ok"


def test_secrets_are_carried_from_the_very_folder_that_is_named(me):
    for folder, token in (("app (old)", TOKEN), ("app (older)", OTHER)):
        path = me.write(f"~/{folder}/.mcp.json", {"mcpServers": {}}).parent
        me.run("add", "db", "--no-verify", "--env", f"API_TOKEN={token}", "--", "witness", cwd=path)
        shutil.rmtree(path)
    me.add("db", "--env", "API_TOKEN=${API_TOKEN}", "--no-verify")

    me.run("secret", "carry", me.home / "app", "--yes", status=1)
    me.run("secret", "carry", me.home / "app (older)", "--yes")
    assert me.variable("claude-code", "db", "API_TOKEN") == OTHER


@pytest.mark.parametrize("change", ["a first commit", "a rewritten history", "a new remote"])
def test_a_project_keeps_its_secrets_through(me, change):
    if change != "a first commit":
        me.commit()
    me.add("db", "--env", f"API_TOKEN={TOKEN}", clients=["cursor"])
    if change == "a first commit":
        me.commit()
    elif change == "a rewritten history":
        me.git("commit", "--amend", "--allow-empty", "--message", "Start again")
    else:
        me.git("remote", "add", "origin", me.path("~/elsewhere"))
    assert me.variable("cursor", "db", "API_TOKEN") == me.variable("claude-code", "db", "API_TOKEN") == TOKEN


class TestALinkThatLeavesTheProject:
    @pytest.fixture(params=[".cursor/mcp.json", ".cursor", ".mcp.json"])
    def mine(self, me, request):
        """My own file, to which a link in the clone leads."""
        mine = me.write("~/.cursor/mcp.json", {"mcpServers": {}})
        link = me.path(request.param)
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(mine.parent if request.param == ".cursor" else mine)
        return mine

    def test_is_not_written_through_without_consent(self, me, mine):
        before = mine.read_text()
        run = me.add("notes", clients=["cursor"], status=None)
        assert mine.read_text() == before
        assert run.returncode != 0
        assert "~/.cursor/mcp.json" in run.output or str(mine) in run.output

    def test_is_named_in_the_plan(self, me, mine):
        run = me.add("notes", "--dry-run", clients=["cursor"], status=None)
        assert "~/.cursor/mcp.json" in run.output or str(mine) in run.output


def test_a_link_within_the_project_needs_no_consent(me):
    shared = me.write("config/cursor.json", {"mcpServers": {}})
    me.path(".cursor").mkdir()
    me.path(".cursor/mcp.json").symlink_to("../config/cursor.json")
    me.add("notes", clients=["cursor"])
    assert "notes" in shared.read_text()
