"""Breaking styled text into the lines of a screen."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mcplumb_installer.secrets.masks import Verbatim

Style = Literal["", "bold", "dim", "red", "green", "yellow"]

# A short command in backticks counts as one word, so that it can be copied from one line.
_WORD = re.compile(r"`[^`\s][^`]{0,58}`\S*|\S+")
_PLAIN_WORD = re.compile(r"\S+")
_LEAST_ROOM = 20


class Span(NamedTuple):
    """A piece of text in one style."""

    text: str
    style: Style = ""


Line = Sequence[Span]


def wrap(spans: Line, columns: int, indent: int) -> list[Line]:
    """Break a line between words, and indent all but the first. The text must have been masked already."""
    text = "".join(span.text for span in spans)
    first, *rest = (_between(spans, start, end) for start, end in _extents(text, columns, indent))
    return [first, *(_indented(line, columns, indent) for line in rest)]


def longest_word(text: str) -> int:
    """The fewest columns in which no word of a text, and no short command, has to be broken."""
    return max(map(len, _WORD.findall(text)), default=0)


def _indented(line: Line, columns: int, indent: int) -> Line:
    """A long word gets less of an indent, if that keeps the terminal from breaking it."""
    spare = columns - sum(len(span.text) for span in line)
    if 0 <= spare < indent:
        indent = spare
    return [Span(" " * indent), *line]


def _extents(text: str, columns: int, indent: int) -> Iterator[tuple[int, int]]:
    """Where each line starts and ends. The first `indent` characters are a label.

    That stands alone only to keep the next word whole.
    """
    start, end, room = 0, 0, columns
    for word in _words(text, columns):
        sticks_out = word.end() - start > room
        fits_alone = len(word[0]) <= columns
        if sticks_out and fits_alone and end == 0:
            start = word.end() - columns  # Only blanks come before it, and they give way.
        elif sticks_out and (fits_alone or end > indent):
            yield start, end
            start, room = word.start(), max(columns - indent, _LEAST_ROOM)
        end = word.end()
    yield start, end


def _words(text: str, columns: int) -> Iterator[re.Match[str]]:
    """A command that no line could hold is taken apart."""
    for word in _WORD.finditer(text):
        if len(word[0]) <= columns:
            yield word
        else:
            yield from _PLAIN_WORD.finditer(text, *word.span())


def _between(spans: Line, start: int, end: int) -> Line:
    """The part of a line from `start` to `end`, in its styles."""
    pieces = []
    offset = 0
    for text, style in spans:
        if piece := text[max(start - offset, 0) : max(end - offset, 0)]:
            pieces.append(Span(Verbatim(piece), style))
        offset += len(text)
    return pieces
