"""Syntax errors that all syntaxes share. None quotes the text, which may hold secrets."""

import gc
import re
from typing import Any

from mcplumb_installer.errors import BadSyntax
from mcplumb_installer.files.syntax.lines import line_number

# Far beyond any real config, and far within Python's stack for whatever walks the data.
MAX_DEPTH = 100

NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}  # What each bracket does to the depth.

TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
NOT_A_MAPPING = "the top level is not a mapping of names to values"
BACKSLASH = "unescaped backslash in a string; in a Windows path, write each one twice"
OPEN_STRING = "a string has no closing quote"
CONTROL_CHARACTER = "a control character, which must be written as an escape"
LONG_NUMBER = "a number has too many digits"


def bad_syntax(text: str, at: int, cause: str) -> BadSyntax:
    """The error for a fault at a position."""
    return BadSyntax(cause, line_number(text, at))


def stray_character(text: str, at: int) -> str | None:
    """The cause of a failure at `at`, if it is something that came in with a paste or a merge."""
    if text.startswith(("“", "”", "„", "\N{LEFT SINGLE QUOTATION MARK}", "\N{RIGHT SINGLE QUOTATION MARK}"), at):
        return "curly quotes; use straight ones"
    if text.startswith(("\N{NO-BREAK SPACE}", "\N{ZERO WIDTH SPACE}", "\N{IDEOGRAPHIC SPACE}", "\ufeff"), at):
        return "a non-breaking or invisible space; use an ordinary one"
    if text.startswith("<<<<<<<", at):
        return "an unresolved merge conflict"
    if text.startswith("```", at):
        return "a Markdown code fence"
    return None


def is_too_deep(data: Any) -> bool:
    """Whether parsed data has more than `MAX_DEPTH` levels of collections."""
    level = [data]
    for _ in range(MAX_DEPTH):
        # This visits every value of a large file, and `get_referents` gathers collections' members at C speed.
        level = [child for child in gc.get_referents(*level) if type(child) is dict or type(child) is list]
    return bool(level)


def too_deep(text: str, tokens: str) -> BadSyntax:
    """The error for the deepest bracket. `tokens` matches brackets, and the strings and comments that hide them."""
    depth = deepest = position = 0
    for token in re.finditer(tokens, text):
        depth += NESTING.get(token[0], 0)
        if depth >= deepest:
            deepest, position = depth, token.start()
    return bad_syntax(text, position, TOO_DEEP)
