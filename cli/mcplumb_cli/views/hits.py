"""Search results as text and as JSON."""

import shutil
from unicodedata import east_asian_width

from mcplumb_cli.views.output import Span, counted, escaped, result
from mcplumb_registry.listing.hit import Hit

_INDENT = "    "
_DOTS = "..."


def as_json(hit: Hit) -> dict[str, object]:
    """One hit, for --json."""
    return vars(hit) | {"registry": hit.registry, "publisher": hit.publisher}


def print_hits(hits: list[Hit]) -> None:
    """A few lines for each hit. Ids are never cut, since they are there to be copied."""
    room = max(min(shutil.get_terminal_size().columns, 100) - len(_INDENT), 20)
    for number, hit in enumerate(hits):
        if number:
            result()
        result(Span(hit.id, "bold"))
        facts = f" ({', '.join(_facts(hit))})"
        result(_INDENT, *wrapped(hit.name, max(room - len(facts), 10), 1), Span(facts, "dim"))
        for line in wrapped(hit.description, room, 2):
            result(_INDENT, line)
        for mirror in hit.mirrors:
            result(_INDENT, Span(f"also {mirror}", "dim"))


def _facts(hit: Hit) -> list[str]:
    facts = []
    if hit.deprecated:
        facts.append("deprecated")
    if hit.verified:
        facts.append("verified")
    facts.append("hosted" if hit.remote else "local")
    if hit.uses > 0:
        facts.append(counted(hit.uses, "use"))
    return facts


def wrapped(text: str, room: int, most: int) -> list[str]:
    """Text in at most `most` lines of `room` columns, which end in dots if there is more."""
    beginning = text[: 10 * room]  # More than will ever be shown, and a registry's text may be of any length.
    rest = escaped(" ".join(beginning.split()))
    lines: list[str] = []
    while rest and len(lines) < most:
        is_last_line = len(lines) == most - 1
        is_cut_short = is_last_line and _fitting(rest, room) < len(rest)
        end = _fitting(rest, room - len(_DOTS) if is_cut_short else room)
        if most > 1 and end < len(rest):  # A single line has too little room to give any up.
            end = _break_near(rest, end)
        line, rest = rest[:end], rest[end:].lstrip()
        if is_cut_short:
            line = line.rstrip(".,") + _DOTS
        lines.append(line)
    return lines


def cell(text: str, room: int) -> str:
    """Text that is cut or padded to take just `room` columns."""
    line = "".join(wrapped(text, room, 1))
    return line + " " * (room - sum(map(_columns, line)))


def _break_near(text: str, end: int) -> int:
    """Where to end a line that could go up to `end`: at a space, unless that would leave half of it empty."""
    space = text.rfind(" ", end // 2, end + 1)
    return space if space > 0 else end


def _fitting(text: str, room: int) -> int:
    """How many characters fit."""
    for count, character in enumerate(text):
        room -= _columns(character)
        if room < 0:
            return count
    return len(text)


def _columns(character: str) -> int:
    is_wide = east_asian_width(character) in ("W", "F")
    return 2 if is_wide else 1
