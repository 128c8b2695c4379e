"""Make edits to a file's data and to its text, so that each can be checked against the other."""

from typing import Any

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.documents import Document, Item, Keys, dig, syntax_of
from mcplumb_installer.files.edits import Conflict, Edit
from mcplumb_installer.files.patches import Patch
from mcplumb_installer.files.splicing import Changes, Splicer
from mcplumb_installer.files.syntax import Keys as Place
from mcplumb_installer.files.syntax import jsonc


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
        self._behind: dict[Keys, None] = {}  # The members in which the text is behind, in order.

    @property
    def text(self) -> str:
        """The text as of the last `flush`."""
        return self._splicer.text

    @property
    def patches(self) -> list[Patch]:
        """The splices that led to that text."""
        return self._splicer.patches

    def make(self, change: Edit) -> None:
        """Make an edit to the data. Raises `Conflict` if the member is neither as the edit found it nor as it wants."""
        found = dig(self.data, change.keys)
        at_source = dig(self.data, change.moved_from) if change.moved_from else None
        if found == change.after and not at_source and not _is_null(self.data, change.keys):
            return  # Someone else has made it already.
        is_about_a_container = (change.before, change.after) in ((None, {}), ({}, None))
        if is_about_a_container and isinstance(found, dict) and found:
            return  # Another edit has put something in it.
        source_has_changed = bool(change.moved_from) and at_source != change.after
        if source_has_changed or found not in (change.before, change.after):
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
        """Bring the text up to date with the data."""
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
        """Whether a text parses to the edited data."""
        try:
            return _same(self.syntax.parse(text), self.data)
        except BadSyntax:
            return False

    def _set(self, keys: Keys, new: Any) -> None:
        if keys in self._behind and dig(self.data, keys) is None:
            self.flush()  # What was removed comes back at the end, and not in its old place.
        self.data = _with(self.data, self._place(self.data, keys), new)
        # Where parents are new too, the outermost of them is what has to be written.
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
                if isinstance(slot, int):
                    slot += len(added)  # Each new item of a list goes after the one before it.
                added[slot] = new
        return Changes(self._place(self._written, parent), added, changed)

    def _place(self, data: Any, keys: Keys) -> Place:
        """The keys with each list item as its index."""
        place: list[str | int] = []
        for depth, key in enumerate(keys):
            container = dig(data, keys[:depth])
            expected, kind = (list, "a list") if isinstance(key, Item) else (dict, "an object")
            if container is not None and not isinstance(container, expected):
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
        old = items[key] if key < len(items) else None
        child = _with(old, rest, new) if rest else new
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
        table = found or {}
        return all(_same(table.get(key), expected.get(key)) for key in {*table, *expected})
    return repr(found) == repr(expected)  # NaN differs from itself.
