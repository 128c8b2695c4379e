"""Parse the small part of JavaScript in which a `stdioFunction` is written."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from mcplumb_installer.errors import Error

MAX_LENGTH = 10_000
MAX_DEPTH = 40

T = TypeVar("T")


class Unsupported(Error):
    """A function does more than pick and join values."""

    def __init__(self, what: str) -> None:
        super().__init__(f"its start-up function uses {what}, and mcplumb never runs a listing's JavaScript.")


@dataclass(frozen=True)
class Constant:
    """A string, a number, `true` or `false`. None is both `null` and `undefined`."""

    value: str | float | bool | None


@dataclass(frozen=True)
class Name:
    """A variable."""

    name: str


@dataclass(frozen=True)
class Member:
    """`owner.name` or `owner["name"]`."""

    owner: "Node"
    name: str


@dataclass(frozen=True)
class Call:
    """`callee(args)`."""

    callee: "Node"
    args: "list[Node]"


@dataclass(frozen=True)
class Operation:
    """An operator with its operands."""

    operator: str  # One of `?`, `??`, `||`, `&&`, `===`, `!==`, `+`, `!` and `...`; a backquote joins a template.
    operands: "list[Node]"


@dataclass(frozen=True)
class Array:
    """`[items]`."""

    items: "list[Node]"


@dataclass(frozen=True)
class Object:
    """`{key: value}`."""

    entries: "list[tuple[str | None, Node]]"  # A spread has no key.


@dataclass(frozen=True)
class Arrow:
    """`parameter => body`."""

    parameter: str
    body: "Node"


Node = Constant | Name | Member | Call | Operation | Array | Object | Arrow

_NAME = r"[A-Za-z_$][\w$]*+"
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_ARROW = rf"(?:(?P<bare>{_NAME})|\(\s*+(?P<bracketed>{_NAME})?\s*+\))\s*+=>"
_TEMPLATE_PIECE = r"(?P<text>(?:[^`\\$]|\\.|\$(?!\{))*+)(?P<end>`|\$\{)"  # Up to a backquote or a `${`.
_BLANK = re.compile(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+")
_BINARY = (r"\?\?", r"\|\|", "&&", "[=!]==", r"\+")  # The loosest first.
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"} | {char: char for char in "\\'\"`$/"}


def parse(source: str) -> Arrow:
    """The tree of an arrow function. Raises `Unsupported` for any other source."""
    if len(source) > MAX_LENGTH:
        raise Unsupported(f"more than {MAX_LENGTH} characters")
    parser = _Parser(source)
    function = parser.expression()
    parser.expect(r";?\s*\Z")
    if not isinstance(function, Arrow):
        raise Unsupported("something other than an arrow function")
    return function


class _Parser:
    """Recursive descent over the source, with a method for each rule of the grammar."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self.depth = 0

    def take(self, pattern: str, *, skip_blanks: bool = True) -> re.Match[str] | None:
        """Move past a pattern, if it comes next."""
        if skip_blanks and (blank := _BLANK.match(self.source, self.position)):
            self.position = blank.end()
        if match := re.compile(pattern).match(self.source, self.position):
            self.position = match.end()
        return match

    def expect(self, pattern: str, *, skip_blanks: bool = True) -> re.Match[str]:
        """Move past a pattern, which must come next."""
        if match := self.take(pattern, skip_blanks=skip_blanks):
            return match
        upcoming = self.source[self.position : self.position + 20]
        raise Unsupported(f"syntax that is not plain data at {upcoming!r}")

    def expression(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unsupported(f"more than {MAX_DEPTH} levels of nesting")
        if arrow := self.take(_ARROW):
            parameter = arrow["bare"] or arrow["bracketed"] or ""
            node: Node = Arrow(parameter, self.body())
        else:
            node = self.binary(0)
            if self.take(r"\?"):
                then = self.expression()
                self.expect(":")
                node = Operation("?", [node, then, self.expression()])
        self.depth -= 1
        return node

    def body(self) -> Node:
        if not self.take(r"\{"):
            return self.expression()
        self.expect(r"return\b")
        node = self.expression()
        self.expect(r";?\s*\}")
        return node

    def binary(self, level: int) -> Node:
        if level == len(_BINARY):
            return self.unary()
        node = self.binary(level + 1)
        while operator := self.take(_BINARY[level]):
            node = Operation(operator[0], [node, self.binary(level + 1)])
        return node

    def unary(self) -> Node:
        negations = len(self.expect("!*")[0])
        node = self.primary()
        while True:
            if member := self.take(rf"\??\.\s*({_NAME})"):
                node = Member(node, member[1])
            elif member := self.take(rf"(?:\?\.)?\[\s*({_STRING})\s*\]"):
                node = Member(node, _unquote(member[1]))
            elif self.take(r"\("):
                node = Call(node, self.sequence(self.expression, r"\)"))
            else:
                break
        for _ in range(negations):
            node = Operation("!", [node])
        return node

    def primary(self) -> Node:
        if string := self.take(_STRING):
            return Constant(_unquote(string[0]))
        if number := self.take(r"-?[0-9]{1,15}(\.[0-9]+)?"):
            return Constant(float(number[0]))
        if name := self.take(_NAME):
            return Constant(_KEYWORDS[name[0]]) if name[0] in _KEYWORDS else Name(name[0])
        if self.take("`"):
            return self.template()
        if self.take(r"\["):
            return Array(self.sequence(self.item, r"\]"))
        if self.take(r"\{"):
            return Object(self.sequence(self.entry, r"\}"))
        self.expect(r"\(")
        node = self.expression()
        self.expect(r"\)")
        return node

    def template(self) -> Node:
        parts: list[Node] = []
        while True:
            piece = self.expect(_TEMPLATE_PIECE, skip_blanks=False)
            parts.append(Constant(_unescape(piece["text"])))
            if piece["end"] == "`":
                return Operation("`", parts)
            parts.append(self.expression())
            self.expect(r"\}")

    def item(self) -> Node:
        if self.take(r"\.\.\."):
            return Operation("...", [self.expression()])
        return self.expression()

    def entry(self) -> tuple[str | None, Node]:
        if self.take(r"\.\.\."):
            return None, self.expression()
        if name := self.take(_NAME):
            key = name[0]
        else:
            key = _unquote(self.expect(_STRING)[0])
        self.expect(":")
        return key, self.expression()

    def sequence(self, element: Callable[[], T], closer: str) -> list[T]:
        elements = []
        while not self.take(closer):
            elements.append(element())
            self.expect(f",|(?={closer})")
        return elements


def _unquote(string: str) -> str:
    return _unescape(string[1:-1])


def _unescape(text: str) -> str:
    def replace(escape: re.Match[str]) -> str:
        if escape[1] not in _ESCAPES:
            raise Unsupported(f"the escape {escape[0]}")
        return _ESCAPES[escape[1]]

    return re.sub(r"\\(.)", replace, text)
