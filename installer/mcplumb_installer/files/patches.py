"""The stretch of a text that one splice changed. The history keeps these, and never a copy of a file."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

_CONTEXT = 20


class Patch(NamedTuple):
    """One changed stretch. Both sides include a little unchanged text, by which it is found once it has shifted."""

    start: int
    old: str
    new: str

    @classmethod
    def between(cls, old: str, new: str) -> Self:
        """The one stretch in which two texts differ."""

        def starts_agree(near: int, far: int) -> bool:
            return old[near:far] == new[near:far]

        def ends_agree(near: int, far: int) -> bool:
            return old[len(old) - far : len(old) - near] == new[len(new) - far : len(new) - near]

        shorter = min(len(old), len(new))
        head = _longest(shorter, starts_agree)
        tail = _longest(shorter - head, ends_agree)
        head, tail = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
        return cls(head, old[head : len(old) - tail], new[head : len(new) - tail])

    def revert(self, text: str) -> str:
        """The text with the old stretch in place of the new one, or as it is if it no longer has that."""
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
