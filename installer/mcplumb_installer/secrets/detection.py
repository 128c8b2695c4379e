"""Tell which text is a secret, by its structure, its name and its randomness together.

`structure` takes a text apart into named fields, `names` says what each name promises, and `shapes` what each value
looks like. The table below weighs the two. `formats` knows the secrets that need no weighing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from mcplumb_installer.secrets.formats import known_formats
from mcplumb_installer.secrets.names import Role, role_of
from mcplumb_installer.secrets.shapes import UUID, Shape, shape_of
from mcplumb_installer.secrets.structure import SCHEME, URL_PATH, Field, argument_fields, fields_of, loose_words

Verdict = Literal["secret", "unsure", "plain"]

_SHAPES: tuple[Shape, ...] = ("inert", "word", "words", "mixed", "password", "hex", "random")
# fmt: off
_VERDICTS: dict[Role, tuple[Verdict, ...]] = {
    #            inert    word      words     mixed     password  hex       random
    "secret":  ("plain", "secret", "secret", "secret", "secret", "secret", "secret"),
    "key":     ("plain", "plain",  "unsure", "secret", "secret", "secret", "secret"),
    "mention": ("plain", "plain",  "plain",  "unsure", "secret", "secret", "secret"),
    "neutral": ("plain", "plain",  "plain",  "plain",  "unsure", "unsure", "unsure"),
    "plain":   ("plain", "plain",  "plain",  "plain",  "plain",  "plain",  "plain"),
}
# fmt: on

_LOGIN_NAMES = r"(?i)-u|.*(?:user|userpass|login|auth|credentials?)"  # What these hold may be `user:password`.
_GROUPS = ("root", "node", "nobody", "nogroup", "app", "users", "staff")  # But Docker's `--user` is `user:group`.
_PUBLIC_KEYS = ("-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC KEY", "ssh-rsa ", "ssh-ed25519 ")
_LONGEST_ID = 80
_METAVARIABLE = r"(?:[A-Z_]{2,30}|<.*|\.\.\.)[`).,]*"  # How a hint says what to type: `--token TOKEN`.
_BLANK = r"""["']*(?:%[sbq]|\$\w+|\\\(.*\)|\{\w*\})["']*"""  # In printf, the shell, jq and Python.


class Found(NamedTuple):
    """A secret, or what may be one, as a span of a text."""

    start: int
    end: int
    label: str  # The name nearest to it: that of its field, or else of the whole text.
    sure: bool = True


def find_secrets(text: str, label: str = "") -> list[Found]:
    """The secrets in a setting's value, in order, with those that are unsure.

    `label` is the variable, header or flag that the value stands under.
    """
    return list(_find_secrets(text, label))


@lru_cache(maxsize=2**14)  # A plan meets each value once or more for every client.
def _find_secrets(text: str, label: str) -> list[Found]:
    if text.startswith(_PUBLIC_KEYS):
        return apart(list(_by_format(text)))
    whole = _weigh(text, Field(label, 0, len(text)))
    if whole and whole.sure:
        return [whole]

    fields = [*fields_of(text), *argument_fields(text, label)]
    named = {field.start for field in fields}
    fields += [word for word in loose_words(text) if word.start not in named]
    inner = [*_in_fields(text, fields), *_by_format(text)]
    if role_of(label) == "plain":
        inner = [found for found in inner if found.sure or _is_a_named_key(text, found)]
    if whole and not any(found.sure for found in inner):
        return [whole]
    return [found._replace(label=found.label or label) for found in apart(inner)]


def find_in_prose(text: str) -> list[Found]:
    """The sure secrets in a message or a log, where ids and digests abound and a random word proves nothing."""
    candidates = [*_in_fields(text, fields_of(text)), *_by_format(text)]
    sure = [found for found in candidates if found.sure]
    return apart([found for found in sure if not re.fullmatch(_METAVARIABLE, text[found.start : found.end])])


def find_in_command(command: str) -> list[Found]:
    """The sure secrets in a shell command. One that fetches a secret has its name, and a blank to put it in."""

    def is_spelled_out(found: Found) -> bool:
        text = command[found.start : found.end]
        is_a_name = found.label.lstrip("-") == "secret" and shape_of(text) in ("word", "words")
        return not is_a_name and not re.fullmatch(_BLANK, text)

    return list(filter(is_spelled_out, find_in_prose(command)))


def looks_secret(name: str) -> bool:
    """Whether a setting of this name is likely to hold a secret, for when there is no value to go by."""
    return role_of(name) in ("secret", "key")


def secrets_in(data: Any, label: str = "") -> Iterator[str]:
    """Every secret in parsed config data."""
    for name, text in labelled_texts(data, label):
        yield from (text[found.start : found.end] for found in find_secrets(text, name))


def labelled_texts(data: Any, label: str = "") -> Iterator[tuple[str, str]]:
    """Each scalar in parsed config data, after the key or flag that it stands under."""
    if isinstance(data, dict):
        for key, member in data.items():
            yield from labelled_texts(member, str(key))
    elif isinstance(data, list):
        for previous, item in zip([None, *data], data, strict=False):
            yield from labelled_texts(item, label_after(previous, item))
    elif isinstance(data, str | int) and not isinstance(data, bool):
        yield label, str(data)


def label_after(previous: object, argument: object) -> str:
    """The label that an argument gets from the one before it: that flag, unless it is a flag itself."""
    if _is_flag(previous) and "=" not in str(previous) and not _is_flag(argument):
        return str(previous)
    return ""


def _is_flag(word: object) -> bool:
    return isinstance(word, str) and re.fullmatch(r"--[A-Za-z][\w.-]*(?:=.*)?|-[A-Za-z]{1,12}", word) is not None


def _is_a_named_key(text: str, found: Found) -> bool:
    """An id may have hex digits in it anywhere, but it has no member that is as random as a key."""
    return found.label[:1].isalpha() and shape_of(text[found.start : found.end]) == "random"


def _by_format(text: str) -> Iterator[Found]:
    for start, end in known_formats(text):
        yield Found(start, end, "")


def _in_fields(text: str, fields: Iterable[Field]) -> Iterator[Found]:
    taken = 0
    for field in sorted(fields, key=lambda field: (field.start, -field.end)):
        if field.end <= taken:
            continue
        if found := _weigh(text, field):
            yield found
            if found.sure:
                taken = found.end


def _weigh(text: str, field: Field) -> Found | None:
    """The field's value, if as a whole it is a secret or may be one."""
    name, start, end, may_be_prose = field
    if re.fullmatch(_LOGIN_NAMES, name) and (password := _password_in(text[start:end])):
        return Found(end - len(password), end, name)

    role = _role_in_place(text, field)

    scheme = re.match(SCHEME, text[start:end])
    if scheme and " " not in text[start + scheme.end() : end]:
        start += scheme.end()
        if role == "key" or scheme[0].lower().startswith("bearer"):
            role = "secret"

    shape = shape_of(text[start:end])
    if name == URL_PATH and _is_handed_out(text, field) and re.fullmatch("[0-9]*+[a-f][0-9a-f]*", text[start:end]):
        shape = "hex"  # However short.
    if may_be_prose and _reads_as_prose(text[start:end]):
        return None
    verdict = _VERDICTS[role][_SHAPES.index(shape)]
    if verdict == "plain":
        return None
    # No id that is worth showing is written like that, in the middle of an address.
    sure = verdict == "secret" or (name == URL_PATH and shape == "random")
    return Found(start, end, name, sure)


def _password_in(login: str) -> str:
    """The password in `user:password`, or nothing if what follows the colon is a number, a group or a reference."""
    match = re.fullmatch(r"[\w.@+-]+:(?!//)(\S+)", login)
    if not match or match[1].isdigit() or match[1] in _GROUPS or shape_of(match[1]) == "inert":
        return ""
    return match[1]


def _role_in_place(text: str, field: Field) -> Role:
    if field.name == URL_PATH:
        return "plain" if _is_an_id(text, field) else "neutral"
    if field.name.lstrip("-") in ("p", "P", "k", "t", "a"):  # Password, key, token and auth, or else port, tag and all.
        return "mention"
    role = role_of(field.name)
    if role == "plain" and field.end - field.start > _LONGEST_ID and "public" not in field.name.lower():
        return "neutral"  # SERVICE_ACCOUNT may be the account's whole key file, in base64.
    return role


def _is_an_id(text: str, field: Field) -> bool:
    """Whether a segment of a URL's path only says which thing is meant."""
    segment = text[field.start : field.end]
    before = text[max(field.start - 200, 0) : field.start - 1]
    parent = before.rpartition("/")[2]
    if parent.isalpha() and role_of(parent) == "plain":  # `/commit/3f2b...`, `/projects/3f2b...`
        return True
    if re.search("github|gitlab|bitbucket|huggingface", before) and shape_of(segment) == "hex":  # A commit, a gist.
        return True
    if re.fullmatch(r"[A-Z][\w-]*-[0-9a-f]{32}", segment):  # A page's title and its id.
        return True
    return bool(re.fullmatch(UUID, segment)) and not _is_handed_out(text, field)


def _is_handed_out(text: str, field: Field) -> bool:
    """Whether a segment is in the kind of address that a service gives each user in place of a key."""
    around = text[max(field.start - 200, 0) : field.end + 40]
    return re.search(r"mcp|\bsse\b|hook|ping\b|key|token|secret", around) is not None


def _reads_as_prose(text: str) -> bool:
    return re.fullmatch(r"[(`]?[A-Za-z]+(?:[-_'][A-Za-z]+)?[`).,:;!?]*|\d{1,5}[).,]*|\d?[<>].*|\W+", text) is not None


def apart(candidates: list[Found]) -> list[Found]:
    """The spans in order, with those that overlap joined into one."""
    found: list[Found] = []
    for candidate in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if not found or candidate.start >= found[-1].end:
            found.append(candidate)
        else:
            last = found[-1]
            found[-1] = last._replace(end=max(last.end, candidate.end), sure=last.sure or candidate.sure)
    return found
