"""The passages of a README that might be its instructions."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

MAX_PASSAGES = 1000

_FENCE = r"(?m)^[ \t>]*+(?:[-*] |\d+\. )?(?:`{3,}+|~{3,}+)[^`\n]*+$\n?"
_CODE_SPAN = r"(?<![`\\])`++([^`\n]++)`++"


class Passage(NamedTuple):
    """A stretch of a README, and where in it that stands."""

    text: str
    lines_before: int = 0

    def in_place(self) -> str:
        """With its lines where they were, so that an error names the line that the user sees."""
        return "\n" * self.lines_before + self.text


def passages_of(text: str) -> list[Passage]:
    """Its fenced blocks, then what is outside them, then the code spans in that."""
    pieces = re.split(_FENCE, text, maxsplit=2 * MAX_PASSAGES)
    # Somebody who selects a block by hand may catch only the fence at its end.
    if len(pieces) == 2 and not pieces[1].strip():
        return [Passage(pieces[0])]

    blocks = []
    lines_before = 0
    for number, piece in enumerate(pieces):
        if number % 2:  # Every second piece is between an opening fence and a closing one.
            blocks.append(Passage(_unquoted(piece), lines_before))
        lines_before += piece.count("\n") + 1
    outside = "\n".join(pieces[::2])
    return [*blocks, Passage(outside), *_code_spans(outside)]


def is_unfinished(text: str) -> bool:
    """Whether more lines must follow: a fence or a brace is open, or the last line is continued."""
    if len(re.findall(_FENCE, text)) % 2 or text.count("{") > text.count("}"):
        return True
    return bool(re.search(r"\s[\\`^] *$", text[-100:]))


def _unquoted(block: str) -> str:
    """A block inside a quotation has a mark before each line."""
    if all(line.startswith(">") for line in block.splitlines()):
        return re.sub(r"(?m)^> ?", "", block)
    return block


def _code_spans(text: str) -> Iterator[Passage]:
    for span in islice(re.finditer(_CODE_SPAN, text), MAX_PASSAGES):
        yield Passage(span[1])
