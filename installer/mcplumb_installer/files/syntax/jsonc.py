"""Edit JSON, with or without comments and trailing commas, in the style of the text around the change.

`Syntax` says what the public functions do.
"""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from mcplumb_installer.errors import Error
from mcplumb_installer.files.syntax import Excerpt, Keys, lists
from mcplumb_installer.files.syntax.brackets import Brackets, Item, Style, append, is_spread, remove, update_each
from mcplumb_installer.files.syntax.data import (
    SHORT_LIST,
    check_new_key,
    is_collection,
    is_flat_list,
    members,
    nest,
    no_place_for,
)
from mcplumb_installer.files.syntax.jsonc_data import STRING, as_strict
from mcplumb_installer.files.syntax.jsonc_data import parse as parse
from mcplumb_installer.files.syntax.jsonc_tree import find, locate, scan, trail_to
from mcplumb_installer.files.syntax.lines import BREAK, add_at_bottom, indent_at, line_break, skip, splice


class _Verbatim:
    """A value as it was typed, after this colon and any comments around that, on a line that had this indent."""

    def __init__(self, colon: str, text: str, indent: str) -> None:
        self.colon, self.text, self.indent = colon, text, indent

    def moved(self, part: str, indent: str | None) -> str:
        """Its colon or its text, for a line with another indent."""
        new_indent = self.indent if indent is None else indent
        first, *rest = BREAK.split(part)
        rest = [new_indent + line.removeprefix(self.indent) if line else "" for line in rest]
        return "\n".join([first, *rest])


def put(text: str, keys: Keys, value: Any) -> str:
    trail = trail_to(text, keys)
    if not trail:
        return add_at_bottom(text, _render(nest(keys, value), Style(), ""))
    parent, key, missing = trail[-1], keys[len(trail) - 1], keys[len(trail) :]
    style, value = _style(text, trail), nest(missing, value)
    if old := find(parent, key):
        if missing and not text.startswith("null", old.value):
            raise no_place_for(missing[0])
        return _replace(style, text, old, value)
    check_new_key(key, in_list=text[parent.open] == "[", length=len(parent.items))
    return append(text, parent, style, lambda indent: _render_item(key, value, style, indent))


def extend(text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
    def render(indent: str | None) -> str:
        separator = f",{style.space}" if indent is None else f",\n{indent}"
        return separator.join(_render_item(key, value, style, indent) for key, value in new.items())

    trail = trail_to(text, (*keys, next(iter(new))))
    style = _style(text, trail)
    return append(text, trail[-1], style, render)


def update(text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
    trail = trail_to(text, (*keys, next(iter(changes))))
    return update_each(text, trail[-1], changes, partial(_replace, _style(text, trail)))


def excerpts(text: str, keys: Keys) -> Mapping[str | int, Excerpt]:
    trail = trail_to(text, (*keys, ""))
    opening = "{" + line_break(text)
    name = f'"_":{_style(text, trail).space}'
    return {
        item.keys[0]: Excerpt(item.value, item.end, opening + indent_at(text, item.start) + name, "}", ("_",))
        for item in trail[-1].items
    }


def drop(text: str, keys: Keys) -> str:
    # A name may be there more than once, and removing only the last would bring the one before it to life.
    while found := locate(text, keys):
        parent, item = found
        text = remove(text, parent, item)
        namesakes = [other for other in parent.items if other.keys == item.keys]
        if len(namesakes) == 1:
            break
    return text


def move(text: str, source: Keys, target: Keys) -> str:
    """Move a member, with the comments and number spelling inside it."""
    found = locate(text, source)
    if not found:
        raise Error(f"cannot move {source[-1]!r}: it is not there")
    _, item = found
    colon = text[skip(re.compile(STRING), text, item.start) : item.value]
    value = _Verbatim(colon, text[item.value : item.end], indent_at(text, item.start))
    return put(drop(text, source), target, value)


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
        part = text[old.value : old.end]
        strict = as_strict(part)
        if change := lists.difference(json.loads(strict), value):
            (brackets,) = scan(part, strict, 0, (0,))
            part = lists.revise(part, brackets, change, partial(_render, style=style, indent=None), style.space)
            return "".join((text[: old.value], part, text[old.end :]))
    indent = indent_at(text, old.start) if style.spread else None
    return splice(text, old.value, old.end, _render(value, style, indent))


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
