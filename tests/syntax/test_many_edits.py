"""Small changes make small diffs, however many of them are made at once."""

import difflib
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.files.amending import amend
from mcplumb_installer.files.documents import Item, parse_document, syntax_of
from mcplumb_installer.files.edits import apply, edited
from mcplumb_installer.files.patches import unpatched
from mcplumb_installer.files.syntax import jsonc, toml, yaml
from tests.syntax.test_properties import comments, each_syntax, layouts, names, scalars, values, without_empty_tables

LISTS = {
    "config.json": '{\n  "args": [\n    "a", // first\n    "b",\n    "c",\n    "d"\n  ]\n}\n',
    "config.toml": "args = [\n  'a', # first\n  'b',\n  'c',\n  'd',\n]\n",
    "block.yaml": "args:\n- 'a' # first\n- 'b'\n- 'c'\n- 'd'\n",
    "flow.yaml": "args: [\n  'a', # first\n  'b',\n  'c',\n  'd',\n]\n",
}


def path_for(syntax):
    return Path(f"config.{syntax.__name__.rpartition('.')[2]}")


@pytest.mark.parametrize("file", LISTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(
    ("items", "signs"), [("axcd", "-+"), ("abcx", "-+"), ("abxcd", "+"), ("xabcd", "+"), ("abd", "-")]
)
def test_one_item_of_a_long_list_is_one_line_of_the_diff(file, line_end, items, signs):
    document = parse_document(Path(file), LISTS[file].replace("\n", line_end))
    after = apply(document, amend(document, ("args",), list(items)))
    diff = difflib.ndiff(document.text.splitlines(keepends=True), after.splitlines(keepends=True))
    assert sorted(line[0] for line in diff if line[0] in "+-") == sorted(signs)
    assert after.count(line_end) == after.count("\n")


@each_syntax
@given(old=st.lists(scalars, min_size=1, max_size=6), put_in=st.lists(scalars, max_size=2), random=layouts)
def test_any_stretch_of_a_list_can_be_changed(syntax, write, old, put_in, random):
    text = write({"top": {"list": old, "after": 1}}, random)
    start = random.randint(0, len(old))
    new = old[:start] + put_in + old[start + random.randrange(3) :]
    after = syntax.put(text, ("top", "list"), new)
    assert repr(syntax.parse(after)["top"]["list"]) == repr(syntax.parse(syntax.put("", ("list",), new))["list"])
    assert syntax.parse(after)["top"]["after"] == 1


entries = st.dictionaries(names, values, min_size=1, max_size=3)


@each_syntax
@given(pairs=st.lists(st.tuples(entries, entries), min_size=4, max_size=7), random=layouts)
def test_entries_edited_apart_equal_entries_edited_in_place(syntax, write, pairs, random):
    path = path_for(syntax)
    start = parse_document(path, write({"top": {f"e{n}": old for n, (old, _) in enumerate(pairs)}, "z": {}}, random))
    by_entry = [amend(start, ("top", f"e{n}"), new) for n, (_, new) in enumerate(pairs)]
    singly = start.text
    for edits in by_entry:
        singly = apply(parse_document(path, singly), edits)

    editor = edited(start, [change for edits in by_entry for change in edits])

    assert without_empty_tables(syntax.parse(editor.text)) == without_empty_tables(syntax.parse(singly))
    assert comments(editor.text) == comments(singly)
    assert unpatched(editor.text, editor.patches) == start.text


@pytest.mark.parametrize(
    ("syntax", "as_list"), [(jsonc, False), (jsonc, True), (toml, False), (yaml, False), (yaml, True)]
)
def test_the_whole_text_is_read_no_more_often_for_many_entries(syntax, as_list, monkeypatch):
    servers = {f"s{n}": {"name": f"s{n}", "args": ["old", "x"], "env": {"A": "old"}} for n in range(40)}
    path = path_for(syntax)
    document = parse_document(path, syntax.put("", ("top",), list(servers.values()) if as_list else servers))
    edits = []
    for name, entry in servers.items():
        new = json.loads(json.dumps(entry).replace("old", "new"))
        edits += amend(document, ("top", Item("name", name) if as_list else name), new)
    lengths, put = [], syntax.put
    monkeypatch.setattr(syntax_of(path), "put", lambda text, *rest: lengths.append(len(text)) or put(text, *rest))

    assert apply(document, edits) == document.text.replace("old", "new")
    assert sum(lengths) < 5 * len(document.text)
