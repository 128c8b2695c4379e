"""Hide secrets in text and data that is about to be shown."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from mcplumb_installer.secrets.detection import find_secrets, flag_of

MASK = "***"

T = TypeVar("T")


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Hide the `known` secrets, however they are quoted, and anything else that looks like one."""
    return _masked(mask_known(text, known), "")


def mask_known(data: T, known: Iterable[str]) -> T:
    """Hide only these, in text or anywhere in JSON data: for what guessing would garble."""
    # Hiding less than four characters would garble the text, and give the secret away by doing so.
    found = {spelling for secret in known for spelling in _spellings(secret) if len(spelling) >= 4}
    spellings = sorted(found, key=len, reverse=True)

    def masked(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: masked(member) for key, member in part.items()}
        if isinstance(part, list):
            return [masked(item) for item in part]
        for spelling in spellings if isinstance(part, str) else ():
            part = part.replace(spelling, MASK)
        return part

    return masked(data) if spellings else data


def _spellings(secret: str) -> Iterator[str]:
    yield from secret.splitlines()
    yield from (json.dumps(secret, ensure_ascii=escapes)[1:-1] for escapes in (True, False))
    yield from (encode(secret, safe="", errors="replace") for encode in (quote, quote_plus))
    yield secret.replace("'", "''")  # YAML's single quotes.


def mask_data(data: Any, label: str = "") -> Any:
    if isinstance(data, dict):
        return {key: mask_data(member, str(key)) for key, member in data.items()}
    if isinstance(data, list):
        pairs = zip([None, *data], data, strict=False)
        return [mask_data(item, "" if flag_of(item) else flag_of(previous)) for previous, item in pairs]
    return _masked(data, label) if isinstance(data, str) else data


def _masked(text: str, label: str) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, _ in find_secrets(text, label):
        pieces += text[position:start], MASK
        position = end
    return "".join(pieces) + text[position:]
