"""Spell data as YAML that parsers of versions 1.1 and 1.2 read alike."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from mcplumb_installer.files.syntax.data import SHORT_LIST, is_collection, is_flat_list, members

# Text that every parser of either version reads as text: it starts like no number, date or indicator.
_PLAIN = re.compile(r"(?:[^\W\d_]|[/$])(?:[\w./@+=$-]|[ :](?=[\w/]))*")
_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null", "inf", "infinity", "nan"}
# JSON allows these in a string, but YAML forbids them or takes them for line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class Indents(NamedTuple):
    """How far right of their key a mapping's keys stand, and a list's dashes."""

    mapping: int
    dash: int


def render_block(collection: Any, column: int, indents: Indents) -> str:
    """A collection with an item to a line, each starting in this column."""
    items = (render_block_item(key, value, column, indents) for key, value in members(collection))
    return "\n".join(" " * column + item for item in items)


def render_block_item(key: str | int, value: Any, column: int, indents: Indents) -> str:
    """One item of a block, from its dash or its key on."""
    indicator = "-" if isinstance(key, int) else _render_scalar(key) + ":"
    return indicator + render_after_indicator(value, column, indents, in_list=isinstance(key, int))


def render_after_indicator(value: Any, column: int, indents: Indents, *, in_list: bool) -> str:
    """What follows the dash, or the colon, of an item in this column."""
    if not is_collection(value):
        return " " + _render_scalar(value)
    if not value or (is_flat_list(value) and len(render_flow(value)) <= SHORT_LIST):
        return " " + render_flow(value)
    if in_list:
        return " " + render_block(value, column + 2, indents).lstrip(" ")
    step = indents.mapping if isinstance(value, Mapping) else indents.dash
    return "\n" + render_block(value, column + step, indents)


def render_flow(value: Any) -> str:
    """A value on one line, with brackets around any collection."""
    if not is_collection(value):
        return _render_scalar(value, in_flow=True)
    items = ", ".join(render_flow_item(key, child) for key, child in members(value))
    return f"{{{items}}}" if isinstance(value, Mapping) else f"[{items}]"


def render_flow_item(key: str | int, value: Any) -> str:
    """One item between brackets, with its key if it has one."""
    return ("" if isinstance(key, int) else render_flow(key) + ": ") + render_flow(value)


def _render_scalar(value: Any, *, in_flow: bool = False) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        # Between brackets, some 1.1 parsers stop at any colon.
        is_ambiguous = value.lower() in _KEYWORDS or (in_flow and ":" in value)
        if not is_ambiguous:
            return value
    written = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if isinstance(value, float) and "." not in written:
        return written.replace("e", ".0e")  # Without a point, 1.1 reads it as text.
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", written)
