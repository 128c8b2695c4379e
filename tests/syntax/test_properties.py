"""Generated documents, in generated layouts, against the same edit made on plain data."""

import copy
import functools
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.files.edits import apply, edit, edited
from mcplumb_installer.files.syntax import jsonc, toml, yaml
from tests.syntax.layouts import jsonc_text, toml_text, yaml_text

TRICKY = [
    "",
    "a b",
    "a.b",
    "no",
    "null",
    "1.10",
    "-y",
    "// x",
    "/* x",
    "# x",
    "[a]",
    "a: b",
    "},]",
    "C:\\U",
    "é😀",
    "<<",
]
strings = st.sampled_from([*TRICKY, "x\n[a]\n", "two\nlines", "'\"", '"""']) | st.text(max_size=5)
names = st.sampled_from("abcd") | st.sampled_from(TRICKY)
scalars = strings | st.booleans() | st.integers(-9, 10**12) | st.floats(allow_nan=False, allow_infinity=False)


def containing(children):
    return st.lists(children, max_size=3) | st.dictionaries(names, children, max_size=3)


values = scalars | containing(scalars | containing(scalars))
documents = st.dictionaries(names, values, max_size=4)
layouts = st.randoms(use_true_random=True)
each_syntax = pytest.mark.parametrize(
    ("syntax", "write"), [(jsonc, jsonc_text), (toml, toml_text), (yaml, yaml_text)], ids=["jsonc", "toml", "yaml"]
)


def collections(syntax, data, path=()):
    """Every collection that a path can lead into, with that path."""
    if isinstance(data, dict) or (isinstance(data, list) and syntax is not toml):
        yield path, data
        for key in keys_of(data):
            yield from collections(syntax, data[key], (*path, key))


def keys_of(collection):
    return list(collection) if isinstance(collection, dict) else list(range(len(collection)))


def comments(text):
    return re.findall(r"note\d+", text)


@each_syntax
@given(document=documents, value=values, random=layouts)
def test_adding_then_dropping_restores_every_byte(syntax, write, document, value, random):
    text = write(document, random)
    assert syntax.parse(text) == document
    expected = copy.deepcopy(document)
    path, parent = random.choice(list(collections(syntax, expected)))
    key = "new" if isinstance(parent, dict) else len(parent)
    parent_had_items = bool(parent)
    parent.update(new=value) if isinstance(parent, dict) else parent.append(value)

    added = syntax.put(text, (*path, key), value)

    assert syntax.parse(added) == expected
    assert comments(added) == comments(text)
    assert "\r\n" not in text or "\n" not in added.replace("\r\n", "")
    dropped = syntax.drop(added, (*path, key))
    assert dropped == text or (not parent_had_items and closed_up(dropped) == closed_up(text))


def closed_up(text):
    return re.sub(r"([\[{])(?:\r?\n)?[ \t]*([\]}])", r"\1\2", text)


@each_syntax
@given(document=documents.filter(bool), value=values, random=layouts)
def test_replacing_and_dropping_change_only_that_member(syntax, write, document, value, random):
    text = write(document, random)
    places = [(path, parent, key) for path, parent in collections(syntax, document) for key in keys_of(parent)]
    path, parent, key = random.choice(places)
    is_scalar = not isinstance(parent[key], dict | list)

    parent[key] = value
    replaced = syntax.put(text, (*path, key), value)
    assert syntax.parse(replaced) == document

    del parent[key]
    dropped = syntax.drop(text, (*path, key))
    if syntax is toml:
        assert without_empty_tables(toml.parse(dropped)) == without_empty_tables(document)
    else:
        assert syntax.parse(dropped) == document
    if is_scalar:
        assert comments(replaced) == comments(dropped) == comments(text)


@each_syntax
@given(
    document=st.dictionaries(names, values, max_size=8), new=st.lists(values | st.none(), max_size=8), random=layouts
)
def test_many_edits_at_once_equal_one_at_a_time(syntax, write, document, new, random):
    text, path = write({"top": document}, random), Path(f"config.{syntax.__name__.rpartition('.')[2]}")
    start = parse_document(path, text)
    keys = random.sample([*document, *"stuvwxyz"], len(new))
    edits = [change for key, value in zip(keys, new, strict=True) for change in edit(start, ("top", key), value)]
    singly = text
    for change in edits:
        singly = apply(parse_document(path, singly), [change])

    editor = edited(start, edits)

    assert without_empty_tables(syntax.parse(editor.text)) == without_empty_tables(syntax.parse(singly))
    assert sorted(comments(editor.text)) == sorted(comments(singly))
    assert functools.reduce(lambda text, patch: patch.revert(text), reversed(editor.patches), editor.text) == text


def without_empty_tables(table):
    pruned = {key: without_empty_tables(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in pruned.items() if value != {}}


@each_syntax
@given(document=documents, value=values, random=layouts)
def test_missing_parents_are_created(syntax, write, document, value, random):
    text = write(document, random)
    path, parent = random.choice([place for place in collections(syntax, document) if isinstance(place[1], dict)])
    parent["new"] = {"inner": {"leaf": value}}
    assert syntax.parse(syntax.put(text, (*path, "new", "inner", "leaf"), value)) == document


@each_syntax
@given(document=documents, random=layouts)
def test_damaged_text_parses_or_names_one_of_its_lines(syntax, write, document, random):
    text = write(document, random)
    at = random.randrange(len(text) + 1)
    text = text[:at] + random.choice(["", *"\"'\\{}[],:#*&!|>-?%=\t\n\0“"]) + text[at + random.randrange(3) :]
    try:
        assert isinstance(syntax.parse(text), dict)
    except BadSyntax as error:
        assert 1 <= error.line <= len(re.split(r"\r\n?|\n", text))


@given(document=documents, value=values, indent=st.sampled_from([None, 0, 2, "\t"]))
def test_strict_json_stays_strict(document, value, indent):
    text = jsonc.put(json.dumps(document, indent=indent), ("new",), value)
    assert json.loads(text) == {**document, "new": value}


@given(value=values | st.text("0123456789.:-+_eExo", max_size=8))
def test_yaml_means_the_same_in_version_1_1(value):
    text = yaml.put("", ("key",), value)
    assert YAML(typ="safe").load("%YAML 1.1\n---\n" + text) == yaml.parse(text) == {"key": value}
