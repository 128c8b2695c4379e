import pytest

from mcplumb_installer import commit
from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Host
from mcplumb_installer.planning.step import Plan, Step, Write
from mcplumb_installer.state import history
from tests.writes.scenes import CANONICAL, CLIENTS, CODEX, CURSOR, TEXTS, adding, furnish, summaries, texts


def edit_by_hand(user, name, old, new):
    assert old in user.read(name)
    user.write(name, user.read(name).replace(old, new))


def test_undo_restores_every_byte_change_by_change(user):
    states = [furnish(user)]
    for command in (adding("new", *CLIENTS), ["disable", "new"], ["remove", "old"]):
        user.run(*command)
        states.append(texts(user))
    assert summaries(user) == ["remove old", "disable new", "add new"]
    for state in reversed(states[:-1]):
        user.run("undo")
        assert texts(user) == state
    assert "nothing to undo" in user.run("undo", status=1).stderr


def test_undo_removes_the_files_and_folders_that_the_change_made(user):
    user.run("add", "new", "--no-verify", "--client", "cursor", "--", "server")
    user.run("undo")
    assert [path.name for path in user.project.iterdir()] == [".git"]


def test_undo_keeps_later_edits_to_other_parts(user):
    before = furnish(user)
    user.run(*adding("new", *CLIENTS))
    for name in TEXTS:
        user.write(name, user.read(name).replace("1.50", "2.250").replace("0.10", "0.2"))
    user.run("undo")
    assert texts(user) == {name: text.replace("1.50", "2.250").replace("0.10", "0.2") for name, text in before.items()}


def test_a_removed_entry_comes_back_with_its_comments_after_other_edits(user):
    before = furnish(user)
    user.run("remove", "old", "--client", "codex")
    user.write(CODEX, "# later\n" + user.read(CODEX))
    user.run("undo")
    assert user.read(CODEX) == "# later\n" + before[CODEX]


def test_undo_refuses_to_destroy_a_later_edit_and_changes_no_file(user):
    furnish(user)
    user.run(*adding("new", *CLIENTS))
    edit_by_hand(user, CURSOR, '"server"', '"tuned"')
    edited = texts(user)
    assert "mcpServers.new in" in user.run("undo", status=1).stderr
    assert (texts(user), summaries(user)) == (edited, ["add new"])


def test_an_earlier_change_can_be_undone_alone_and_leaves_what_later_ones_need(user):
    for name in ("first", "second"):
        user.run(*adding(name, "--client", "continue"))
    user.run("undo", 1)
    assert list(user.json(CANONICAL)["mcpServers"]) == ["second"]
    left = user.read("~/.continue/config.yaml")
    assert ("first" in left, "second" in left, "schema: v1" in left) == (False, True, True)


def test_undo_says_when_a_secret_cannot_come_back(user):
    user.run(*adding("new", "--env", "API_KEY=hunter2"))
    user.run("remove", "new")
    assert "erased" not in user.run("undo").stderr
    user.run("secret", "remove", "new", "API_KEY")
    assert "API_KEY was erased for good" in user.run("undo").stderr


@pytest.fixture
def change(user, monkeypatch):
    """Commit new values for top-level members of a file, in this process."""
    for variable, value in user.env.items():
        monkeypatch.setenv(variable, value)

    def change(path, **members):
        host = Host(user.project)
        edits = [each for key, value in members.items() for each in edit(host.read(path), (key,), value)]
        commit.commit(host, Plan(host, " ".join(members), [Step("test").plus(Write(each, "user") for each in edits)]))

    return change


def test_the_history_is_private_and_holds_no_copy_of_a_large_file(user, change):
    path = user.write("big.json", {"first": 1, "middle": ["x" * 1000] * 1000, "last": 1})
    change(path, first=2, new=2)
    change(path, first=3, last=3)
    change(path, first=4, middle=user.json("big.json")["middle"], last=4, new=4)
    record = history.history_path(Host())
    assert record.stat().st_size < 50_000
    assert not (record.stat().st_mode | record.parent.stat().st_mode) & 0o077


def test_the_history_is_bounded_in_number_and_size(user, change, monkeypatch):
    monkeypatch.setattr(history, "MAX_RECORDS", 3)
    monkeypatch.setattr(history, "MAX_CHARACTERS", 10_000)
    path = user.path("a.json")
    for name in "abcde":
        change(path, **{name: f"text of {name}"})
    assert [record.summary for record in commit.records(Host())] == ["e", "d", "c"]
    assert b"text of a" not in history.history_path(Host()).read_bytes()
    change(path, large="x" * 10_000)
    assert [record.summary for record in commit.records(Host())] == ["large"]


def test_a_damaged_history_is_named_and_no_file_is_written(user):
    user.write("~/.local/state/mcplumb/history.sqlite", "not a database " * 100)
    assert "Delete it" in user.run(*adding("new"), status=1).stderr
    assert not user.path(CANONICAL).exists()
