"""Change a list of scalars item by item, so that the items that stay keep their lines and comments."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from mcplumb_installer.files.syntax.brackets import Brackets, Item, Style, append, update_each
from mcplumb_installer.files.syntax.data import is_flat_list
from mcplumb_installer.files.syntax.lines import begins_line, indent_at, splice


class Difference(NamedTuple):
    """What turns one list into another. Items are either removed or inserted, and after all that are replaced."""

    replaced: dict[int, Any]
    at: int
    removed: int  # How many, from `at` on.
    inserted: Sequence[Any]  # Before the item at `at`.


def difference(old: Any, new: Any) -> Difference | None:
    """None unless both are lists of scalars, and so alike that the layout of the one suits the other."""
    if not (old and new and is_flat_list(old) and is_flat_list(new)):
        return None
    # By their spelling, since to Python 1, 1.0 and True are equal.
    was, will_be = list(map(repr, old)), list(map(repr, new))
    shorter = min(len(old), len(new))
    head = _shared_start(was, will_be)
    tail = _shared_start(was[head:][::-1], will_be[head:][::-1])
    at = shorter - tail
    replaced = {index: new[index] for index in range(at) if was[index] != will_be[index]}
    kept = shorter - len(replaced)
    if len(old) != len(new) and 2 * kept < len(new):
        return None
    return Difference(replaced, at, len(old) - shorter, new[at : len(new) - tail])


def revise(text: str, brackets: Brackets, change: Difference, render: Callable[[Any], str], space: str = " ") -> str:
    """Make the change in a list between brackets."""

    def replace(text: str, item: Item, spelling: str) -> str:
        return splice(text, item.value, item.end, spelling)

    if change.inserted:
        text = _insert(text, brackets, change.at, list(map(render, change.inserted)), space)
    spellings: dict[str | int, str | None] = {index: render(value) for index, value in change.replaced.items()}
    spellings |= dict.fromkeys(range(change.at, change.at + change.removed))
    return update_each(text, brackets, spellings, replace)


def _insert(text: str, brackets: Brackets, at: int, spellings: list[str], space: str) -> str:
    def separator(indent: str | None) -> str:
        return f",{space}" if indent is None else f",\n{indent}"

    if at:
        before = brackets._replace(items=brackets.items[:at])
        return append(text, before, Style(space=space), lambda indent: separator(indent).join(spellings))
    start = brackets.items[0].start
    indent = indent_at(text, start) if begins_line(text, start) else None
    return splice(text, start, start, separator(indent).join([*spellings, ""]))


def _shared_start(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
