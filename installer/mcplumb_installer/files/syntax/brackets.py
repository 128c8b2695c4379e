"""Adding to and removing from items between brackets: JSON, YAML's flow style and TOML's inline tables."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mcplumb_installer.files.syntax import Keys
from mcplumb_installer.files.syntax.lines import (
    BREAK,
    begins_line,
    cut,
    ends_line,
    indent_at,
    line_end,
    previous_line_end,
    skip,
    splice,
)

# Only ever tried between items, where the other syntaxes' comments cannot occur.
_COMMENTS_BESIDE = re.compile(r"(?:[ \t]*(?:/\*.*?\*/|(?://|#)[^\r\n]*))*", re.DOTALL)


class Item(NamedTuple):
    """The positions of one member or list item: its start, its value's start, its end and any comma after it."""

    keys: Keys  # One key or index, or the parts of a dotted TOML key.
    start: int
    value: int
    end: int
    comma: int | None


class Brackets(NamedTuple):
    """The positions of a collection's two brackets, and its items."""

    open: int
    close: int
    items: list[Item]


class Style(NamedTuple):
    """The habits of layout that new text follows."""

    spread: bool = False  # Whether empty brackets open up to give their first item its own line.
    unit: str = "  "  # One level of indentation.
    space: str = " "  # After a colon or a comma.
    last_comma: str = ""  # After the last item of a spread collection.


def is_spread(text: str, brackets: Brackets) -> bool:
    """Whether the closing bracket stands below the last item."""
    return ends_line(text, _after_last_item(text, brackets))


def append(text: str, brackets: Brackets, style: Style, render: Callable[[str | None], str]) -> str:
    """Add an item, which `render` writes given its line's indent, or None if it shares a line."""
    if not brackets.items:
        return _add_first(text, brackets, style, render)
    last = brackets.items[-1]
    at = _after_last_item(text, brackets)
    if ends_line(text, at):
        on_opening_line = line_end(text, brackets.open) > last.start
        indent = indent_at(text, brackets.close) + style.unit if on_opening_line else indent_at(text, last.start)
        at, new = line_end(text, at), "\n" + indent + render(indent)
    else:
        new = style.space + render(None)
    if last.comma is None and at == last.end:
        return splice(text, at, at, "," + new)  # The usual case, with one copy of a large file and not two.
    if last.comma is None:
        return splice(splice(text, at, at, new), last.end, last.end, ",")
    return splice(text, at, at, new + ",")


def remove(text: str, brackets: Brackets, item: Item) -> str:
    """Remove an item and one comma. Comments around it stay."""
    if len(brackets.items) == 1 and (inside := _closed_up(text, brackets)) is not None:
        return text[: brackets.open + 1] + inside + text[brackets.close :]
    if item.comma is not None:
        text = splice(text, item.comma, item.comma + 1)
    is_followed = item is not brackets.items[-1] and _has_item_beside(text, item.end)
    if begins_line(text, item.start) or is_followed:
        text = cut(text, item.start, item.end)
    else:
        text = splice(text, len(text[: item.start].rstrip(" \t")), item.end)
    # The last item has no comma of its own, so the one before it goes.
    if item.comma is None and len(brackets.items) > 1 and (comma := brackets.items[-2].comma):
        text = splice(text, comma, comma + 1)
    return text


def _has_item_beside(text: str, at: int) -> bool:
    """Between two items: whether nothing but spaces stands before the next."""
    return not ends_line(text, at) and skip(_COMMENTS_BESIDE, text, at) == at


def _without(brackets: Brackets, item: Item) -> Brackets:
    """After `remove`: the items that are left. Only those before the removed one are still where they say."""
    items = [other for other in brackets.items if other is not item]
    if items and item.comma is None:
        items[-1] = items[-1]._replace(comma=None)
    return brackets._replace(items=items)


def update_each(
    text: str, brackets: Brackets, changes: Mapping[str | int, Any], replace: Callable[[str, Item, Any], str]
) -> str:
    """Replace or remove items, from the last to the first, so that no position has to be found again."""
    for index in reversed(range(len(brackets.items))):
        item = brackets.items[index]
        if not item.keys or item.keys[0] not in changes:
            continue
        value = changes[item.keys[0]]
        if value is None:
            text = remove(text, brackets, item)
            brackets = _without(brackets, item)
        else:
            text = replace(text, item, value)
    return text


def _after_last_item(text: str, brackets: Brackets) -> int:
    last = brackets.items[-1]
    return skip(_COMMENTS_BESIDE, text, last.end if last.comma is None else last.comma + 1)


def _add_first(text: str, brackets: Brackets, style: Style, render: Callable[[str | None], str]) -> str:
    at = brackets.open + 1
    inside, outer = text[at : brackets.close], indent_at(text, brackets.open)
    indent = outer + style.unit
    line = "\n" + indent + render(indent) + style.last_comma
    if _has_room(inside):
        at = previous_line_end(text, brackets.close)
        return splice(text, at, at, line)
    if not style.spread:
        return splice(text, at, at, render(None))
    return splice(text, at, at, line + "\n" + outer)


def _closed_up(text: str, brackets: Brackets) -> str | None:
    """What lay between the brackets before their only item, if they are as `_add_first` opens them up."""
    (item,) = brackets.items
    if item.comma not in (None, item.end):
        return None
    below = BREAK.match(text, item.end if item.comma is None else item.comma + 1)
    if not below or not begins_line(text, item.start) or previous_line_end(text, item.start) != brackets.open + 1:
        return None
    inside = text[below.end() : brackets.close].removeprefix(indent_at(text, brackets.open))
    return None if _has_room(inside) else inside


def _has_room(inside: str) -> bool:
    """Whether the closing bracket begins a line."""
    return inside.rstrip(" \t").endswith(("\r", "\n"))
