"""A script's limits of time and output, which a comment on its first line may change."""

import re
from typing import NamedTuple

from mcplumb_verifier import protocol
from mcplumb_verifier.errors import Error
from mcplumb_verifier.limits import MIB
from mcplumb_verifier.protocol import Json

BUSY_SECONDS = 10.0  # How long it may compute without waiting for a tool, unless it sets its own timeout.
OUTPUT_CHARACTERS = 16 * MIB
_CHARACTERS_PER_TOKEN = 4
_KEYS = ("timeout_ms", "max_output_tokens")


class Options(NamedTuple):
    """The limits of one script."""

    seconds: float  # For all of it.
    busy_seconds: float  # For computing without waiting for a tool.
    characters: int  # Of output. More is left out of the result.


def options_of(code: str) -> Options:
    """The limits that a script asks for in `// @options: {...}`, or else the usual ones."""
    line = re.match(r"\s*//[ \t]*@options:(.*)", code.removeprefix("\ufeff"))
    given = protocol.decode(line[1]) if line else {}
    if not isinstance(given, dict) or any(key not in _KEYS for key in given):
        raise Error(f"@options takes a JSON object with {' and '.join(_KEYS)}")

    seconds = _whole_number(given, "timeout_ms", default=300_000, most=3_600_000) / 1000
    tokens = _whole_number(given, "max_output_tokens", default=10_000, most=OUTPUT_CHARACTERS // _CHARACTERS_PER_TOKEN)
    busy_seconds = seconds if "timeout_ms" in given else BUSY_SECONDS
    return Options(seconds, busy_seconds, tokens * _CHARACTERS_PER_TOKEN)


def _whole_number(given: Json, key: str, *, default: int, most: int) -> int:
    number = given.get(key, default)
    if type(number) is not int or not 1 <= number <= most:
        raise Error(f"{key} must be a whole number from 1 to {most}")
    return number
