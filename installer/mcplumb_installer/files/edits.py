"""Change one member of a config file and nothing else."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.documents import Document, Item, Keys, dig, syntax_of
from mcplumb_installer.files.patches import Patch
from mcplumb_installer.files.splicing import Changes, Splicer
from mcplumb_installer.files.syntax import Keys as Place
from mcplumb_installer.files.syntax import jsonc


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


class Change(NamedTuple):
    """A file's text before and after."""

    path: Path
    before: str | None  # None where there is no file.
    after: str | None


class Conflict(Error):
    """The member is no longer what the plan saw."""


def edit(document: Document, keys: Keys, after: Any, *, tidy: bool = False, stays: bool = False) -> list[Edit]:
    """The edit, if any is needed, that sets a member or with None removes it."""
    before = document.get(keys)
    return [] if before == after else [Edit(document.path, keys, before, after, tidy, stays=stays)]


def apply(document: Document, edits: Iterable[Edit]) -> str:
    """The file's new text, which is proved to parse to the old data plus these edits."""
    return edited(document, edits).text


def by_file(edits: Iterable[Edit]) -> dict[Path, list[Edit]]:
    """The edits of each file. Two names for one file count as one."""
    real: dict[Path, Path] = {}
    files: dict[Path, list[Edit]] = {}
    for change in edits:
        if change.path not in real:
            real[change.path] = change.path.resolve()
        files.setdefault(real[change.path], []).append(change)
    return {changes[0].path: changes for changes in files.values()}


def preview(read: Callable[[Path], Document], edits: Iterable[Edit]) -> list[Change]:
    """What these edits would make of each file's text."""
    return [Change(path, read(path).text, apply(read(path), own)) for path, own in by_file(edits).items()]


def foresee(read: Callable[[Path], Document], edits: Iterable[Edit]) -> list[Document]:
    """Each file with the data that these edits would give it. Its text, which is slower to work out, stays."""
    documents = []
    for path, own in by_file(edits).items():
        editor = Editor(read(path))
        for change in own:
            editor.make(change)
        documents.append(read(path)._replace(data=editor.data))
    return documents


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
        self._splicer = Splicer(self.syntax, document.text or "")
        self.data: Any = document.data
        self.made: list[Edit] = []  # Without those that someone else had made already.
        # The text catches up with the data only at a flush, since many changes are quicker to make together.
        self._written = self.data
        self._behind: dict[Keys, None] = {}

    @property
    def text(self) -> str:
        return self._splicer.text

    @property
    def patches(self) -> list[Patch]:
        return self._splicer.patches

    def make(self, change: Edit) -> None:
        found, source = dig(self.data, change.keys), change.moved_from and dig(self.data, change.moved_from)
        if found == change.after and not source and not _is_null(self.data, change.keys):
            return
        if (change.before, change.after) in ((None, {}), ({}, None)) and found and isinstance(found, dict):
            return  # It asks for a container, or takes that back, and another edit has put something in it.
        if found not in (change.before, change.after) or (change.moved_from and source != change.after):
            name = ".".join(key if isinstance(key, str) else key.name for key in change.keys)
            raise Conflict(f"{name} in {self.path} has changed in the meantime.", "Look at it, then try again.")

        self.made.append(change)
        if change.moved_from:
            self._move(self._place(self.data, change.moved_from), self._place(self.data, change.keys), change.after)
        else:
            self._set(change.keys, change.after)
        parent = (change.moved_from or change.keys)[:-1]
        while change.tidy and parent and dig(self.data, parent) in ({}, []):
            self._set(parent, None)
            parent = parent[:-1]

    def flush(self) -> None:
        by_parent: dict[Keys, list[Keys]] = {}
        for keys in self._behind:
            if not any(keys[:depth] in self._behind for depth in range(1, len(keys))):
                by_parent.setdefault(keys[:-1], []).append(keys)
        try:
            self._splicer.write([self._changes(parent, members) for parent, members in by_parent.items()])
        except BadSyntax:
            raise
        except Error as refusal:
            raise Error(f"{self.path}: {refusal.message}.", refusal.hint) from None
        self._written, self._behind = self.data, {}

    def agrees_with(self, text: str) -> bool:
        try:
            return _same(self.syntax.parse(text), self.data)
        except BadSyntax:
            return False

    def _set(self, keys: Keys, new: Any) -> None:
        if keys in self._behind and dig(self.data, keys) is None:
            self.flush()  # What was removed comes back at the end, and not in its old place.
        self.data = _with(self.data, self._place(self.data, keys), new)
        new_parents = (keys[:depth] for depth in range(1, len(keys)) if dig(self._written, keys[:depth]) is None)
        self._behind[next(new_parents, keys)] = None

    def _move(self, source: Place, target: Place, value: Any) -> None:
        self.flush()
        self._splicer.become(jsonc.move(self.text, source, target))
        self.data = self._written = _with(_with(self.data, source, None), target, value)

    def _changes(self, parent: Keys, members: list[Keys]) -> Changes:
        added: dict[str | int, Any] = {}
        changed: dict[str | int, Any] = {}
        for keys in members:
            slot, new = self._place(self._written, keys)[-1], dig(self.data, keys)
            if dig(self._written, keys) is not None or _is_null(self._written, keys):
                changed[slot] = new
            elif new is not None:
                added[slot + len(added) if isinstance(slot, int) else slot] = new
        return Changes(self._place(self._written, parent), added, changed)

    def _place(self, data: Any, keys: Keys) -> Place:
        """The keys with each list item as its index."""
        place: list[str | int] = []
        for depth, key in enumerate(keys):
            container = dig(data, keys[:depth])
            if not isinstance(container, (list if isinstance(key, Item) else dict) | None):
                kind = "a list" if isinstance(key, Item) else "an object"
                raise Error(f"{'.'.join(map(str, place))} in {self.path} should be {kind}.", "Fix it and try again.")
            place.append(key.index_in(list(container or ())) if isinstance(key, Item) else key)
        return tuple(place)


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
