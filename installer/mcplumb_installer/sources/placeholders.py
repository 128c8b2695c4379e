"""Tell which text stands where a README's reader should put a value of their own.

This is the only detector of placeholders. Text is cut into tokens, and each token is judged by its marks
(`<key>`, `sk-...`), by its words (`YOUR_API_KEY`, `/path/to/x`) or by the label that it stands under.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcplumb_installer.secrets.detection import looks_secret

# A longer value is data, such as a certificate, and no author's stand-in for some.
MAX_LENGTH = 4096

# `<your key>` and `<<KEY>>`.
ANGLED = (
    r"(?<!\?P)(?<!\(\?)"  # Not a pattern's group, `(?P<name>` or `(?<name>`.
    r"<<?(?![\d\s=/])"  # Not the range `a<2,b>1`, or the tag `</b>`.
    r"[^<>\n=]{1,120}"
    r"(?<!\s)>>?"  # Not the redirections `<in >out`.
)
_WORDS = r"[^\W\d][\w -]{1,80}"  # They start with a letter.
# `[API KEY]` and `{{token}}`, but not the extra in `package[cli]` or the reference `${NAME}`.
_BRACKETED = rf"(?<![\w$@\]])(?:\[{_WORDS}\]|\{{\{{? ?{_WORDS}\}}\}}?)"
_SUBSTITUTION = r"\$\([^()\n]{1,200}\)"  # $(cat token)
_MARKED = rf"{ANGLED}|{_BRACKETED}|{_SUBSTITUTION}"

# A token runs up to a separator, but what is marked stays whole, whatever is in it. A URL has separators of its own.
_URL = rf"""(?<![\w+.-])[A-Za-z][\w+.:-]{{0,30}}://(?:{_MARKED}|[^\s"'])*+"""  # https://<your host>/mcp
_URL_TOKEN = rf"(?:{_MARKED}|[^/:@?&=#;,])++"
_DRIVE = r"\b[A-Za-z]:(?=[\\/])"  # The colon of `C:\` separates nothing.
_TOKEN = rf"""(?:{_DRIVE})?(?:{_MARKED}|[^\s"',;=&:{{}}\[\]])++"""
_FLAG = r"--?\w[\w-]*"
# What stands just before a token that has a label of its own: `key=`, `"key": "` or `Authorization: Bearer `.
_OWN_LABEL = r"""(?<![\w.-])([\w.-]++)["']?[=:] *["']?(?i:(?:bearer|basic|token) +)?$"""

_SECRET_NOUNS = "key|apikey|token|secret|password|passwd|pass|pwd|pat|credentials?"
_NOUNS = (
    f"{_SECRET_NOUNS}|api|id|name|user|username|email|account|org|organization|company|team|tenant|workspace|project"
    "|app|domain|subdomain|site|host|hostname|server|instance|url|uri|database|db|bucket|region|repo|path|folder"
    "|directory|dir|file|value|string"
)
# Each is looked for in a token's words, which are in small letters with a space between.
_WORDINGS = (
    rf"^your\b|\byour(?:{_NOUNS})+\b|\byour (?:\w+ ){{0,4}}(?:{_NOUNS})\b",  # YOUR_X, yourapikey, sk-your-own-key
    rf"\b(?:{_NOUNS})(?: goes)? here$",  # token_goes_here
    rf"^(?:insert|enter|paste|put|add) (?:\w+ ){{0,4}}(?:{_SECRET_NOUNS}|here)$",  # INSERT_API_KEY
    r"^(?:change|replace|fill) ?(?:me|this|in)$|^replace with\b|^(?:todo|tbd)$|(?:^| )placeholder$",  # changeme
    r"\bpath to\b|^(?:\w )?(?:absolute|full) path\b",  # /path/to/x, C:\ABSOLUTE\PATH
    r"\bx{3,}\b|x{5}|你的|您的",  # sk-xxx, and "your" in Chinese
)
_ELIDED = r"\*{3}|•{3}|…|(?<![./])\.{3}|/\.{3}/"  # `sk-***` and `sk-...`, but not Go's `./...`
_SOMEBODYS_HOME = r"(?i)^(?:\w:)?[\\/]+(?:users|home)[\\/]+(?:user_?name|user|name|you|me)(?:[\\/]|$)"  # /home/you
_SOMEBODYS_MAIL = r"(?i)^[\w.+-]+@example\.(?:com|org|net)$"  # ann@example.com
_PART_OF_ADDRESS = r"HOST(?:NAME)?|PORT|DOMAIN|[A-Z_]+_(?:ID|NAME|HOST|PORT|DOMAIN|URL|REF)"  # https://HOST/TEAM_ID
_SECRETS_NAME = rf"(?:[a-z]+\d? ){{0,5}}(?:my)?(?:{_SECRET_NOUNS})"  # The words of GITHUB_ACCESS_TOKEN or mypassword
# A whole value that has spaces in it: `Enter your API key` or `the token goes here`.
_PHRASE = r"(?i)(?:(?:enter|insert|paste|put|replace with) )?your(?: [\w.'-]+){1,8}|(?:\w+ ){1,5}here"
_SCHEME = r"(?i)(?:bearer|basic|token) +"  # Before the credentials in an Authorization header.
_SCRIPT_OPTIONS = r"(?i)-l?i?c|/c|-command"  # Those by which sh, cmd.exe and PowerShell take a script.


class Placeholder(NamedTuple):
    """A span of a text that the reader is meant to replace."""

    start: int
    end: int
    label: str  # The key, flag or parameter that it stands under, if there is one.


def has_placeholder(text: str, label: str = "") -> bool:
    """Whether `find_placeholders` finds any."""
    return bool(find_placeholders(text, label))


def find_placeholders(text: str, label: str = "") -> list[Placeholder]:
    """The placeholders in literal text, in order. `label` is the key or flag that the whole text stands under."""
    if len(text) > MAX_LENGTH:
        return []
    scheme = re.match(_SCHEME, text)
    start = scheme.end() if scheme else 0
    if re.fullmatch(_PHRASE, text[start:]):
        return [Placeholder(start, len(text), label)]

    is_script = bool(re.fullmatch(_SCRIPT_OPTIONS, label))
    found = []
    for token in _tokens(text, label):
        word = text[token.start : token.end]
        if is_script and "$(" in word:  # The shell that is given the script will run it.
            continue
        is_whole_value = token.label != label or word == text[start:]
        names_its_part = "://" in text[: token.start] and re.fullmatch(_PART_OF_ADDRESS, word)
        if _stands_in(word) or names_its_part or (is_whole_value and _names_itself(word, token.label)):
            found.append(token)
    return found


def is_path(placeholder: str) -> bool:
    """Whether a placeholder stands for a file or a folder."""
    if "://" in placeholder:
        return False
    outside_marks = re.sub(_MARKED, "", placeholder)
    if "/" in outside_marks or "\\" in outside_marks:
        return True
    return bool({"path", "folder", "directory", "dir"} & set(words_of(placeholder))) or placeholder == "$(pwd)"


def words_of(text: str) -> list[str]:
    """`myApi-KEY` gives my, api and key."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower())


def _tokens(text: str, label: str) -> Iterator[Placeholder]:
    """The parts of a text that could each be a placeholder, with their labels."""
    position = 0
    for url in re.finditer(_URL, text):
        yield from _labelled(text, _TOKEN, position, url.start(), label)
        yield from _labelled(text, _URL_TOKEN, url.start(), url.end(), "")
        position = url.end()
    yield from _labelled(text, _TOKEN, position, len(text), label)


def _labelled(text: str, pattern: str, start: int, end: int, label: str) -> Iterator[Placeholder]:
    for token in re.compile(pattern).finditer(text, start, end):
        before = text[max(start, token.start() - 100) : token.start()]
        if text.startswith("=", token.end()) or re.fullmatch(_FLAG, token[0]):
            continue  # It is itself a label.
        if before.endswith(":") and text.startswith("@", token.end()):
            yield Placeholder(*token.span(), "password")
        elif own := re.search(_OWN_LABEL, before):
            yield Placeholder(*token.span(), own[1])
        else:
            yield Placeholder(*token.span(), label)


def _stands_in(token: str) -> bool:
    """Whether a token is a placeholder by its marks or its words, whatever its label."""
    if any(re.search(mark, token) for mark in (_SUBSTITUTION, _ELIDED, _SOMEBODYS_HOME, _SOMEBODYS_MAIL)):
        return True
    if angled := re.search(ANGLED, token):
        is_address = re.fullmatch(r"<[\w.+-]+@[\w.-]+>", angled[0])  # As in `Ann <ann@acme.com>`.
        if not is_address:
            return True
    words = " ".join(words_of(token))
    # In small letters, `{time}` and `[info]` are as likely to be a format that the server fills in.
    if re.search(_BRACKETED, token) and (token.isupper() or re.search(rf"\b(?:{_NOUNS})$", words)):
        return True
    parts = [" ".join(words_of(part)) for part in re.split(r"[\\/]", token)]
    return any(re.search(wording, part) for wording in _WORDINGS for part in {words, *parts})


def _names_itself(token: str, label: str) -> bool:
    """`--team-id TEAM_ID` and `user:password@` say what belongs there in place of giving it."""
    if not re.fullmatch(r"[\w-]+", token):
        return False
    words = " ".join(words_of(token))
    if token.isupper() and len(label) > 2 and words_of(token) == words_of(label):
        return True
    if not looks_secret(label) or not re.fullmatch(_SECRETS_NAME, words):
        return False
    plain_words = rf"(?:(?:my|the|an?|some|example|sample|api|access|auth|personal|client|db|{_SECRET_NOUNS}) ?)+"
    return token.isupper() or bool(re.fullmatch(plain_words, words))
