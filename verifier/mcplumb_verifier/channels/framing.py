"""Cutting a stream of bytes into lines and server-sent events, with no I/O."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from mcplumb_verifier import limits, protocol
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.protocol import Id, Json

_EDGE_BYTES = 512  # What is kept of each end of a message that is too long to keep.
_STRING = rb'"(?:[^"\\]|\\.)*"'
_SIMPLE_MEMBER = rb"\s*%s\s*:\s*(?:%s|[\w.+-]+)\s*" % (_STRING, _STRING)
_FIRST_MEMBERS = rb"\s*\{((?:%s,)*)" % _SIMPLE_MEMBER
_LAST_MEMBERS = rb"((?:,%s)*)\}\s*\Z" % _SIMPLE_MEMBER


class TooLong(Failure):
    """One message is past the limit. The server that sent it may be well."""

    def __init__(self) -> None:
        super().__init__(
            "too-much-output",
            f"one message is longer than {limits.MESSAGE_BYTES // limits.MIB} MiB",
            "Ask for less at a time, or check that this is an MCP server that ends each message with a newline.",
        )


def require_small(size: int) -> None:
    """Raises `TooLong` if a message of this many bytes is past the limit."""
    if size > limits.MESSAGE_BYTES:
        raise TooLong


class Overlong(NamedTuple):
    """What the two ends of a message that was too long to keep say about it."""

    id: Id
    is_request: bool

    def refusal(self) -> Json:
        """The error that answers it, or that stands in for it if it is a reply."""
        return protocol.error(self.id, protocol.INVALID_REQUEST, f"Refused: {TooLong().message}")


class Messages:
    """One message to a line. A line past the limit is skipped, so that those after it are not lost with it."""

    def __init__(self) -> None:
        self.line_length = 0  # Of the unfinished line.
        self._line = bytearray()  # While skipping, only its latest bytes.
        self._skipped_start = b""

    @property
    def unfinished(self) -> bytes:
        """What has come since the last newline."""
        return bytes(self._line)

    def feed(self, chunk: bytes) -> Iterator[bytes | Overlong]:
        """Each line that `chunk` completes."""
        *line_ends, rest = chunk.split(b"\n")
        for line_end in line_ends:
            self._extend(line_end)
            start, line = self._skipped_start, bytes(self._line)
            self._line.clear()
            self._skipped_start = b""
            self.line_length = 0
            yield _overlong(start, line) if start else line
        self._extend(rest)

    def _extend(self, piece: bytes) -> None:
        self._line += piece
        self.line_length += len(piece)
        if self.line_length > limits.MESSAGE_BYTES:
            self._skipped_start = self._skipped_start or bytes(self._line[:_EDGE_BYTES])
            self._line = self._line[-_EDGE_BYTES:]


def _overlong(start: bytes, end: bytes) -> Overlong:
    """Only one member of a message can be long. Some SDKs write the id before it, and others after."""
    members: Json = {}
    first = re.match(_FIRST_MEMBERS, start)
    last = re.search(_LAST_MEMBERS, end)
    for found in (first, last):
        if found:
            members |= protocol.decode(b"{%s}" % found[1].strip(b",")) or {}
    return Overlong(members.get("id"), is_request="id" in members and "method" in members)


class Lines:
    """Cuts a stream into lines. Unlike `Messages`, it fails on one that is past the limit."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that `chunk` completes."""
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += rest
        require_small(len(self._partial))
        return lines

    @property
    def unfinished(self) -> bytes:
        """What has come since the last newline."""
        return bytes(self._partial)


class Events:
    """Parses `text/event-stream`, and keeps what is needed to resume it."""

    def __init__(self) -> None:
        self.last_id = ""
        self.retry_seconds = 1.0
        self.restart()

    def restart(self) -> None:
        """Forget the half of an event that a dropped connection left."""
        self._lines = Lines()
        self._bom = BOM_UTF8  # Only the first line may have one.
        self._after_cr = False
        self._id = self.last_id
        self._name = b""
        self._data = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[bytes, bytes]]:
        """The name and data of each event that `chunk` completes."""
        if not chunk:
            return
        if self._after_cr:  # A CRLF may be split between two chunks.
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        for line in self._lines.feed(chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")):
            line = line.removeprefix(self._bom)
            self._bom = b""
            if line:
                field, _, value = line.partition(b":")
                self._set(field, value.removeprefix(b" "))
            else:
                yield from self._end_event()

    def _end_event(self) -> Iterator[tuple[bytes, bytes]]:
        """The event that an empty line ends, unless it has no data."""
        name = self._name or b"message"
        data = bytes(self._data.removesuffix(b"\n"))
        self.last_id = self._id
        self._name = b""
        self._data = bytearray()
        if data:
            yield name, data

    def _set(self, field: bytes, value: bytes) -> None:
        if field == b"data":
            self._data += value + b"\n"
            require_small(len(self._data))
        elif field == b"event":
            self._name = value
        elif field == b"id" and b"\0" not in value:
            self._id = value.decode(errors="replace")
        elif field == b"retry" and value.isdigit():
            self.retry_seconds = float(value) / 1000
