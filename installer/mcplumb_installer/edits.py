"""Change one member of a config file and nothing else."""

from collections.abc import Iterable
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.documents import Document, Item, Keys, dig, syntax_of
from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.patches import Patch
from mcplumb_installer.syntax import Keys as Place
from mcplumb_installer.syntax import jsonc


class Edit(NamedTuple):
    path: Path
    keys: Keys
    before: Any  # What must be there when the edit is made. None is absence, here and in `after`.
    after: Any
    tidy: bool = False  # Remove the containers that this leaves empty.
    moved_from: Keys = ()  # `after` stands there now, and moves with its comments.
    stays: bool = False  # Later entries rely on it, so it is undone only if the file has not changed since.

    def reversed(self) -> "Edit":
        if self.moved_from:
            return self._replace(keys=self.moved_from, moved_from=self.keys)
        return self._replace(before=self.after, after=self.before)


class Conflict(Error):
    """The member is no longer what the plan saw."""


def edit(document: Document, keys: Keys, after: Any, *, tidy: bool = False, stays: bool = False) -> list[Edit]:
    """The edit, if any is needed, that sets a member or with None removes it."""
    before = document.get(keys)
    return [] if before == after else [Edit(document.path, keys, before, after, tidy, stays=stays)]


def apply(document: Document, edits: Iterable[Edit]) -> str:
    """The file's new text, which is proved to parse to the old data plus these edits."""
    return edited(document, edits).text


def edited(document: Document, edits: Iterable[Edit]) -> "Editor":
    editor = Editor(document)
    try:
        for change in edits:
            editor.make(change)
        editor.flush()
    except BadSyntax:
        pass
    else:
        if not editor.made or editor.agrees_with(editor.text):
            return editor
    raise Error(f"{document.path} is laid out in a way that cannot be edited safely.", "Make this change by hand.")


class Editor:
    """Text and data, edited side by side."""

    def __init__(self, document: Document) -> None:
        self.path = document.path
        self.syntax = syntax_of(document.path)
        self.text = document.text or ""
        self.data: Any = document.data
        self.made: list[Edit] = []  # Without those that someone else had made already.
        self.patches: list[Patch] = []
        # New members wait, by parent, and join the text together: each splice has to read all of it.
        self._waiting: dict[Place, dict[str | int, None]] = {}
        self._written = self.data

    def make(self, change: Edit) -> None:
        found, source = dig(self.data, change.keys), change.moved_from and dig(self.data, change.moved_from)
        if found == change.after and not source and not _is_null(self.data, change.keys):
            return
        if change.before is None and change.after == {} and isinstance(found, dict):
            return  # It asked for a container, and another edit has made one.
        if found not in (change.before, change.after) or (change.moved_from and source != change.after):
            name = ".".join(key if isinstance(key, str) else key.name for key in change.keys)
            raise Conflict(f"{name} in {self.path} has changed in the meantime.", "Look at it, then try again.")

        self.made.append(change)
        if change.moved_from:
            self._move(self._indexed(change.moved_from), self._indexed(change.keys), change.after)
        else:
            self._set(self._indexed(change.keys), change.after)
        parent = (change.moved_from or change.keys)[:-1]
        while change.tidy and parent and dig(self.data, parent) in ({}, []):
            self._set(self._indexed(parent), None)
            parent = parent[:-1]

    def flush(self) -> None:
        for parent, (first, *others) in self._waiting.items():
            members = reduce(getitem, parent, self.data)
            self._become(self.syntax.put(self.text, (*parent, first), members[first]))
            if others:
                self._become(self.syntax.extend(self.text, parent, {key: members[key] for key in others}))
        self._waiting, self._written = {}, self.data

    def agrees_with(self, text: str) -> bool:
        try:
            return _same(self.syntax.parse(text), self.data)
        except BadSyntax:
            return False

    def _set(self, place: Place, new: Any) -> None:
        if new is not None and (added := _first_missing(self._written, place)):
            self._waiting.setdefault(added[:-1], {})[added[-1]] = None
            self.data = _with(self.data, place, new)
            return
        self.flush()
        self._become(self.syntax.drop(self.text, place) if new is None else self.syntax.put(self.text, place, new))
        self.data = self._written = _with(self.data, place, new)

    def _move(self, source: Place, target: Place, value: Any) -> None:
        self.flush()
        self._become(jsonc.move(self.text, source, target))
        self.data = self._written = _with(_with(self.data, source, None), target, value)

    def _become(self, text: str) -> None:
        self.patches.append(Patch.between(self.text, text))
        self.text = text

    def _indexed(self, keys: Keys) -> Place:
        path: list[str | int] = []
        for depth, key in enumerate(keys):
            container = dig(self.data, keys[:depth])
            if not isinstance(container, (list if isinstance(key, Item) else dict) | None):
                kind = "a list" if isinstance(key, Item) else "an object"
                raise Error(f"{'.'.join(map(str, path))} in {self.path} should be {kind}.", "Fix it and try again.")
            path.append(key.index_in(list(container or ())) if isinstance(key, Item) else key)
        return tuple(path)


def _first_missing(data: Any, place: Place) -> Place:
    """The path of the outermost member that setting `place` adds. Empty if it replaces one, even a null."""
    for depth, key in enumerate(place):
        if data is None:
            break
        if key not in (range(len(data)) if isinstance(data, list) else data):
            return place[: depth + 1]
        data = data[key]
    return ()


def _is_null(data: Any, keys: Keys) -> bool:
    parent = dig(data, keys[:-1])
    return isinstance(parent, dict) and keys[-1] in parent and parent[keys[-1]] is None


def _with(data: Any, path: Place, new: Any) -> Any:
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
