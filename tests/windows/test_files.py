"""Files that are open elsewhere, their access lists, and their encodings."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcplumb_installer.errors import Error
from mcplumb_installer.files import sharing
from mcplumb_installer.files.access.windows import access_list, set_access_list
from mcplumb_installer.files.drafts import Draft, is_private, replace_file
from tests.user import SERVER

FOR_EVERYONE = "D:(A;;FA;;;WD)"


def test_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path):
    path = tmp_path / "mcp.json"
    path.write_text("old")
    with path.open() as held:
        threading.Timer(0.3, held.close).start()
        replace_file(path, "new")
    assert path.read_text() == "new"


def test_what_its_holder_writes_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "mcp.json"
    path.write_text("old")
    with path.open("a") as held, Draft(path, [b"new"]) as draft:
        held.write(", and theirs")
        threading.Timer(0.3, held.close).start()
        assert not draft.install_over("old")
    assert path.read_text() == "old, and theirs"


def test_a_file_that_stays_open_is_named_as_such(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "PATIENCE_SECONDS", 0.1)
    path = tmp_path / "mcp.json"
    with path.open("w"), pytest.raises(Error) as refusal:
        replace_file(path, "new")
    assert "has it open" in refusal.value.hint


def test_six_adds_at_once(user):
    names = [f"s{number}" for number in range(6)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: user.run("add", name, "--no-verify", "--", *SERVER, name), names))
    assert sorted(user.json(".mcp.json")["mcpServers"]) == names


def test_a_new_file_is_private_and_one_that_everyone_can_read_is_not(tmp_path):
    path = tmp_path / "mcp.json"
    replace_file(path, "{}")
    assert is_private(path)
    set_access_list(path, FOR_EVERYONE)
    assert not is_private(path)


@pytest.mark.parametrize("shared", [False, True])
def test_a_rewritten_file_keeps_its_access_list(tmp_path, shared):
    path = tmp_path / "mcp.json"
    replace_file(path, "old")
    if shared:
        set_access_list(path, FOR_EVERYONE)
    before = access_list(path)
    with Draft(path, [b"new"], private=shared) as draft:  # The opposite of what a new file would get.
        draft.install()
    assert access_list(path) == before
    assert is_private(path) != shared


def test_redirected_output_is_utf8(user):
    user.run("add", "a", "--no-verify", "--", *SERVER)
    assert "日本語" in user.run("add", "b", "--dry-run", "--no-verify", "--", *SERVER, "日本語").stdout
    assert json.loads(user.run("call", "a", "echo", "text=é").stdout) == {"text": "é"}


def test_arguments_are_not_expanded(user):
    user.write("notes.md", "")
    words = ["pa$$word", "*.md", "%OS%", "~"]
    env = {"DATABASE_URL": "postgres://db/private", "OS": "Windows_NT"}
    user.run("add", "a", "--env", "DSN=${DATABASE_URL}", "--", *SERVER, *words, env=env)
    entry = user.json(".mcp.json")["mcpServers"]["a"]
    assert (entry["env"], entry["args"][1:]) == ({"DSN": "${DATABASE_URL}"}, words)
