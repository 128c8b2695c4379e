"""YAML 1.2 read from ruamel.yaml's events into nodes that know both their data and their place in the text."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.files.syntax import faults, lines
from mcplumb_installer.files.syntax.brackets import Item
from mcplumb_installer.files.syntax.data import spelled, spelled_float
from mcplumb_installer.files.syntax.lines import skip

# Aliases of aliases multiply: a few lines could stand for more values than any walk over them would finish.
MAX_ALIASED_VALUES = 100_000

_GAP = re.compile(r"(?:[ \t\r\n]+|#[^\r\n]*)*")
_OPENINGS = re.compile(r"^ *|:", re.MULTILINE)

# The core schema. ruamel.yaml's own resolver also takes 1.1's dates, binary numbers and underscores.
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# Longer runs of digits are left to float(), as int() refuses the longest.
_INT = re.compile(r"[-+]?[0-9]{1,600}|0o[0-7]{1,600}|0x[0-9a-fA-F]{1,500}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}

# What ruamel.yaml's messages contain, and the cause in plain words.
_CAUSES = {
    "'\\t'": "a tab; YAML is indented with spaces",
    "escape": faults.BACKSLASH,
    "quoted scalar": faults.OPEN_STRING,
    "cannot start any token": "a value that starts with @, ` or % needs quotes",
    "mapping values are not allowed": "wrong indentation, or a value with ': ' that needs quotes",
    "expected ':'": "missing colon, or no space after it",
    "flow": "missing comma or closing bracket",
    "alias": "a value that starts with * needs quotes",
    "block": "wrong indentation, or a value that needs quotes",
}


@dataclass(eq=False)
class Node:
    """One value, with its span in the text."""

    data: Any
    start: int
    end: int
    # Where a collection's content begins, after any anchor or tag: its bracket, or its first item.
    opening: int | None = None
    flow: bool = False
    # An item's `value` is the position just after its colon or dash.
    items: list[Item] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    merged_keys: set[str] = field(default_factory=set)
    is_alias: bool = False
    aliased_at: list[int] = field(default_factory=list)
    is_block_scalar: bool = False
    # How many values, and how many levels of collections, with aliases expanded.
    size: int = 1
    height: int = 0

    def walk(self) -> Iterator["Node"]:
        """Itself and every node inside it, in the order of the text."""
        yield self
        for child in self.children:
            yield from child.walk()


def read(text: str) -> Node:
    """The top-level mapping. An empty document gives a node with no data, at the place where content would go."""
    try:
        return _Reader(text).document()
    except ReaderError as error:
        raise faults.bad_syntax(text, error.position, faults.CONTROL_CHARACTER) from None
    except MarkedYAMLError as error:
        raise _diagnose(text, error) from None
    # ruamel.yaml lets these escape, for a \U beyond Unicode and for a %YAML version that it does not know.
    except (ValueError, OverflowError):
        raise faults.bad_syntax(text, text.rfind("\\U"), faults.BACKSLASH) from None
    except AssertionError:
        raise faults.bad_syntax(text, text.find("%YAML"), "an unknown version of YAML") from None


def _diagnose(text: str, error: MarkedYAMLError) -> BadSyntax:
    message = f"{error.context} {error.problem}"
    cause = next((cause for clue, cause in _CAUSES.items() if clue in message), "not valid YAML")
    # These show only further down, or at the end of the file.
    began_earlier = cause == faults.OPEN_STRING or "simple key" in message
    at = min((error.context_mark if began_earlier else error.problem_mark).index, len(text.rstrip()))
    # A stray character makes its line plain text, which may be no fault until the line below.
    line_above = lines.line_start(text, lines.previous_line_end(text, at))
    for opening in _OPENINGS.finditer(text, line_above, lines.line_end(text, at)):
        if stray := faults.stray_character(text, opening.end()):
            return faults.bad_syntax(text, opening.end(), stray)
    return faults.bad_syntax(text, at, cause)


class _Scanner(Scanner):
    """Takes white space that YAML allows and ruamel.yaml does not."""

    def scan_block_scalar_indentation(self) -> Any:
        """Blank lines at the top of a block of text may hold some spaces."""
        breaks, indent, end = [], 0, self.reader.get_mark()
        while (character := self.reader.peek()) in " \r\n":
            if character == " ":
                self.reader.forward()
                indent = max(indent, self.reader.column)
            else:
                breaks.append(self.scan_line_break())
                end = self.reader.get_mark()
        return breaks, indent, end

    def scan_to_next_token(self) -> None:
        """A tab may stand wherever it does not indent content."""
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            text, at = self.reader.buffer, self.reader.pointer
            after = lines.skip_spaces(text, at)
            if lines.begins_line(text, at) and text[after] not in "#\r\n\0":
                break
            self.reader.forward(after - at)
            super().scan_to_next_token()


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        loader = YAML(typ="safe", pure=True)
        loader.Scanner = _Scanner
        self.events: Iterator[Any] = loader.parse(text)
        self.anchors: dict[str, Node] = {}
        self.aliased_values = 0

    def document(self) -> Node:
        starts = (event for event in self.events if isinstance(event, events.DocumentStartEvent))
        roots = [self._node(next(self.events), 0) for _ in starts]
        filled = [root for root in roots if root.start < root.end]
        if len(filled) > 1 or (filled and filled[0] is not roots[0]):
            raise self._fault(roots[1].start, "more than one YAML document")
        if filled and not isinstance(filled[0].data, dict):
            raise self._fault(filled[0].start, faults.NOT_A_MAPPING)
        return roots[0] if roots else Node(None, len(self.text), len(self.text))

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        node = self._scalar(event) if isinstance(event, events.ScalarEvent) else self._collection(event, depth)
        # Known only once complete, so that nothing can contain itself.
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        start = event.start_mark.index
        target = self.anchors.get(event.anchor)
        if target is None:
            raise self._fault(start, "an alias has no anchor before it; a value that starts with * needs quotes")
        target.aliased_at.append(start)
        self.aliased_values += target.size
        if self.aliased_values > MAX_ALIASED_VALUES:
            raise self._fault(start, f"aliases stand for more than {MAX_ALIASED_VALUES:,} values")
        if depth + target.height > faults.MAX_DEPTH:
            raise self._fault(start, faults.TOO_DEEP)
        data = deepcopy(target.data)  # Changing one place in the data must not change another.
        return Node(data, start, event.end_mark.index, is_alias=True, size=target.size, height=target.height)

    def _scalar(self, event: Any) -> Node:
        # Joins surrogate pairs, which is how JSON pasted into YAML escapes an emoji.
        value = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        is_typed = event.tag in _TYPED_TAGS if event.tag else not event.style
        node = Node(_resolve(value) if is_typed else value, event.start_mark.index, event.end_mark.index)
        node.is_block_scalar = event.style in ("|", ">")
        if node.is_block_scalar:
            # The event runs on over blank lines, which belong to the value only if it ends in them.
            if not (value.isspace() or value.removesuffix("\n")[-1:].isspace()):
                node.end = node.start + len(self.text[node.start : node.end].rstrip())
            elif lines.begins_line(self.text, node.end):
                node.end = lines.previous_line_end(self.text, node.end)
        return node

    def _collection(self, event: Any, depth: int) -> Node:
        text, start, opening = self.text, event.start_mark.index, event.end_mark.index
        if depth >= faults.MAX_DEPTH:
            raise self._fault(start, faults.TOO_DEEP)
        is_list = isinstance(event, events.SequenceStartEvent)
        # The event takes in a bracket, and the first dash of a list that is not indented.
        if text.endswith(("[", "-") if is_list else "{", 0, opening):
            opening -= 1
        node = Node([] if is_list else {}, start, start, opening, bool(event.flow_style), height=1)
        at = opening + 1 if node.flow else opening
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            at = self._item(node, event, skip(_GAP, text, at), depth + 1)
        if node.flow and text[opening] in "[{":
            node.end = event.end_mark.index
        elif node.flow:
            node.opening = None  # `[a: b]` holds a mapping with no brackets of its own to edit between.
        return node

    def _item(self, parent: Node, event: Any, start: int, depth: int) -> int:
        """Read one item into its parent, and return the position after it."""
        text = self.text
        key: str | int
        if isinstance(parent.data, list):
            key, is_merge = len(parent.items), False
            indicator = start if parent.flow else start + 1  # After the dash.
        else:
            key, indicator, is_merge = self._key(event, start, depth)
            event = next(self.events)
        child = self._node(event, depth)
        if child.start == child.end:
            # The event for a missing value may point at the next token. In brackets its colon needs the space.
            child.start = child.end = lines.skip_spaces(text, indicator) if parent.flow else indicator
        after, comma = child.end, None
        if parent.flow:
            after = skip(_GAP, text, after)
            if text.startswith(",", after):
                comma = after

        parent.items.append(Item(() if is_merge else (key,), start, indicator, child.end, comma))
        parent.children.append(child)
        parent.end = child.end
        parent.size += child.size
        parent.height = max(parent.height, child.height + 1)
        if is_merge:
            self._merge(parent, child)
        elif isinstance(parent.data, list):
            parent.data.append(child.data)
        else:
            parent.data[key] = child.data
        return after if comma is None else comma + 1

    def _key(self, event: Any, start: int, depth: int) -> tuple[str, int, bool]:
        """A key as text, the position after its colon, and whether it is the merge key."""
        node = self._node(event, depth)
        if not isinstance(event, events.ScalarEvent):
            raise self._fault(start, "a key is not plain text; a value that starts with {{ needs quotes")
        key_end = node.end if node.start < node.end else start
        colon = skip(_GAP, self.text, key_end)
        name = node.data if isinstance(node.data, str) else event.value
        after_colon = colon + 1 if self.text.startswith(":", colon) else key_end
        is_merge = name == "<<" and not event.style
        return name, after_colon, is_merge

    def _merge(self, parent: Node, source: Node) -> None:
        mappings = source.data if isinstance(source.data, list) else [source.data]
        for mapping in mappings:
            if not isinstance(mapping, dict):
                raise self._fault(source.start, "<< needs a mapping, or a list of them")
            parent.merged_keys.update(mapping)
            for key, value in mapping.items():
                parent.data.setdefault(key, value)

    def _fault(self, at: int, cause: str) -> BadSyntax:
        return faults.bad_syntax(self.text, at, cause)


def _resolve(plain: str) -> Any:
    if _INT.fullmatch(plain):
        base = {"0o": 8, "0x": 16}.get(plain[:2], 10)
        return spelled(int(plain, base), plain)
    if _FLOAT.fullmatch(plain):
        return spelled_float(plain)
    if _NOT_FINITE.fullmatch(plain):
        return spelled(float(plain.replace(".", "")), plain)
    return _WORDS.get(plain, plain)
