"""A client that writes, a failure or a kill, each at the worst moment."""

import pytest

import mcplumb
from mcplumb_installer import commit
from tests.writes.scenes import (
    CANONICAL,
    CLAUDE,
    CLIENTS,
    CODEX,
    CURSOR,
    GOOSE,
    KILL,
    adding,
    client_edits,
    disturbed,
    drafts,
    furnish,
    on_draft,
    on_rename,
    summaries,
    texts,
)

ADD = adding("new", *CLIENTS)
FAIL = "raise OSError(5, 'Input/output error')"


def test_a_client_s_write_between_our_read_and_our_rename_is_kept(user):
    before = furnish(user)
    run = disturbed(user, ADD, on_draft(CLAUDE, client_edits(user, CLAUDE, "0.10", "0.25")))
    assert run.returncode == 0
    assert (user.json(CLAUDE)["cost"], list(user.json(CLAUDE)["mcpServers"])) == (0.25, ["old", "new"])
    user.run("undo")
    assert texts(user) == before | {CLAUDE: before[CLAUDE].replace("0.10", "0.25")}


def test_a_client_that_takes_our_name_meanwhile_wins_and_the_other_files_are_put_back(user):
    before = furnish(user)
    run = disturbed(user, ADD, on_draft(GOOSE, client_edits(user, GOOSE, "old:", "new:")))
    assert "extensions.new in" in run.stderr
    assert (texts(user), summaries(user)) == (before | {GOOSE: before[GOOSE].replace("old:", "new:")}, [])


def test_a_client_that_never_pauses_is_given_way_to(user):
    before = furnish(user)
    hurry = "sys.modules['mcplumb_installer.files.batch'].RETRY_SECONDS = 0.1"
    again = f"{client_edits(user, CLAUDE, '0.1', '0.11')}; moments.append(moment); {hurry}"
    assert "keeps rewriting" in disturbed(user, ADD, on_draft(CLAUDE, again)).stderr
    assert texts(user) | {CLAUDE: before[CLAUDE]} == before
    assert list(user.json(CLAUDE)["mcpServers"]) == ["old"]


@pytest.mark.parametrize("failure", [FAIL, "raise KeyboardInterrupt"])
def test_putting_files_back_keeps_a_client_s_newer_write(user, failure):
    before = furnish(user)
    run = disturbed(user, ADD, on_rename(GOOSE, client_edits(user, CLAUDE, "0.10", "0.25") + ";" + failure))
    assert run.returncode == (1 if failure == FAIL else 130)
    assert texts(user) == before | {CLAUDE: before[CLAUDE].replace("0.10", "0.25")}
    assert (drafts(user), summaries(user)) == ([], [])


def test_a_file_that_cannot_be_put_back_is_named_and_stays_on_record(user):
    before = furnish(user)
    run = disturbed(user, ADD, on_rename(GOOSE, f"os.chmod({str(user.path(CODEX))!r}, 0o444); {FAIL}"))
    assert "config.toml could not be put back" in run.stderr
    assert summaries(user) == ["add new (interrupted)"]
    user.path(CODEX).chmod(0o644)
    user.run("undo")
    assert texts(user) == before


def test_after_a_kill_undo_takes_back_that_change_and_no_other(user):
    furnish(user)
    user.run(*adding("earlier"))
    before = texts(user)
    disturbed(user, [*ADD[:-2], "--env", "API_KEY=hunter2", *ADD[-2:]], on_rename(GOOSE, KILL))
    assert "new" in user.read(CANONICAL)
    assert summaries(user) == ["add new (interrupted)", "add earlier"]
    user.run("undo")
    assert (texts(user), drafts(user), summaries(user)) == (before, [], ["add earlier"])
    assert not any(b"hunter2" in content for content in user.files().values())


def test_after_a_kill_the_same_command_goes_through(user):
    before = furnish(user)
    user.run(*ADD)
    disturbed(user, ["remove", "new"], on_rename(GOOSE, KILL))
    assert ("new" in user.read(CANONICAL), "new" in user.read(GOOSE)) == (False, True)
    assert "`remove new` was interrupted" in user.run("remove", "new").stderr
    assert (texts(user), drafts(user), summaries(user)) == (before, [], ["remove new", "add new"])


def test_a_killed_undo_is_finished_by_the_next_write(user):
    before = furnish(user)
    user.run(*ADD)
    disturbed(user, ["undo"], on_rename(CURSOR, KILL))
    user.run("add", "other", "--no-verify", "--", "server")
    assert (texts(user), drafts(user), summaries(user)) == (before, [], ["add other"])


def test_a_write_that_was_killed_after_its_last_rename_stands(user):
    furnish(user)
    disturbed(user, ADD, ("os.remove", "draft", KILL))
    written = texts(user)
    assert "interrupted" not in user.run("add", "other", "--no-verify", "--", "server").stderr
    assert (texts(user), summaries(user)) == (written, ["add other", "add new"])


def test_a_write_that_leaves_the_file_s_stamp_as_it_was_is_kept(user, monkeypatch):
    furnish(user)
    workspace = mcplumb.Workspace(cwd=user.project, home=user.home, env=user.env)
    plan = workspace.add("new", mcplumb.Server.stdio("run"), scope="user", clients=["claude-code"])
    path = user.path(CLAUDE)
    stamps = {path: commit.stamp_of(path)}
    monkeypatch.setattr(commit, "stamp_of", stamps.get)  # As on a disk whose clock is coarse.
    path.write_text(path.read_text().replace("0.10", "0.25"))

    workspace.apply(plan, verify=False)

    assert (user.json(CLAUDE)["cost"], list(user.json(CLAUDE)["mcpServers"])) == (0.25, ["old", "new"])
