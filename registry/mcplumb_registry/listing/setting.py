"""One thing that a listing asks for, and the checks on an answer to it."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from mcplumb_installer.errors import UsageError
from mcplumb_installer.values import Value, literal, value
from mcplumb_registry.listing import paths
from mcplumb_registry.listing.paths import Destination

Kind = Literal["string", "number", "integer", "boolean", "path", "json"]

_BOOLEANS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(["false", "no", "off", "0"], False)
_NUMBERS = {"integer": r"-?(0|[1-9][0-9]*)", "number": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?"}
_EXPECTED = {"boolean": "true or false", "integer": "a whole number", "number": "a number", "json": "JSON"}


@dataclass(frozen=True)
class Setting:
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
        """Safe to paste into a shell, though a stranger chose the key."""
        return f"--set {shlex.quote(f'{self.key}=VALUE')}"

    def accept(self, answers: Sequence[Value], destination: Destination | None = None) -> dict[str, list[Value]]:
        """Check answers and give them in normal form, by key. JSON gives a dotted key for each of its leaves.

        Without a destination, paths stay as they were given.
        """
        if len(answers) > 1 and not self.multiple:
            raise self._wrong("given only once")
        texts = [text for text in map(literal, answers) if text is not None]
        parsed = [self._parse(text) for text in texts]
        if self.choices:
            if not set(map(as_text, parsed)) <= set(self.choices):
                raise self._wrong(f"one of {', '.join(self.choices)}")
        elif self.schema and len(texts) == len(answers):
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
        """As `accept`, but unchecked: a default that breaks its own rules is not the user's mistake."""
        if self.kind == "json":
            return _leaves(self.key, json.loads(self.default[0]))
        if self.kind == "path":
            return {self.key: [self._place(text, destination) for text in self.default]}
        return {self.key: [value(text) for text in self.default]}

    def _normalize(self, answer: Value, destination: Destination | None) -> Value:
        text = literal(answer)
        if self.kind != "path":
            return answer if text is None else value(as_text(self._parse(text)))
        if text is None:
            return paths.with_home(answer)
        return self._place(text, destination) if destination else answer

    def _place(self, text: str, destination: Destination) -> Value:
        return destination.spell(paths.absolute(text, destination.host), relative=self.relative)

    def _parse(self, text: str) -> object:
        try:
            match self.kind:
                case "string" | "path":
                    return text
                case "boolean":
                    return _BOOLEANS[text.lower()]
                case kind if kind == "json" or re.fullmatch(_NUMBERS[kind], text):
                    return json.loads(text)
        except (KeyError, ValueError, RecursionError):
            pass
        raise self._wrong(_EXPECTED[self.kind])

    def _wrong(self, expected: str) -> UsageError:
        # The answer is left out: it may be a secret, even one meant for another setting.
        return UsageError(f"{self.key} must be {expected}.", f"Correct {self.flag}.")


def as_text(item: object) -> str:
    """A JSON value as it is written in an argument, a variable or a query."""
    return item if isinstance(item, str) else json.dumps(item)


def as_default(item: object, *, multiple: bool) -> tuple[str, ...]:
    items = item if multiple and isinstance(item, list) else [item]
    return tuple(as_text(item) for item in items if item not in (None, "", [], {}))


def _leaves(key: str, item: object) -> dict[str, list[Value]]:
    if not isinstance(item, dict | list):
        return {} if item is None else {key: [value(as_text(item))]}
    leaves: dict[str, list[Value]] = {}
    for name, child in item.items() if isinstance(item, dict) else enumerate(item):
        leaves |= _leaves(f"{key}.{name}", child)
    return leaves
