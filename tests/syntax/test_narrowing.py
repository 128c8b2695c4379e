"""Edits that are made inside one object of a JSON file, against the same edits made on the whole."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.files.edits import Conflict, Edit, edit, edited
from mcplumb_installer.files.narrowing import make_edits
from mcplumb_installer.files.patches import unpatched
from mcplumb_installer.files.syntax import jsonc

PATH = Path("config.json")

names = st.sampled_from(["a", "b", "c", "é😀", '"}'])
values = st.recursive(st.integers(0, 9) | names, lambda inner: st.dictionaries(names, inner, max_size=3), max_leaves=6)
tables = st.dictionaries(names, values, max_size=4)
styles = st.sampled_from(
    [{"indent": 0}, {"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}]
)


@given(
    servers=tables,
    others=tables,
    changes=st.dictionaries(names, values | st.none(), min_size=1),
    keys=st.sampled_from([("servers",), ("projects", "/é"), ("projects", "/é", "servers")]),
    style=styles,
    line_end=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_the_result_is_that_of_editing_the_whole(servers, others, changes, keys, style, line_end, mark):
    data = servers
    for key in reversed(keys):
        data = {"first": others, key: data, "last": others}
    text = mark + json.dumps(data, ensure_ascii=False, **style).replace("\n", line_end) + line_end
    document = parse_document(PATH, text)
    edits = [change for name, value in changes.items() for change in edit(document, (*keys, name), value)]

    result = make_edits(document, edits)

    assert result.text == edited(document, edits).text
    assert unpatched(result.text, result.patches) == text


def test_the_rest_of_the_file_is_not_read_again(monkeypatch):
    document = parse_document(PATH, json.dumps({"history": ["prompt"] * 10_000, "servers": {"a": 1}}, indent=2))
    parse, lengths = jsonc.parse, []
    monkeypatch.setattr(jsonc, "parse", lambda text: lengths.append(len(text)) or parse(text))

    result = make_edits(document, edit(document, ("servers", "b"), 2))

    assert json.loads(result.text) == document.data | {"servers": {"a": 1, "b": 2}}
    assert 0 < max(lengths) < 100


def test_of_a_name_that_is_there_twice_the_last_is_edited():
    text = '{"p": {"s": {"old": 1}, "s": {"new": 1}}, "q": {"r": {"s": {}}}}'
    document = parse_document(PATH, text)
    for keys in ("p", "s", "x"), ("q", "r", "s", "x"):
        edits = edit(document, keys, 2)
        assert make_edits(document, edits).text == edited(document, edits).text


def test_a_conflict_names_the_whole_path():
    document = parse_document(PATH, '{"projects": {"/p": {"s": 2}}}')
    with pytest.raises(Conflict, match=r"projects\./p\.s in config\.json"):
        make_edits(document, [Edit(PATH, ("projects", "/p", "s"), 1, 3)])
