"""Change one member of a config file and nothing else.

The editor is imported only when an edit is made, since the launcher and commands that read should not wait for it.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mcplumb_installer.errors import BadSyntax, Error
from mcplumb_installer.files.documents import Document, Keys

if TYPE_CHECKING:
    from mcplumb_installer.files.editor import Editor


class Edit(NamedTuple):
    """A change to one member of one file, with what it expects to find there."""

    path: Path
    keys: Keys
    before: Any  # What must be there when the edit is made. None is absence, here and in `after`.
    after: Any
    tidy: bool = False  # Remove the containers that this leaves empty.
    moved_from: Keys = ()  # `after` stands there now, and moves with its comments.
    stays: bool = False  # Later entries rely on it, so it is undone only if the file has not changed since.

    def reversed(self) -> "Edit":
        """The edit that takes this one back."""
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
    from mcplumb_installer.files.narrowing import make_edits

    return make_edits(document, list(edits)).text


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
    from mcplumb_installer.files.editor import Editor

    documents = []
    for path, own in by_file(edits).items():
        editor = Editor(read(path))
        for change in own:
            editor.make(change)
        documents.append(read(path)._replace(data=editor.data))
    return documents


def edited(document: Document, edits: Iterable[Edit]) -> "Editor":
    """An editor that has made these edits, and whose text is proved to agree with its data."""
    from mcplumb_installer.files.editor import Editor

    editor = Editor(document)
    try:
        for change in edits:
            editor.make(change)
        editor.flush()
        is_sound = not editor.made or editor.agrees_with(editor.text)
    except BadSyntax:  # One splice broke the text for the next.
        is_sound = False
    if not is_sound:
        raise Error(f"{document.path} is laid out in a way that cannot be edited safely.", "Make this change by hand.")
    return editor
