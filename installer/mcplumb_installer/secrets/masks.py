"""Hide secrets in text and data that is about to be shown.

There are two ways to know a secret in output. One that we hold is hidden wherever it turns up, provided that it is
distinctive: hiding `postgres` or `4000` would garble the text, and give the secret away by doing so. Any other is
hidden only where the text around it shows for sure what it is, as in `postgres://me:postgres@db`.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from mcplumb_installer.secrets.detection import Found, find_in_prose, find_secrets, label_after
from mcplumb_installer.secrets.shapes import is_word, shape_of

MASK = "***"

_SHORTEST = 6
_UNMISTAKABLE = 14  # No ordinary word is this long, and nothing this long is part of another word by chance.

T = TypeVar("T")


class Verbatim(str):
    """Text that no guess may alter: what the user is to approve, an address to open, or what is masked already."""


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Hide the `known` secrets, however they are quoted, and any other that the text shows to be one."""
    if isinstance(text, Verbatim):
        return Verbatim(mask_known(text, known))
    text = mask_known(text, known)
    return hide(text, find_in_prose(text))


def mask_known(data: T, known: Iterable[str]) -> T:
    """Hide only these, in text or anywhere in JSON data: for a tool's results, which a guess must not alter."""
    spellings = {spelling for secret in known if is_distinctive(secret) for spelling in spellings_of(secret)}
    if not spellings:
        return data
    longest_first = sorted(spellings, key=len, reverse=True)

    def masked(text: str) -> str:
        for spelling in longest_first:
            if spelling in text:
                text = re.sub(_standing_alone(spelling), MASK, text)
        return text

    return cast("T", map_texts(data, masked))


def mask_data(data: Any, label: str = "") -> Any:
    """Hide all that would be stored as a secret, in parsed config data."""
    if isinstance(data, dict):
        return {key: mask_data(member, str(key)) for key, member in data.items()}
    if isinstance(data, list):
        pairs = zip([None, *data], data, strict=False)
        return [mask_data(item, label_after(previous, item)) for previous, item in pairs]
    if isinstance(data, str):
        return hide(data, find_secrets(data, label))
    return data


def hide(text: str, found: Iterable[Found]) -> str:
    """The text with a mask in place of each span, which must be in order and apart."""
    pieces: list[str] = []
    position = 0
    for each in found:
        pieces += text[position : each.start], MASK
        position = each.end
    return "".join(pieces) + text[position:]


def map_texts(data: Any, change: Callable[[str], str]) -> Any:
    """JSON data with each string changed."""
    if isinstance(data, dict):
        return {key: map_texts(member, change) for key, member in data.items()}
    if isinstance(data, list | tuple):
        return [map_texts(item, change) for item in data]
    if isinstance(data, str):
        return change(data)
    return data


def is_distinctive(secret: str) -> bool:
    """Whether a secret is too unusual to turn up in a text by chance."""
    secret = secret.strip()
    if len(secret) >= _UNMISTAKABLE:
        return True
    if secret.isdigit():
        return len(secret) >= 8
    return len(secret) >= _SHORTEST and not is_word(secret) and shape_of(secret) != "inert"


def spellings_of(secret: str) -> Iterator[str]:
    """A secret as output may have it: whole, line by line, or escaped for JSON, a URL or YAML."""
    yield secret
    yield from filter(is_distinctive, secret.splitlines())
    yield from (json.dumps(secret, ensure_ascii=escapes)[1:-1] for escapes in (True, False))
    yield from (encode(secret, safe="", errors="replace") for encode in (quote, quote_plus))
    yield secret.replace("'", "''")  # YAML's single quotes.


def _standing_alone(spelling: str) -> str:
    if len(spelling) >= _UNMISTAKABLE:
        return re.escape(spelling)
    # An escape such as `\\n` or `%3D` ends in a letter or a digit, but is no part of the next word.
    return rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{{2}})){re.escape(spelling)}(?![A-Za-z0-9])"
