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
    text = document.text[:start]
    text += editor.text[len(head) : -len(tail)]  # Which, unlike `join`, does not copy the first part again.
    text += document.text[end:]
    return Result(text, editor.made, list(_in_the_whole(editor.patches, window)))


def _window_around(document: Document, edits: Sequence[Edit]) -> _Window | None:
    """The innermost object whose span is known, and outside which the edits change nothing."""
    text, whole = document.text, document.data
    if not (text and edits and isinstance(whole, StrictData)) or any(change.tidy for change in edits):
        return None
    parents = [keys[:-1] for change in edits for keys in (change.keys, change.moved_from) if keys]
    path: list[str] = []
    head, tail, start, end = "", "", 0, 0
    data: dict[str, Any] = whole
    for key, *others in zip(*parents, strict=False):
        is_shared = isinstance(key, str) and all(other == key for other in others)
        if not is_shared or id(data.get(key)) not in whole.spans:
            break
        start, end, data = whole.spans[id(data[key])]
        opening, closing = _around(text, key, start)
        head, tail = head + opening, closing + tail
        path.append(key)
    if not path:
        return None
    for key in reversed(path):
        data = {key: data}
    return _Window(start, end, head, tail, data)


def _around(text: str, key: str, start: int) -> tuple[str, str]:
    """The text before and after an object's one value, laid out like the member whose value is at `start`."""
    indent = indent_at(text, start)
    new_line = line_break(text) if indent else ""
    colon = ":" if text[start - 1] == ":" else ": "
    return "{" + new_line + indent + json.dumps(key) + colon, new_line + "}"


def _in_the_whole(patches: Sequence[Patch], window: _Window) -> Iterator[Patch]:
    """The small document's patches as the file's. They lose whatever they had of the head and the tail."""
    end = len(window.head) + window.end - window.start  # Of the object, in the small document as it grows.
    for start, old, new in patches:
        before = max(len(window.head) - start, 0)
        after = max(start + len(old) - end, 0)
        place = window.start + start + before - len(window.head)
        yield Patch(place, old[before : len(old) - after], new[before : len(new) - after])
        end += len(new) - len(old)
