"""What an entry remembers of its listing, so that an update can tell the listing's part of it from the user's."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from mcplumb_installer.notation import CANONICAL, canonical_text
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, value
from mcplumb_registry import loose


class Marks(NamedTuple):
    """A checksum for each part of a launch: enough to see which were edited, without a second copy of the entry."""

    args: tuple[str, ...]
    fields: Mapping[str, str]  # By the mark of the field's name.

    @classmethod
    def of(cls, server: Server) -> Self:
        fields = {mark(value(name)): mark(text) for name, text in fields_of(server).items()}
        return cls(tuple(map(mark, server.args)), fields)

    @classmethod
    def parse(cls, text: str) -> Self:
        words = [word.partition(":") for word in text.split()]
        return cls(tuple(arg for arg, colon, _ in words if not colon), {k: v for k, colon, v in words if colon})

    def __str__(self) -> str:
        return " ".join([*self.args, *(f"{name}:{text}" for name, text in self.fields.items())])


class Receipt(NamedTuple):
    registry_url: str
    version: str
    way: str
    answers: Mapping[str, Sequence[Value]]  # Checked, and with references in place of secrets.
    listed: Marks  # Of the launch as the listing made it.

    @classmethod
    def of(cls, server: Server) -> Self:
        raw = dict(server.receipt)
        settings = loose.table(raw, "settings")
        answers = {
            key: [CANONICAL.parse(text) for text in loose.items(settings, key) or [given] if isinstance(text, str)]
            for key, given in settings.items()
        }
        return cls(
            loose.text(raw, "registry"),
            loose.text(raw, "version"),
            loose.text(raw, "way"),
            {key: given for key, given in answers.items() if given},
            Marks.parse(loose.text(raw, "listed")),
        )

    def as_json(self) -> loose.Json:
        texts = {key: [canonical_text(answer) for answer in given] for key, given in self.answers.items()}
        settings = {key: given[0] if len(given) == 1 else given for key, given in texts.items()}
        raw = {
            "registry": self.registry_url,
            "version": self.version,
            "way": self.way,
            "settings": settings,
            "listed": str(self.listed),
        }
        return {key: part for key, part in raw.items() if part}


def fields_of(server: Server) -> dict[str, Value]:
    """All that a listing can set, but for the arguments."""
    fields = {"type": value(server.transport), "command": server.command, "cwd": server.cwd, "url": server.url}
    return (
        {name: text for name, text in fields.items() if text}
        | {f"env.{name}": text for name, text in server.env.items()}
        | {f"headers.{name}": text for name, text in server.headers.items()}
    )


def mark(text: Value) -> str:
    """Its start, the `stem`, stays the same from one version of a package or a bundle to the next."""
    whole = canonical_text(text).encode(errors="replace")
    lasting = re.sub(rb"(?s)[0-9a-f]{32}|(?<=.)[@=:].*", b"", whole)
    return f"{zlib.crc32(lasting) >> 20:03x}{zlib.crc32(whole) & 0xFFFFF:05x}"


def stem(mark: str) -> str:
    return mark[:3]
