"""Tell which text is a secret, so that it can be stored apart and masked."""

import functools
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

_SECRET_WORD = (
    r"\w*(?:token|secret|password|passwd|passphrase|apikey|accesskey|privatekey|licensekey)"
    r"|auth|authorization|bearer|cookie|credentials?|dsn|jwt|key|pass|pat|pwd|sig|signature"
)
# The last word of `TOKEN_FILE` or `AUTH_MODE` says that the value is about a secret and not the secret itself.
_ABOUT_A_SECRET = (
    r"cache|dir|directory|domain|enabled|endpoint|env|file|host|id|limit|method|mode|name|path|port|prefix|provider"
    r"|region|scopes?|timeout|ttl|type|ur[il]|user|username|vars?"
)
_NOT_A_SECRET = (
    r"(?is)\s*|true|false|none|null|yes|no|on|off|0|1|bearer|basic|oauth|\*+|(?-i:VALUE)[.,]?"
    r"|(?:~|\.\.?)?/[\w. -]+/.*\.\w+|(?:~|\.\.?|/(?:home|users|etc|var|run|opt|tmp))/.*|[a-z]:\\.*|\w+://.*"  # A place.
    r"|\$(?-i:[A-Z_][A-Z0-9_]*)|\$?\{env:.*|\{file:.*|[$@]\{.*"  # A reference.
    r"|.*\$\(.*|`.*`"  # A script, which whoever approves an entry must see.
)
_SCHEME = r"(?i:bearer|basic|token) +"
_TOKEN_SHAPES = (
    r"(?<![\w-])(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{16,}"
    r"|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|(?:hf|npm|sbp|ntn|lin_api|dop_v1)_[A-Za-z0-9]{24,}"
    r"|tvly-[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
    r"|(?<=[?&]config=)eyJ[\w+/=%-]+)"  # Older Smithery URLs carry all settings, keys included, as base64.
)
_URL_PASSWORD = r"://[^\s/:@]*+:([^\s/]+)@"
_URL = r"""https?://[^\s"']++"""
_LONG_WORD = r"(?a)[\w-]{24,}+=*"
# `NAME=value`, `--name=value`, `Name: value` and `"name": "value"`, as found in arguments, queries and logs.
_LABEL = rf"""(?<![\w.-])([\w.-]++)\\?["']? *(?::-|=|(:)) *(\\?["'])?({_SCHEME})?"""
# `--name value` in a shell command, and `"--name", "value"` in a list.
_FLAG = r"""(?<![\w-])(--[\w-]++)(?:["'],(?:[\s/#+-]*+)(["'])| ++(["'])?)"""


class Found(NamedTuple):
    start: int
    end: int
    label: str


@functools.lru_cache(1024)
def looks_secret(name: str) -> bool:
    """Whether a setting, variable, header or flag of this name is likely to hold a secret."""
    return not _rules_out_a_secret(name) and any(re.fullmatch(_SECRET_WORD, word) for word in _words(name))


def _rules_out_a_secret(name: str) -> bool:
    words = _words(name)
    return (
        not words
        or name in ("PWD", "SSH_AUTH_SOCK")
        or "public" in words
        or bool(re.fullmatch(_ABOUT_A_SECRET, words[-1]))
    )


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _looks_random(word: str) -> bool:
    """Generated keys keep changing among capitals, small letters and digits. Names, hashes and UUIDs do not."""
    capitals, small, digits = (len(re.findall(run, word)) for run in ("[A-Z]+", "[a-z]+", "[0-9]+"))
    in_words = sum(map(len, re.findall("[A-Z]?[a-z]{3,}", word)))
    is_mixed = min(capitals, small) > 2 and digits > 0 and capitals + small + digits > 0.4 * len(word)
    return is_mixed and in_words < 0.6 * len(word)


def find_secrets(text: str, label: str = "") -> list[Found]:
    """The secrets in literal text, in order. `label` is the key or flag that the whole text stands under."""
    start = scheme.end() if (scheme := re.match(_SCHEME, text)) else 0
    if (scheme or looks_secret(label)) and _could_be_secret(text[start:]) and (label or " " not in text[start:]):
        return [Found(start, len(text), label or "token")]
    if re.fullmatch(_LONG_WORD, text) and _looks_random(text) and not _rules_out_a_secret(label):
        return [Found(0, len(text), label)]

    found: list[Found] = []
    candidates = chain(_by_shape(text, label), _after_labels(text), _after_flags(text))
    for candidate in sorted(candidates, key=lambda span: (span.start, -span.end)):
        apart = not found or candidate.start >= found[-1].end
        if apart and _could_be_secret(text[candidate.start : candidate.end]):
            found.append(candidate)
    return found


def _could_be_secret(text: str) -> bool:
    return not re.fullmatch(_NOT_A_SECRET, text)


def _by_shape(text: str, label: str) -> Iterator[Found]:
    for match in re.finditer(_TOKEN_SHAPES, text):
        yield Found(*match.span(), label or "token")
    if "://" not in text:
        return
    for match in re.finditer(_URL_PASSWORD, text):
        yield Found(*match.span(1), f"{label} password")
    # Webhooks and many hosted servers carry their key in the path, and some in place of a user's name.
    for url in re.finditer(_URL, text):
        words = re.compile(_LONG_WORD).finditer(text, *url.span())
        yield from (Found(*word.span(), f"{label} key") for word in words if _looks_random(word[0]))


def _after_labels(text: str) -> Iterator[Found]:
    end = 0
    for match in re.finditer(_LABEL, text):
        name, colon, quoted, scheme = match.groups()
        if match.end() < end or not looks_secret(name):
            continue
        whole_argument = match.start() == 0 and not quoted and not re.search(r"[&;\s]", text[match.end() :])
        end = len(text) if whole_argument else _value_end(text, match.end(), quoted)
        # "Bad token: expired" is prose, while "# token: letters" is YAML.
        is_line = (
            re.search(r"\n[ #/+-]*$", text[max(match.start() - 40, 0) : match.start()])
            and text[end : end + 1] in "\r\n"
        )
        if not colon or quoted or scheme or whole_argument or is_line or re.search(r"\d", text[match.end() : end]):
            yield Found(match.end(), end, name)


def _after_flags(text: str) -> Iterator[Found]:
    end = 0
    for match in re.finditer(_FLAG, text):
        if match.end() >= end and looks_secret(match[1]) and not text.startswith("-", match.end()):
            end = _value_end(text, match.end(), quoted := match[2] or match[3])
            if quoted or re.search(r"\d", text[match.end() : end]):  # "Pass --token to give it" is prose.
                yield Found(match.end(), end, match[1])


def _value_end(text: str, start: int, quoted: str | None) -> int:
    if quoted and len(quoted) == 1:
        value = rf"(?:(?![$@]\{{)[^{quoted}\\\n]|\\.)*+"
    else:
        value = r"""(?:(?![$@]\{)[^"'\\\n])*+""" if quoted else r"""(?:(?![$@]\{)[^\s"'\\&#;,\[{}`])*+"""
    return next(re.compile(value).finditer(text, start)).end()


def flag_of(previous: object) -> str:
    """The label that an argument gets from the one before it."""
    return previous if isinstance(previous, str) and re.fullmatch(r"--?\w[\w-]*", previous) else ""


def secrets_in(data: Any, label: str = "") -> Iterator[str]:
    """Every secret in parsed config data."""
    if isinstance(data, dict):
        for key, member in data.items():
            yield from secrets_in(member, str(key))
    elif isinstance(data, list):
        for previous, item in zip([None, *data], data, strict=False):
            yield from secrets_in(item, "" if flag_of(item) else flag_of(previous))
    elif isinstance(data, str | int) and not isinstance(data, bool):
        yield from (str(data)[start:end] for start, end, _ in find_secrets(str(data), label))
