"""The first release's files are brought up to date by their first write, which `undo` takes back exactly."""

import re

import pytest

from tests.state.machines import Machine

DIGEST = re.compile(r"[0-9a-f]{8}")
WRITES = {
    "add": ["add", "new", "--no-verify", "--", "witness"],
    "remove": ["remove", "files", "--yes"],
    "disable": ["disable", "tracker", "--yes"],
    "sync": ["sync", "--to", "gemini", "--yes", "--no-verify"],
}


def statuses(site):
    return {server["name"]: server["status"] for server in site.run("list", "--json").json["servers"]}


@pytest.mark.parametrize("write", WRITES)
def test_the_first_write_takes_the_digests_out_and_undo_puts_every_byte_back(site, write):
    before = site.configs()
    assert DIGEST.search(site.read(".mcp.json"))
    site.run(*WRITES[write])
    assert not DIGEST.search(site.read(".mcp.json"))
    migrated = site.configs()

    site.run("undo", "--yes")
    assert site.configs() == before
    site.run("sync", "--check")
    site.run(*WRITES[write])
    assert site.configs() == migrated


def test_the_users_file_is_migrated_too(site):
    before = site.configs()
    site.run("add", "new", "--scope", "user", "--no-verify", "--", "witness")
    assert "copies" not in site.json("~/.config/mcplumb/mcp.json")["mcplumb"]
    site.run("undo", "--yes")
    assert site.configs() == before


def test_nothing_is_lost_on_the_way(site):
    before = statuses(site)
    entries = site.json(".mcp.json")["mcpServers"]
    site.run(*WRITES["add"])
    site.run("remove", "new", "--yes")
    assert statuses(site) == before
    assert site.json(".mcp.json")["mcpServers"] == entries
    assert all(
        detail in site.read(".mcp.json") for detail in ("official:io.github.acme/notes-mcp", "wiki-key", "gallery")
    )
    site.run("sync", "--check")


def test_an_update_afterwards_keeps_the_settings_and_an_edit_made_before(site):
    site.write(".mcp.json", site.read(".mcp.json").replace('"notes@1.0.0"]', '"notes@1.0.0", "--mine"]'))
    site.run("trust", "--yes")
    site.run(*WRITES["add"])
    site.publish("1.1.0")
    site.run("update", "notes", "--yes")
    started = site.launches("codex")["notes"].ask()
    assert started["argv"] == ["-y", "notes@1.1.0", "--mine"]
    assert (started["env"]["NOTES_KEY"], started["env"]["REGION"]) == ("frozen-notes-secret", "eu")
    assert not DIGEST.search(site.read(".mcp.json"))


def test_an_old_change_can_be_taken_back_after_a_new_one(site):
    site.run(*WRITES["add"])
    site.run("undo", "--yes")
    site.run("undo", "--yes")
    assert site.launches("codex")["gone"].ask()["env"]["GONE_TOKEN"] == "frozen-gone-secret"


def test_a_one_word_edit_is_then_a_one_line_diff(site):
    site.run(*WRITES["add"])
    site.run("sync", "--yes", "--no-verify")
    site.git("commit", "--all", "--message", "Add a server")
    site.write(".mcp.json", site.read(".mcp.json").replace('"MODE": "ro"', '"MODE": "rw"'))
    site.run("trust", "--yes")
    site.run("sync", "--yes")
    files = [".codex/config.toml", ".cursor/mcp.json", ".mcp.json", ".pi/mcp.json"]
    assert site.git("diff", "--numstat").splitlines() == [f"1\t1\t{file}" for file in files]


def test_a_team_mate_with_no_secrets_migrates_to_the_same_files(site, tmp_path):
    mate = Machine(tmp_path.resolve() / "mate", origin=site.project)
    mate.run("sync", "--check")
    for machine in (site, mate):
        machine.run("trust", "--yes")
        machine.run(*WRITES["add"])
        machine.run("sync", "--yes", "--no-verify")
    assert mate.git("diff") == site.git("diff")
    assert site.launches("cursor")["tracker"].ask()["env"]["TRACKER_TOKEN"] == "frozen-tracker-secret"


def test_the_original_of_an_old_import_is_now_managed(site):
    site.run("sync", "--yes", "--no-verify")
    site.run("remove", "My Wiki", "--yes")
    assert "My Wiki" not in site.json(".vscode/mcp.json")["servers"]


def test_after_one_sync_claude_codes_old_entries_no_longer_outlive_the_projects(site):
    site.run("sync", "--yes", "--no-verify")
    project = site.json(".mcp.json")
    del project["mcpServers"]["notes"]
    site.write(".mcp.json", project)
    launch = site.launches("claude-code").get("notes")
    assert launch is None or launch.ask() is None
