"""Showing an entry that the user is asked to approve, so that none of it escapes them."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from mcplumb_cli.views.output import Span, Style, escaped, interactive, say
from mcplumb_installer.planning.describing import Fact, describe, difference, disclose
from mcplumb_installer.secrets.masks import Verbatim
from mcplumb_installer.server import Server

_INDENT = 12
_SPARE_ROWS = 4  # For the entry's name above, and the question below.

Row = tuple[Span, Span]


def show_for_approval(
    server: Server, secrets: Sequence[str] = (), earlier: Sequence[Fact] = (), *, pause: bool
) -> None:
    """All that it will do, the stored secrets that it gets, and how it differs from the earlier entry.

    With `pause`, for when a question follows, a terminal shows it a screenful at a time.
    """
    rows = [row for fact in disclose(server) for row in _rows(fact)]
    if secrets:
        rows += _rows(Fact("gets", f"your stored {', '.join(secrets)}"), "yellow")
    if earlier:
        rows += _changes(earlier, server)

    screenful = max(shutil.get_terminal_size().lines - _SPARE_ROWS, 1)
    for number, row in enumerate(rows):
        if pause and number and number % screenful == 0 and interactive():
            say(Span(f"  Press Enter for the rest ({len(rows) - number:,} more lines).", "bold"))
            sys.stdin.readline()
        say(*row)


def _changes(earlier: Sequence[Fact], server: Server) -> Iterator[Row]:
    gone, new = difference(earlier, describe(server))
    for fact in gone:
        yield from _rows(Fact("was", f"{fact.label} {fact.text}"), "red")
    for fact in new:
        yield from _rows(Fact("is now", f"{fact.label} {fact.text}"), "green")


def _rows(fact: Fact, style: Style = "") -> Iterator[Row]:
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
