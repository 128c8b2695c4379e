"""The ways in which clients spell references inside a string."""

import re
from collections.abc import Callable
from typing import NamedTuple

from mcplumb_installer.values import PROJECT, PROJECT_NAME, Ref, Value, literal, value

NAME = r"[A-Za-z_][A-Za-z0-9_]*"

# `${...}` has no escape in Claude Code. A default that yields the dollar sign serves as one, in every reader.
_DOLLAR = "${MCPLUMB_DOLLAR:-$}"
_PROJECT = f"${{{PROJECT.variable}:-.}}"
_BRACES = {"{": "${MCPLUMB_OPEN}", "}": "${MCPLUMB_CLOSE}"}  # For a default in which they do not pair up.


# What looks like a variable in the canonical notation, and stands for something else.
_SPECIALS: dict[str, str | Ref] = {
    _DOLLAR: "$",
    _BRACES["{"]: "{",
    _BRACES["}"]: "}",
    _PROJECT: PROJECT,
    f"${{{PROJECT_NAME.variable}}}": PROJECT_NAME,
}


class Notation(NamedTuple):
    """How one kind of file spells references, and literal text that could be taken for one."""

    pattern: str = "(?!)"  # Matches a reference or an escape.
    read: Callable[[re.Match[str]], str | Ref] = re.Match.group
    write: Callable[[Ref], str | None] = lambda ref: None
    escape: Callable[[str], str] = str
    hazard: str = "(?!)"  # Literal text that the client might act on. A NUL stands for each reference.

    def parse(self, text: str) -> Value:
        """The value that a text stands for."""
        parts: list[str | Ref] = []
        position = 0
        for match in re.finditer(self.pattern, text):
            parts += text[position : match.start()], self.read(match)
            position = match.end()
        return value(*parts, text[position:])

    def spell(self, text: Value) -> str | None:
        """The text for a value, or None if it cannot be written in this notation."""
        if re.search(self.hazard, "".join(part if isinstance(part, str) else "\0" for part in text)):
            return None
        spelled = ""
        for part in text:
            piece = self.escape(part) if isinstance(part, str) else self.write(part)
            if piece is None:
                return None
            spelled += piece
        return spelled


def template(form: str) -> Callable[[Ref], str | None]:
    """Write plain variables as `form`, with the name in place of `%s`, and no other reference."""
    return lambda ref: form % ref.name if ref.kind == "env" and ref.default is None else None


def _read_flat(match: re.Match[str]) -> str | Ref:
    if match[0] == _DOLLAR:
        return "$"
    found = match.groupdict()
    default = found.get("default")
    return Ref(found["name"] or found["bare"], default=None if default is None else value(default))


def _write_flat(ref: Ref) -> str | None:
    default = literal(ref.default or ())
    if ref.kind != "env" or default is None or re.search(r"[${}]", default):
        return None
    return f"${{{ref.name}}}" if ref.default is None else f"${{{ref.name}:-{default}}}"


def _read_nested(match: re.Match[str]) -> str | Ref:
    if match[0] in _SPECIALS:
        return _SPECIALS[match[0]]
    default = None if match["default"] is None else CANONICAL_NOTATION.parse(match["default"])
    return Ref(match["name"], default=default)


def _write_nested(ref: Ref) -> str:
    if ref == PROJECT:
        return _PROJECT
    ref = ref.as_variable()
    if ref.default is None:
        return f"${{{ref.name}}}"
    default = canonical_text(ref.default)
    if not re.fullmatch(_DEFAULT, default):
        without_braces = CANONICAL_NOTATION._replace(escape=lambda text: text.translate(str.maketrans(_BRACES)))
        default = without_braces.spell(ref.default) or ""
    return f"${{{ref.name}:-{default}}}"


def _escape_braces(text: str) -> str:
    return text.replace("${", _DOLLAR + "{")


def _balanced(depth: int) -> str:
    """A pattern for text whose braces pair up, to this depth."""
    return rf"(?:[^{{}}]|\{{{_balanced(depth - 1)}\}})*+" if depth else "[^{}]*+"


_DEFAULT = _balanced(4)
_BRACED = rf"\$\{{(?P<name>{NAME})(?::-(?P<default>[^{{}}]*+))?\}}"

PLAIN = Notation()
CANONICAL_NOTATION = Notation(
    rf"\$\{{(?P<name>{NAME})(?::-(?P<default>{_DEFAULT}))?\}}", _read_nested, _write_nested, _escape_braces
)
# `${V}` and `${V:-text}`, expanded once.
DEFAULTS = Notation(_BRACED, _read_flat, _write_flat, _escape_braces)
# `$V` as well.
SHELL_ONCE = Notation(
    rf"{_BRACED}|\$(?P<bare>{NAME})", _read_flat, _write_flat, lambda text: re.sub(r"\$(?=[\w{])", _DOLLAR, text)
)
# The same, expanded twice as Gemini CLI does, so that no dollar sign is safe.
SHELL = SHELL_ONCE._replace(hazard=r"\$|\\\0")
# `${V}` alone.
BRACES = Notation(rf"\$\{{(?P<name>{NAME})\}}", _read_flat, template("${%s}"), hazard=r"\$[\w{]")
# `${env:V}`. Whether these clients expand `${V}` is unconfirmed, so it is read as a reference and never written.
ENV_PREFIX = Notation(rf"\$\{{(?:env:)?(?P<name>{NAME})\}}", _read_flat, template("${env:%s}"), hazard=r"\$\{")


def canonical_text(text: Value) -> str:
    """A value as the canonical file spells it."""
    return CANONICAL_NOTATION.spell(text) or ""
