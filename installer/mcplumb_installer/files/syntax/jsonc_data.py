"""Read JSON, with or without comments and trailing commas, as data.

The standard library's C scanner does all the reading. Where it objects, comments and trailing commas are
overwritten with spaces, which moves no position, and it reads that instead.
"""

import json
import re
import sys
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


class StrictData(dict[str, Any]):
    """The data of a text with no comment and no trailing comma, which need not be read again to look for one."""


def parse(text: str) -> dict[str, Any]:
    """The data in a text, `{}` if it has none. Raises `BadSyntax`."""
    text = text.removeprefix(BOM)
    start = skip(GAP, text, 0)
    if start == len(text):
        return {}
    try:
        data, is_strict = _decode(text)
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
    return StrictData(data) if is_strict else data


def _decode(text: str) -> tuple[Any, bool]:
    """The data, and whether the text was strict JSON."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    decoder = json.JSONDecoder(parse_float=spelled_float, parse_constant=refuse)
    try:
        return decoder.decode(text), True
    except json.JSONDecodeError:
        return decoder.decode(as_strict(text)), False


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
