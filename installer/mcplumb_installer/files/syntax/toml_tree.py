"""Read TOML. `tomllib` gives the data, and a scan of our own the spans of headers and key-value pairs."""

import re
import tomllib
from itertools import groupby
from typing import Any, NamedTuple

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.syntax import Keys, faults, lines
from mcplumb_installer.files.syntax.brackets import Brackets, Item
from mcplumb_installer.files.syntax.data import no_place_for, spelled_float
from mcplumb_installer.files.syntax.lines import BOM, skip

# Closing quotes are optional so that a broken string is passed once, not retried from each quote in it.
_LONG_STRING = r'"""(?:[^"\\]+|\\[\s\S]|"(?!""))*"{0,5}' + r"|'''(?:[^']+|'(?!''))*'{0,5}"
_WORD = re.compile(r"""[\w-]+|"(?:[^"\\\n]+|\\.)*"?|'[^'\n]*'?""")
_KEY = re.compile(rf"(?:{_WORD.pattern})(?:[ \t]*\.[ \t]*(?:{_WORD.pattern}))*")
_TOKEN = re.compile(rf"{_LONG_STRING}|{_KEY.pattern}|#[^\r\n]*|[^ \t]")
_GAP = re.compile(r"(?:\s+|#.*)*")
_EQUALS = re.compile(r"[ \t]*=[ \t]*")
_HEADER_OPENING = re.compile(r"\[+[ \t]*")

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


class Statement(NamedTuple):
    """A header, or a key-value pair under the header of `table`."""

    table: Keys
    pair: Item | None
    start: int
    end: int

    @property
    def path(self) -> Keys:
        """The full keys of what it defines."""
        return self.table + self.pair.keys if self.pair else self.table


def read(text: str) -> dict[str, Any]:
    """The data in a text. Raises `BadSyntax`."""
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


def _diagnose(text: str, message: str) -> BadSyntax:
    at = len(text.rstrip())
    if place := re.search(r"line (\d+), column (\d+)\)$", message):
        lines_above = text.split("\n")[: int(place[1]) - 1]
        at = sum(len(line) + 1 for line in lines_above) + int(place[2]) - 1
    if re.match(r"\r(?!\n)", text[at : at + 2]):
        return faults.bad_syntax(text, at, "a line ends in CR alone; TOML needs LF or CRLF")
    known = (cause for clue, cause in _CAUSES.items() if clue in message)
    return faults.bad_syntax(text, at, faults.stray_character(text, at) or next(known, "not valid TOML"))


# Locating


def statements_of(text: str, keys: Keys) -> list[Statement]:
    """Every statement in the text, provided that `keys` leads into no list."""
    if any(isinstance(key, int) for key in keys):
        raise Error("cannot edit one item of a TOML list; set the whole list")
    statements = []
    table: Keys = ()
    at = skip(_GAP, text, lines.line_start(text, 0))
    while at < len(text):
        pair = None
        if text[at] == "[":
            table, end = _key(text, skip(_HEADER_OPENING, text, at))
            end = lines.line_end(text, end)
            if text.startswith("[[", at) and within(keys[:-1], table):
                raise no_place_for(keys[len(table)])
        else:
            pair = _pair(text, at)
            end = pair.end
        statements.append(Statement(table, pair, at, end))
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
    return _item(text, keys, start, skip(_EQUALS, text, key_end))


def _item(text: str, keys: Keys, start: int, value: int) -> Item:
    end, depth = value, 0
    for token in _TOKEN.finditer(text, value):
        if depth == 0 and token[0][0] in ",]}#\r\n":
            break
        depth += faults.NESTING.get(token[0], 0)
        end = token.end()
    after = skip(_GAP, text, end)
    return Item(keys, start, value, end, after if text.startswith(",", after) else None)


def inline_table(text: str, opening: int) -> Brackets:
    """The inline table whose brace is at `opening`."""
    items = []
    at = skip(_GAP, text, opening + 1)
    while text[at] != "}":
        item = _pair(text, at)
        items.append(item)
        at = skip(_GAP, text, item.end if item.comma is None else item.comma + 1)
    return Brackets(opening, at, items)


def array(text: str, opening: int) -> Brackets:
    """The list whose bracket is at `opening`."""
    items: list[Item] = []
    at = skip(_GAP, text, opening + 1)
    while text[at] != "]":
        item = _item(text, (len(items),), at, at)
        items.append(item)
        at = skip(_GAP, text, item.end if item.comma is None else item.comma + 1)
    return Brackets(opening, at, items)


def within(path: Keys, ancestor: Keys) -> bool:
    """Whether a path is `ancestor`, or leads through it."""
    return path[: len(ancestor)] == ancestor


def runs_of(statements: list[Statement], keys: Keys) -> list[list[Statement]]:
    """What defines the value at `keys`: each stretch of its tables, and each of its pairs in an outer table."""
    runs = []
    for in_own_table, group in groupby(statements, lambda statement: within(statement.table, keys)):
        if in_own_table:
            runs.append(list(group))
        else:
            runs += [[pair] for pair in group if within(pair.path, keys)]
    return runs
