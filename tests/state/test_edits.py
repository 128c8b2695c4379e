"""Edits by hand, in the canonical file and in clients' files. None is lost, and none spreads unasked."""

import re

import pytest

from fixtures.servers.http_server import serve
from tests.state.machines import TRACKED, entry, names


@pytest.fixture
def notes(me):
    me.add("notes", "--env", "MODE=ro", "--env", "LEVEL=low", clients=TRACKED)


@pytest.mark.parametrize(
    "secret",
    [[], ["--env", "API_TOKEN=planted-0123456789"]],
    ids=["native", "launcher"],
)
def test_a_one_word_edit_is_a_one_line_diff_in_each_file(me, secret):
    me.add("files", clients=TRACKED)
    me.add("notes", "--env", "MODE=ro", *secret, clients=TRACKED)
    me.commit()
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync()
    files = [".codex/config.toml", ".cursor/mcp.json", ".mcp.json", ".pi/mcp.json", "opencode.json"]
    assert me.git("diff", "--numstat").splitlines() == [f"1\t1\t{file}" for file in files]
    assert len(me.uncommitted()) == len(files)


def test_the_project_file_holds_no_digests_and_nothing_of_this_machine(me):
    me.add("notes", "--env", "API_TOKEN=planted-0123456789", clients=[*TRACKED, "claude-desktop"])
    me.sync(to=["codex"])
    me.run("remove", "notes", "--client", "pi", "--yes")
    assert not re.search(r"[0-9a-f]{8}", me.read(".mcp.json"))
    assert "claude-desktop" not in me.read(".mcp.json")
    assert not {path for path in me.holders(str(me.home.parent)) if path.startswith("project/")}


def test_sync_neither_spreads_nor_destroys_an_edit_made_in_a_client(me, notes):
    me.replace(".cursor/mcp.json", '"ro"', '"rw"')
    before = me.configs()
    run = me.sync(status=1)
    assert me.configs() == before
    assert "notes" in run.output and names(run, "cursor")
    me.run("sync", "--check", status=1)


def test_nor_does_it_put_back_a_copy_that_was_deleted_there(me, notes):
    me.write(".cursor/mcp.json", {"mcpServers": {}})
    before = me.configs()
    run = me.sync(status=1)
    assert me.configs() == before
    assert "notes" in run.output and names(run, "cursor")


def test_an_edited_copy_holds_up_no_other(me, notes):
    me.replace(".cursor/mcp.json", '"ro"', '"mine"')
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync(status=1)
    modes = {client: me.variable(client, "notes", "MODE") for client in TRACKED}
    assert modes == {"codex": "rw", "cursor": "mine", "opencode": "rw", "pi": "rw"}


def test_a_conflict_names_its_field(me, notes):
    me.replace(".cursor/mcp.json", '"ro"', '"mine"')
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync(status=1)
    assert "MODE" in me.sync(status=1).output


@pytest.mark.parametrize("change", [('"low"', '"high"'), ('["notes"]', '["high"]')], ids=["variable", "argument"])
def test_changes_to_different_fields_merge(me, notes, change):
    me.replace(".cursor/mcp.json", '"ro"', '"mine"')
    me.replace(".mcp.json", *change)
    me.sync(status=None)
    started = me.started("cursor", "notes")
    assert started["env"]["MODE"] == "mine"
    assert "high" in (started["env"]["LEVEL"], *started["argv"])
    assert me.holders("mine") == {"project/.cursor/mcp.json"}
    merged = me.configs()
    me.sync(status=1)  # The edit is still only in Cursor, and still safe there.
    assert me.configs() == merged


def test_a_key_that_we_do_not_know_survives_a_change_to_another_field(me, notes):
    me.replace(".cursor/mcp.json", '"command":', '"newInCursor": true, "command":')
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync(status=None)
    assert me.json(".cursor/mcp.json")["mcpServers"]["notes"]["newInCursor"] is True


def test_the_same_edit_on_both_sides_is_no_conflict(me, notes):
    me.replace(".cursor/mcp.json", '"ro"', '"rw"')
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync()
    me.replace(".mcp.json", '"rw"', '"all"')
    me.sync()
    assert me.variable("cursor", "notes", "MODE") == "all"


def test_a_client_that_lays_its_file_out_anew_has_edited_nothing(me, notes):
    copy = me.json(".cursor/mcp.json")["mcpServers"]["notes"]
    me.write(".cursor/mcp.json", {"mcpServers": {"notes": dict(reversed(copy.items())) | {"type": "stdio"}}})
    me.replace(".mcp.json", '"ro"', '"rw"')
    me.sync()
    assert me.variable("cursor", "notes", "MODE") == "rw"


@pytest.mark.parametrize("servers", [{}, {"notes": entry("mine")}], ids=["deleted", "edited"])
def test_force_overwrites_and_undo_brings_the_edit_back(me, notes, servers):
    me.write(".cursor/mcp.json", {"mcpServers": servers})
    edited = me.configs()
    me.sync("--force")
    assert me.started("cursor", "notes")["argv"] == ["notes"]
    me.run("undo", "--yes")
    assert me.configs() == edited
    me.sync(status=1)
    assert me.configs() == edited


def test_a_server_deleted_from_the_canonical_file_leaves_every_client(me, notes):
    me.add("files", "--env", "API_TOKEN=planted-0123456789", clients=[*TRACKED, "claude-desktop"])
    me.write(".mcp.json", me.json(".mcp.json") | {"mcpServers": {}})
    me.sync()
    for client in (*TRACKED, "claude-code", "claude-desktop"):
        assert me.launches(client) == {}, client


def test_a_canonical_file_that_does_not_parse_removes_nothing(me, notes):
    me.write(".mcp.json", "<<<<<<< HEAD\n" + me.read(".mcp.json"))
    before = me.configs()
    me.sync(status=1)
    assert me.configs() == before


def test_nor_does_an_entry_that_is_invalid(me, notes):
    me.write(".mcp.json", me.read(".mcp.json").replace('"command"', '"comand"'))
    before = me.configs()
    me.sync(status=None)
    assert me.configs() == before


def test_a_remote_server_whose_transport_is_not_given_comes_into_step(me):
    with serve(oauth=True) as remote:
        me.run("add", "docs", "--scope", "user", "--url", remote.url)
        me.sync(to=["claude-desktop", "codex", "cursor"])
        me.run("sync", "--check")


class TestNativeOnlyIsRemembered:
    @pytest.fixture(params=["add", "sync"], autouse=True)
    def native(self, me, request):
        me.write("data/README", "")
        if request.param == "add":
            me.add("notes", "--cwd", "data", "--native-only", clients=["cursor"])
        else:
            me.add("notes", "--cwd", "data")
            me.sync("--native-only", to=["cursor"])
        assert me.launches("cursor")["notes"].command == ["witness", "notes"]

    def test_by_sync(self, me):
        me.run("sync", "--check")
        before = me.configs()
        me.sync()
        assert me.configs() == before

    def test_by_the_switches(self, me):
        me.run("disable", "notes")
        me.run("enable", "notes")
        assert me.launches("cursor")["notes"].command == ["witness", "notes"]

    def test_on_a_team_mates_machine(self, clone):
        mate = clone()
        mate.run("sync", "--check")
        mate.run("trust", "--yes")
        mate.sync()
        assert not mate.uncommitted()
