"""Read JSON, with or without comments and trailing commas, as data.

The standard library's C scanner does all the reading. Where it objects, comments and trailing commas are
overwritten with spaces, which moves no position, and it reads that instead.
"""

import json
import re
import sys
from functools import partial
from typing import Any, NoReturn

from mcplumb_installer.files.syntax import faults
from mcplumb_installer.files.syntax.data import spelled_float
from mcplumb_installer.files.syntax.lines import BOM, skip

# The closing quote is optional so that a broken string is passed once, not retried from each quote in it.
STRING = r'"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"?'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*")

# In each, the group is what is looked for, and the rest passes over what could be mistaken for it.
COMMENTS = rf"{STRING}|({_COMMENT})|/\*[\s\S]*"
TRAILING_COMMAS = rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])"

_BRACKETS = rf"{COMMENTS}|[][{{}}]"

_MISPLACED = {"'": "single quotes; use double ones", ",": "a comma too many", "#": "comments start with //"}


# By an object's `id`: where it starts and ends in a text, and the object, since a freed one's id could be another's.
Spans = dict[int, tuple[int, int, dict[str, Any]]]
_NOTED_LEVELS = 2  # Of objects below the outermost. Deeper ones have no span.


class StrictData(dict[str, Any]):
    """The data of a text with no comment and no trailing comma, which need not be read again to look for one."""

    def __init__(self, data: dict[str, Any], spans: Spans) -> None:
        super().__init__(data)
        self.spans = spans


def parse(text: str) -> dict[str, Any]:
    """The data in a text, `{}` if it has none. Raises `BadSyntax`."""
    if text.startswith(BOM):
        text = text.replace(BOM, " ", 1)  # Which moves no position.
    start = skip(GAP, text, 0)
    if start == len(text):
        return {}
    try:
        data, spans = _decode(text)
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
    return data if spans is None else StrictData(data, spans)


def _decode(text: str) -> tuple[Any, Spans | None]:
    """The data, and if the text is strict JSON its spans."""
    try:
        return _decode_with_spans(text)
    except json.JSONDecodeError:
        return _decoder().decode(as_strict(text)), None


def _decoder() -> json.JSONDecoder:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    return json.JSONDecoder(parse_float=spelled_float, parse_constant=refuse)


def _decode_with_spans(text: str) -> tuple[Any, Spans]:
    """The C scanner says only where a whole value ends, so the library's Python parser walks the top levels."""
    decoder: Any = _decoder()
    scan_whole = decoder.scan_once
    spans: Spans = {}

    def scan(text: str, start: int, level: int = 0) -> tuple[Any, int]:
        is_object = text.startswith("{", start)
        if is_object and level < _NOTED_LEVELS:
            value, end = decoder.parse_object((text, start + 1), True, partial(scan, level=level + 1), None, None)
        else:
            value, end = scan_whole(text, start)
        if is_object and level:
            spans[id(value)] = start, end, value
        return value, end

    decoder.scan_once = scan
    return decoder.decode(text), spans


def as_strict(text: str) -> str:
    """The text with spaces in place of its comments and trailing commas."""
    return blank(TRAILING_COMMAS, blank(COMMENTS, text))


def blank(pattern: str, text: str) -> str:
    """The text with spaces in place of each match of the pattern's group."""
    return re.sub(pattern, lambda match: " " * len(match[1]) if match[1] else match[0], text)


def search(pattern: str, text: str) -> int | None:
    """Where the pattern's group first matches, if it does."""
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
    at = search(unreadable, as_strict(text)) or 0
    return at, faults.LONG_NUMBER if text[at].isdigit() else "NaN and Infinity are not JSON"
