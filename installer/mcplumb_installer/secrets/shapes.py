"""What a value looks like, whatever it is called: words that a person chose, or characters that a machine drew."""

import re
from itertools import pairwise
from typing import Literal

Shape = Literal[
    "inert",  # Nothing to hide: a switch, a reference, a path, an address, a script.
    "word",  # PROJ, disabled, 4000
    "words",  # round-robin, us-east-1
    "mixed",  # hunter2x, a1b2c3
    "password",  # Tr0ub4dor&3
    "hex",  # A key, or an id or a digest: 32 hex digits, a UUID.
    "random",  # q7Zx2LmP9aKd4Rt8VbN3
]

_SWITCHES = frozenset(
    {"", "true", "false", "yes", "no", "on", "off", "0", "1", "none", "null", "enabled", "disabled"}
    | {"bearer", "basic", "oauth", "oauth2", "required", "optional", "auto"}
)
_REFERENCE = r"[$@]\{|\{(?:env|file):|^\$[A-Z_][A-Z0-9_]*$|^%\w+%$|^\*+$|^VALUE[.,]?$"
_PLACE = (
    r"(?:~|\.\.?|/[A-Za-z][a-z]{2,12})[/\\]|[A-Za-z]:[\\/]|\\\\\w"
    r"|[\w+:.-]+://|[\w./ -]+\.(?:json|pem|key|p12|pfx|p8|crt|txt|ya?ml|toml|env|ini|conf|db|js|py|sh)$"
    r"|\.[a-z]+[a-z.-]*$"  # A dotfile.
    r"|\S*sha\d+:[0-9a-f]+$"  # An image's digest.
    r"|0x[0-9a-fA-F]{40}$"  # An account's public address on a blockchain.
)
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# The letters that commonly follow each letter in English and in identifiers. Drawn at random, most pairs are not here.
_FOLLOWERS = {
    "a": "bcdgiklmnprstuvwy",
    "b": "aeiloruy",
    "c": "acehiklortu",
    "d": "abdeiorsu",
    "e": "abcdefglmnpqrstvwxy",
    "f": "aefiloru",
    "g": "aehilnorsu",
    "h": "aeiotu",
    "i": "abcdefglmnoprstvz",
    "j": "aeos",
    "k": "aeis",
    "l": "adeilostuy",
    "m": "abeimopuy",
    "n": "acdefginostuvy",
    "o": "bcdfgjklmnoprstuvw",
    "p": "aehiloprstuy",
    "q": "lu",
    "r": "acdegikmnorstuvy",
    "s": "acehikopqstuy",
    "t": "acehioprstuy",
    "u": "abcdeilmnprst",
    "v": "aeio",
    "w": "aehios",
    "x": "eipt",
    "y": "eimnops",
    "z": "aeio",
}
_SHORTEST_RANDOM = 16


def shape_of(text: str) -> Shape:
    """The shape of a value. Of those that it could have, the first that is tried here wins."""
    text = text.strip()
    if text.lower() in _SWITCHES or re.search(_REFERENCE, text) or re.match(_PLACE, text) or _is_script(text):
        return "inert"
    if len(text) >= _SHORTEST_RANDOM and re.fullmatch(r"[\w+/.:|~%-]+=*", text):
        if _is_hex(text):
            return "hex"
        if _is_random(text):
            return "random"
    if _is_recovery_phrase(text):
        return "random"
    if is_word(text):
        return "word"
    if _is_password(text):
        return "password"
    if _is_phrase(text):
        return "words"
    return "mixed"


def is_word(text: str) -> bool:
    """Whether it could be one word or number of an ordinary sentence."""
    if text.isdigit():
        return len(text) < _SHORTEST_RANDOM
    in_one_case = text.islower() or text.isupper() or text.istitle()
    if not (text.isalpha() and in_one_case):
        return False
    return len(text) < 8 or _oddness([text]) < 0.4


def _is_script(text: str) -> bool:
    return re.search(r"^\$\([a-z<]|\$\([a-z]+ |^`.*`$", text) is not None


def _is_hex(text: str) -> bool:
    """Alone, or after a short prefix or before a short suffix: `key-3f2b...`, `3f2b...-us21`."""
    found = re.search(rf"{UUID}|[0-9a-f]{{20,}}", text.lower())
    return found is not None and not found[0].isdigit() and len(text) - len(found[0]) <= 10


def _is_random(text: str) -> bool:
    pieces = re.findall(r"[A-Za-z0-9]+", text)
    if len(pieces) > 1 and text.islower() and not re.search("[0-9]", text):  # A package's name, however odd.
        return False
    if len(set(text)) < 8:  # Filler.
        return False
    length = sum(len(piece) for piece in pieces if _may_be_random(piece))
    if length < _SHORTEST_RANDOM or length < len(text) / 2:
        return False
    return _oddness(pieces) > 0.45


def _may_be_random(piece: str) -> bool:
    if piece.isdigit() or (piece.isalpha() and _oddness([piece]) < 0.35):
        return False
    # A short piece says little: `k8s-eu1-gpt4o` has as many odd pairs as a key has.
    return len(piece) >= 6 or not (piece.islower() or piece.isupper())


def _is_recovery_phrase(text: str) -> bool:
    """A wallet's: 12 to 25 words drawn from a list, which has none of those that hold a sentence together."""
    if text.count(" ") not in (11, 14, 17, 20, 23, 24):
        return False
    words = text.split(" ")
    return all(re.fullmatch("[a-z]{3,8}", word) for word in words) and {"the", "and", "for", "with"}.isdisjoint(words)


def _oddness(pieces: list[str]) -> float:
    """The share of neighbouring characters that would not be neighbours in a word."""
    pairs = [pair for piece in pieces for pair in pairwise(piece[:200]) if not "".join(pair).isdigit()]
    odd = [pair for pair in pairs if not _is_natural(*pair)]
    return len(odd) / max(len(pairs), 1)


def _is_natural(first: str, second: str) -> bool:
    if first.islower() and second.isupper():
        return False
    return second.lower() in _FOLLOWERS.get(first.lower(), "")


def _is_password(text: str) -> bool:
    """Made to satisfy a password rule: a capital, a small letter, a digit and a symbol."""
    if not re.fullmatch(r"[\w!@#$%^&*?+-]{8,64}", text):
        return False
    return all(re.search(kind, text) for kind in ("[A-Z]", "[a-z]", "[0-9]", "[!@#$%^&*]"))


def _is_phrase(text: str) -> bool:
    """A name that a person put together: `createdAt`, `us-east-1`, `cl100k_base`."""
    pieces = re.findall(r"[^\s,.:/_+=@*-]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z]{3})", " ", text))
    words = [piece for piece in pieces if piece.isalpha() and _oddness([piece]) < 0.45]
    longest_code = 6 if words else 3
    numbers = [piece for piece in pieces if piece.lstrip("v").isdigit()]
    codes = [piece for piece in pieces if piece.isalnum() and len(piece) <= longest_code]
    return {*words, *numbers, *codes} == set(pieces)
