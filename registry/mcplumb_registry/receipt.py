"""What an entry remembers of its listing, so that an update can tell the listing's part of it from the user's."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from mcplumb_installer.notation import CANONICAL_NOTATION, canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, value
from mcplumb_registry import loose

# A bundle's folder, or all that follows a package's name.
_VERSIONS = re.compile(rb"[0-9a-f]{32}|(?<=.)[@=:].*", re.DOTALL)


class Marks(NamedTuple):
    """A checksum for each part of a launch: enough to see which were edited, without a second copy of the entry."""

    args: tuple[str, ...]
    fields: Mapping[str, str]  # By the mark of the field's name.

    @classmethod
    def of(cls, server: Server) -> Self:
        """The marks of a whole entry."""
        return cls.of_parts(server.args, fields_of(server))

    @classmethod
    def of_parts(cls, args: Sequence[Value], fields: Mapping[str, Value]) -> Self:
        """The marks of some arguments and some of the `fields_of` an entry."""
        return cls(tuple(map(mark, args)), {mark(value(name)): mark(text) for name, text in fields.items()})

    @classmethod
    def parse(cls, text: str) -> Self:
        """Marks from the text that `str` gives: a word for each argument, and `name:mark` for each field."""
        args = []
        fields = {}
        for word in text.split():
            name, colon, of_field = word.partition(":")
            if colon:
                fields[name] = of_field
            else:
                args.append(word)
        return cls(tuple(args), fields)

    def __str__(self) -> str:
        return " ".join([*self.args, *(f"{name}:{text}" for name, text in self.fields.items())])


class Receipt(NamedTuple):
    """Where an entry came from, and what the user answered."""

    registry_url: str
    version: str
    way: str
    answers: Mapping[str, Sequence[Value]]  # Checked, and with references in place of secrets.
    listed: Marks  # Of the launch as the listing made it.
    leaves: str = ""  # See `Listing`. The installer tells the user when the entry goes.

    @classmethod
    def of(cls, server: Server) -> Self:
        """An entry's receipt. Whatever it lacks is empty."""
        raw = dict(server.receipt)
        answers = {}
        for key, given in loose.table(raw, "settings").items():
            items = given if isinstance(given, list) else [given]
            texts = [item for item in items if isinstance(item, str)]
            if texts:
                answers[key] = [CANONICAL_NOTATION.parse(text) for text in texts]
        return cls(
            loose.text(raw, "registry"),
            loose.text(raw, "version"),
            loose.text(raw, "way"),
            answers,
            Marks.parse(loose.text(raw, "listed")),
            loose.text(raw, "leaves"),
        )

    def as_json(self) -> loose.Json:
        """The receipt as an entry holds it, without its empty parts."""
        texts = {key: [canonical_text(answer) for answer in given] for key, given in self.answers.items()}
        settings = {key: given[0] if len(given) == 1 else given for key, given in texts.items()}
        raw = {
            "registry": self.registry_url,
            "version": self.version,
            "way": self.way,
            "leaves": self.leaves,
            "settings": settings,
            "listed": str(self.listed),
        }
        return {key: part for key, part in raw.items() if part}


def fields_of(server: Server) -> dict[str, Value]:
    """All that a listing can set, but for the arguments."""
    fields = {"type": value(server.transport), "command": server.command, "cwd": server.cwd, "url": server.url}
    fields = {name: text for name, text in fields.items() if text}
    fields |= {f"env.{name}": text for name, text in server.env.items()}
    fields |= {f"headers.{name}": text for name, text in server.headers.items()}
    return fields


def mark(text: Value) -> str:
    """A value's checksum: three hex digits for what lasts from one version to the next, and five for all of it."""
    whole = canonical_text(text).encode(errors="replace")
    lasting = _VERSIONS.sub(b"", whole)
    first_12_bits = zlib.crc32(lasting) >> 20
    last_20_bits = zlib.crc32(whole) & 0xFFFFF
    return f"{first_12_bits:03x}{last_20_bits:05x}"


def stem(mark: str) -> str:
    """The start of a mark, which is the same for every version of a package or a bundle."""
    return mark[:3]
