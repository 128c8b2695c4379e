"""Search results as text and as JSON."""

import shutil
from unicodedata import east_asian_width

from mcplumb_cli.views.output import Span, counted, escaped, result
from mcplumb_registry.listing.hit import Hit

_INDENT = "    "


def as_json(hit: Hit) -> dict[str, object]:
    return vars(hit) | {"registry": hit.registry, "publisher": hit.publisher}


def print_hits(hits: list[Hit]) -> None:
    """Ids are never cut, since they are there to be copied."""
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
    return [
        *["deprecated"] * hit.deprecated,
        *["verified"] * hit.verified,
        "hosted" if hit.remote else "local",
        *[counted(hit.uses, "use")] * (hit.uses > 0),
    ]


def wrapped(text: str, room: int, most: int) -> list[str]:
    """Wrapped by the columns that characters take on a screen, and ending in dots if there is more."""
    rest, lines = escaped(" ".join(text[: 10 * room].split())), list[str]()
    while rest and len(lines) < most:
        dots = "..." if len(lines) == most - 1 and _fitting(rest, room) < len(rest) else ""
        end = _fitting(rest, room - len(dots))
        if end < len(rest) and most > 1 and (space := rest.rfind(" ", end // 2, end + 1)) > 0:
            end = space
        lines.append(rest[:end].rstrip(".,") + dots if dots else rest[:end])
        rest = rest[end:].lstrip()
    return lines


def cell(text: str, room: int) -> str:
    """Cut or padded to just so many columns."""
    line = "".join(wrapped(text, room, 1))
    return line + " " * (room - sum(map(_columns, line)))


def _fitting(text: str, room: int) -> int:
    """How many characters fit."""
    for count, character in enumerate(text):
        if (room := room - _columns(character)) < 0:
            return count
    return len(text)


def _columns(character: str) -> int:
    return 2 if east_asian_width(character) in "WF" else 1
