"""Entries that ask for the same package in different words are one server, and each keeps its words."""

import pytest

from tests.state.machines import USER_FILE

OLD, NEW = "old-token-0123456789", "new-token-0123456789"
CURSOR, CLAUDE = "~/.cursor/mcp.json", "~/.claude.json"


@pytest.fixture(autouse=True)
def runners(me):
    for runner in ("npx", "uvx", "docker"):
        me.install(runner, 'exec witness "$@"')


def put(me, file, name, line, token=OLD):
    command, *args = line.split()
    me.write(file, {"mcpServers": {name: {"command": command, "args": args, "env": {"NOTES_TOKEN": token}}}})
    me.path(file).chmod(0o600)


def running(me):
    started = me.started("claude-code", "notes"), me.started("cursor", "my-notes")
    return [(" ".join(each["argv"]), each["env"]["NOTES_TOKEN"]) for each in started]


@pytest.mark.parametrize(
    ("runner", "ours", "theirs"),
    [
        ("npx", "-y acme-notes-mcp", "-y acme-notes-mcp@latest"),
        ("npx", "--yes @acme/notes@latest -y", "@acme/notes -y"),
        ("npx", "acme-notes-mcp@1.2.0", "-y acme-notes-mcp@1.2.0"),
        ("npx", "-y --quiet acme-notes-mcp", "--quiet --yes acme-notes-mcp"),
        ("uvx", "acme-notes", "acme-notes@latest"),
        ("docker", "run -i acme/notes:latest", "run -i acme/notes"),
    ],
)
def test_a_new_token_reaches_both_and_each_runs_its_own_words(me, runner, ours, theirs):
    put(me, CLAUDE, "notes", f"{runner} {ours}")
    put(me, CURSOR, "my-notes", f"{runner} {theirs}")
    files = me.configs()
    me.run("adopt", "--yes", "--no-verify")
    assert list(me.json(USER_FILE)["mcpServers"]) == ["notes"]
    assert {path: me.configs()[path] for path in files} == files
    me.run("secret", "set", "notes", "NOTES_TOKEN", "--no-verify", stdin=NEW)
    assert running(me) == [(ours, NEW), (theirs, NEW)]
    me.run("sync", "--check")


@pytest.mark.parametrize(
    ("line", "token"),
    [("npx -y acme-notes-mcp@1.2.0", OLD), ("npx -y acme-notes-mcp --yes", OLD), ("npx acme-notes-mcp@latest", NEW)],
)
def test_another_version_argument_or_account_is_another_server(me, line, token):
    put(me, CLAUDE, "notes", "npx -y acme-notes-mcp")
    put(me, CURSOR, "my-notes", line, token)
    me.run("adopt", "--yes", "--no-verify")
    assert list(me.json(USER_FILE)["mcpServers"]) == ["my-notes", "notes"]


class TestAdoptedOneAfterTheOther:
    @pytest.fixture(autouse=True)
    def adopted(self, me, runners):
        put(me, CLAUDE, "notes", "npx -y acme-notes-mcp")
        me.run("adopt", "--yes", "--no-verify")
        put(me, CURSOR, "my-notes", "npx --yes acme-notes-mcp@latest")
        me.run("adopt", "--yes", "--no-verify")

    def test_are_one_server(self, me):
        assert list(me.json(USER_FILE)["mcpServers"]) == ["notes"]

    def test_follow_a_change_to_the_canonical_entry(self, me):
        me.replace(USER_FILE, '"acme-notes-mcp"', '"acme-notes-mcp@2.0.0"')
        me.sync("--no-verify")
        assert running(me) == [("-y acme-notes-mcp@2.0.0", OLD), ("--yes acme-notes-mcp@2.0.0", OLD)]

    def test_both_run_a_command_that_is_typed(self, me):
        me.run("edit", "notes", "--no-verify", "--", "npx", "-y", "acme-notes-mcp", "--ro")
        assert running(me) == [("-y acme-notes-mcp --ro", OLD)] * 2

    def test_take_no_other_word_from_the_choice(self, me):
        me.replace(USER_FILE, '"--yes"', '"--yes", "--package=other"')
        me.sync("--no-verify", "--force")
        assert running(me)[1] == ("--yes acme-notes-mcp@latest", OLD)
