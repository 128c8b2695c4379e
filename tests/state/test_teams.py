"""Tracked files follow from the commit alone, and a pull is enough."""

import pytest

from tests.state.machines import TRACKED, names

LEADS, MATES = "leads-token-0123456789", "mates-token-0123456789"
KINDS = {"reference": "API_TOKEN=${API_TOKEN}", "stored": f"API_TOKEN={LEADS}"}


@pytest.fixture(params=KINDS)
def kind(request):
    """Whether the lead keeps the token in a variable or in the store."""
    return request.param


@pytest.fixture
def mate(me, clone, kind):
    me.env["API_TOKEN"] = LEADS
    me.add("tracker", "--env", KINDS[kind], "--env", "MODE=ro", clients=TRACKED)
    mate = clone()
    mate.run("trust", "--yes")
    return mate


def store_token(mate):
    return mate.run("secret", "set", "tracker", "API_TOKEN", "--yes", stdin=MATES)


def pull(me, mate):
    me.commit()
    mate.git("pull")


def test_a_fresh_clone_is_in_step_with_no_trust_and_no_secrets(me, mate, clone):
    ci = clone("ci")
    ci.path("~/.claude.json").unlink()
    ci.run("sync", "--check")


def test_a_fresh_clone_shows_a_copy_that_is_behind(me, mate, clone):
    me.replace(".mcp.json", '"ro"', '"rw"')
    assert "tracker" in clone("ci").run("sync", "--check", status=1).output


def test_a_team_mates_secret_changes_no_tracked_file(mate):
    store_token(mate)
    assert not mate.uncommitted()
    mate.run("sync", "--check")
    mate.sync()
    assert not mate.uncommitted()
    mate.run("secret", "remove", "tracker", "API_TOKEN", "--yes")
    assert not mate.uncommitted()


def test_each_client_gets_that_secret_or_is_named(mate, kind):
    run = store_token(mate)
    assert mate.variable("claude-code", "tracker", "API_TOKEN") == MATES
    for client in TRACKED:
        if kind == "stored":
            assert mate.variable(client, "tracker", "API_TOKEN") == MATES, client
        else:
            assert names(run, client), client


def test_a_team_mate_may_use_a_variable_instead(mate):
    mate.env["API_TOKEN"] = MATES
    mate.sync()
    assert not mate.uncommitted()
    assert {mate.variable(client, "tracker", "API_TOKEN") for client in (*TRACKED, "claude-code")} == {MATES}


@pytest.mark.parametrize(
    "command",
    [
        ["sync"],
        ["sync", "--force"],
        ["sync", "--to", "claude-desktop"],
        ["sync", "--to", "claude-code"],
        ["sync", "--to", "claude-code", "--gateway"],
        ["sync", "tracker", "--to", "claude-desktop"],
    ],
    ids=" ".join,
)
def test_a_team_mates_own_clients_change_no_tracked_file(mate, command):
    store_token(mate)
    mate.run(*command, "--yes")
    assert not mate.uncommitted()


@pytest.mark.parametrize("difference", ["a secret", "no secret", "no Claude Code", "mcplumb is not on the PATH"])
def test_the_same_edit_gives_the_same_files_on_both_machines(me, mate, difference):
    if difference == "a secret":
        store_token(mate)
    elif difference == "no Claude Code":
        mate.path("~/.claude.json").unlink()
    elif difference == "mcplumb is not on the PATH":
        mate.env["PATH"] = f"{mate.programs}:/usr/bin:/bin"
    for machine in (me, mate):
        machine.replace(".mcp.json", '"ro"', '"rw"')
        machine.sync("--no-verify")
    assert mate.git("diff") == me.git("diff")


def test_a_commit_that_changed_only_the_canonical_file_is_synced_alike_by_everyone(me, mate, clone):
    mate.sync("--no-verify")
    me.replace(".mcp.json", '"ro"', '"rw"')
    pull(me, mate)
    newcomer = clone("newcomer")
    for machine in (me, mate, newcomer):
        machine.run("trust", "--yes")
        machine.sync("--no-verify")
    assert len(me.uncommitted()) == len(TRACKED)
    assert mate.git("diff") == newcomer.git("diff") == me.git("diff")


def test_a_committed_edit_of_a_copy_is_overwritten_by_nobody(me, mate, clone):
    mate.sync("--no-verify")
    me.replace(".cursor/mcp.json", 'ro"', 'mine"')
    pull(me, mate)
    for machine in (me, mate, clone("newcomer")):
        machine.run("trust", "--yes")
        assert names(machine.sync("--no-verify", status=1), "cursor")
        assert not machine.uncommitted()


def test_a_pull_that_moves_both_sides_leaves_nothing_to_do(me, mate):
    mate.sync("--no-verify")
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync()
    pull(me, mate)
    mate.run("sync", "--check")
    mate.replace(".mcp.json", '"rw"', '"all"')  # With no sync since the pull, what was last written here is old.
    mate.sync("--no-verify")
    assert len(mate.uncommitted()) == len(TRACKED) + 1


def test_a_team_mate_can_remove_what_the_lead_added(mate):
    mate.run("remove", "tracker", "--yes")
    assert not any(mate.launches(client) for client in (*TRACKED, "claude-code"))


def test_going_back_to_an_older_branch_is_no_edit(me, mate):
    me.git("switch", "--create", "feature")
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync()
    me.add("files", clients=TRACKED)
    me.commit()
    me.git("switch", "main")
    me.sync()
    assert not me.uncommitted()
    assert me.variable("claude-code", "tracker", "MODE") == "ro"


class TestClaudeCodeFollowsAPull:
    @pytest.fixture(autouse=True)
    def with_a_stored_secret(self, mate):
        store_token(mate)
        assert mate.variable("claude-code", "tracker", "API_TOKEN") == MATES

    @pytest.mark.parametrize("verb", ["remove", "disable"])
    def test_that_stops_the_server(self, me, mate, verb):
        me.run(verb, "tracker", "--yes")
        pull(me, mate)
        assert mate.started("claude-code", "tracker") is None

    def test_that_deletes_the_project_file(self, me, mate):
        me.path(".mcp.json").unlink()
        pull(me, mate)
        assert mate.started("claude-code", "tracker") is None

    def test_that_edits_the_server(self, me, mate):
        me.replace(".mcp.json", '"ro"', '"rw"')
        me.sync()
        pull(me, mate)
        started = mate.started("claude-code", "tracker")
        # The old server must not run, and the new one gets the secret only once it is approved.
        assert started is None or (started["env"]["MODE"] == "rw" and MATES not in started["env"].values())
        mate.run("trust", "--yes")
        environment = mate.started("claude-code", "tracker")["env"]
        assert (environment["MODE"], environment["API_TOKEN"]) == ("rw", MATES)

    def test_and_the_next_sync_clears_away_what_stood_in_for_a_removed_server(self, me, mate):
        mate.sync(to=["claude-desktop"])
        me.run("remove", "tracker", "--yes")
        pull(me, mate)
        mate.sync()
        assert mate.launches("claude-code") == mate.launches("claude-desktop") == {}
        assert not mate.uncommitted()


def test_sides_that_agreed_in_no_commit_are_a_named_conflict_for_a_newcomer(me, clone):
    me.add("notes", "--env", "MODE=ro", "--env", "LEVEL=low", clients=["cursor"])
    me.replace(".cursor/mcp.json", '"ro"', '"mine"')
    me.replace(".mcp.json", '"low"', '"high"')
    newcomer = clone()
    newcomer.run("trust", "--yes")
    run = newcomer.sync(status=1)
    assert "notes" in run.output and names(run, "cursor")
    assert not newcomer.uncommitted()


def test_sync_leaves_it_to_the_user_to_send_a_damaged_value_through_the_launcher(me):
    awkward = {"GREETING": 'say "hi"'}
    me.add("plain", clients=["opencode"])
    me.add("notes", "--env", "TEXT=${GREETING}", env=awkward)
    before = me.json(".mcp.json")["mcpServers"]

    refusal = me.sync(to=["opencode"], env=awkward, status=1).output
    assert "would damage the value that GREETING has" in refusal
    assert "notes" not in me.json("opencode.json")["mcp"]
    assert me.json(".mcp.json")["mcpServers"] == before
    assert "launcher" not in (me.project / ".mcp.json").read_text()

    me.sync(env=awkward, status=1)
    assert "notes" not in me.json("opencode.json")["mcp"]

    me.run(*refusal.split("`")[1].split()[1:], "--yes", "--no-verify", env=awkward)
    assert me.json("opencode.json")["mcp"]["notes"]["command"][0] == "mcplumb"
    me.run("sync", "--check", env={"GREETING": "plain"})


def test_a_new_entry_says_that_a_client_would_damage_a_value(me):
    me.add("notes", "--env", "TEXT=${GREETING}", clients=["opencode"], env={"GREETING": 'say "hi"'})
    assert me.json("opencode.json")["mcp"]["notes"]["command"][0] == "mcplumb"
    me.run("sync", "--check", env={"GREETING": "plain"})


def test_sync_writes_the_same_files_whatever_a_variable_holds(me):
    me.add("notes", "--env", "TEXT=${GREETING}", "--no-verify")
    written = []
    for greeting in "plain", 'say "hi"':
        me.run("sync", "--to", "opencode", "--native-only", "--yes", "--no-verify", env={"GREETING": greeting})
        written.append([(me.project / name).read_text() for name in (".mcp.json", "opencode.json")])
        me.run("undo")
    assert written[0] == written[1]


def test_a_team_mate_is_told_that_a_shared_copy_damages_their_value(me, clone):
    me.add("notes", "--env", "TEXT=${GREETING}", clients=["opencode"], env={"GREETING": "plain"})
    mate = clone()
    mate.env["GREETING"] = 'say "hi"'
    mate.run("trust", "--yes")

    for command in ["setup", "--yes"], ["status"]:
        said = " ".join(mate.run(*command, status=None).output.split())
        assert "the characters in GREETING" in said
        assert "mcp sync notes --launcher --to opencode" in said
    assert not mate.uncommitted()
