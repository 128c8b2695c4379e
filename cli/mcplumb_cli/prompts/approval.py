"""Showing an entry that the user is asked to approve, so that none of it escapes them."""

import math
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from mcplumb_cli.views.output import Line, Span, Style, escaped, interactive, say, unwrapped
from mcplumb_installer.planning.describing import Fact, describe, difference, disclose
from mcplumb_installer.secrets.masks import Verbatim
from mcplumb_installer.server import Server

_INDENT = 12
_SPARE_ROWS = 4  # For the question below.


def approval_lines(server: Server, secrets: Sequence[str] = (), earlier: Sequence[Fact] = ()) -> list[Line]:
    """All that it will do, the stored secrets that it gets, and how it differs from the earlier entry."""
    lines = [row for fact in disclose(server) for row in _rows(fact)]
    if secrets:
        lines += _rows(Fact("gets", f"your stored {', '.join(secrets)}"), "yellow")
    if earlier:
        lines += _changes(earlier, server)
    return lines


def show_in_screenfuls(lines: Sequence[Line], *, pause: bool) -> None:
    """With `pause`, no line leaves a terminal's screen before the user has had the time to read it."""
    size = shutil.get_terminal_size()
    screenful = max(size.lines - _SPARE_ROWS, 1)
    used = 0
    for number, line in enumerate(lines):
        rows = max(math.ceil(sum(len(span.text) for span in line) / size.columns), 1)
        if pause and used and used + rows > screenful and interactive():
            say(Span(f"  Press Enter for the rest ({len(lines) - number:,} more lines).", "bold"))
            sys.stdin.readline()
            used = 0
        unwrapped(*line)
        used += rows


def _changes(earlier: Sequence[Fact], server: Server) -> Iterator[Line]:
    gone, new = difference(earlier, describe(server))
    for fact in gone:
        yield from _rows(Fact("was", f"{fact.label} {fact.text}"), "red")
    for fact in new:
        yield from _rows(Fact("is now", f"{fact.label} {fact.text}"), "green")


def _rows(fact: Fact, style: Style = "") -> Iterator[Line]:
    """One for each line of the screen. A word that is too long for one is broken here, so that it is counted."""
    text = escaped(fact.text)
    lines = [text]
    if sys.stderr.isatty():
        room = max(shutil.get_terminal_size().columns - _INDENT, 20)
        if not text.isascii():
            room //= 2  # Some characters take two columns.
        lines = textwrap.wrap(text, room, break_on_hyphens=False) or lines
    lead = f"  {fact.label} ".ljust(_INDENT)
    for line in lines:
        yield Span(lead, "dim"), Span(Verbatim(line), style)
        lead = " " * _INDENT
