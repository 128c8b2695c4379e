"""A config value: literal text and references, parsed once and resolved only to start a server."""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, Final, Literal

Kind = Literal[
    "env",  # An environment variable, or the secret stored under its name.
    "project",  # The project's root folder, or that folder's name.
    "input",  # Something that VS Code asks the user for.
    "editor",  # Something else that only an editor knows, such as VS Code's `config:key`.
    "file",  # The trimmed content of a file.
    "command",  # The trimmed output of a shell command.
]

# A shell or a system sets these, and its value is no answer to a question that happens to have the same name.
_SYSTEM_VARIABLES = (
    r"PATH|(OLD)?PWD|HOME(PATH|DRIVE)?|USER(NAME|DOMAIN|PROFILE)?|LOGNAME|NAME|HOST(NAME)?|COMPUTERNAME|UID|OS|SHELL|TERM"
    r"|LANG(UAGE)?|TZ|TE?MP|TMPDIR|DISPLAY|EDITOR|VISUAL|PAGER|BROWSER|MAIL|PROMPT|PUBLIC|(LOCAL)?APPDATA|LINES|COLUMNS"
    r"|(XDG|LC)_\w+|SSH_(AUTH_SOCK|CLIENT|CONNECTION|TTY)"
)


class Ref:
    """A place in a value that is filled in when the server starts. It is no tuple, lest it be taken for a `Value`."""

    __match_args__ = ("name", "kind", "default")

    def __init__(
        self, name: str, kind: Kind = "env", default: "Value | None" = None, question: Mapping[str, Any] = {}
    ) -> None:
        self.name: Final = name
        self.kind: Final = kind
        self.default: Final = default
        self.question: Final = question  # An input, as VS Code defines it. Comparisons leave it out.

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ref):
            return NotImplemented
        return (self.name, self.kind, self.default) == (other.name, other.kind, other.default)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Ref({self.name!r}, {self.kind!r}, {self.default!r})"

    @property
    def variable(self) -> str:
        """The variable that stands for this reference wherever only variables can be written."""
        if self.kind == "env":
            return self.name
        if self.asked:
            name = variable_name(self.name)
            return f"INPUT_{name}" if re.fullmatch(_SYSTEM_VARIABLES, name) else name
        if self.kind == "project":
            return "MCPLUMB_PROJECT_NAME" if self.name else "MCPLUMB_PROJECT"
        stem = PurePath(self.name).name if self.kind == "file" else "command"
        return f"{variable_name(stem)}_{zlib.crc32(self.name.encode()):08X}"

    @property
    def asked(self) -> bool:
        """Outside the editor that defines it, only the user can say what this is."""
        return self.kind in ("input", "editor")

    def as_variable(self) -> "Ref":
        """The plain variable that stands for this reference, with an input's suggestion as its default."""
        suggestion = self.question.get("default")
        return Ref(self.variable, default=value(suggestion) if isinstance(suggestion, str) else self.default)


Value = tuple[str | Ref, ...]

HOME = Ref("HOME")
PROJECT = Ref("", "project")
PROJECT_NAME = Ref("name", "project")

URL_ENCODED = "_URLENCODED"  # In a stored secret's name, it says that the value goes into a query as it is.


def value(*parts: str | Ref) -> Value:
    """Join parts into normal form, so that equal values compare equal. Strings are always literal."""
    joined: list[str | Ref] = []
    for part in parts:
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        elif part != "":
            joined.append(part)
    return tuple(joined)


def literal(text: Value) -> str | None:
    """The text of a value that has no references."""
    joined = ""
    for part in text:
        if isinstance(part, Ref):
            return None
        joined += part
    return joined


def references(text: Value) -> Iterator[Ref]:
    """Every reference, those inside defaults included."""
    for part in text:
        if isinstance(part, Ref):
            yield part
            yield from references(part.default or ())


def filled(text: Value, texts: Mapping[str, str]) -> Value:
    """A value with these texts, by variable, in place of the references to them."""
    return value(*(texts.get(part.variable, part) if isinstance(part, Ref) else part for part in text))


def map_references(text: Value, change: Callable[[Ref], Ref]) -> Value:
    """A value in which each reference has been through `change`."""
    return tuple(change(part) if isinstance(part, Ref) else part for part in text)


def variable_name(label: str) -> str:
    """`apiKey`, `api-key` and `api.key` all give `API_KEY`."""
    words = re.findall(r"[A-Za-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", label))
    name = "_".join(words).upper()
    return name if name[:1].isalpha() else f"VAR_{name}"
