"""The clients that the first release remembered go on following, with every exception that the user made."""

import pytest

CLIENTS = ("claude-code", "claude-desktop", "codex", "cursor", "opencode", "pi")


def running(site):
    return {client: set(site.launches(client)) for client in CLIENTS}


def clients_with(site, name):
    return {client for client, names in running(site).items() if name in names}


def test_the_old_copies_are_in_step(site):
    site.run("sync", "--check")


def test_a_sync_starts_and_stops_nothing(site):
    before = running(site)
    site.run("sync", "--yes")
    assert running(site) == before
    site.run("sync", "--check")


@pytest.mark.parametrize("after_a_write", [False, True])
class TestWithOldOrMigratedFiles:
    @pytest.fixture(autouse=True)
    def first_write(self, site, after_a_write):
        if after_a_write:
            site.run("add", "first", "--no-verify", "--", "witness")
            site.run("add", "mine", "--scope", "user", "--no-verify", "--", "witness")

    def test_an_edit_reaches_every_copy(self, site):
        site.write(".mcp.json", site.read(".mcp.json").replace('["tracker"]', '["tracker", "--new"]'))
        site.run("trust", "--yes")
        site.run("sync", "--yes", "--no-verify")
        for client in ("claude-code", "codex", "cursor", "pi"):
            started = site.launches(client)["tracker"].ask()
            assert started["argv"] == ["tracker", "--new"], client
            assert started["env"]["TRACKER_TOKEN"] == "frozen-tracker-secret", client

    def test_a_copy_is_found_under_the_name_that_its_client_simplified(self, site):
        assert clients_with(site, "My-Wiki") == {"codex", "pi"}
        site.run("disable", "My Wiki", "--yes", status=None)  # VS Code has the original, which was not a copy.
        assert not clients_with(site, "My-Wiki") | clients_with(site, "My Wiki")

    def test_a_removal_reaches_every_copy(self, site):
        for name in ("team", "mail", "tracker"):
            site.run("remove", name, "--yes")
            assert not clients_with(site, name)
        assert set(site.json(".vscode/mcp.json")["servers"]) == {"My Wiki", "notes"}

    def test_a_new_server_reaches_the_clients_that_follow_everything(self, site):
        site.run("add", "new", "--no-verify", "--client", "codex", "--", "witness")
        site.run("sync", "--yes", "--no-verify")
        assert clients_with(site, "new") == {"claude-code", "codex", "cursor", "pi"}

    def test_what_was_taken_away_or_limited_stays_so(self, site):
        site.run("sync", "--yes", "--no-verify")
        assert "cursor" not in clients_with(site, "clock") | clients_with(site, "notes")
        assert clients_with(site, "solo") == {"claude-code", "codex"}
        assert running(site)["opencode"] == {"mcplumb"}
        assert "disabled" in site.run("get", "chat").stdout

    def test_a_disabled_server_returns_to_the_clients_that_had_it(self, site):
        site.run("enable", "old", "--no-verify")
        site.run("enable", "spare", "--no-verify")
        assert clients_with(site, "old") == {"claude-code", "codex", "cursor", "pi"}
        assert clients_with(site, "spare") == {"codex", "cursor"}

    def test_an_edit_to_an_old_copy_is_not_overwritten(self, site):
        site.write(".cursor/mcp.json", site.read(".cursor/mcp.json").replace('"MODE": "ro"', '"MODE": "mine"'))
        assert "files" in site.run("sync", "--yes", "--no-verify", status=1).output
        assert site.launches("cursor")["files"].env["MODE"] == "mine"
