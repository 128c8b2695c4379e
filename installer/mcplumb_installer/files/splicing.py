"""Make many changes to a text in a time that grows with its length, although every splice reads all that it is given.

The members of one collection are changed together. Where many members of a collection each have changes inside them,
as servers do in an update, each is cut out and edited as a small document of its own.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mcplumb_installer.files.patches import Patch
from mcplumb_installer.files.syntax import Excerpt, Keys, Syntax

FEW = 3  # For so few members, cutting them out saves no reading.


class Changes(NamedTuple):
    """The changes to the members of one collection."""

    parent: Keys
    added: dict[str | int, Any]
    changed: dict[str | int, Any]  # None removes the member.


class Splicer:
    """A text, and the patches that have led to it."""

    def __init__(self, syntax: Syntax, text: str) -> None:
        self.syntax = syntax
        self.text = text
        self.patches: list[Patch] = []

    def write(self, groups: Sequence[Changes]) -> None:
        """Make the changes. Every path is as it is in the present text."""
        pending = {group.parent: group for group in groups}
        for holder, members in _crowded(groups):
            inside = {key: [pending[path] for path in paths if path in pending] for key, paths in members.items()}
            if sum(map(bool, inside.values())) > FEW:
                for group in self._write_apart(holder, inside):
                    del pending[group.parent]
        # Inner first, while outer lists are as they were.
        for parent in sorted(pending, key=len, reverse=True):
            self._write_members(pending[parent])

    def become(self, text: str) -> None:
        """Take on a new text, and note the patch that leads to it."""
        self.patches.append(Patch.between(self.text, text))
        self.text = text

    def _write_apart(self, holder: Keys, inside: dict[str | int, list[Changes]]) -> list[Changes]:
        """Edit those members of `holder` that can be cut out. Returns the groups that are thereby done."""
        done: list[Changes] = []
        pieces = []
        position = growth = 0
        excerpts = self.syntax.excerpts(self.text, holder)
        for key, excerpt in sorted(excerpts.items(), key=lambda pair: pair[1].start):
            if not inside.get(key):
                continue
            old = self.text[excerpt.start : excerpt.end]
            new = self._edited(old, excerpt, inside[key], len(holder) + 1)
            patch = Patch.between(old, new)
            self.patches.append(patch._replace(start=excerpt.start + growth + patch.start))
            pieces += [self.text[position : excerpt.start], new]
            position = excerpt.end
            growth += len(new) - len(old)
            done += inside[key]
        self.text = "".join([*pieces, self.text[position:]])
        return done

    def _edited(self, member: str, excerpt: Excerpt, groups: list[Changes], depth: int) -> str:
        """The new text of a member, whose own path has this depth."""
        small = Splicer(self.syntax, excerpt.head + member + excerpt.tail)
        small.write([group._replace(parent=excerpt.keys + group.parent[depth:]) for group in groups])
        return small.text.removeprefix(excerpt.head).removesuffix(excerpt.tail)

    def _write_members(self, group: Changes) -> None:
        parent, added, changed = group.parent, dict(group.added), dict(group.changed)
        # One of each goes alone: only it can find the collection empty, or leave it so.
        if added:
            first = next(iter(added))
            self._write_one((*parent, first), added.pop(first))
        if added:
            self.become(self.syntax.extend(self.text, parent, added))
        if changed:
            first = min(changed)
            new = changed.pop(first)
            if changed:
                self.become(self.syntax.update(self.text, parent, changed))
            self._write_one((*parent, first), new)

    def _write_one(self, keys: Keys, new: Any) -> None:
        self.become(self.syntax.drop(self.text, keys) if new is None else self.syntax.put(self.text, keys, new))


def _crowded(groups: Sequence[Changes]) -> list[tuple[Keys, dict[str | int, list[Keys]]]]:
    """Each collection with the groups' parents that lie in each of its members. The one with most members is first."""
    holders: dict[Keys, dict[str | int, list[Keys]]] = {}
    for group in groups:
        for depth, key in enumerate(group.parent):
            holders.setdefault(group.parent[:depth], {}).setdefault(key, []).append(group.parent)
    return sorted(holders.items(), key=lambda pair: len(pair[1]), reverse=True)
