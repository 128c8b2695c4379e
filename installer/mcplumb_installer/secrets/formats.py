"""Secrets that say what they are: private keys, JSON Web Tokens, and tokens with their issuer's prefix.

The list of prefixes need not be complete. In a setting, an unknown issuer's token is caught by its name or its
randomness. A prefix adds certainty, which is what it takes to mask a token in the middle of a log line.
"""

import re
from collections.abc import Iterator

_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glptt-", "gldt-", "glrt-", "ATATT", "ATBB"),
    *("sk-", "sk_", "rk_live_", "rk_test_", "whsec_", "gsk_", "xai-", "pplx-", "r8_", "hf_", "tvly-", "pcsk_", "lsv2_"),
    *("xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "ntn_", "secret_", "lin_api_"),
    *("AIza", "GOCSPX-", "dop_v1_", "sbp_", "sb_secret_", "npm_", "pypi-", "dckr_pat_", "glsa_", "sntrys_", "sntryu_"),
    *("shpat_", "shpss_", "figd_", "PMAK-", "apify_api_", "xkeysib-", "AGE-SECRET-KEY-"),
)
_SHORTEST = 20
_LONG_WORD = rf"(?a)[\w-]{{{_SHORTEST},}}"
_JWT = r"(?a)(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+"
_ENCODED_SETTINGS = r"(?<=[?&]config=)eyJ[\w+/=%-]+"  # Older Smithery URLs carry all settings, keys too, as base64.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?!-----)[\w\s+/=:,.\\-])*+"
    r"(?:-----END [A-Z0-9 ]{0,40}-----)?"
)


def known_formats(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each secret in the text that has a known format."""
    if len(text) < _SHORTEST:
        return
    for word in re.finditer(_LONG_WORD, text):
        bare = word[0].lstrip("-")  # It may have been typed where an option's name belongs.
        if _is_token(bare):
            yield word.end() - len(bare), word.end()
    for sign, pattern in (("eyJ", _JWT), ("config=eyJ", _ENCODED_SETTINGS), ("PRIVATE KEY", _PRIVATE_KEY)):
        if sign in text:
            yield from (match.span() for match in re.finditer(pattern, text))


def _is_token(word: str) -> bool:
    if word.startswith(("AKIA", "ASIA")):
        return len(word) == 20 and word.isalnum() and word.isupper()
    if not word.startswith(_PREFIXES):
        return False
    # `sk-learn-model-server` and `npm_config_registry` are words.
    return any(len(piece) >= 16 for piece in re.split("[_-]", word))
