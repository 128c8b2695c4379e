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
    notes: Sequence[str] = ()  # What the text has besides, and was left out.
