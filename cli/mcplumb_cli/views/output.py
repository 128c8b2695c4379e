"""Printing. Results go to stdout and all else to stderr, and no text, whoever wrote it, can drive the terminal.

With `--json` the result is one JSON document, so text that would have been a result goes to stderr too.

This is also the masking point: every text is searched for secrets on its way out, unless it is `Verbatim`.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NoReturn, TextIO

from mcplumb_cli.views.wrapping import Line as Line
from mcplumb_cli.views.wrapping import Span as Span
from mcplumb_cli.views.wrapping import Style as Style
from mcplumb_cli.views.wrapping import wrap
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.secrets.masks import Verbatim, map_texts, mask

MANY = 6  # From this many servers on, a count reads better than their names.

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}

_json_is_out = False


def escaped(text: str) -> str:
    """Text with its control and direction characters, line ends among them, spelled out."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def printable(text: str) -> Verbatim:
    """Text as it may be shown: without its secrets, and unable to drive the terminal."""
    return Verbatim(escaped(mask(text)))


def interactive() -> bool:
    """Whether there is a user to ask."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def nobody_to_ask() -> UsageError:
    """The error for a question that cannot be asked."""
    return UsageError("This needs your consent, and there is no terminal to ask on.", "Pass --yes to give it.")


def result(*parts: str | Span, indent: int = 0) -> None:
    """One line of the result. If a terminal is too narrow for it, it goes on in the next, after `indent`."""
    show(_fitted(_stream(is_result=True), parts, indent), is_result=True)


def say(*parts: str | Span) -> None:
    """One line that is no part of the result, wrapped in the same way."""
    show(_fitted(sys.stderr, parts, 0))


def unwrapped(*parts: str | Span, is_result: bool = False) -> None:
    """A line that must stay one, such as a command to copy."""
    _write(_stream(is_result), parts)


def paragraph(text: str, lead: str | Span = "", *, style: Style = "", is_result: bool = False) -> None:
    """Text after a `lead`, which on a terminal is wrapped to stay clear of it."""
    show(fitted(text, lead, style=style, is_result=is_result), is_result=is_result)


def fitted(text: str, lead: str | Span = "", *, style: Style = "", is_result: bool = False) -> list[Line]:
    """The lines that `paragraph` would print."""
    return _fitted(_stream(is_result), [lead, Span(text, style)], len(_span(lead).text))


def show(lines: Iterable[Line], *, is_result: bool = False) -> None:
    """Print lines that fit the screen already."""
    for line in lines:
        unwrapped(*line, is_result=is_result)


def warn(text: str, indent: str = "") -> None:
    """A warning, on stderr."""
    paragraph(text, Span(f"{indent}warning: ", "yellow"))


def table(rows: Sequence[Sequence[str | Span]]) -> None:
    """Aligned columns, as a result."""
    cells = [[Span(printable(span.text), span.style) for span in map(_span, row)] for row in rows]
    widths = [max(len(span.text) for span in column) for column in zip(*cells, strict=True)]
    for *first, last in cells:
        padded = [Span(text.ljust(width + 2), style) for (text, style), width in zip(first, widths, strict=False)]
        unwrapped(*padded, last, is_result=True)


def diff(lines: Iterable[str]) -> None:
    """The lines of a unified diff, in colour, as a result."""
    styles: dict[str, Style] = {"+": "green", "-": "red", "@": "dim"}
    for line in lines:
        unwrapped(Span(Verbatim(mask(line).expandtabs(4)), styles.get(line[:1], "")), is_result=True)


def print_json(data: Any, *, verbatim: bool = False) -> None:
    """Print the command's one document. `verbatim` is for a server's data, in which only known secrets are masked."""
    global _json_is_out
    if not verbatim:
        data = map_texts(data, mask)
    document = json.dumps(data, indent=2, default=lambda other: mask(str(other)))
    _json_is_out = True
    print(document, flush=True)


def print_json_error(error: Error) -> None:
    """The document of a command that was given --json and has failed, unless it has printed one already."""
    if _wants_json() and not _json_is_out:
        print_json({"error": {"message": error.message, "hint": error.hint}})


def counted(number: int, noun: str) -> str:
    """`1 tool`, `2 tools`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_error(error: Error, subject: str = "") -> None:
    """An error and its hint, on stderr. `subject` is the server that it is about."""
    message = mask(error.message)  # Apart from the subject, lest a server called `token` turn it into a secret.
    paragraph(Verbatim(f"{subject}: {message}") if subject else message, Span("error: ", "red"))
    if error.hint:
        paragraph(error.hint, "       ")


def fail(error: Error | OSError) -> NoReturn:
    """Show an error and exit: with status 2 for a wrong command line, and otherwise with 1."""
    has_reader = not isinstance(error, BrokenPipeError)  # After `| head`, the rest is not wanted.
    if isinstance(error, OSError):
        error = Error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    # Either stream may be what failed, and Python would try it again on the way out.
    with suppress(OSError), sys.stdout, sys.stderr:
        if has_reader:
            show_error(error)
            print_json_error(error)
    sys.exit(2 if isinstance(error, UsageError) else 1)


def _wants_json() -> bool:
    own = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    return "--json" in own and sys.argv[1:2] != ["exec"]


def _stream(is_result: bool) -> TextIO:
    return sys.stdout if is_result and not _wants_json() else sys.stderr


def _fitted(stream: TextIO, parts: Iterable[str | Span], indent: int) -> list[Line]:
    # Masked before it is wrapped, which could part a secret from its name.
    spans = [Span(printable(text), style) for text, style in map(_span, parts)]
    if not stream.isatty():
        return [spans]
    return wrap(spans, shutil.get_terminal_size().columns, indent)


def _span(part: str | Span) -> Span:
    return Span(part) if isinstance(part, str) else part


def _write(stream: TextIO, parts: Iterable[str | Span]) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    line = ""
    for text, style in map(_span, parts):
        if style and coloured:
            line += f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m"
        else:
            line += printable(text)
    encoding = stream.encoding or "utf-8"
    print(line.rstrip(" ").encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
