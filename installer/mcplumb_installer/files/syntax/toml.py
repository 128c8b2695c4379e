"""Edit TOML by splicing its statements. Lists are values like any other here: a path does not lead into one.

`Syntax` says what the public functions do.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any

import tomli_w

from mcplumb_installer.errors import Error
from mcplumb_installer.files.syntax import Excerpt, Keys, lines, lists
from mcplumb_installer.files.syntax.brackets import Item, Style, append, remove
from mcplumb_installer.files.syntax.data import SHORT_LIST, is_collection, is_flat_list, nest, no_place_for, one_by_one
from mcplumb_installer.files.syntax.lines import BOM, skip, splice
from mcplumb_installer.files.syntax.toml_tree import (
    Statement,
    array,
    inline_table,
    read,
    runs_of,
    statements_of,
    within,
)

_BLANK_LINE_BELOW = re.compile(r"\r?\n(?=\r?\n[ \t]*\S)")
_COMMENTS_BELOW = re.compile(r"(?:\r?\n[ \t]*#[^\r\n]*)*")


def parse(text: str) -> dict[str, Any]:
    return read(text)


def put(text: str, keys: Keys, value: Any) -> str:
    statements = statements_of(text, keys)
    for statement in statements:
        if statement.pair and within(keys, statement.path):
            return _put_inline(text, statement.pair, keys[len(statement.path) :], value)
    runs = runs_of(statements, keys)
    if not runs:
        return _add(text, statements, keys, value)
    return _replace(text, runs, keys, value)


def extend(text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
    statements = statements_of(text, keys)
    is_inline = any(statement.pair and within(keys, statement.path) for statement in statements)
    if not is_inline and all(isinstance(value, Mapping) for value in new.values()):
        return _add_tables(text, statements, keys, new)
    for key, value in new.items():
        text = put(text, (*keys, key), value)
    return text


def update(text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
    rest = dict(changes)
    # From the last to the first, so that no position has to be found again.
    for name, stretch in reversed(_whole_members(statements_of(text, keys), keys).items()):
        if name in rest and rest[name] is None:
            del rest[name]
            text = _cut_runs(text, [stretch])
        elif isinstance(rest.get(name), Mapping):
            text = _replace(text, [stretch], (*keys, name), rest.pop(name))
    return one_by_one(text, keys, rest, put, drop)


def excerpts(text: str, keys: Keys) -> Mapping[str | int, Excerpt]:
    statements = statements_of(text, keys)
    followers = {statement.start: follower for statement, follower in pairwise(statements)}
    head = lines.line_break(text)
    found = {}
    for name, stretch in _whole_members(statements, keys).items():
        end, tail = len(text), ""
        # Whether a comment belongs to this table depends on the header below it.
        if header := followers.get(stretch[-1].start):
            end = lines.line_start(text, header.start)
            tail = text[end : header.end]
        found[name] = Excerpt(lines.line_start(text, stretch[0].start), end, head, tail, (*keys, name))
    return found


def drop(text: str, keys: Keys) -> str:
    statements = statements_of(text, keys)
    for statement in statements:
        if statement.pair and within(keys[:-1], statement.path):
            return _drop_inline(text, statement.pair, keys[len(statement.path) :])
    return _cut_runs(text, runs_of(statements, keys))


def _whole_members(statements: list[Statement], keys: Keys) -> dict[str | int, list[Statement]]:
    """The members that are one stretch of tables under a header of their own, as nearly all are."""

    def member(statement: Statement) -> Keys:
        return statement.table[: len(keys) + 1]

    stretches = [(path, list(stretch)) for path, stretch in groupby(statements, member)]
    count = Counter(path for path, _ in stretches)
    whole = {}
    for path, stretch in stretches:
        is_a_member = len(path) > len(keys) and path[:-1] == keys
        has_its_own_header = stretch[0].table == path
        if is_a_member and has_its_own_header and count[path] == 1:
            whole[path[-1]] = stretch
    return whole


# Editing


def _replace(text: str, runs: list[list[Statement]], keys: Keys, value: Any) -> str:
    first = runs[0][0]
    if first.pair:
        new = _render_pair(keys[len(first.table) :], value)
    elif isinstance(value, Mapping):
        new = _render_table(keys, value, *_indents(text, runs[0])).lstrip()
    else:
        return put(drop(text, keys), keys, value)
    end = first.end if first.pair else lines.line_end(text, runs[0][-1].end)
    return splice(_cut_runs(text, runs[1:]), first.start, end, new)


def _put_inline(text: str, pair: Item, keys: Keys, value: Any) -> str:
    """Set `keys` inside the pair's value, or with no keys, that value itself."""
    if not keys:
        return _replace_value(text, pair, value)
    if text[pair.value] != "{":
        raise no_place_for(keys[0])
    table = inline_table(text, pair.value)
    for item in table.items:
        if within(keys, item.keys):
            return _put_inline(text, item, keys[len(item.keys) :], value)
    text = _drop_inline(text, pair, keys)
    return append(text, inline_table(text, pair.value), Style(), lambda _: _render_pair(keys, value))


def _replace_value(text: str, pair: Item, value: Any) -> str:
    if text[pair.value] == "[":
        old = read("_ = " + text[pair.value : pair.end])["_"]
        if change := lists.difference(old, value):
            return lists.revise(text, array(text, pair.value), change, _render)
    if lines.begins_line(text, pair.start):
        return splice(text, pair.value, pair.end, _render_below(value, lines.indent_at(text, pair.start)))
    return splice(text, pair.value, pair.end, _render(value))


def _drop_inline(text: str, pair: Item, keys: Keys) -> str:
    while text[pair.value] == "{":
        table = inline_table(text, pair.value)
        if holder := next((item for item in table.items if within(keys[:-1], item.keys)), None):
            return _drop_inline(text, holder, keys[len(holder.keys) :])
        # Dotted keys spread one value over several items.
        part = next((item for item in table.items if within(item.keys, keys)), None)
        if not part:
            break
        text = remove(text, table, part)
    return text


def _cut_runs(text: str, runs: list[list[Statement]]) -> str:
    for run in reversed(runs):
        start, end = run[0].start, run[-1].end
        if not run[0].pair:
            end = lines.line_end(text, end)
            above = lines.previous_line_end(text, start)
            # The blank line that sets a table apart goes with it.
            if above < lines.line_start(text, start) and lines.line_start(text, above) == above:
                start = above
            elif not text[:start].removeprefix(BOM).strip(" \t"):
                end = skip(_BLANK_LINE_BELOW, text, end)
        text = lines.cut(text, start, end)
    return text


def _add(text: str, statements: list[Statement], keys: Keys, value: Any) -> str:
    parent = keys[:-1]
    siblings = [statement for statement in statements if within(statement.path, parent)]
    if isinstance(value, Mapping):
        return _add_tables(text, statements, parent, {keys[-1]: value})
    if parent and not siblings:
        return _add_tables(text, statements, parent[:-1], {parent[-1]: nest(keys[-1:], value)})
    # The innermost table with a header holds the pair, under a dotted key if that is not the parent.
    table = max((other.table for other in statements if within(parent, other.table)), key=len, default=())
    section = [statement for statement in statements if statement.table == table]
    new = _render_pair(keys[len(table) :], value)
    if section:
        return lines.add_below(text, section[-1].end, lines.indent_at(text, section[-1].start) + new)
    return lines.add_at_top(text, new) if statements else lines.add_at_bottom(text, new)


def _add_tables(text: str, statements: list[Statement], parent: Keys, tables: Mapping[str | int, Any]) -> str:
    def render(*indents: str) -> str:
        return "\n\n".join(_render_table((*parent, key), table, *indents) for key, table in tables.items())

    sections = [list(section) for _, section in groupby(statements, lambda statement: statement.table)]
    related = [section for section in sections if any(within(other.path, parent) for other in section)]
    if not parent or not related:
        return lines.add_at_bottom(text, render("", ""), gap="\n")
    last = related[-1]
    # A sub-table may be indented further than the sibling that it belongs to.
    model = next((section for section in reversed(related) if len(section[0].table) == len(parent) + 1), last)
    end = lines.line_end(text, last[-1].end)
    below_comments = skip(_COMMENTS_BELOW, text, end)
    # Comments directly below a table are its own, unless a header follows directly: then they are that one's.
    if lines.ends_line(text, skip(lines.BREAK, text, below_comments)):
        end = below_comments
    return lines.add_below(text, end, "\n" + render(*_indents(text, model)))


# Writing


def _indents(text: str, section: list[Statement]) -> tuple[str, str]:
    """The indent of a section's header, and that of its pairs."""
    first_pair = next((statement for statement in section if statement.pair), section[0])
    return lines.indent_at(text, section[0].start), lines.indent_at(text, first_pair.start)


def _render_table(keys: Keys, table: Mapping[str, Any], header_indent: str, indent: str) -> str:
    def sections(keys: Keys, table: Mapping[str, Any]) -> Iterator[str]:
        subtables = {key: value for key, value in table.items() if isinstance(value, Mapping) and value}
        pairs = [_render_line(key, value, indent) for key, value in table.items() if key not in subtables]
        if pairs or not subtables:
            yield "\n".join([f"{header_indent}[{_render_key(keys)}]", *pairs])
        for key, subtable in subtables.items():
            yield from sections((*keys, key), subtable)

    return "\n\n".join(sections(keys, table))


def _render_line(key: str, value: Any, indent: str) -> str:
    return f"{indent}{_render_key((key,))} = {_render_below(value, indent)}"


def _render_below(value: Any, indent: str) -> str:
    """The value for a line with this indent. A long list goes on below it."""
    if is_flat_list(value) and len(_render(value)) > SHORT_LIST:
        items = "".join(f"{indent}    {_render(item)},\n" for item in value)
        return f"[\n{items}{indent}]"
    return _render(value)


def _render_pair(keys: Keys, value: Any) -> str:
    return f"{_render_key(keys)} = {_render(value)}"


def _render_key(keys: Keys) -> str:
    return ".".join(name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _render(name) for name in map(str, keys))


def _render(value: Any) -> str:
    """The value on one line. tomli-w alone would give every item of every list its own."""
    if isinstance(value, Mapping):
        pairs = ", ".join(_render_pair((key,), child) for key, child in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if is_collection(value):
        return f"[{', '.join(map(_render, value))}]"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return repr(value)  # Not str(), which keeps spellings such as 007 that TOML forbids.
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise Error("TOML cannot hold text that is not valid Unicode")
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")
