import copy

import pytest

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.syntax import jsonc
from mcplumb_installer.files.syntax.jsonc_tree import leniencies

SERVER = {"cmd": "é", "args": ["a", 1]}


@pytest.mark.parametrize("text", ["", " \r\n", "\ufeff", "// nothing\n/* yet */"])
def test_text_with_no_data_is_empty_and_can_be_added_to(text):
    assert jsonc.parse(text) == {}
    assert jsonc.parse(jsonc.put(text, ("inputs", 0, "id"), "key")) == {"inputs": [{"id": "key"}]}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\n"a": "hunter2" // why\n\n"b": 1}', 2, "missing comma"),
        ('{\r\n"a": "C:\\hunter2"}', 2, "backslash"),
        ('{\n"a": "C:\\users\\hunter2"}', 2, "backslash"),
        ('{\n"a": “hunter2”}', 2, "curly quotes"),
        ("{\n'hunter2': 1}", 2, "single quotes"),
        ('{\n"a": "hunter2,\n"b": 1}', 2, "closing quote"),
        ('{\n"a": hunter2}', 2, "double quotes"),
        ('{\n"a": {}\n\n', 2, "ends before"),
        ('"a": {\n}', 1, "outer {"),
        ('{"a": [\n,]}', 2, "comma too many"),
        ('{"a": 1\n/* hunter2 }', 2, "never closed"),
        ('{"NaN": 1,\n"b": NaN}', 2, "NaN"),
        ('{\n"a": ' + "9" * 5000 + "}", 2, "digits"),
        ("// list\n[]", 2, "top level"),
        ('{\n"a": ' + "[" * 100 + "]" * 100 + "}", 2, "100 levels"),
        ('{\n"a": ' + "[" * 100_000, 2, "100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line_and_no_value(text, line, cause):
    with pytest.raises(BadSyntax, match=cause) as caught:
        jsonc.parse(text)
    assert caught.value.line == line
    assert "hunter2" not in caught.value.message


def test_a_float_remembers_its_spelling():
    (number,) = copy.deepcopy(jsonc.parse('{"a": [1.10]}'))["a"]
    assert (number, str(number)) == (1.1, "1.10")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"s":{"a":1}}', '{"s":{"a":1,"n":{"cmd":"é","args":["a",1]}}}'),
        ('{ "s": { "a": 1 } }', '{ "s": { "a": 1, "n": {"cmd": "é", "args": ["a", 1]} } }'),
        (
            '{\r\n\t"s": {}\r\n}',
            '{\r\n\t"s": {\r\n\t\t"n": {\r\n\t\t\t"cmd": "é",\r\n\t\t\t"args": ["a", 1]\r\n\t\t}\r\n\t}\r\n}',
        ),
        (
            '{\n "s": {\n  "a": 1.0 // on a\n }\n}\n',
            '{\n "s": {\n  "a": 1.0, // on a\n  "n": {\n   "cmd": "é",\n   "args": ["a", 1]\n  }\n }\n}\n',
        ),
        (
            '{\n "s": {\n  // none\n },\n}',
            '{\n "s": {\n  // none\n  "n": {\n   "cmd": "é",\n   "args": ["a", 1],\n  },\n },\n}',
        ),
    ],
)
def test_new_text_follows_the_style_of_the_file(before, after):
    assert jsonc.put(before, ("s", "n"), SERVER) == after
    assert jsonc.drop(after, ("s", "n")) == before


def test_a_long_list_gets_a_line_for_each_item():
    assert jsonc.put("{}", ("a",), ["x" * 60] * 2).count("\n") == 5


def test_any_string_can_be_saved_as_utf8():
    value = "\ud800 \x00\x1b \\ud800"
    assert jsonc.parse(jsonc.put("{}", (value,), value).encode().decode()) == {value: value}


def test_comments_around_a_dropped_member_stay():
    text = '{\n  "a": 1, // on a\n  // above b\n  "b": {\n    // in b\n  } // on b\n}'
    assert jsonc.drop(text, ("b",)) == '{\n  "a": 1 // on a\n  // above b\n  // on b\n}'


def test_of_a_repeated_name_the_last_counts_and_none_survives_a_drop():
    text = '{"s": {"a": 0}, "s": {"a": 1, "b": 2, "\\u0061": 3}}'
    assert jsonc.parse(jsonc.put(text, ("s", "a"), 4)) == {"s": {"a": 4, "b": 2}}
    assert jsonc.drop(text, ("s", "a")) == '{"s": {"a": 0}, "s": {"b": 2}}'


@pytest.mark.parametrize("keys", [("x",), ("x", "y"), ("a", "y"), ("b", 1)])
def test_dropping_what_is_absent_changes_nothing(keys):
    assert jsonc.drop('{"a": 1, "b": [2]}', keys) == '{"a": 1, "b": [2]}'


@pytest.mark.parametrize("keys", [("a", "x"), ("b", "x"), ("b", 2), (0,), ("x", 1)])
def test_a_path_that_does_not_fit_is_refused(keys):
    with pytest.raises(Error, match="cannot set"):
        jsonc.put('{"a": 1, "b": [2]}', keys, True)


def test_a_moved_member_keeps_its_comments_and_numbers():
    enabled = '{\n  "on": {\n    "a": {\n      "t": 1e3 // slow\n    }\n  }\n}\n'
    disabled = jsonc.move(enabled, ("on", "a"), ("x", "off", "a"))
    assert '{\n    "off": {\n      "a": {\n        "t": 1e3 // slow\n      }\n    }\n  }' in disabled
    assert jsonc.drop(jsonc.move(disabled, ("x", "off", "a"), ("on", "a")), ("x",)) == enabled


def test_a_moved_member_keeps_the_comments_between_its_name_and_value():
    text = '{\n  "on": {\n    "a" /* one */: // two\n      {}\n  }\n}'
    assert '\n      "a" /* one */: // two\n        {}\n' in jsonc.move(text, ("on", "a"), ("x", "off", "a"))


def test_braces_on_adjacent_lines_gain_no_blank_one():
    assert jsonc.put('{\n  "s": {\n  }\n}', ("s", "n"), 1) == '{\n  "s": {\n    "n": 1\n  }\n}'


def test_a_list_that_keeps_its_length_keeps_its_comments():
    text = '{"args": ["-y", /* why */ "a@1", // pinned\n 1.50]}'
    assert jsonc.put(text, ("args",), ["-y", "a@2", 1.5]) == text.replace("a@1", "a@2")


def test_leniencies_are_found_outside_strings_only():
    assert leniencies('\ufeff{"url": "http://a/*,]"}') == {}
    assert leniencies('{"//": ",]",\n"a": [1,\n// b\n],}') == {"comment": 3, "trailing comma": 2}
