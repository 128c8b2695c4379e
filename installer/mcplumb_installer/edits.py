"""Change one member of a config file and nothing else."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.documents import Document, Item, Keys, dig, syntax_of
from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.syntax import jsonc


class Edit(NamedTuple):
    path: Path
    keys: Keys
    before: Any  # What must be there when the edit is made. None is absence, here and in `after`.
    after: Any
    tidy: bool = False  # Remove the containers that this leaves empty.
    moved_from: Keys = ()  # `after` stands there now, and moves with its comments.

    def reversed(self) -> "Edit":
        if self.moved_from:
            return self._replace(keys=self.moved_from, moved_from=self.keys)
        return self._replace(before=self.after, after=self.before)


class Conflict(Error):
    """The member is no longer what the plan saw."""


def edit(document: Document, keys: Keys, after: Any, *, tidy: bool = False) -> list[Edit]:
    """The edit, if any is needed, that sets a member or with None removes it."""
    before = document.get(keys)
    return [] if before == after else [Edit(document.path, keys, before, after, tidy)]


def apply(document: Document, edits: Iterable[Edit]) -> str:
    """The file's new text, which is proved to parse to the old data plus these edits."""
    draft = _Draft(document)
    try:
        for change in edits:
            draft.make(change)
        if _same(draft.syntax.parse(draft.text), draft.data):
            return draft.text
    except BadSyntax:
        pass
    raise Error(f"{document.path} is laid out in a way that cannot be edited safely.", "Make this change by hand.")


class _Draft:
    """Text and data, edited side by side."""

    def __init__(self, document: Document) -> None:
        self.path = document.path
        self.syntax = syntax_of(document.path)
        self.text = document.text or ""
        self.data: Any = document.data

    def make(self, change: Edit) -> None:
        found = dig(self.data, change.keys)
        if found not in (change.before, change.after) or (
            change.moved_from and dig(self.data, change.moved_from) != change.after
        ):
            name = ".".join(key if isinstance(key, str) else key.name for key in change.keys)
            raise Conflict(f"{name} in {self.path} has changed in the meantime.", "Look at it, then try again.")

        if change.moved_from:
            source, target = self._indexed(change.moved_from), self._indexed(change.keys)
            self.text = jsonc.move(self.text, source, target)
            self.data = _with(_with(self.data, source, None), target, change.after)
        elif found != change.after or _is_null(self.data, change.keys):
            self._set(change.keys, change.after)

        parent = (change.moved_from or change.keys)[:-1]
        while change.tidy and parent and dig(self.data, parent) in ({}, []):
            self._set(parent, None)
            parent = parent[:-1]

    def _set(self, keys: Keys, new: Any) -> None:
        path = self._indexed(keys)
        self.text = self.syntax.drop(self.text, path) if new is None else self.syntax.put(self.text, path, new)
        self.data = _with(self.data, path, new)

    def _indexed(self, keys: Keys) -> tuple[str | int, ...]:
        path: list[str | int] = []
        for depth, key in enumerate(keys):
            container = dig(self.data, keys[:depth])
            if not isinstance(container, (list if isinstance(key, Item) else dict) | None):
                kind = "a list" if isinstance(key, Item) else "an object"
                raise Error(f"{'.'.join(map(str, path))} in {self.path} should be {kind}.", "Fix it and try again.")
            path.append(key.index_in(container or []) if isinstance(key, Item) else key)
        return tuple(path)


def _is_null(data: Any, keys: Keys) -> bool:
    parent = dig(data, keys[:-1])
    return isinstance(parent, dict) and keys[-1] in parent and parent[keys[-1]] is None


def _with(data: Any, path: tuple[str | int, ...], new: Any) -> Any:
    """A copy of `data` with one member set or removed. The rest is shared."""
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        items = list(data or [])
        child = _with(items[key] if key < len(items) else None, rest, new) if rest else new
        items[key : key + 1] = [] if child is None else [child]
        return items
    members = dict(data or {})
    members[key] = _with(members.get(key), rest, new) if rest else new
    if members[key] is None:
        del members[key]
    return members


def _same(found: Any, expected: Any) -> bool:
    if found == expected:
        return True
    # A TOML table that only its children implied goes with the last of them.
    if isinstance(expected, dict) and isinstance(found, dict | None):
        return all(_same((found or {}).get(key), expected.get(key)) for key in {*(found or {}), *expected})
    return repr(found) == repr(expected)  # NaN differs from itself.
