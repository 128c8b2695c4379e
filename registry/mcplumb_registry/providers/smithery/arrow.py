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
    def __init__(self, what: str) -> None:
        super().__init__(f"its start-up function uses {what}, and mcplumb never runs a listing's JavaScript.")


@dataclass(frozen=True)
class Constant:
    value: str | float | bool | None


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Member:
    owner: "Node"
    name: str


@dataclass(frozen=True)
class Call:
    callee: "Node"
    args: "list[Node]"


@dataclass(frozen=True)
class Operation:
    operator: str  # One of `?`, `??`, `||`, `&&`, `===`, `!==`, `+`, `!` and `...`; a backquote joins a template.
    operands: "list[Node]"


@dataclass(frozen=True)
class Array:
    items: "list[Node]"


@dataclass(frozen=True)
class Object:
    entries: "list[tuple[str | None, Node]]"  # A spread has no key.


@dataclass(frozen=True)
class Arrow:
    parameter: str
    body: "Node"


Node = Constant | Name | Member | Call | Operation | Array | Object | Arrow

_NAME = r"[A-Za-z_$][\w$]*+"
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_BLANK = re.compile(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+")
_BINARY = (r"\?\?", r"\|\|", "&&", "[=!]==", r"\+")  # The loosest first.
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"} | {char: char for char in "\\'\"`$/"}


def parse(source: str) -> Arrow:
    if len(source) > MAX_LENGTH:
        raise Unsupported(f"more than {MAX_LENGTH} characters")
    parser = _Parser(source)
    function = parser.expression()
    parser.expect(r";?\s*\Z")
    if not isinstance(function, Arrow):
        raise Unsupported("something other than an arrow function")
    return function


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self.depth = 0

    def take(self, pattern: str, *, skip_blanks: bool = True) -> re.Match[str] | None:
        if skip_blanks and (blank := _BLANK.match(self.source, self.position)):
            self.position = blank.end()
        if match := re.compile(pattern).match(self.source, self.position):
            self.position = match.end()
        return match

    def expect(self, pattern: str, *, skip_blanks: bool = True) -> re.Match[str]:
        if match := self.take(pattern, skip_blanks=skip_blanks):
            return match
        raise Unsupported(f"syntax that is not plain data at {self.source[self.position :][:20]!r}")

    def expression(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unsupported(f"more than {MAX_DEPTH} levels of nesting")
        if arrow := self.take(rf"(?:({_NAME})|\(\s*+({_NAME})?\s*+\))\s*+=>"):
            node: Node = Arrow(arrow[1] or arrow[2] or "", self.body())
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
                node = Member(node, _unescape(member[1][1:-1]))
            elif self.take(r"\("):
                node = Call(node, self.sequence(self.expression, r"\)"))
            else:
                break
        for _ in range(negations):
            node = Operation("!", [node])
        return node

    def primary(self) -> Node:
        if string := self.take(_STRING):
            return Constant(_unescape(string[0][1:-1]))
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
            piece = self.expect(r"((?:[^`\\$]|\\.|\$(?!\{))*+)(`|\$\{)", skip_blanks=False)
            parts.append(Constant(_unescape(piece[1])))
            if piece[2] == "`":
                return Operation("`", parts)
            parts.append(self.expression())
            self.expect(r"\}")

    def item(self) -> Node:
        return Operation("...", [self.expression()]) if self.take(r"\.\.\.") else self.expression()

    def entry(self) -> tuple[str | None, Node]:
        if self.take(r"\.\.\."):
            return None, self.expression()
        key = self.expect(f"({_NAME})|{_STRING}")
        self.expect(":")
        return key[1] or _unescape(key[0][1:-1]), self.expression()

    def sequence(self, element: Callable[[], T], closer: str) -> list[T]:
        elements = []
        while not self.take(closer):
            elements.append(element())
            self.expect(f",|(?={closer})")
        return elements


def _unescape(text: str) -> str:
    def replace(escape: re.Match[str]) -> str:
        if escape[1] not in _ESCAPES:
            raise Unsupported(f"the escape {escape[0]}")
        return _ESCAPES[escape[1]]

    return re.sub(r"\\(.)", replace, text)
