import pytest

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.syntax import toml, yaml

A = ("mcp_servers", "a")
NEW = ("mcp_servers", "new")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('x = 1\r\na = "C:\\Users\\hunter2"', 2, "backslash"),
        ("\na = “hunter2”", 2, "curly quotes"),
        ("\na = hunter2", 2, "needs quotes"),
        ('\na = "hunter2\nb = 1', 2, "closing quote"),
        ('\na = ["hunter2" "b"]', 2, "missing comma"),
        ("a = 1\rb = 2", 1, "CR alone"),
        ("[a]\n[a]", 2, "defined twice"),
        ("\na = " + "9" * 5000, 2, "digits"),
        ("\na = " + "[" * 100 + "]" * 100, 2, "100 levels"),
        ("\na = " + "[" * 5000, 2, "100 levels"),
        ("\n" + "a." * 50_000 + "a = 1", 2, "100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line_and_no_value(text, line, cause):
    with pytest.raises(BadSyntax, match=cause) as caught:
        toml.parse(text)
    assert caught.value.line == line
    assert "hunter2" not in caught.value.message


def test_a_new_entry_goes_below_its_siblings_and_between_their_comments():
    above, below = "[mcp_servers.a]\nx = 1 # on x\n# y = 2\n", "\n# Looks\n[tui]\n"
    added = toml.put(above + below, NEW, {"env": {"A B": "C:\\é"}, "args": ["-y", 1.5]})
    entry = '\n[mcp_servers.new]\nargs = ["-y", 1.5]\n\n[mcp_servers.new.env]\n"A B" = "C:\\\\é"\n'
    assert added == above + entry + below


def test_a_new_entry_is_indented_like_its_sibling():
    text = "[mcp_servers]\n  [mcp_servers.a]\n    x = 1\n    [mcp_servers.a.env]\n      y = 1\n"
    assert toml.put(text, NEW, {"x": 2}) == text + "\n  [mcp_servers.new]\n    x = 2\n"


@pytest.mark.parametrize("text", ["", "\ufeff", "\n", "# only", "x = 1", "x = 1\r\n\r\n", "[[t]]\nx = 1\n# end\n"])
def test_the_first_entry_leaves_no_trace(text):
    added = toml.put(text, NEW, {"x": 1})
    assert toml.parse(added) == toml.parse(text) | {"mcp_servers": {"new": {"x": 1}}}
    assert toml.drop(added, NEW) == text


@pytest.mark.parametrize(
    ("text", "without_a"),
    [
        (
            "# on a\n[mcp_servers.a]\nx = 1\n\n# on b\n[mcp_servers.b]\n\n[ mcp_servers . 'a' . env ]\ny = 2\n",
            "# on a\n\n# on b\n[mcp_servers.b]\n",
        ),
        ("mcp_servers.a.x = 1\nmcp_servers.b = {}\nmcp_servers.a.y = 2\n", "mcp_servers.b = {}\n"),
        ('[mcp_servers]\n"\\u0061" = { x = 1 }\nb = {}\n', "[mcp_servers]\nb = {}\n"),
        ("mcp_servers = { a.x = 1, b = {}, a.y = 2 }", "mcp_servers = { b = {} }"),
        (
            "[mcp_servers.a]\nx = '''\n[t]\n'''''\ny = [\n[1], # ]\n]\nz = 1979-05-27 07:32:00\n[mcp_servers.b]",
            "[mcp_servers.b]",
        ),
        ("[mcp_servers.b]\n[[mcp_servers.a.tools]]\nx = 1\n[[mcp_servers.a.tools]]\n", "[mcp_servers.b]\n"),
    ],
)
def test_an_entry_is_found_however_it_is_written(text, without_a):
    assert toml.drop(text, A) == without_a
    assert toml.parse(toml.put(text, A, {"url": "u"})) == {"mcp_servers": {"a": {"url": "u"}, "b": {}}}


def test_a_replaced_entry_keeps_its_place():
    text = "[mcp_servers.a]\nx = 1\n\n[mcp_servers.a.env]\ny = 1\n\n# on b\n[mcp_servers.b]\n"
    assert toml.put(text, A, {"z": True}) == "[mcp_servers.a]\nz = true\n\n# on b\n[mcp_servers.b]\n"


def test_a_long_list_gets_a_line_for_each_item():
    word = "x" * 60
    assert toml.put("", ("t",), {"a": [word, word]}) == f'[t]\na = [\n    "{word}",\n    "{word}",\n]\n'


def test_a_number_from_another_syntax_is_respelled():
    assert toml.put("", ("a",), yaml.parse("a: [007, .5]")["a"]) == "a = [7, 0.5]\n"


@pytest.mark.parametrize(
    ("keys", "value", "reason"),
    [
        (("a", "x"), 1, "not a mapping"),
        (("t", "x"), 1, "not a mapping"),
        (("b", 0), 1, "whole list"),
        (("b",), "\ud800", "not valid Unicode"),
    ],
)
def test_what_cannot_be_written_is_refused(keys, value, reason):
    with pytest.raises(Error, match=reason):
        toml.put("a = 1\n[[t]]\n", keys, value)


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_first_table_takes_the_blank_line_below_it_along(start, end):
    rest = "[mcp_servers.b]\nx = 2\n".replace("\n", end)
    assert toml.drop(start + "[mcp_servers.a]\nx = 1\n\n".replace("\n", end) + rest, A) == start + rest
