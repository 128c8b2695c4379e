"""Config syntaxes as pure text functions that change one member and leave every other byte alone.

Text is as decoded from UTF-8: it may begin with a byte-order mark and have any line ends.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

Keys = tuple[str | int, ...]
"""A path from the top of a document: a string names a member, an integer indexes a list."""


class Excerpt(NamedTuple):
    """The span of one member. Between `head` and `tail` it is a document in the same style, where it has these keys."""

    start: int
    end: int
    head: str
    tail: str
    keys: Keys


class Syntax(Protocol):
    """What the modules `jsonc`, `toml` and `yaml` each provide. Only text that parses may be edited."""

    def parse(self, text: str) -> dict[str, Any]:
        """The document's data, `{}` if it has none. Raises `BadSyntax`, which never quotes a value."""

    def put(self, text: str, keys: Keys, value: Any) -> str:
        """Set a value, replacing an old one whole and creating missing parents. A list's length appends to it.

        Raises `Error` where that cannot be done without changing something else.
        """

    def extend(self, text: str, keys: Keys, new: Mapping[str | int, Any]) -> str:
        """Add new members to a collection that has some, as a `put` of each would, reading the text once."""

    def update(self, text: str, keys: Keys, changes: Mapping[str | int, Any]) -> str:
        """Replace, or with None remove, some but not all of a collection's members, reading the text once."""

    def excerpts(self, text: str, keys: Keys) -> Mapping[str | int, Excerpt]:
        """Those members of a collection in which any edit can be made without the rest of the text."""

    def drop(self, text: str, keys: Keys) -> str:
        """Remove a member or list item if it is there.

        Undoes, byte for byte, a `put` that added only that, but closes up empty brackets on adjacent lines.
        """
