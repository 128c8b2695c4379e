"""Carry a listing's changes into an entry that the user may have edited. Where both changed a part, the user wins."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple, cast

from mcplumb_installer.notation import canonical_text
from mcplumb_installer.server import Server, Transport
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.receipt import Marks, fields_of, mark, stem


class Overruled(NamedTuple):
    """A change of the listing's that gave way to the user's."""

    part: str
    listed: Value | None


class _Version(NamedTuple):
    """A list of arguments, told as what became of each one that was first listed."""

    inserted: list[list[Value]]  # Before each, and after the last.
    became: list[Value | None]


def merge(base: Marks, entry: Server, listed: Server) -> tuple[Server, list[Overruled]]:
    """`base` is what the listing said when the entry was made, and `listed` what it says now."""
    overruled: list[Overruled] = []

    def choose(part: str, was: str | None, own: Value | None, new: Value | None) -> Value | None:
        if _mark(own) == was:
            return new
        if _mark(new) != was and new != own:
            overruled.append(Overruled(part, new))
        return own

    own_args, new_args = _aligned(base.args, entry.args), _aligned(base.args, listed.args)
    args: list[Value] = []
    for index, (own, new) in enumerate(zip(own_args.inserted, new_args.inserted, strict=True)):
        args += _both(own, new)
        if index < len(base.args):
            word = choose("an argument", base.args[index], own_args.became[index], new_args.became[index])
            args += [] if word is None else [word]

    own_fields, new_fields = fields_of(entry), fields_of(listed)
    fields = {
        name: text
        for name in own_fields | new_fields
        if (text := choose(name, base.fields.get(mark(value(name))), own_fields.get(name), new_fields.get(name)))
        is not None
    }
    merged = replace(
        entry,
        transport=cast(Transport, literal(fields["type"])),
        command=fields.get("command", ()),
        args=tuple(args),
        cwd=fields.get("cwd", ()),
        url=fields.get("url", ()),
        env=_under("env.", fields),
        headers=_under("headers.", fields),
        receipt=listed.receipt,
    )
    return merged, overruled


def inferred_marks(entry: Server, listed: Server, version: str) -> Marks:
    """What the listing most likely said at the entry's `version`, for when there is no record of that.

    A part is the listing's if the listing still has it, or if it names that version or a bundle. Any other may be an
    edit of the user's, and so stays.
    """

    def is_listings(text: Value) -> bool:
        spelled = canonical_text(text)
        return bool(version and version in spelled) or bool(re.search("[0-9a-f]{32}", spelled))

    stems = {stem(mark(word)) for word in listed.args}
    args = [word for word in entry.args if word in listed.args or (stem(mark(word)) in stems and is_listings(word))]
    new = fields_of(listed)
    fields = {name: text for name, text in fields_of(entry).items() if new.get(name) == text or is_listings(text)}
    return Marks(tuple(map(mark, args)), {mark(value(name)): mark(text) for name, text in fields.items()})


def _aligned(base: Sequence[str], args: Sequence[Value]) -> _Version:
    version = _Version([[] for _ in range(len(base) + 1)], [None] * len(base))
    matcher = SequenceMatcher(None, [*map(stem, base)], [stem(mark(word)) for word in args], autojunk=False)
    for _, start, end, first, last in matcher.get_opcodes():
        if end - start == last - first:
            version.became[start:end] = args[first:last]
        else:
            version.inserted[start].extend(args[first:last])
    return version


def _both(own: list[Value], new: list[Value]) -> list[Value]:
    """What the two sides inserted at one place. The user may have added by hand what the listing now has too."""
    if _contains(own, new) or _contains(new, own):
        return max(own, new, key=len)
    # An option may have the next word as its value.
    return own + new if (literal(new[-1]) or "").startswith("-") else new + own


def _contains(words: list[Value], run: list[Value]) -> bool:
    return any(words[start : start + len(run)] == run for start in range(len(words) + 1))


def _mark(text: Value | None) -> str | None:
    return None if text is None else mark(text)


def _under(prefix: str, fields: dict[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(prefix): text for name, text in fields.items() if name.startswith(prefix)}
