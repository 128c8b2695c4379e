"""JSON, with or without comments and trailing commas.

The standard library's C scanner does all the reading. Where it objects, comments and trailing commas are
overwritten with spaces, which moves no position, and it reads that instead.
"""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from mcplumb_installer.errors import Error
from mcplumb_installer.syntax import Keys, faults
from mcplumb_installer.syntax.brackets import Brackets, Item, Style, append, is_spread, remove, update_each
from mcplumb_installer.syntax.data import (
    SHORT_LIST,
    check_new_key,
    is_collection,
    is_flat_list,
    members,
    nest,
    no_place_for,
    spelled_float,
)
from mcplumb_installer.syntax.lines import BOM, BREAK, add_at_bottom, indent_at, line_number, skip, splice

# The closing quote is optional so that a broken string is passed once, not retried from each quote in it.
_STRING = r'"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"?'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*")

# In each, the group is what is looked for, and the rest passes over what could be mistaken for it.
_COMMENTS = rf"{_STRING}|({_COMMENT})|/\*[\s\S]*"
_TRAILING_COMMAS = rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])"

_BRACKETS = rf"{_COMMENTS}|[][{{}}]"
_SCANNER = json.JSONDecoder(object_hook=len)  # It only finds where a value ends, so it keeps no objects.


class _Verbatim:
    """A value as it was typed, after this colon and any comments around that, on a line that had this indent."""

    def __init__(self, colon: str, text: str, indent: str) -> None:
        self.colon, self.text, self.indent = colon, text, indent

    def moved(self, part: str, indent: str | None) -> str:
        first, *rest = BREAK.split(part)
        new_indent = self.indent if indent is None else indent
        return "\n".join([first, *(line and new_indent + line.removeprefix(self.indent) for line in rest)])


def parse(text: str) -> dict[str, Any]:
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


def put(text: str, keys: Keys, value: Any) -> str:
    trail = _trail(text, keys)
    if not trail:
        return add_at_bottom(text, _render(nest(keys, value), Style(), ""))
    parent, key, missing = trail[-1], keys[len(trail) - 1], keys[len(trail) :]
    style, value = _style(text, trail), nest(missing, value)
    if old := _find(parent, key):
        if missing and not text.startswith("null", old.value):
            raise no_place_for(missing[0])
        return _replace(style, text, old, value)
    check_new_key(key, in_list=text[parent.open] == "[", length=len(parent.items))
    return append(text, parent, style, lambda indent: _render_item(key, value, style, indent))


def extend(text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
    def render(indent: str | None) -> str:
        separator = f",{style.space}" if indent is None else f",\n{indent}"
        return separator.join(_render_item(key, value, style, indent) for key, value in new.items())

    trail = _trail(text, (*keys, next(iter(new))))
    style = _style(text, trail)
    return append(text, trail[-1], style, render)


def update(text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
    trail = _trail(text, (*keys, next(iter(changes))))
    return update_each(text, trail[-1], changes, partial(_replace, _style(text, trail)))


def drop(text: str, keys: Keys) -> str:
    # A name may be there more than once, and removing only the last would bring the one before it to life.
    while found := _locate(text, keys):
        text = remove(text, *found)
        if isinstance(keys[-1], int) or sum(item.keys == keys[-1:] for item in found[0].items) == 1:
            break
    return text


def move(text: str, source: Keys, target: Keys) -> str:
    """Move a member, with the comments and number spelling inside it."""
    found = _locate(text, source)
    if not found:
        raise Error(f"cannot move {source[-1]!r}: it is not there")
    _, item = found
    colon = text[skip(re.compile(_STRING), text, item.start) : item.value]
    value = _Verbatim(colon, text[item.value : item.end], indent_at(text, item.start))
    return put(drop(text, source), target, value)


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


# Reading


def _decode(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    decoder = json.JSONDecoder(parse_float=spelled_float, parse_constant=refuse)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        return decoder.decode(_strict(text))


def _strict(text: str) -> str:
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
    if found in "',#":
        return at, {"'": "single quotes; use double ones", ",": "a comma too many", "#": "comments start with //"}[
            found
        ]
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
    unreadable = rf"{_STRING}|(NaN|Infinity|\d{{{sys.get_int_max_str_digits() + 1}}})|\d+"
    at = _search(unreadable, _strict(text)) or 0
    return at, faults.LONG_NUMBER if text[at].isdigit() else "NaN and Infinity are not JSON"


# Locating


def _trail(text: str, keys: Keys) -> list[Brackets]:
    """The top-level object and each collection on the way to the last key, as far as they exist."""
    start = skip(_GAP, text, int(text.startswith(BOM)))
    if start == len(text):
        return []
    try:
        return _scan(text, text, start, keys)
    except json.JSONDecodeError:
        return _scan(text, _strict(text), start, keys)


def _scan(text: str, strict: str, opening: int, keys: Keys) -> list[Brackets]:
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
            inner = _scan(text, strict, at, keys[1:]) if keys[1:] and text[at] in "[{" else []
        end = inner[0].close + 1 if key == keys[0] and inner else _SCANNER.raw_decode(strict, at)[1]
        after = skip(_GAP, text, end)
        comma = after if text[after] == "," else None
        items.append(Item((key,), start, at, end, comma))
        at = after if comma is None else skip(_GAP, text, comma + 1)
    return [Brackets(opening, at, items), *inner]


def _find(parent: Brackets, key: str | int) -> Item | None:
    return next((item for item in reversed(parent.items) if item.keys == (key,)), None)


def _locate(text: str, keys: Keys) -> tuple[Brackets, Item] | None:
    trail = _trail(text, keys)
    item = _find(trail[-1], keys[-1]) if len(trail) == len(keys) else None
    return (trail[-1], item) if item else None


# Writing


def _style(text: str, trail: list[Brackets]) -> Style:
    """The habits of the innermost collection that has items to show them."""
    filled = [brackets for brackets in trail if brackets.items]
    if not filled:
        return Style(spread=True)
    model = filled[-1]
    last, spread = model.items[-1], is_spread(text, model)
    outer, inner = indent_at(text, model.open), indent_at(text, last.start)
    top = trail[0].items[0]
    return Style(
        spread=spread,
        unit=inner.removeprefix(outer) or indent_at(text, top.start) or "  ",
        space="" if text[top.value - 1] == ":" else " ",
        last_comma="," if spread and last.comma else "",
    )


def _replace(style: Style, text: str, old: Item, value: Any) -> str:
    if text[old.value] == "[" and is_flat_list(value):
        # A list that keeps its length, as arguments do when a version changes, keeps its layout and comments.
        part = text[old.value : old.end]
        strict = _strict(part)
        (brackets,), items = _scan(part, strict, 0, (0,)), json.loads(strict)
        if len(items) == len(value):
            for item, was, new in reversed(list(zip(brackets.items, items, value, strict=True))):
                if repr(was) != repr(new):
                    part = splice(part, item.value, item.end, _render(new, style, None))
            return "".join((text[: old.value], part, text[old.end :]))
    return splice(text, old.value, old.end, _render(value, style, indent_at(text, old.start) if style.spread else None))


def _render(value: Any, style: Style, indent: str | None) -> str:
    """The value for a line with this indent, or all on one line if that is None."""
    if isinstance(value, _Verbatim):
        return value.moved(value.text, indent)
    if not is_collection(value):
        # Only lone surrogates fail to encode, and Python's escape for them is also JSON's.
        return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace").decode()
    brackets = "{}" if isinstance(value, Mapping) else "[]"
    if indent is None or not value:
        items = (_render_item(key, child, style, None) for key, child in members(value))
        return brackets[0] + f",{style.space}".join(items) + brackets[1]
    if is_flat_list(value) and len(line := _render(value, style, None)) <= SHORT_LIST:
        return line
    inner = indent + style.unit
    body = ",\n".join(inner + _render_item(key, child, style, inner) for key, child in members(value))
    return f"{brackets[0]}\n{body}{style.last_comma}\n{indent}{brackets[1]}"


def _render_item(key: str | int, value: Any, style: Style, indent: str | None) -> str:
    colon = value.moved(value.colon, indent) if isinstance(value, _Verbatim) else f":{style.space}"
    name = "" if isinstance(key, int) else _render(key, style, None) + colon
    return name + _render(value, style, indent)
