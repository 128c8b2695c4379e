"""Breaking styled text into the lines of a screen."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mcplumb_installer.secrets.masks import Verbatim

Style = Literal["", "bold", "dim", "red", "green", "yellow"]

# A short command in backticks counts as one word, so that it can be copied from one line.
_WORD = re.compile(r"`[^`\s][^`]{0,58}`\S*|\S+")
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
    indented = [[Span(" " * indent), *line] for line in rest]
    return [first, *indented]


def _extents(text: str, columns: int, indent: int) -> Iterator[tuple[int, int]]:
    """Where each line starts and ends. The first `indent` characters are a label, which never stands alone."""
    start, end, room = 0, 0, columns
    for word in _WORD.finditer(text):
        if word.end() - start > room and end > indent:
            yield start, end
            start, room = word.start(), max(columns - indent, _LEAST_ROOM)
        end = word.end()
    yield start, end


def _between(spans: Line, start: int, end: int) -> Line:
    """The part of a line from `start` to `end`, in its styles."""
    pieces = []
    offset = 0
    for text, style in spans:
        if piece := text[max(start - offset, 0) : max(end - offset, 0)]:
            pieces.append(Span(Verbatim(piece), style))
        offset += len(text)
    return pieces
