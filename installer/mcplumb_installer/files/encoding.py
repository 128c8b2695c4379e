"""Between a file's bytes and its text.

PowerShell's `>` writes UTF-16, so that is read too. No client reads it, so files are always written as UTF-8.
"""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator

_CHUNK = 2**16


def is_utf16(start: bytes) -> bool:
    """Whether a file that starts with these bytes says that it is UTF-16."""
    return start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def decoded(content: bytes) -> str:
    """The text, with UTF-8's byte-order mark if it has one. Raises `UnicodeDecodeError`."""
    return content.decode("utf-16" if is_utf16(content) else "utf-8")


def encoded(text: str) -> Iterator[bytes]:
    """The text as UTF-8, in pieces, so that a large file is not held in memory once more."""
    return (text[at : at + _CHUNK].encode() for at in range(0, len(text), _CHUNK))
