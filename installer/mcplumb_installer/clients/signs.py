"""What gives a client away in a snippet or a file whose client we were not told."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from mcplumb_installer.files.documents import Document, Keys


class Sample(NamedTuple):
    """A document, and the place in it where its servers stand."""

    document: Document
    keys: Keys

    @property
    def entries(self) -> list[dict[str, Any]]:
        """The servers, whether they stand in a list or by name."""
        container = self.document.get(self.keys)
        members = container.values() if isinstance(container, dict) else container
        return [raw for raw in members or () if isinstance(raw, dict)]

    def has_text(self, pattern: str) -> bool:
        """Whether the pattern occurs in any text of any entry."""
        return any(re.search(pattern, text) for text in _texts_in(self.entries))


class Signs(NamedTuple):
    """One client's signs. `SURENESS` says which kind of sign counts where those of two clients meet."""

    owns: Collection[Keys] = ()  # The containers that are taken for this client's when nothing else tells.
    visits: Collection[Keys] = ()  # The containers in which its entries turn up besides its usual one.
    layout: Callable[[Sample], bool] = lambda sample: False
    types: Collection[str] = ()
    spelling: str = "(?!)"  # A reference as only this client spells it.
    keys: Collection[str] = ()
    common_spelling: str = "(?!)"  # One that several clients have, and that this one reads the most of.


SURENESS: tuple[Callable[[Signs, Sample], bool], ...] = (
    lambda signs, sample: signs.layout(sample),
    lambda signs, sample: any(str(raw.get("type")) in signs.types for raw in sample.entries),
    lambda signs, sample: sample.has_text(signs.spelling),
    lambda signs, sample: any(key in raw for raw in sample.entries for key in signs.keys),
    lambda signs, sample: sample.has_text(signs.common_spelling),
)


def _texts_in(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict):
        yield from _texts_in(list(content.values()))
    elif isinstance(content, list):
        for member in content:
            yield from _texts_in(member)
