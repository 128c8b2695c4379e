"""Read JSON, with or without comments and trailing commas: its data, and where each member stands.

The standard library's C scanner does all the reading. Where it objects, comments and trailing commas are
overwritten with spaces, which moves no position, and it reads that instead.
"""

import json
import re
import sys
from contextlib import suppress
from typing import Any, NoReturn

from mcplumb_installer.files.syntax import Keys, faults
from mcplumb_installer.files.syntax.brackets import Brackets, Item
from mcplumb_installer.files.syntax.data import spelled_float
from mcplumb_installer.files.syntax.lines import BOM, line_number, skip

# The closing quote is optional so that a broken string is passed once, not retried from each quote in it.
STRING = r'"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"?'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*")

# In each, the group is what is looked for, and the rest passes over what could be mistaken for it.
_COMMENTS = rf"{STRING}|({_COMMENT})|/\*[\s\S]*"
_TRAILING_COMMAS = rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])"

_BRACKETS = rf"{_COMMENTS}|[][{{}}]"
_SCANNER = json.JSONDecoder(object_hook=len)  # It only finds where a value ends, so it keeps no objects.

_MISPLACED = {"'": "single quotes; use double ones", ",": "a comma too many", "#": "comments start with //"}


def read(text: str) -> dict[str, Any]:
    text = text.removeprefix(BOM)
    start = skip(_GAP, text, 0)
    if start == len(text):
        return {}
    try:
        data = _decode(text)
    except json.JSONDecodeError as error:
        raise faults.bad_syntax(text, *_diagnose(error)) from None
    except ValueError:
        raise faults.bad_syntax(text, *_diagnose_number(text)) from None
    except RecursionError:
        raise faults.too_deep(text, _BRACKETS) from None
    if not isinstance(data, dict):
        raise faults.bad_syntax(text, start, faults.NOT_A_MAPPING)
    if faults.is_too_deep(data):
        raise faults.too_deep(text, _BRACKETS)
    return data


def leniencies(text: str) -> dict[str, int]:
    """The first line with a "comment" and the first with a "trailing comma", for those that the text has."""
    with suppress(json.JSONDecodeError):
        json.loads(text.removeprefix(BOM), object_hook=len)  # Keeping no objects takes a third of the time.
        return {}
    found = {
        "comment": _search(_COMMENTS, text),
        "trailing comma": _search(_TRAILING_COMMAS, _blank(_COMMENTS, text)),
    }
    return {name: line_number(text, at) for name, at in found.items() if at is not None}


def _decode(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    decoder = json.JSONDecoder(parse_float=spelled_float, parse_constant=refuse)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        return decoder.decode(as_strict(text))


def as_strict(text: str) -> str:
    return _blank(_TRAILING_COMMAS, _blank(_COMMENTS, text))


def _blank(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: " " * len(match[1]) if match[1] else match[0], text)


def _search(pattern: str, text: str) -> int | None:
    return next((match.start() for match in re.finditer(pattern, text) if match[1]), None)


def _diagnose(error: json.JSONDecodeError) -> tuple[int, str]:
    """Where the fault lies, and what it is in plain words."""
    text, at = error.doc, error.pos
    found, previous_end = text[at : at + 1], len(text[:at].rstrip())
    if "escape" in error.msg:
        return at, faults.BACKSLASH
    if error.msg.startswith("Unterminated") or found in ("\r", "\n"):
        return at, faults.OPEN_STRING
    if "control character" in error.msg:
        return at, faults.CONTROL_CHARACTER
    if not found:
        return previous_end, "the file ends before its brackets are closed"
    if cause := faults.stray_character(text, at):
        return at, cause
    if text.startswith("/*", at):
        return at, "a comment is never closed"
    if found in _MISPLACED:
        return at, _MISPLACED[found]
    if error.msg == "Extra data":
        return at, "text after the end of the document; an outer { may be missing, or a } too many"
    if "','" in error.msg and found in "]}":
        return at, "a closing bracket does not match the opening one"
    if "','" in error.msg:
        return previous_end, "missing comma"
    if "':'" in error.msg:
        return previous_end, "missing colon after a name"
    if "property name" in error.msg:
        return at, "expected a name in double quotes"
    return at, "expected a value; text needs double quotes"


def _diagnose_number(text: str) -> tuple[int, str]:
    """The scanner gives no position for a number that it found but could not convert."""
    unreadable = rf"{STRING}|(NaN|Infinity|\d{{{sys.get_int_max_str_digits() + 1}}})|\d+"
    at = _search(unreadable, as_strict(text)) or 0
    return at, faults.LONG_NUMBER if text[at].isdigit() else "NaN and Infinity are not JSON"


# Locating


def trail_to(text: str, keys: Keys) -> list[Brackets]:
    """The top-level object and each collection on the way to the last key, as far as they exist."""
    start = skip(_GAP, text, int(text.startswith(BOM)))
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
    at = skip(_GAP, text, opening + 1)
    while text[at] not in "]}":
        start, key = at, len(items)
        if text[opening] == "{":
            key, at = _SCANNER.raw_decode(strict, at)
            at = skip(_GAP, text, skip(_GAP, text, at) + 1)
        if key == keys[0]:
            inner = scan(text, strict, at, keys[1:]) if keys[1:] and text[at] in "[{" else []
        end = inner[0].close + 1 if key == keys[0] and inner else _SCANNER.raw_decode(strict, at)[1]
        after = skip(_GAP, text, end)
        comma = after if text[after] == "," else None
        items.append(Item((key,), start, at, end, comma))
        at = after if comma is None else skip(_GAP, text, comma + 1)
    return [Brackets(opening, at, items), *inner]


def find(parent: Brackets, key: str | int) -> Item | None:
    return next((item for item in reversed(parent.items) if item.keys == (key,)), None)


def locate(text: str, keys: Keys) -> tuple[Brackets, Item] | None:
    trail = trail_to(text, keys)
    item = find(trail[-1], keys[-1]) if len(trail) == len(keys) else None
    return (trail[-1], item) if item else None
