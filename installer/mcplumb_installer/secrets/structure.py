"""Take a text apart into named fields: a URL's password, the members of a connection string, a command's options.

Nothing here knows what a secret is. The text is never parsed whole, because it may be any of these inside any other,
or half of one in a log. Each reader finds what it can, and the fields may overlap.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# The names of the fields that have only a position.
URL_PASSWORD = "url-password"
URL_USER = "url-login"
URL_PATH = "url-path"

SCHEME = r"(?i:bearer|basic|token|apikey|api-key|bot) +"  # Before the credentials in an Authorization header.

_REFERENCE = r"[$@]\{[^{}]*+\}"  # ${USER}, or the launcher's @{USER}

# People leave `@`, `/`, `#` and `?` unescaped in a password, and `@` in a user's name. So a password goes on past an
# `@` if another follows, unless what stands between them is a host and a path, as in `pw@github.com/acme/x@v1`.
_HOST_AND_PATH = r"(?:localhost|[\w-]++[.:][\w.:-]++)/"
_MORE_PASSWORD = rf"""@(?!{_HOST_AND_PATH})[^\s@,="']{{0,128}}+(?=@)"""  # The `@ss` of `me:p@ss@db`
_PASSWORD = rf"""(?P<password>[^\s@"]{{1,512}}+(?:{_MORE_PASSWORD}){{0,8}}+)"""
_USER = rf"""(?P<user>(?:{_REFERENCE}|[^\s/:?#\["'])*+)"""
_PORT = r"\d+[/?#,;]"

_URL_LOGIN = rf"://{_USER}:(?!{_PORT}){_PASSWORD}@"  # postgres://me:pw@db, but not http://host:80/@scope
_URL_USER = r"://([\w.~%-]++)@"  # https://TOKEN@github.com
_URL_WITHOUT_HOST = r"://(\w++:[\w-]{16,}+)(?:/|$)"  # tgram://123:KEY/chat, where what follows the colon is no port
_URL_PATH = r"""(?:https?|wss?)://[^\s/?#"']++([^\s?#"']++)"""  # The `/hooks/KEY` of https://host/hooks/KEY?a=1
_LONG_SEGMENT = r"(?<=/)[^/@][^/]{11,}"  # Of a path. One with 12 characters could be a key, unless it is an @scope.

# Without a scheme, only a host that is plainly one tells `app:pw@db:5432` from `npm:name@latest`.
_HOST = (
    r"(?:tcp|unix)?\("  # tcp(db:3306), as Go's MySQL driver has it
    r"|//"  # //db/service, as Oracle has it
    r"|localhost\b"
    r"|[\w.-]++:\d++\b"  # db:5432
    r"|\d++(?:\.\d++){3}"  # 10.0.0.1
    r"|[a-zA-Z][\w-]*+(?:/|(?:\.[a-z][\w-]*+)+)"  # db/name or db.example.com
)
_BARE_LOGIN = (
    r"""(?:^|(?<=^//)|(?<=[\s="'])|(?<=thin:))"""  # At the start of a word, or after jdbc:oracle:thin:
    r"(?!mailto:|sip:)"
    r"[\w.-]++(?::(?!//)|/)"  # `me:`, or Oracle's `me/`
    rf"{_PASSWORD}@(?={_HOST})"
)

# Each of these three matches a name and what follows it, up to where its value starts.
_ASSIGNMENT = r"(?<![\w.-])([\w.-]++) ?(?:=(?!=)|:-)"  # `name=`, but not `name==`; or the `NAME:-` of a reference
_MEMBER = (
    r"(?<![\w.:-])(?<!//)([\w.-]++)"  # A name that is no URL's host,
    r"""(\\?["'])?"""  # perhaps its closing quote,
    r" *+(?::(?![/-])|(?<= )=) *+"  # and `:` or ` =`. Neither `://` nor `:-` counts.
)
_OPTION = (
    r"""(?<![^\s"'\[])(--?[A-Za-z][\w.-]*+)"""  # `--name` or `-n`,
    r"""(?:(["'],[\s/#+-]*+)"""  # and then `",` in a list, whose next line may be in a comment or a diff,
    r"| ++(?!-))"  # or a space that no other option follows.
)
_NAME_AND_SIGN = r"[A-Za-z_][\w. -]{0,40}="  # User Id=
_NEXT_PAIR = rf"[;&,] ?{_NAME_AND_SIGN}"  # ; User Id=

_XML_ELEMENT = r"<([\w.-]++)>([^<>]++)</"  # <password>text</password>
_BEARER_TOKEN = r"\b[Bb]earer +([\w.~+/=-]+)"
_NETRC_PASSWORD = r""" password +([^\s"'=:(]\S*)"""  # machine db login me password text
_ATTACHED_PASSWORD = r"(?<!\S)-p([^\s=]++)(?!=)"  # -ptext, as MySQL's programs take it

_DEEPEST = 4  # How many fields may lie within one another.


class Field(NamedTuple):
    """A value's span within a text, and the name that the text gives it."""

    name: str
    start: int
    end: int
    may_be_prose: bool = False  # As in "Bad token: expired" and "Pass --token to give it".


def fields_of(text: str) -> Iterator[Field]:
    """The named fields of a text. A reader is skipped, and its pattern not compiled, where it could find nothing."""
    if "@" in text:
        yield from _logins(text)
    if "://" in text:
        yield from _path_segments(text)
    if "=" in text or ":-" in text:
        yield from _read(text, _ASSIGNMENT, _connection_setting if _is_connection_string(text) else _assignment)
    if ":" in text or " = " in text:
        yield from _read(text, _MEMBER, _member)
    if "-" in text and (" " in text or "," in text):
        yield from _read(text, _OPTION, _option)
    if "</" in text:
        for match in re.finditer(_XML_ELEMENT, text):
            yield Field(match[1], *match.span(2))
    if "earer " in text:
        for match in re.finditer(_BEARER_TOKEN, text):
            yield Field("token", *match.span(1), may_be_prose=True)
    if " password " in text:
        for match in re.finditer(_NETRC_PASSWORD, text):
            yield Field("password", *match.span(1), may_be_prose=True)


def loose_words(text: str) -> Iterator[Field]:
    """The words of a command line and the items of a list, which have no name."""
    for match in re.finditer(r"""[^\s,;"'\[\]]++""", text):
        if "=" not in match[0].rstrip("="):
            yield Field("", *match.span())


def argument_fields(text: str, flag: str) -> Iterator[Field]:
    """The fields that a text has only if it is a command line, or an argument after `flag`."""
    if flag in ("-e", "--env") and "=" in text:  # Its value may have spaces in it.
        name = text.partition("=")[0]
        yield Field(name, len(name) + 1, len(text))
    if "-p" in text:
        for match in re.finditer(_ATTACHED_PASSWORD, text):
            yield Field("-p", *match.span(1))


def _logins(text: str) -> Iterator[Field]:
    if "://" in text:
        for match in re.finditer(_URL_USER, text):
            yield Field(URL_USER, *match.span(1))
        for match in re.finditer(_URL_LOGIN, text):
            yield Field(URL_USER, *match.span("user"))
            yield Field(URL_PASSWORD, *match.span("password"))
    if ":" in text:
        for match in re.finditer(_BARE_LOGIN, text):
            yield Field(URL_PASSWORD, *match.span("password"))


def _path_segments(text: str) -> Iterator[Field]:
    """Webhooks and many hosted servers carry their key in the path."""
    for match in re.finditer(_URL_WITHOUT_HOST, text):
        yield Field(URL_USER, *match.span(1))
    for url in re.finditer(_URL_PATH, text):
        for segment in re.compile(_LONG_SEGMENT).finditer(text, *url.span(1)):
            yield Field(URL_PATH, *segment.span())


def _read(text: str, pattern: str, reader: Callable[[str, re.Match[str]], Field | None]) -> Iterator[Field]:
    """The field that starts at each match. Fields lie within fields, but only so deep, or `a=a=a=...` would be slow."""
    open_until: list[int] = []
    for match in re.finditer(pattern, text):
        open_until = [end for end in open_until if end > match.end()]
        if len(open_until) < _DEEPEST and (field := reader(text, match)):
            open_until.append(field.end)
            yield field


def _is_connection_string(text: str) -> bool:
    """`Server=db; User Id=me`, but not the command line `A=1; run it`."""
    after_last_pair = text.rpartition("=")[2]
    if ";" not in text or re.search(r"; \w+ ", after_last_pair):
        return False
    return re.match(r"[\w :/.\\-]*+[=;]", text) is not None


def _assignment(text: str, match: re.Match[str]) -> Field:
    """`name=value`. What stands before the name says which syntax this is, and so where the value ends."""
    name, start = match[1], match.end()
    before = text[match.start() - 1 : match.start()]
    if quoted := _quoted(text, start):
        return Field(name, *quoted)

    if match[0].endswith(":-"):  # A default in a reference.
        terminator = r"[}\s]"
    elif before in ("?", "&"):  # A URL's query.
        terminator = r"""[&#\s"']"""
    elif before == "(":  # A call, or Oracle's (HOST=db).
        terminator = r"[),]"
    elif before in ("'", '"'):  # The whole pair is in quotes.
        terminator = rf"\\?{before}|\n|{_NEXT_PAIR}"
    elif " " not in text or (match.start() == 0 and name.startswith("-") and " -" not in text):  # One argument.
        terminator = rf"\n|{_NEXT_PAIR}"
    else:  # One word of a command line.
        terminator = rf"""[\s"'`;|]|&&|{_NEXT_PAIR}"""
    return Field(name, start, _until(terminator, text, start))


def _connection_setting(text: str, match: re.Match[str]) -> Field:
    """`Name=value;`, whose value may have spaces and quotes in it, and in braces anything."""
    start = match.end()
    name = match[1].replace("PWD", "Pwd")  # Here it is not the shell's folder.
    if quoted := _quoted(text, start):
        return Field(name, *quoted)
    if text.startswith("{", start):
        return Field(name, start + 1, _until(r"\}(?:;|$)", text, start))
    follows_semicolon = text[max(match.start() - 8, 0) : match.start()].rstrip().endswith(";")
    if follows_semicolon or re.match(r"[^\s;]*+;", text[start : start + 1000]):
        # A semicolon ends the value only before another pair, a space, a quote or the end. `pw;d` goes on.
        return Field(name, start, _until(rf""";(?: ?{_NAME_AND_SIGN}|\s|$|["'])|\n|"$""", text, start))
    return _assignment(text, match)


def _member(text: str, match: re.Match[str]) -> Field | None:
    """`Name: value` as a header, in YAML or in JSON, and `name = value` in TOML."""
    name, start = match[1], match.end()
    lead = text[max(match.start() - 40, 0) : match.start()]
    if quoted := _quoted(text, start):
        return Field(name, *quoted)
    if text.startswith(("{", "["), start):
        return None
    if lead.endswith(("'", '"')) and not match[2]:  # -H "X-Api-Key: value"
        return Field(name, start, _until(rf"\\?{lead[-1]}|\n", text, start))

    scheme = re.compile(SCHEME).match(text, start)
    end = _until(r"""[\s"',}]""", text, scheme.end() if scheme else start)
    starts_line = not lead or re.search(r"\n[ #/+-]*$", lead)  # Also after the mark of a comment, a list or a diff.
    is_line = starts_line and text[end : end + 1] in "\r\n"
    return Field(name, start, end, may_be_prose=not is_line)


def _option(text: str, match: re.Match[str]) -> Field | None:
    """`--name value` in a command line, and `"--name", "value"` in a list."""
    name, start = match[1], match.end()
    if quoted := _quoted(text, start):
        return None if text.startswith("-", quoted[0]) else Field(name, *quoted)
    if match[2]:
        return None
    end = _until(r"""[\s"'`;|]|&&""", text, start)
    ends_command = end == len(text) or text.startswith((" -", ";", " &&"), end)
    return Field(name, start, end, may_be_prose=not ends_command)


def _quoted(text: str, start: int) -> tuple[int, int] | None:
    """The inside of the quotes that open at `start`, if any do. They may be escaped, as JSON within JSON has them."""
    for quote in ('"', "'", '\\"'):
        if text.startswith(quote, start):
            inside = r'[^"\\\n]*+' if len(quote) > 1 else rf"(?:[^{quote}\\\n]|\\.)*+"
            return next(re.compile(inside).finditer(text, start + len(quote))).span()
    return None


def _until(terminator: str, text: str, start: int) -> int:
    match = re.compile(terminator).search(text, start)
    return match.start() if match else len(text)
