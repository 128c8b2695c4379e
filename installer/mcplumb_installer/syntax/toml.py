"""TOML. `tomllib` reads the data; edits splice the spans of headers and key-value pairs.

Lists are values like any other here: a path does not lead into one.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import tomli_w

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.syntax import Keys, faults, lines
from mcplumb_installer.syntax.brackets import Brackets, Item, Style, append, remove
from mcplumb_installer.syntax.data import (
    SHORT_LIST,
    is_collection,
    is_flat_list,
    nest,
    no_place_for,
    one_by_one,
    spelled_float,
)
from mcplumb_installer.syntax.lines import BOM, skip, splice

# Closing quotes are optional so that a broken string is passed once, not retried from each quote in it.
_LONG_STRING = r'"""(?:[^"\\]+|\\[\s\S]|"(?!""))*"{0,5}' + r"|'''(?:[^']+|'(?!''))*'{0,5}"
_WORD = re.compile(r"""[\w-]+|"(?:[^"\\\n]+|\\.)*"?|'[^'\n]*'?""")
_KEY = re.compile(rf"(?:{_WORD.pattern})(?:[ \t]*\.[ \t]*(?:{_WORD.pattern}))*")
_TOKEN = re.compile(rf"{_LONG_STRING}|{_KEY.pattern}|#[^\r\n]*|[^ \t]")
_GAP = re.compile(r"(?:\s+|#.*)*")
_EQUALS = re.compile(r"[ \t]*=[ \t]*")
_HEADER_OPENING = re.compile(r"\[+[ \t]*")
_BLANK_LINE_BELOW = re.compile(r"\r?\n(?=\r?\n[ \t]*\S)")
_COMMENTS_BELOW = re.compile(r"(?:\r?\n[ \t]*#[^\r\n]*)*")

# What tomllib's messages contain, and the cause in plain words.
_CAUSES = {
    "Unescaped": faults.BACKSLASH,
    "Invalid hex": faults.BACKSLASH,
    "Illegal character '\\n'": faults.OPEN_STRING,
    "invalid character '\\n'": faults.OPEN_STRING,
    "Unterminated": faults.OPEN_STRING,
    "Expected \"'": faults.OPEN_STRING,
    "Illegal character": faults.CONTROL_CHARACTER,
    "invalid character": faults.CONTROL_CHARACTER,
    "Cannot": "a table or key is defined twice",
    "Duplicate": "a key is defined twice",
    "Unclosed array": "missing comma or ] in a list",
    "Unclosed inline": "missing comma or } in an inline table, which must be on one line",
    "Invalid value": "expected a value; text needs quotes",
    "Expected '='": "missing = after a key",
    "Expected ']": "a table's header is not closed, or its name needs quotes",
    "Expected newline": "more text after a value; text needs quotes, and comments start with #",
    "Invalid initial": "expected a key; an inline table must be on one line, with no trailing comma",
    "Invalid statement": "expected a key, a [table] or a # comment",
}


class _Statement(NamedTuple):
    """A header, or a key-value pair under the header of `table`."""

    table: Keys
    pair: Item | None
    start: int
    end: int

    @property
    def path(self) -> Keys:
        return self.table + self.pair.keys if self.pair else self.table


def parse(text: str) -> dict[str, Any]:
    text = text.removeprefix(BOM)
    # Checked beforehand, as tomllib's time and memory grow with the square of a dotted key's length.
    for token in _TOKEN.finditer(text):
        if token[0].count(".") > faults.MAX_DEPTH and len(_parts(token[0])) > faults.MAX_DEPTH:
            raise faults.bad_syntax(text, token.start(), faults.TOO_DEEP)
    try:
        data = tomllib.loads(text, parse_float=spelled_float)
    except tomllib.TOMLDecodeError as error:
        raise _diagnose(text, str(error)) from None
    except ValueError:
        longest = max(re.finditer(r"\d[\d_]*", text), key=lambda digits: len(digits[0]))
        raise faults.bad_syntax(text, longest.start(), faults.LONG_NUMBER) from None
    except RecursionError:
        raise faults.too_deep(text, _TOKEN.pattern) from None
    if faults.is_too_deep(data):
        raise faults.too_deep(text, _TOKEN.pattern)
    return data


def put(text: str, keys: Keys, value: Any) -> str:
    statements = _statements(text, keys)
    for statement in statements:
        if statement.pair and _within(keys, statement.path):
            return _put_inline(text, statement.pair, keys[len(statement.path) :], value)
    runs = _runs(statements, keys)
    if not runs:
        return _add(text, statements, keys, value)
    return _replace(text, runs, keys, value)


def extend(text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
    statements = _statements(text, keys)
    is_inline = any(statement.pair and _within(keys, statement.path) for statement in statements)
    if not is_inline and all(isinstance(value, Mapping) for value in new.values()):
        return _add_tables(text, statements, keys, new)
    for key, value in new.items():
        text = put(text, (*keys, key), value)
    return text


def update(text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
    def member(statement: _Statement) -> Keys:
        return statement.table[: len(keys) + 1]

    statements = _statements(text, keys)
    stretches = [(path, list(stretch)) for path, stretch in groupby(statements, member)]
    count = Counter(path for path, _ in stretches)
    rest = dict(changes)
    # From the last to the first, those that are one stretch of tables, as nearly all are.
    for path, stretch in reversed(stretches):
        is_whole = count[path] == 1 and len(path) > len(keys) and stretch[0].table == path and path[:-1] == keys
        if is_whole and isinstance(rest.get(path[-1], ""), Mapping | None):
            value = rest.pop(path[-1])
            text = _cut_runs(text, [stretch]) if value is None else _replace(text, [stretch], path, value)
    return one_by_one(text, keys, rest, put, drop)


def drop(text: str, keys: Keys) -> str:
    statements = _statements(text, keys)
    for statement in statements:
        if statement.pair and _within(keys[:-1], statement.path):
            return _drop_inline(text, statement.pair, keys[len(statement.path) :])
    return _cut_runs(text, _runs(statements, keys))


def _diagnose(text: str, message: str) -> BadSyntax:
    at = len(text.rstrip())
    if place := re.search(r"line (\d+), column (\d+)\)$", message):
        at = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1]) + int(place[2]) - 1
    if re.match(r"\r(?!\n)", text[at : at + 2]):
        return faults.bad_syntax(text, at, "a line ends in CR alone; TOML needs LF or CRLF")
    known = (cause for clue, cause in _CAUSES.items() if clue in message)
    return faults.bad_syntax(text, at, faults.stray_character(text, at) or next(known, "not valid TOML"))


# Locating


def _statements(text: str, keys: Keys) -> list[_Statement]:
    """Every statement in the text, provided that `keys` leads into no list."""
    if any(isinstance(key, int) for key in keys):
        raise Error("cannot edit one item of a TOML list; set the whole list")
    statements = []
    table: Keys = ()
    at = skip(_GAP, text, int(text.startswith(BOM)))
    while at < len(text):
        pair = None
        if text[at] == "[":
            table, end = _key(text, skip(_HEADER_OPENING, text, at))
            end = lines.line_end(text, end)
            if text.startswith("[[", at) and _within(keys[:-1], table):
                raise no_place_for(keys[len(table)])
        else:
            pair = _pair(text, at)
            end = pair.end
        statements.append(_Statement(table, pair, at, end))
        at = skip(_GAP, text, end)
    return statements


def _parts(key: str) -> list[str]:
    return [] if key.startswith(("#", '"""', "'''")) else _WORD.findall(key)


def _key(text: str, start: int) -> tuple[Keys, int]:
    """The parts of a dotted key, and its end."""
    end = skip(_KEY, text, start)
    parts = _parts(text[start:end])
    return tuple(tomllib.loads(f"_ = {part}")["_"] if part[0] in "\"'" else part for part in parts), end


def _pair(text: str, start: int) -> Item:
    keys, key_end = _key(text, start)
    value = end = skip(_EQUALS, text, key_end)
    depth = 0
    for token in _TOKEN.finditer(text, value):
        if depth == 0 and token[0][0] in ",}#\r\n":
            break
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        end = token.end()
    after = skip(_GAP, text, end)
    return Item(keys, start, value, end, after if text.startswith(",", after) else None)


def _inline_table(text: str, opening: int) -> Brackets:
    items = []
    at = skip(_GAP, text, opening + 1)
    while text[at] != "}":
        items.append(item := _pair(text, at))
        at = skip(_GAP, text, item.end if item.comma is None else item.comma + 1)
    return Brackets(opening, at, items)


def _within(path: Keys, ancestor: Keys) -> bool:
    return path[: len(ancestor)] == ancestor


def _runs(statements: list[_Statement], keys: Keys) -> list[list[_Statement]]:
    """What defines the value at `keys`: each stretch of its tables, and each of its pairs in an outer table."""
    runs = []
    for in_own_table, group in groupby(statements, lambda statement: _within(statement.table, keys)):
        stretch = list(group)
        runs += [stretch] if in_own_table else [[pair] for pair in stretch if _within(pair.path, keys)]
    return runs


# Editing


def _replace(text: str, runs: list[list[_Statement]], keys: Keys, value: Any) -> str:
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
        return splice(text, pair.value, pair.end, _render(value))
    if text[pair.value] != "{":
        raise no_place_for(keys[0])
    table = _inline_table(text, pair.value)
    for item in table.items:
        if _within(keys, item.keys):
            return _put_inline(text, item, keys[len(item.keys) :], value)
    text = _drop_inline(text, pair, keys)
    return append(text, _inline_table(text, pair.value), Style(), lambda _: _render_pair(keys, value))


def _drop_inline(text: str, pair: Item, keys: Keys) -> str:
    while text[pair.value] == "{":
        table = _inline_table(text, pair.value)
        if holder := next((item for item in table.items if _within(keys[:-1], item.keys)), None):
            return _drop_inline(text, holder, keys[len(holder.keys) :])
        # Dotted keys spread one value over several items.
        part = next((item for item in table.items if _within(item.keys, keys)), None)
        if not part:
            break
        text = remove(text, table, part)
    return text


def _cut_runs(text: str, runs: list[list[_Statement]]) -> str:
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


def _add(text: str, statements: list[_Statement], keys: Keys, value: Any) -> str:
    parent = keys[:-1]
    siblings = [statement for statement in statements if _within(statement.path, parent)]
    if isinstance(value, Mapping):
        return _add_tables(text, statements, parent, {keys[-1]: value})
    if parent and not siblings:
        return _add_tables(text, statements, parent[:-1], {parent[-1]: nest(keys[-1:], value)})
    # The innermost table with a header holds the pair, under a dotted key if that is not the parent.
    table = max((other.table for other in statements if _within(parent, other.table)), key=len, default=())
    section = [statement for statement in statements if statement.table == table]
    new = _render_pair(keys[len(table) :], value)
    if section:
        return lines.add_below(text, section[-1].end, lines.indent_at(text, section[-1].start) + new)
    return lines.add_at_top(text, new) if statements else lines.add_at_bottom(text, new)


def _add_tables(text: str, statements: list[_Statement], parent: Keys, tables: Mapping[str | int, Any]) -> str:
    def render(*indents: str) -> str:
        return "\n\n".join(_render_table((*parent, key), table, *indents) for key, table in tables.items())

    sections = [list(section) for _, section in groupby(statements, lambda statement: statement.table)]
    related = [section for section in sections if any(_within(other.path, parent) for other in section)]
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


def _indents(text: str, section: list[_Statement]) -> tuple[str, str]:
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
    if is_flat_list(value) and len(_render(value)) > SHORT_LIST:
        items = "".join(f"{indent}    {_render(item)},\n" for item in value)
        return f"{indent}{_render_key((key,))} = [\n{items}{indent}]"
    return indent + _render_pair((key,), value)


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
