from pathlib import Path

import pytest

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.documents import parse_document
from mcplumb_installer.files.edits import apply, edit
from mcplumb_installer.files.syntax import yaml

BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(30))
SHARED = "base: &base\n  x: &one 1\ncopy: *base\nmerged:\n  <<: *base\n  y: 2\nown: &unused\n  z: *one\n"


@pytest.mark.parametrize("text", ["", "\ufeff", "# only\n", "---\n", "--- # start\n...\n"])
def test_text_with_no_data_is_empty_and_can_be_added_to(text):
    assert yaml.parse(text) == {}
    added = yaml.put(text, ("servers", 0), {"name": "a"})
    assert yaml.parse(added) == {"servers": [{"name": "a"}]}
    assert yaml.drop(added, ("servers",)) == text


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a:\n\tb: hunter2", 2, "tab"),
        ('\na: "C:\\Users\\hunter2"', 2, "backslash"),
        ('\na: "hunter2\nb: 1\n', 2, "closing quote"),
        ("\na: @hunter2", 2, "needs quotes"),
        ("\na: *hunter2", 2, "needs quotes"),
        ("\na: {{hunter2}}", 2, "needs quotes"),
        ("a: 1\nb:hunter2\nc: 1", 2, "no space"),
        ("a:\n    b: 1\n  c: hunter2", 3, "indentation"),
        ("\na: \x00", 2, "control character"),
        ('\na: "\\UFFFFFFFF"', 2, "backslash"),
        ("\n%YAML 1.9\n---\na: 1", 2, "version"),
        ("a:\xa0hunter2\nb: 1", 1, "non-breaking"),
        ("a: 1\n---\nb: 2", 3, "more than one"),
        ("\n- hunter2", 2, "top level"),
        ("\na: &a [*a]", 2, "no anchor"),
        ("\na: " + "[" * 5000, 2, "100 levels"),
        (BOMB, 6, "aliases stand for"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line_and_no_value(text, line, cause):
    with pytest.raises(BadSyntax, match=cause) as caught:
        yaml.parse(text)
    assert caught.value.line == line
    assert "hunter2" not in caught.value.message


def test_scalars_follow_version_1_2_and_remember_their_spelling():
    typed = ["1.10", "007", "0x1F", "+1", "1e3", "2024-01-02", "no", "1_000", "12:30"]
    values = yaml.parse(f"a: [{', '.join(typed)}]")["a"]
    assert values == [1.1, 7, 31, 1, 1000.0, "2024-01-02", "no", "1_000", "12:30"]
    assert list(map(str, values)) == typed
    assert yaml.parse("1: [~, True, !!str 2, '3']") == {"1": [None, True, "2", "3"]}


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("s:\n- n: a\nz: 1", ("s", 1), 's:\n- n: a\n- name: "on"\n  args: ["-y", b]\nz: 1'),
        ("s: [] # none\r\n", ("s", 0), 's: # none\r\n  - name: "on"\r\n    args: ["-y", b]\r\n'),
        ("s: {a: 1}", ("s", "b"), 's: {a: 1, b: {name: "on", args: ["-y", b]}}'),
        (
            "s:\n    a:\n        x:\n        # y: 1\n# z\nz: 1",
            ("s", "b"),
            's:\n    a:\n        x:\n        # y: 1\n    b:\n        name: "on"\n        args: ["-y", b]\n# z\nz: 1',
        ),
        ("a: |+\n  x\n\n", ("b",), 'a: |+\n  x\n\nb:\n  name: "on"\n  args: ["-y", b]\n'),
    ],
)
def test_new_text_follows_the_style_of_the_file(before, keys, after):
    assert yaml.put(before, keys, {"name": "on", "args": ["-y", "b"]}) == after
    assert yaml.drop(after, keys) == before


@pytest.mark.parametrize("null", ["", " null", " ~"])
def test_a_null_parent_becomes_a_mapping(null):
    assert yaml.put(f"s:{null} # none\nz: 1\n", ("s", "a"), 1) == "s: # none\n  a: 1\nz: 1\n"


def test_tabs_that_indent_nothing_are_read_and_kept():
    text = "a:\tb\t# on a\n\t\n\t# on c\nc: 'd\te'\t\n"
    assert yaml.parse(text) == {"a": "b", "c": "d\te"}
    assert yaml.put(text, ("f",), 1) == text + "f: 1\n"


def test_any_string_can_be_saved_as_utf8():
    value = "\ud800 \x00\x1b\x7f\x85\u2028\ufeff"
    assert yaml.parse(yaml.put("", (value,), value).encode().decode()) == {value: value}


def test_of_a_repeated_key_the_last_counts_and_none_survives_a_drop():
    text = "a: 1\nb: 2\na: 3\n"
    assert yaml.parse(yaml.put(text, ("a",), 4)) == {"a": 4, "b": 2}
    assert yaml.drop(text, ("a",)) == "b: 2\n"


@pytest.mark.parametrize(("text", "left"), [("a: 1\n", ""), ("a: 1\n...\n", "{}\n...\n"), ("!!map\na: 1", "!!map\n{}")])
def test_an_emptied_document_stays_valid(text, left):
    assert yaml.drop(text, ("a",)) == left


def test_edits_beside_anchors_and_aliases_work():
    assert yaml.parse(yaml.put(SHARED, ("merged", "x"), 3))["merged"] == {"x": 3, "y": 2}
    assert yaml.parse(yaml.put(SHARED, ("copy",), 3))["base"] == {"x": 1}
    assert yaml.drop(SHARED, ("own", "z")).endswith("own: &unused {}\n")


@pytest.mark.parametrize("keys", [("base",), ("base", "x"), ("copy", "x"), ("merged", "x")])
def test_an_edit_that_would_reach_through_an_alias_is_refused(keys):
    with pytest.raises(Error, match=r"alias|merged in"):
        yaml.drop(SHARED, keys)


def test_a_block_scalar_never_changes_by_an_edit_below_it():
    assert yaml.drop("a: |\n  x\nb: 1", ("b",)) == "a: |\n  x\n"
    with pytest.raises(Error, match="block of text"):
        yaml.put("a: |\n  x", ("b",), 1)
    with pytest.raises(Error, match="block of text"):
        yaml.drop("a: |\n  x\nb: 1\n  # on b\n", ("b",))


def test_a_block_of_text_may_begin_with_a_line_of_spaces():
    assert yaml.parse("a:\n  b: |\n  \n    text\n") == {"a": {"b": "\ntext\n"}}


def test_a_splice_that_would_change_a_neighbour_is_caught():
    document = parse_document(Path("config.yaml"), "s:\n  ? e\n: c\n")
    with pytest.raises(Error, match="cannot be edited safely"):
        apply(document, edit(document, ("s", "new"), 1))
