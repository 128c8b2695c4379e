"""Edit YAML 1.2. Keys are read as text, dates stay text, and of a repeated key the last counts.

`Syntax` says what the public functions do.
"""

import re
from collections.abc import Mapping
from typing import Any

from mcplumb_installer.errors import Error
from mcplumb_installer.files.syntax import Excerpt, Keys, lines, lists
from mcplumb_installer.files.syntax.brackets import Brackets, Style, append, remove
from mcplumb_installer.files.syntax.data import check_new_key, is_collection, nest, no_place_for, one_by_one
from mcplumb_installer.files.syntax.lines import skip, splice
from mcplumb_installer.files.syntax.yaml_text import (
    Indents,
    render_after_indicator,
    render_block,
    render_flow,
    render_flow_item,
)
from mcplumb_installer.files.syntax.yaml_tree import Node, read

_WHITESPACE = re.compile(r"[ \t\r\n]*")
_ANCHOR_AND_TAG = re.compile(r"(?:\s+[&!]\S*)*")

_BY_HAND = "Make this change by hand."


def parse(text: str) -> dict[str, Any]:
    return read(text).data or {}


def put(text: str, keys: Keys, value: Any) -> str:
    root = read(text)
    indents = _indents(text, root)
    if root.data is None:
        block = render_block(nest(keys, value), 0, indents)
        return lines.add_at_bottom(text[: root.start], block) + text[root.start :]
    trail = _trail(root, keys)
    parent, key, missing = trail[-1], keys[len(trail) - 1], keys[len(trail) :]
    value = nest(missing, value)
    if found := _find(parent, key):
        if missing and parent.children[found[-1]].data is not None:
            raise no_place_for(missing[0])
        return _replace(text, parent, found[-1], value, indents)
    check_new_key(key, in_list=isinstance(parent.data, list), length=len(parent.items))
    if parent.flow and len(trail) > 1 and _stands_for_empty_block(text, trail[-2], parent):
        return _replace(text, trail[-2], trail[-2].children.index(parent), nest((key,), value), indents)
    return _append(text, parent, {key: value}, indents)


def extend(text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
    root = read(text)
    return _append(text, _trail(root, (*keys, next(iter(new))))[-1], new, _indents(text, root))


def update(text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
    root = read(text)
    trail, indents = _trail(root, (*keys, next(iter(changes)))), _indents(text, root)
    parent = trail[-1]
    if parent.flow or parent.merged_keys:
        return one_by_one(text, keys, changes, put, drop)
    for index, item in reversed(list(enumerate(parent.items))):
        if item.keys and item.keys[0] in changes:
            value = changes[item.keys[0]]
            text = _remove(text, trail, index) if value is None else _replace(text, parent, index, value, indents)
    return text


def excerpts(text: str, keys: Keys) -> Mapping[str | int, Excerpt]:
    root = read(text)
    trail = _trail(root, (*keys, ""))
    parent = trail[-1]
    if parent.flow or parent is root or len(trail) <= len(keys):
        return {}
    tail = lines.line_break(text)
    # The first lines are only there to show how this file indents.
    habits = render_block({"habits": {"list": [[]]}}, 0, _indents(text, root))
    head = f"{habits}\n_:\n".replace("\n", tail)
    found = {}
    members = {item.keys: (item, child) for item, child in zip(parent.items, parent.children, strict=True)}
    for item, child in members.values():
        if item.keys and lines.begins_line(text, item.start) and _stands_alone(child):
            end = _end_of_comments(text, item.end, _column(text, parent))
            key = 0 if isinstance(parent.data, list) else item.keys[0]
            found[item.keys[0]] = Excerpt(lines.line_start(text, item.start), end, head, tail, ("_", key))
    return found


def drop(text: str, keys: Keys) -> str:
    # A key may be there more than once, and removing only the last would bring the one before it to life.
    while (root := read(text)).data:
        trail = _trail(root, keys)
        if len(trail) < len(keys):
            break
        parent = trail[-1]
        if keys[-1] in parent.merged_keys:
            raise Error(f"cannot remove {keys[-1]!r}: it is merged in with <<", _BY_HAND)
        found = _find(parent, keys[-1])
        if found:
            text = _remove(text, trail, found[-1])
        if len(found) < 2:
            break
    return text


# Locating


def _trail(root: Node, keys: Keys) -> list[Node]:
    """The top-level mapping and each collection on the way to the last key, as far as they exist."""
    trail = [root]
    for key in keys[:-1]:
        found = _find(trail[-1], key)
        child = trail[-1].children[found[-1]] if found else None
        if child:
            is_shared = child.is_alias or bool(child.aliased_at)
        else:
            is_shared = key in trail[-1].merged_keys
        if is_shared:
            raise Error(f"cannot edit inside {key!r}: an alias shares it with another place", _BY_HAND)
        if not child or not is_collection(child.data):
            break
        trail.append(child)
    return trail


def _find(parent: Node, key: str | int) -> list[int]:
    """The index of each of a collection's items that has this key."""
    return [index for index, item in enumerate(parent.items) if item.keys == (key,)]


def _brackets(node: Node) -> Brackets:
    if node.opening is None:
        raise Error("cannot edit a mapping that has no braces inside [ ]", _BY_HAND)
    return Brackets(node.opening, node.end - 1, node.items)


def _column(text: str, block: Node) -> int:
    start = block.items[0].start
    return start - lines.line_start(text, start)


def _indents(text: str, root: Node) -> Indents:
    """How the text indents, by its first nested mapping and its first nested list."""
    steps: dict[type, int] = {}
    for node in root.walk():
        for child in node.children:
            if isinstance(node.data, dict) and child.items and not child.flow:
                steps.setdefault(type(child.data), _column(text, child) - _column(text, node))
    mapping = steps.get(dict) or 2
    return Indents(mapping, steps.get(list, mapping))


def _stands_for_empty_block(text: str, holder: Node, node: Node) -> bool:
    """Whether this is `key: {}` or `key: []`, exactly as removing a block's last item leaves it."""
    item = holder.items[holder.children.index(node)]
    return not holder.flow and isinstance(holder.data, dict) and text[item.value : item.end] in (" {}", " []")


def _stands_alone(node: Node) -> bool:
    """Whether it shares nothing with another place, and no line below it can become a part of it."""
    return not any(part.is_alias or part.aliased_at or part.is_block_scalar for part in node.walk())


def _end_of_comments(text: str, at: int, column: int) -> int:
    """The end of this line, or of the comments directly below it that stand to the right of `column`."""
    deeper_comments = re.compile(rf"(?:(?:{lines.BREAK.pattern}) {{{column + 1},}}#[^\r\n]*)*")
    return skip(deeper_comments, text, lines.line_end(text, at))


# Editing


def _append(text: str, parent: Node, added: Mapping[str | int, Any], indents: Indents) -> str:
    if parent.flow:
        items = [render_flow_item(key, value) for key, value in added.items()]

        def render(indent: str | None) -> str:
            separator = ", " if indent is None else f",\n{indent}"
            return separator.join(items)

        return append(text, _brackets(parent), Style(), render)
    column = _column(text, parent)
    new = render_block(added, column, indents)
    edited = lines.add_below(text, _end_of_comments(text, parent.end, column), new)
    if _alters_block_scalar(parent, edited):
        raise Error("cannot add below the block of text that ends the file", "End the file with a line break.")
    return edited


def _replace(text: str, parent: Node, index: int, value: Any, indents: Indents) -> str:
    item, old = parent.items[index], parent.children[index]
    _check_unshared(old)
    in_list = isinstance(parent.data, list)
    if not in_list and text[item.value - 1] != ":":
        raise Error(f"cannot set {item.keys[0]!r}: its key has no colon", _BY_HAND)
    change = lists.difference(old.data, value)
    if change and _stands_alone(old) and None not in old.data:
        if old.flow:
            return lists.revise(text, _brackets(old), change, render_flow)
        if lines.begins_line(text, old.items[0].start):
            return _revise_block(text, old, change, indents)
    if parent.flow:
        return splice(text, item.value, item.end, ("" if in_list else " ") + render_flow(value))
    new = render_after_indicator(value, _column(text, parent), indents, in_list=in_list)
    if new.startswith("\n") and item.end <= lines.line_end(text, item.value):
        # A comment beside the key stays beside it.
        return lines.add_below(splice(text, item.value, item.end), item.value, new[1:])
    return splice(text, item.value, item.end, new)


def _revise_block(text: str, block: Node, change: lists.Difference, indents: Indents) -> str:
    """Change a list that has a dash to a line, from its last item to its first."""
    new_lines = render_block(change.inserted, _column(text, block), indents)
    if new_lines and change.at:
        text = lines.add_below(text, block.items[change.at - 1].end, new_lines)
    elif new_lines:
        top = lines.line_start(text, block.items[0].start)
        text = splice(text, top, top, new_lines + "\n")
    for item in reversed(block.items[change.at : change.at + change.removed]):
        text = lines.cut(text, item.start, item.end)
    for index, value in reversed(change.replaced.items()):
        text = _replace(text, block, index, value, indents)
    return text


def _remove(text: str, trail: list[Node], index: int) -> str:
    parent = trail[-1]
    item = parent.items[index]
    _check_unshared(parent.children[index])
    if parent.flow:
        return remove(text, _brackets(parent), item)
    if len(parent.items) == 1 and len(trail) > 1:
        return _empty(text, trail[-2], parent)
    if len(parent.items) == 1 and _needs_content(text, parent):
        return splice(text, item.start, item.end, "{}")
    if not lines.begins_line(text, item.start):
        # The next item moves up beside the dash.
        return splice(text, item.start, skip(_WHITESPACE, text, item.end))
    edited = lines.cut(text, item.start, item.end)
    if index == 0 or not _alters_block_scalar(parent.children[index - 1], edited):
        return edited
    if lines.line_end(text, item.end) == len(text):
        return text[: lines.line_start(text, item.start)]
    raise Error(f"cannot remove {item.keys[0]!r}: the lines below it would join the block of text above", _BY_HAND)


def _needs_content(text: str, root: Node) -> bool:
    """A document may be empty, but not under an anchor or a tag, nor before `...` with no `---`."""
    markers = re.findall(r"^\ufeff?(---|\.\.\.)(?!\S)", text, re.MULTILINE)
    return root.start < root.items[0].start or markers[:1] == ["..."]


def _empty(text: str, holder: Node, block: Node) -> str:
    """Remove a block's only item. With nothing in its place, the block would read as null."""
    (item,) = block.items
    empty = render_flow(type(block.data)())
    if not lines.begins_line(text, item.start):
        return splice(text, item.start, item.end, empty)
    text = lines.cut(text, item.start, item.end)
    at = holder.items[holder.children.index(block)].value
    if block.start < item.start:
        at = skip(_ANCHOR_AND_TAG, text[: item.start], max(at, block.start - 1))
    return splice(text, at, at, " " + empty)


def _alters_block_scalar(above: Node, edited: str) -> bool:
    """A block scalar has no closing mark, so it takes in the breaks and indented comments that come to follow it."""
    *_, last = above.walk()
    if not last.is_block_scalar:
        return False
    return any(node.start == last.start and node.data != last.data for node in read(edited).walk())


def _check_unshared(doomed: Node) -> None:
    if any(at >= doomed.end for node in doomed.walk() for at in node.aliased_at):
        raise Error("cannot change a value whose anchor is used by an alias further down", _BY_HAND)
