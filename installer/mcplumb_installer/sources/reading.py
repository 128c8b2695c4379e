"""What pasted text turned out to be."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mcplumb_installer.clients.client import Entry


class Reading(NamedTuple):
    """Either the entries that the text spells out, or the listing that it names."""

    form: str  # For the user: "Cursor's install link".
    entries: Sequence[Entry] = ()
    listing: str = ""  # Whatever the registries' look-up takes.
    settings: Mapping[str, str] = {}  # What the text gives that listing.
    was_typed: bool = False  # It is for a shell, so its relative paths start from the current folder.
    notes: Sequence[str] = ()  # What the text has besides, and was left out.
