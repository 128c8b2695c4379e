"""Finding, adding and removing lines, whatever their ends. A byte-order mark is part of no line."""

import re

BOM = "\ufeff"
BREAK = re.compile(r"\r\n?|\n")
_SPACES = re.compile(r"[ \t]*")


def splice(text: str, start: int, end: int, new: str = "") -> str:
    """Replace a span with `new`, whose line feeds become the text's own line ends."""
    return "".join((text[:start], new.replace("\n", line_break(text)), text[end:]))


def line_break(text: str) -> str:
    """What ends the text's first line."""
    first = BREAK.search(text)
    return first[0] if first else "\n"


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    """The position after what `pattern` matches at `at`, if anything."""
    match = pattern.match(text, at)
    return match.end() if match else at


def skip_spaces(text: str, at: int) -> int:
    """The position after any spaces and tabs at `at`."""
    return skip(_SPACES, text, at)


def line_number(text: str, at: int) -> int:
    """The number of the line that holds `at`, counting from 1."""
    return len(BREAK.findall(text, 0, at)) + 1


def line_start(text: str, at: int) -> int:
    """Where the line that holds `at` starts."""
    after_feed = text.rfind("\n", 0, at) + 1
    return max(after_feed, text.rfind("\r", after_feed, at) + 1, int(text.startswith(BOM)))


def line_end(text: str, at: int) -> int:
    """Where the line that holds `at` ends, before its break."""
    match = BREAK.search(text, at)
    return match.start() if match else len(text)


def previous_line_end(text: str, at: int) -> int:
    """Where the line above ends. On the first line, where that one starts."""
    start = line_start(text, at)
    if text.endswith("\r\n", 0, start):
        return start - 2
    if text.endswith(("\r", "\n"), 0, start):
        return start - 1
    return start


def indent_at(text: str, at: int) -> str:
    """The indent of the line that holds `at`."""
    start = line_start(text, at)
    return text[start : skip_spaces(text, start)]


def begins_line(text: str, at: int) -> bool:
    """Whether only spaces stand before `at` on its line."""
    return skip_spaces(text, line_start(text, at)) >= at


def ends_line(text: str, at: int) -> bool:
    """Whether only spaces stand after `at` on its line."""
    return skip_spaces(text, at) == line_end(text, at)


def add_below(text: str, at: int, lines: str) -> str:
    """Add lines under the one that holds `at`. Each brings the break before it, so a missing last one stays so."""
    end = line_end(text, at)
    return splice(text, end, end, "\n" + lines)


def add_at_top(text: str, lines: str) -> str:
    """Add lines above the first."""
    start = line_start(text, 0)
    return splice(text, start, start, lines + "\n")


def add_at_bottom(text: str, lines: str, gap: str = "") -> str:
    """Add lines under the last that is not blank, with `gap` between."""
    content = text.rstrip(" \t\r\n")
    return add_below(text, len(content), gap + lines) if content.removeprefix(BOM) else add_at_top(text, lines)


def cut(text: str, start: int, end: int) -> str:
    """Remove a span and the spaces after it, or its whole lines if they hold nothing else: the reverse of adding."""
    if not (begins_line(text, start) and ends_line(text, end)):
        return splice(text, start, skip_spaces(text, end))
    above, end = previous_line_end(text, start), line_end(text, end)
    is_first_line = above == line_start(text, start)
    return splice(text, above, skip(BREAK, text, end) if is_first_line else end)
