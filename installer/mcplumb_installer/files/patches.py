"""The stretch of a text that one splice changed. The history keeps these, and never a copy of a file."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

_CONTEXT = 20


class Patch(NamedTuple):
    """Both sides include a little unchanged text, by which the place is found once it has shifted."""

    start: int
    old: str
    new: str

    @classmethod
    def between(cls, old: str, new: str) -> Self:
        shorter = min(len(old), len(new))
        head = _longest(shorter, lambda near, far: old[near:far] == new[near:far])
        tail = _longest(shorter - head, lambda near, far: old[-far : -near or None] == new[-far : -near or None])
        head, tail = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
        return cls(head, old[head : len(old) - tail], new[head : len(new) - tail])

    def revert(self, text: str) -> str:
        """The text as it is, if it no longer has the stretch."""
        start = self.start if text.startswith(self.new, self.start) else text.find(self.new)
        return text if start < 0 else "".join((text[:start], self.old, text[start + len(self.new) :]))


def unpatched(text: str, patches: Sequence[Patch]) -> str:
    """Revert each, the last first. Those that lie one before the other take one copy of the text between them."""
    pieces: list[str] = []  # What follows `end`, from the last piece to the first.
    end = len(text)
    for patch in reversed(patches):
        if text.startswith(patch.new, patch.start, end):
            pieces += [text[patch.start + len(patch.new) : end], patch.old]
            end = patch.start
        else:
            text = patch.revert("".join([text[:end], *reversed(pieces)]))
            pieces, end = [], len(text)
    return "".join([text[:end], *reversed(pieces)])


def _longest(limit: int, agree: Callable[[int, int], bool]) -> int:
    """How far two texts agree, compared a stretch at a time."""
    length, stride = 0, 2**16
    while stride:
        if length + stride <= limit and agree(length, length + stride):
            length += stride
        else:
            stride //= 2
    return length
