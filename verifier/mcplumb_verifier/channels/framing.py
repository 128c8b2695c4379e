"""Cutting a stream of bytes into lines and server-sent events, with no I/O."""

from codecs import BOM_UTF8
from collections.abc import Iterator

from mcplumb_verifier import limits
from mcplumb_verifier.errors import Failure


def require_small(size: int) -> None:
    if size > limits.MESSAGE_BYTES:
        raise Failure(
            "too-much-output",
            f"one message is longer than {limits.MESSAGE_BYTES // limits.MIB} MiB",
            "Check that this is an MCP server, and that it ends each message with a newline.",
        )


class Lines:
    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += rest
        require_small(len(self._partial))
        return lines

    @property
    def unfinished(self) -> bytes:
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
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        for line in self._lines.feed(chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")):
            line, self._bom = line.removeprefix(self._bom), b""
            if line:
                field, _, value = line.partition(b":")
                self._set(field, value.removeprefix(b" "))
                continue
            name, data = self._name or b"message", bytes(self._data[:-1])
            self.last_id, self._name, self._data = self._id, b"", bytearray()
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
