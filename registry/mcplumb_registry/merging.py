"""Carry a listing's changes into an entry that the user may have edited. Where both changed a part, the user wins."""

import re
from collections.abc import Sequence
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


class _Edits(NamedTuple):
    """A list of arguments, told as what became of each one that was first listed."""

    inserted: list[list[Value]]  # Before each, and after the last.
    became: list[Value | None]  # None where it is gone.


class _Chooser:
    """Decides one part at a time, and remembers where the user's edit won."""

    def __init__(self) -> None:
        self.overruled: list[Overruled] = []

    def choose(self, part: str, was: str | None, own: Value | None, new: Value | None) -> Value | None:
        """`was` is the mark of what the listing said, `own` what the entry has, and `new` what the listing says."""
        if _mark(own) == was:
            return new
        if _mark(new) != was and new != own:
            self.overruled.append(Overruled(part, new))
        return own


def merge(base: Marks, entry: Server, listed: Server) -> tuple[Server, list[Overruled]]:
    """The entry with its listing's changes, and the changes that gave way to the user's.

    `base` is what the listing said when the entry was made, and `listed` what it says now.
    """
    chooser = _Chooser()
    args = _merged_args(base, entry, listed, chooser)
    fields = _merged_fields(base, entry, listed, chooser)
    merged = entry._replace(
        transport=cast(Transport, literal(fields["type"])),
        command=fields.get("command", ()),
        args=tuple(args),
        cwd=fields.get("cwd", ()),
        url=fields.get("url", ()),
        env=_under("env.", fields),
        headers=_under("headers.", fields),
        receipt=listed.receipt,
    )
    return merged, chooser.overruled


def _merged_args(base: Marks, entry: Server, listed: Server, chooser: _Chooser) -> list[Value]:
    own = _aligned(base.args, entry.args)
    new = _aligned(base.args, listed.args)
    args: list[Value] = []
    for index, was in enumerate(base.args):
        args += _both(own.inserted[index], new.inserted[index])
        word = chooser.choose("an argument", was, own.became[index], new.became[index])
        if word is not None:
            args.append(word)
    return args + _both(own.inserted[-1], new.inserted[-1])


def _merged_fields(base: Marks, entry: Server, listed: Server, chooser: _Chooser) -> dict[str, Value]:
    own = fields_of(entry)
    new = fields_of(listed)
    fields = {}
    for name in own | new:
        was = base.fields.get(mark(value(name)))
        text = chooser.choose(name, was, own.get(name), new.get(name))
        if text is not None:
            fields[name] = text
    return fields


def inferred_marks(entry: Server, listed: Server, version: str) -> Marks:
    """What the listing most likely said at the entry's `version`, for when there is no record of that.

    A part is the listing's if the listing still has it, or if it names that version or a bundle. Any other may be an
    edit of the user's, and so stays.
    """

    def names_a_release(text: Value) -> bool:
        spelled = canonical_text(text)
        if version and version in spelled:
            return True
        return bool(re.search("[0-9a-f]{32}", spelled))  # A bundle's folder.

    stems = {stem(mark(word)) for word in listed.args}
    args = []
    for word in entry.args:
        is_older_form = stem(mark(word)) in stems and names_a_release(word)
        if word in listed.args or is_older_form:
            args.append(word)

    new = fields_of(listed)
    fields = {name: text for name, text in fields_of(entry).items() if new.get(name) == text or names_a_release(text)}
    return Marks.of_parts(args, fields)


def _aligned(base: Sequence[str], args: Sequence[Value]) -> _Edits:
    """How `args` came from the arguments that have these marks."""
    edits = _Edits(inserted=[[] for _ in range(len(base) + 1)], became=[None] * len(base))
    old_stems = [stem(was) for was in base]
    new_stems = [stem(mark(word)) for word in args]
    matcher = SequenceMatcher(None, old_stems, new_stems, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        words = args[new_start:new_end]
        if len(words) == old_end - old_start:
            edits.became[old_start:old_end] = words
        else:
            edits.inserted[old_start].extend(words)
    return edits


def _both(own: list[Value], new: list[Value]) -> list[Value]:
    """What the two sides inserted at one place. The user may have added by hand what the listing now has too."""
    if _contains(own, new) or _contains(new, own):
        return max(own, new, key=len)
    if (literal(new[-1]) or "").startswith("-"):
        return own + new  # That option would take the user's first word as its value.
    return new + own


def _contains(words: list[Value], run: list[Value]) -> bool:
    return any(words[start : start + len(run)] == run for start in range(len(words) + 1))


def _mark(text: Value | None) -> str | None:
    return None if text is None else mark(text)


def _under(prefix: str, fields: dict[str, Value]) -> dict[str, Value]:
    return {name.removeprefix(prefix): text for name, text in fields.items() if name.startswith(prefix)}
