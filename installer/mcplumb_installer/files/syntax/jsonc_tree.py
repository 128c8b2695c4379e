"""Find where things stand in a JSON text: its members, and what strict JSON forbids."""

import json
from contextlib import suppress

from mcplumb_installer.files.syntax import Keys
from mcplumb_installer.files.syntax.brackets import Brackets, Item
from mcplumb_installer.files.syntax.jsonc_data import COMMENTS, GAP, TRAILING_COMMAS, as_strict, blank, search
from mcplumb_installer.files.syntax.lines import BOM, line_number, line_start, skip

_SCANNER = json.JSONDecoder(object_hook=len)  # It only finds where a value ends, so it keeps no objects.


def leniencies(text: str) -> dict[str, int]:
    """The first line with a "comment" and the first with a "trailing comma", for those that the text has."""
    with suppress(json.JSONDecodeError):
        json.loads(text.removeprefix(BOM), object_hook=len)  # Keeping no objects takes a third of the time.
        return {}
    found = {
        "comment": search(COMMENTS, text),
        "trailing comma": search(TRAILING_COMMAS, blank(COMMENTS, text)),
    }
    return {name: line_number(text, at) for name, at in found.items() if at is not None}


def trail_to(text: str, keys: Keys) -> list[Brackets]:
    """The top-level object and each collection on the way to the last key, as far as they exist."""
    start = skip(GAP, text, line_start(text, 0))
    if start == len(text):
        return []
    try:
        return scan(text, text, start, keys)
    except json.JSONDecodeError:
        return scan(text, as_strict(text), start, keys)


def scan(text: str, strict: str, opening: int, keys: Keys) -> list[Brackets]:
    """Read one collection's items, entering the one on the path and passing over the others at C speed."""
    items: list[Item] = []
    inner: list[Brackets] = []
    at = skip(GAP, text, opening + 1)
    while text[at] not in "]}":
        start, key = at, len(items)
        if text[opening] == "{":
            key, at = _SCANNER.raw_decode(strict, at)
            colon = skip(GAP, text, at)
            at = skip(GAP, text, colon + 1)
        if key == keys[0] and keys[1:] and text[at] in "[{":
            inner = scan(text, strict, at, keys[1:])
            end = inner[0].close + 1
        else:
            if key == keys[0]:
                inner = []  # Of a name that is there twice, the last counts.
            _, end = _SCANNER.raw_decode(strict, at)
        after = skip(GAP, text, end)
        comma = after if text[after] == "," else None
        items.append(Item((key,), start, at, end, comma))
        at = after if comma is None else skip(GAP, text, comma + 1)
    return [Brackets(opening, at, items), *inner]


def find(parent: Brackets, key: str | int) -> Item | None:
    """A collection's item with this key. Of several, the last counts."""
    return next((item for item in reversed(parent.items) if item.keys == (key,)), None)


def locate(text: str, keys: Keys) -> tuple[Brackets, Item] | None:
    """The item at a path and the collection that holds it, if it is there."""
    trail = trail_to(text, keys)
    if len(trail) != len(keys):
        return None
    item = find(trail[-1], keys[-1])
    return (trail[-1], item) if item else None
