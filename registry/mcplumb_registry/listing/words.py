"""Cut names, descriptions and queries into the words that a search compares."""

import re
import unicodedata
from itertools import pairwise

FILLER = frozenset({"mcp", "server", "servers"})  # In so many names that they say nothing.

GRAMMAR = frozenset(
    """a about all an and any are as at be but by can could do does for from has have how i if in into is it its me my
    of on or our please s should so some that the their them then there these this those to us want was we what when
    where which who why will with would you your""".split()  # noqa: SIM905
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")  # Japanese, Chinese and Korean.


def words(text: str) -> list[str]:
    """A text's words, in lower case and without accents. Scripts that have no spaces give each pair of characters."""
    if not text.isascii():
        without_accents = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
        text = _UNSPACED.sub(_in_pairs, unicodedata.normalize("NFC", without_accents))
    return _WORD.findall(text.casefold())


def _in_pairs(run: re.Match[str]) -> str:
    pairs = [first + second for first, second in pairwise(run[0])]
    return f" {' '.join(pairs)} "


def parted(name: str) -> str:
    """`createIssue` gives `create Issue`."""
    return _HUMP.sub(" ", name)


def name_words(name: str) -> list[str]:
    """Each word once, both whole and in its parts."""
    return list(dict.fromkeys(words(name) + words(parted(name))))


def query_words(query: str) -> list[str]:
    """The words of a query that carry its meaning, or all of them if none does."""
    found = list(dict.fromkeys(words(query)))
    return [word for word in found if word not in GRAMMAR and word not in FILLER] or found


def squashed(name: str) -> str:
    """What stays the same however a name is spaced, punctuated or capitalised."""
    return "".join(words(name))


def essence(name: str) -> str:
    """A squashed name without its filler, so that `mcp-server-notes` and `Notes MCP` are one."""
    return "".join(word for word in words(parted(name)) if word not in FILLER)
