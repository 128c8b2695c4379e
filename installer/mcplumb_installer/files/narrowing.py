"""Make edits within the one object of a JSON file that holds them all.

Claude Code keeps its servers among megabytes of history. To find a place in that text, and to prove the result, would
each mean reading all of it again. So the object is cut out, edited and proved as a small document, and put back.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import Edit, edited
from mcplumb_installer.files.patches import Patch
from mcplumb_installer.files.syntax.jsonc_data import StrictData
from mcplumb_installer.files.syntax.lines import indent_at, line_break


class Result(NamedTuple):
    """A file's new text, with the edits that were still to be made and the patches that they came to."""

    text: str
    made: list[Edit]
    patches: list[Patch]


class _Window(NamedTuple):
    """An object's span. Between `head` and `tail` it is a document in the same style, under the same keys."""

    start: int
    end: int
    head: str
    tail: str
    data: dict[str, Any]  # Of that document.


def make_edits(document: Document, edits: Sequence[Edit]) -> Result:
    """What these edits make of a file. The text is proved to parse to the old data plus the edits."""
    window = _window_around(document, edits)
    if window is None:
        editor = edited(document, edits)
        return Result(editor.text, editor.made, editor.patches)

    assert document.text
    start, end, head, tail, data = window
    small = head + document.text[start:end] + tail
    editor = edited(Document(document.path, small, data), edits)
    assert editor.text.startswith(head)
    assert editor.text.endswith(tail)
    text = "".join((document.text[:start], editor.text[len(head) : -len(tail)], document.text[end:]))
    return Result(text, editor.made, list(_in_the_whole(editor.patches, window)))


def _window_around(document: Document, edits: Sequence[Edit]) -> _Window | None:
    """The innermost object whose span is known, and outside which the edits change nothing."""
    text, whole = document.text, document.data
    if not (text and isinstance(whole, StrictData)) or any(change.tidy for change in edits):
        return None
    path: list[str] = []
    head, tail, start, end = "", "", 0, 0
    data: dict[str, Any] = whole
    for key in _shared_parents(edits):
        span = whole.spans.get(id(data.get(key)))
        if span is None or not indent_at(text, span[0]):  # With no indent to go by, the style is the whole file's.
            break
        start, end, data = span
        colon = ":" if text[start - 1] == ":" else ": "
        head += "{" + line_break(text) + indent_at(text, start) + json.dumps(key) + colon
        tail += line_break(text) + "}"
        path.append(key)
    if not path:
        return None
    for key in reversed(path):
        data = {key: data}
    return _Window(start, end, head, tail, data)


def _shared_parents(edits: Sequence[Edit]) -> Iterator[str]:
    """The names with which every edit's path begins, short of the member that it changes."""
    parents = [keys[:-1] for change in edits for keys in (change.keys, change.moved_from) if keys]
    for keys_at_one_depth in zip(*parents, strict=False):
        key = keys_at_one_depth[0]
        if not isinstance(key, str) or len(set(keys_at_one_depth)) > 1:
            return
        yield key


def _in_the_whole(patches: Sequence[Patch], window: _Window) -> Iterator[Patch]:
    """The small document's patches as the file's. A patch has context, which loses what was not the object's."""
    object_start = len(window.head)
    object_end = object_start + window.end - window.start
    for start, old, new in patches:
        of_head = max(object_start - start, 0)
        of_tail = max(start + len(old) - object_end, 0)
        start_in_file = window.start + (start + of_head - object_start)
        yield Patch(start_in_file, old[of_head : len(old) - of_tail], new[of_head : len(new) - of_tail])
        object_end += len(new) - len(old)
