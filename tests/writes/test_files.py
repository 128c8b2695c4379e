"""What a write keeps, and what it refuses."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcplumb_installer.files.documents import read_document
from tests.writes.scenes import (
    CANONICAL,
    CLAUDE,
    CLIENTS,
    CODEX,
    CURSOR,
    GOOSE,
    adding,
    drafts,
    furnish,
    summaries,
    texts,
)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "saved_as", [str, lambda text: "\ufeff" + text.rstrip().replace("\n", "\r\n")], ids=["plain", "bom-crlf-unended"]
)
def test_adding_and_removing_leave_every_other_byte(user, saved_as):
    before = furnish(user, saved_as)
    user.run(*adding("new", *CLIENTS))
    for name, text in texts(user).items():
        remaining = iter(text)
        assert "new" in text
        assert all(character in remaining for character in before[name]), name
        assert "\r" not in before[name] or text.count("\n") == text.count("\r\n")
    user.run("remove", "new")
    assert texts(user) == before


def test_mode_and_symlink_are_kept_and_a_new_user_file_is_private(user):
    real = user.write("~/dotfiles/cursor.json", "{}")
    real.chmod(0o640)
    user.path(CURSOR).parent.mkdir()
    user.path(CURSOR).symlink_to("../dotfiles/cursor.json")
    user.run(*adding("new", "--client", "cursor", "--client", "codex"))
    assert user.path(CURSOR).is_symlink()
    assert "new" in real.read_text()
    assert (mode(real), mode(user.path(CODEX))) == (0o640, 0o600)


@pytest.mark.skipif(os.name == "nt" or os.getuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(user):
    os.chown(path := user.write(CURSOR, "{}"), 1234, 5678)
    user.run(*adding("new", "--client", "cursor"))
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    assert "new" in user.read(CURSOR)


def test_twenty_adds_at_once_leave_twenty_entries(user):
    names = {f"server{number}" for number in range(20)}
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda name: user.run(*adding(name, "--client", "claude-code")), names))
    assert set(user.json(CANONICAL)["mcpServers"]) == set(user.json(CLAUDE)["mcpServers"]) == names
    assert sorted(summaries(user)) == sorted(f"add {name}" for name in names)


@pytest.mark.parametrize(
    ("name", "text"),
    [(CURSOR, '{\n"a": 1,\n"b": oops\n}'), (CODEX, "a = 1\n\nb = oops\n"), (GOOSE, "a: 1\n\nb: c: d\n")],
)
def test_a_syntax_error_is_named_by_its_line_and_nothing_is_written(user, name, text):
    furnish(user)
    path = user.write(name, text)
    before = user.files()
    assert f"{path}, line 3" in user.run(*adding("new", *CLIENTS), status=1).stderr
    assert user.files() == before


def test_an_entry_is_not_added_where_an_alias_would_copy_it(user):
    path = user.write(GOOSE, "base: &shared {}\nextensions: *shared\n")
    assert f"{path}: cannot edit inside" in user.run(*adding("new", "--client", "goose"), status=1).stderr
    assert not user.path(CANONICAL).exists()


def test_one_read_only_file_stops_them_all(user):
    before = furnish(user)
    user.path(GOOSE).chmod(0o444)
    run = user.run(*adding("new", *CLIENTS, "--env", "API_KEY=hunter2"), status=1)
    assert "config.yaml is read-only" in run.stderr
    assert (texts(user), drafts(user), summaries(user)) == (before, [], [])
    assert not any(b"hunter2" in content for content in user.files().values())


def test_a_file_that_is_being_written_in_place_is_not_taken_for_empty(user, monkeypatch):
    path, stages = user.write(CLAUDE, ""), iter(['{"a":', '{"a": 1}'])
    monkeypatch.setattr("mcplumb_installer.files.documents.SETTLE_SECONDS", 60)
    monkeypatch.setattr("time.sleep", lambda _: path.write_text(next(stages)))
    assert read_document(path).data == {"a": 1}


def test_a_dry_run_shows_a_diff_with_its_context_masked(user):
    before = user.write(
        CURSOR,
        """{"mcpServers": {"old": {"command": "old", "args": ["--token",
          "first-secret"], // "API_KEY": "second-secret"
          "env": {"DB": "postgres://me:third-secret@db"}
        }}}""",
    ).read_text()
    shown = user.run(*adding("new", "--client", "cursor", "--env", "API_KEY=fourth-secret", "--dry-run")).output
    assert '"***"], // "API_KEY": "***"' in shown
    assert "postgres://me:***@db" in shown
    assert "API_KEY=@{API_KEY}" in shown
    assert "-secret" not in shown.replace(str(user.home), "")
    assert list(user.files().values()) == [before.encode()]
