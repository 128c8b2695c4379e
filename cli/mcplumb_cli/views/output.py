"""Printing. Results go to stdout and all else to stderr, and no text, whoever wrote it, can drive the terminal.

This is also the masking point: every text is searched for secrets on its way out, unless it is `Verbatim`.
"""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, NoReturn, TextIO

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.secrets.masks import Verbatim, map_texts, mask

Style = Literal["", "bold", "dim", "red", "green", "yellow"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}


class Span(NamedTuple):
    text: str
    style: Style = ""


def escaped(text: str) -> str:
    """Control and direction characters, line ends among them, spelled out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def printable(text: str) -> Verbatim:
    """Text as it may be shown: without its secrets, and unable to drive the terminal."""
    return Verbatim(escaped(mask(text)))


def interactive() -> bool:
    """Whether there is a user to ask."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def nobody_to_ask() -> UsageError:
    return UsageError("This needs your consent, and there is no terminal to ask on.", "Pass --yes to give it.")


def result(*parts: str | Span) -> None:
    _write(sys.stdout, parts)


def say(*parts: str | Span) -> None:
    _write(sys.stderr, parts)


def paragraph(text: str, lead: str | Span = "", *, style: Style = "", is_result: bool = False) -> None:
    """Text after a `lead`, which on a terminal is wrapped to stay clear of it."""
    stream = sys.stdout if is_result else sys.stderr
    indent = len(_span(lead).text)
    lines = [printable(text)]  # Masked before it is wrapped, which could part a secret from its name.
    if stream.isatty():
        room = max(shutil.get_terminal_size().columns - indent, 20)
        wrapped = textwrap.wrap(lines[0], room, break_long_words=False, break_on_hyphens=False)
        lines = list(map(Verbatim, wrapped)) or lines
    for number, line in enumerate(lines):
        _write(stream, [" " * indent if number else lead, Span(line, style)])


def warn(text: str, indent: str = "") -> None:
    paragraph(text, Span(f"{indent}warning: ", "yellow"))


def table(rows: Sequence[Sequence[str | Span]]) -> None:
    """Aligned columns, as a result."""
    cells = [[Span(printable(span.text), span.style) for span in map(_span, row)] for row in rows]
    widths = [max(len(span.text) for span in column) for column in zip(*cells, strict=True)]
    for *first, last in cells:
        result(*(Span(text.ljust(width + 2), style) for (text, style), width in zip(first, widths, strict=False)), last)


def diff(lines: Iterable[str]) -> None:
    styles: dict[str, Style] = {"+": "green", "-": "red", "@": "dim"}
    for line in lines:
        result(Span(Verbatim(mask(line).expandtabs(4)), styles.get(line[:1], "")))


def print_json(data: Any, *, verbatim: bool = False) -> None:
    """`verbatim` is for a server's own data, which has had its known secrets masked and must not be guessed at."""
    if not verbatim:
        data = map_texts(data, mask)
    print(json.dumps(data, indent=2, default=lambda other: mask(str(other))), flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_error(error: Error, subject: str = "") -> None:
    message = mask(error.message)  # Apart from the subject, lest a server called `token` turn it into a secret.
    paragraph(Verbatim(f"{subject}: {message}") if subject else message, Span("error: ", "red"))
    if error.hint:
        paragraph(error.hint, "       ")


def fail(error: Error | OSError) -> NoReturn:
    if isinstance(error, OSError):
        error = Error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    # Either stream may be what failed, and Python would try it again on the way out.
    with suppress(OSError), sys.stdout, sys.stderr:
        show_error(error)
        if _wants_json():
            print_json({"error": {"message": error.message, "hint": error.hint}})
    sys.exit(2 if isinstance(error, UsageError) else 1)


def _wants_json() -> bool:
    own = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    return "--json" in own and sys.argv[1:2] != ["exec"]


def _span(part: str | Span) -> Span:
    return Span(part) if isinstance(part, str) else part


def _write(stream: TextIO, parts: Iterable[str | Span]) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    line = "".join(
        f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m" if style and coloured else printable(text)
        for text, style in map(_span, parts)
    )
    encoding = stream.encoding or "utf-8"
    print(line.rstrip(" ").encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
