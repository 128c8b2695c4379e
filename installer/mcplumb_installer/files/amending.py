"""Change an object in a config file by touching only the members that differ."""

from typing import Any

from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.files.edits import Edit


def amend(document: Document, keys: Keys, after: Any, *, tidy: bool = False) -> list[Edit]:
    """As `edit`, but the members that stay the same keep their comments, order and layout."""
    return changes_between(document, keys, document.get(keys), after, tidy=tidy)


def changes_between(document: Document, keys: Keys, before: Any, after: Any, *, tidy: bool = False) -> list[Edit]:
    """The edits that turn `before`, which will by then stand at `keys`, into `after`."""
    if before == after:
        return []
    if not (_has_members(before) and _has_members(after)):
        return [Edit(document.path, keys, before, after, tidy)]
    edits = []
    for key in after | before:
        edits += changes_between(document, (*keys, key), before.get(key), after.get(key))
    return edits


def _has_members(content: Any) -> bool:
    """Whether each member can be edited alone. An edit cannot write a null, which it takes for absence."""
    if not isinstance(content, dict) or not content:
        return False
    return all(isinstance(key, str) and member is not None for key, member in content.items())
