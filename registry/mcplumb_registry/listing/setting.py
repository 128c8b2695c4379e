"""One thing that a listing asks for, and the checks on an answer to it."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from mcplumb_installer.errors import UsageError
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.listing import paths
from mcplumb_registry.listing.paths import Destination

Kind = Literal["string", "number", "integer", "boolean", "path", "json"]

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_NUMBERS = {"integer": r"-?(0|[1-9][0-9]*)", "number": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?"}
_EXPECTED = {"boolean": "true or false", "integer": "a whole number", "number": "a number", "json": "JSON"}


@dataclass(frozen=True)
class Setting:
    """Something that the user can answer for a listing, with `--set KEY=VALUE` or when asked."""

    key: str
    description: str = ""
    required: bool = False
    secret: bool = False
    default: tuple[str, ...] = ()  # More than one only where `multiple`.
    choices: tuple[str, ...] = ()
    multiple: bool = False
    kind: Kind = "string"
    relative: bool = False  # The server resolves a relative path against the folder that it starts in.
    schema: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)  # Further rules, untrusted.

    @property
    def flag(self) -> str:
        """The option that answers it. It is safe to paste into a shell, though a stranger chose the key."""
        return "--set " + shlex.quote(f"{self.key}=VALUE")

    def accept(self, answers: Sequence[Value], destination: Destination | None = None) -> dict[str, list[Value]]:
        """Check answers and give them in normal form, by key. JSON gives a dotted key for each of its leaves.

        Without a destination, paths stay as they were given.
        """
        if len(answers) > 1 and not self.multiple:
            raise self._wrong("given only once")
        texts = [text for text in map(literal, answers) if text is not None]
        parsed = [self._parse(text) for text in texts]
        if self.choices:
            if any(as_text(item) not in self.choices for item in parsed):
                raise self._wrong(f"one of {', '.join(self.choices)}")
        elif self.schema and len(texts) == len(answers):  # What a reference stands for is not known yet.
            from mcplumb_registry.listing.constraints import broken_rule  # Slow to import, and built-ins never need it.

            if rule := broken_rule(self.schema, parsed if self.multiple else parsed[0]):
                raise self._wrong(rule)

        if self.kind == "json" and parsed:
            return _leaves(self.key, parsed[0])
        return {self.key: [self._normalize(answer, destination) for answer in answers]}

    def own(self, accepted: Mapping[str, Sequence[Value]]) -> dict[str, list[Value]]:
        """This setting's share of what `accept` once gave."""
        return {
            key: list(answers)
            for key, answers in accepted.items()
            if key == self.key or (self.kind == "json" and key.startswith(f"{self.key}."))
        }

    def defaults(self, destination: Destination) -> dict[str, list[Value]]:
        """Its default in the form that `accept` gives. It is not checked, since a bad one is not the user's mistake."""
        if self.kind == "json":
            return _leaves(self.key, json.loads(self.default[0]))
        if self.kind == "path":
            return {self.key: [self._place(text, destination) for text in self.default]}
        return {self.key: [value(text) for text in self.default]}

    def _normalize(self, answer: Value, destination: Destination | None) -> Value:
        text = literal(answer)
        if text is None:  # It has references.
            return paths.with_home(answer) if self.kind == "path" else answer
        if self.kind == "path":
            return self._place(text, destination) if destination else answer
        return value(as_text(self._parse(text)))

    def _place(self, text: str, destination: Destination) -> Value:
        return destination.spell(paths.absolute(text, destination.host), relative=self.relative)

    def _parse(self, text: str) -> object:
        if self.kind in ("string", "path"):
            return text
        if self.kind == "boolean":
            if text.lower() in _BOOLEANS:
                return _BOOLEANS[text.lower()]
        elif self.kind == "json" or re.fullmatch(_NUMBERS[self.kind], text):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
        raise self._wrong(_EXPECTED[self.kind])

    def _wrong(self, expected: str) -> UsageError:
        # The answer is left out: it may be a secret, even one meant for another setting.
        return UsageError(f"{self.key} must be {expected}.", f"Correct {self.flag}.")


def as_text(item: object) -> str:
    """A JSON value as it is written in an argument, a variable or a query."""
    return item if isinstance(item, str) else json.dumps(item)


def as_default(item: object, *, multiple: bool) -> tuple[str, ...]:
    """A JSON value as a setting's `default`. An empty one is no default."""
    items = item if multiple and isinstance(item, list) else [item]
    return tuple(as_text(item) for item in items if item not in (None, "", [], {}))


def _leaves(key: str, item: object) -> dict[str, list[Value]]:
    """Each plain value within a JSON value, by its dotted key."""
    if item is None:
        return {}
    if not isinstance(item, dict | list):
        return {key: [value(as_text(item))]}
    children = item.items() if isinstance(item, dict) else enumerate(item)
    leaves: dict[str, list[Value]] = {}
    for name, child in children:
        leaves |= _leaves(f"{key}.{name}", child)
    return leaves
