import pytest

from tests.user import SERVER

CURSOR = ".cursor/mcp.json"


def add(user, name, *options):
    user.run("add", name, "--no-verify", "--", *SERVER, *options)


def sync(user, *arguments, status=0):
    return user.run("sync", *arguments, "--yes", status=status)


@pytest.fixture
def synced(user):
    user.write(CURSOR, {"mcpServers": {"theirs": {"command": "mine"}}})
    add(user, "a")
    sync(user, "--to", "cursor", "--no-verify")


def edit(user, name, change):
    data = user.json(name)
    change(data["mcpServers"])
    user.write(name, data)


def test_a_second_sync_changes_nothing(user, synced):
    before = user.files()
    assert "Nothing to change" in sync(user).stderr
    user.run("sync", "--check")
    assert user.files() == before


def test_drift_is_found_and_a_removal_is_carried(user, synced):
    edit(user, ".mcp.json", dict.clear)
    assert "a in Cursor" in user.run("sync", "--check", status=1).stdout
    sync(user)
    assert list(user.json(CURSOR)["mcpServers"]) == ["theirs"]


def test_it_stops_at_an_edited_copy_and_a_taken_name_and_the_rest_go_through(user, synced):
    edit(user, CURSOR, lambda servers: servers["a"].update(env={"MY": "edit"}))
    edit(user, ".mcp.json", lambda servers: servers.update(theirs={"command": "ours"}, b={"command": "b"}))
    user.run("trust", "--yes")
    run = sync(user, "--no-verify", status=1)
    assert "has been edited" in run.stderr
    assert "has no record of putting it there" in run.stderr
    servers = user.json(CURSOR)["mcpServers"]
    assert (servers["a"]["env"], servers["theirs"], "b" in servers) == ({"MY": "edit"}, {"command": "mine"}, True)


def test_a_failed_server_is_left_out_and_never_removed(user, synced):
    user.run("add", "a", "--force", "--", *SERVER, "--crash", status=1)
    bad, good = ({"command": SERVER[0], "args": [SERVER[1], *options]} for options in (["--crash"], []))
    edit(user, ".mcp.json", lambda servers: servers.update(bad=bad, good=good))
    user.run("trust", "--yes")
    assert "bad failed the handshake" in sync(user, status=1).stderr
    assert list(user.json(CURSOR)["mcpServers"]) == ["theirs", "a", "good"]


def test_a_client_that_reads_the_project_file_gets_no_duplicate(user):
    add(user, "a")
    sync(user, "--to", "vscode", "--to", "claude-code", "--to", "copilot")
    assert [path.name for path in user.project.iterdir() if path.name != ".git"] == [".mcp.json"]


def test_an_entry_can_be_limited_to_some_clients(user, synced):
    sync(user, "a", "--to", "gemini", "--only", "--no-verify")
    sync(user)
    assert ("a" in user.json(CURSOR)["mcpServers"], "a" in user.json(".gemini/settings.json")["mcpServers"]) == (0, 1)


def test_a_team_mates_ci_sees_no_drift_without_trusting_anything(user, synced, tmp_path):
    elsewhere = {key: text.replace(str(user.home), str(tmp_path / "ci")) for key, text in user.env.items()}
    user.run("sync", "--check", env=elsewhere)


def test_a_cloned_file_cannot_enrol_a_client_outside_the_project_or_have_variables_saved(user):
    servers = {"a": {"command": "x", "env": {"K": "${MY_SECRET}"}}}
    user.write(".mcp.json", {"mcpServers": servers, "mcplumb": {"copies": {"goose": {"a": "none"}}}})
    user.run("sync", "--gateway", "--to", "claude-desktop", "--yes", env={"MY_SECRET": "private"}, status=1)
    assert not any(b"private" in content for content in user.files().values())
    user.run("trust", "--yes")
    sync(user, "--no-verify")
    assert not user.path("~/.config/goose").exists()


def names(user, path):
    return list(user.json(path)["mcpServers"])


def test_a_server_added_for_one_client_spreads_only_to_those_synced_as_a_whole(user, synced):
    user.run("add", "b", "--no-verify", "--client", "gemini", "--", "x")
    user.run("add", "c", "--no-verify", "--client", "kiro", "--", "x")
    add(user, "d")
    sync(user, "--no-verify")
    assert names(user, CURSOR) == ["theirs", "a", "b", "c", "d"]
    assert names(user, ".gemini/settings.json") == ["b"]


def test_a_server_with_no_client_goes_to_those_chosen_for_others_when_none_is_synced_as_a_whole(user):
    user.run("add", "b", "--no-verify", "--client", "gemini", "--", "x")
    add(user, "d")
    sync(user, "--no-verify")
    assert names(user, ".gemini/settings.json") == ["b", "d"]


def test_a_copy_that_the_user_removed_stays_away_until_asked_for(user, synced):
    user.run("remove", "a", "--client", "cursor")
    user.run("sync", "--check")
    sync(user, "a", "--to", "cursor", "--no-verify")
    assert names(user, CURSOR) == ["theirs", "a"]


def test_a_mistyped_key_removes_no_copy(user, synced):
    user.write(".mcp.json", user.read(".mcp.json").replace("mcpServers", "mcpservers"))
    assert "mcpServers" in sync(user, status=1).stderr
    assert names(user, CURSOR) == ["theirs", "a"]


def test_a_copy_that_a_pull_has_outdated_is_pointed_out(user):
    user.run("add", "a", "--no-verify", "--client", "goose", "--", *SERVER)
    edit(user, ".mcp.json", lambda servers: servers["a"]["args"].append("--read-only"))
    assert "Goose still has an old copy of a" in user.run("trust", "--yes").stderr
    edit(user, ".mcp.json", dict.clear)
    assert "out-of-step" in [finding["kind"] for finding in user.run("doctor", "--json", status=1).json["findings"]]


def test_a_launcher_entry_edited_to_use_another_variable_is_an_edit_and_no_old_copy(user):
    file = "~/.gemini/settings.json"
    user.env |= {"WORK_TOKEN": "one", "HOME_TOKEN": "two"}
    variables = "--env", "KEY=stored-s3cret", "--secret", "KEY", "--env", "AUTH=${WORK_TOKEN}"
    user.run("add", "a", "--scope", "user", "--no-verify", "--client", "gemini", *variables, "--", *SERVER)
    user.write(file, user.read(file).replace("WORK_TOKEN", "HOME_TOKEN"))
    edited = user.read(file)

    assert "out-of-step" not in [finding["kind"] for finding in user.run("doctor", "--json").json["findings"]]
    run = sync(user, "--no-verify", status=1)
    assert "has been edited" in run.output
    assert "Updated" not in run.output
    assert user.read(file) == edited


def test_the_original_of_an_import_is_not_in_the_way(user):
    user.write(CURSOR, {"mcpServers": {"a": {"command": "x", "env": {"API_KEY": "k-123456"}}}})
    user.run("trust", "--yes")
    user.run("import", "--from", "cursor", "--yes", "--no-verify")
    sync(user, "--to", "cursor", "--no-verify")
    assert "k-123456" not in user.read(CURSOR)
    user.run("sync", "--check")


@pytest.mark.parametrize(("scope", "file"), [("project", CURSOR), ("user", f"~/{CURSOR}")])
def test_clients_are_remembered_before_there_is_any_server(user, scope, file):
    user.run("sync", "--to", "cursor", "--check")

    sync(user, "--to", "cursor", "--to", "codex")

    assert user.json(".mcp.json")["mcpServers"] == {}
    assert "Nothing to change" in sync(user, "--to", "cursor").output
    user.run("add", "a", "--scope", scope, "--no-verify", "--", *SERVER)
    assert "a" in user.json(file)["mcpServers"]


def test_a_first_server_can_be_pulled_as_its_client_is_remembered(user):
    user.write(f"~/{CURSOR}", {"mcpServers": {"theirs": {"command": "mine"}}})

    sync(user, "--pull", "--to", "cursor", "--no-verify")

    assert list(user.json("~/.config/mcplumb/mcp.json")["mcpServers"]) == ["theirs"]
    user.run("sync", "--check")


def test_a_broken_server_comes_with_a_way_past_it(user):
    user.run("add", "old", "--no-verify", "--", "no-such-program")

    assert "`mcp disable old`" in user.run("sync", "--to", "cursor", "--yes", status=1).stderr

    user.run("disable", "old")
    user.run("sync", "--to", "cursor", "--yes")
