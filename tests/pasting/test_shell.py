"""Command lines, cut into words."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.shell import commands_in


def words(text):
    (command,) = commands_in(text)
    return command


@pytest.mark.parametrize(
    "text",
    [
        "run -e 'A=b c' x",
        '$ run -e A="b c" x  # Starts it.',
        "run \\\n  -e A=b\\ c \\  \r\n  x\n",
        'PS C:\\notes> run `\n>> -e "A=b c" `\n  x',
        'C:\\notes>run ^\r\n -e "A=b c" ^\r\n x',
        "(venv) % run \\   -e “A=b c” \\   x",
        "run\N{NO-BREAK SPACE}-e 'A=b c' x;",
    ],
)
def test_every_shell_gives_the_same_words(text):
    assert words(text) == ["run", "-e", "A=b c", "x"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        *((text, "${KEY}") for text in ("$KEY", '"$KEY"', "${KEY}", "$env:KEY", "%KEY%", "'${KEY}'")),
        *((text, "$(pwd)") for text in ("$(pwd)", "`pwd`", '"$PWD"', "${PWD}")),
        ("'$KEY'", "$KEY"),
        ("~/notes", "${HOME}/notes"),
        ("''", ""),
        (r'"{\"a\": \"C:\\b\"}"', r'{"a": "C:\b"}'),
        *((text, text) for text in (r"C:\Users\ann", "https://h/?a=%E4%BD%A0&b=2#c", "K=<your own key>", "a>=1")),
    ],
)
def test_a_word(text, word):
    assert words(f"run {text}") == ["run", word]


def test_several_commands():
    assert commands_in("a 1 && b; c\n\n# d\n$ e") == [["a", "1"], ["b"], ["c"], ["e"]]


@pytest.mark.parametrize(
    ("text", "cause"), [("a | b", "needs a shell"), ("a > log", "needs a shell"), ("a 'b", "never closed")]
)
def test_what_only_a_shell_could_do_is_refused(text, cause):
    with pytest.raises(BadSyntax, match=cause):
        commands_in(text)


@given(st.lists(st.text().filter(lambda word: "\r" not in word), max_size=5))
def test_quoted_words_come_back_as_they_were(arguments):
    assert words(shlex.join(["run", *arguments])) == ["run", *arguments]
