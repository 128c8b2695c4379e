"""Arguments, variables, headers and addresses, each of which a listing fixes, asks for, or builds from `{parts}`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count, product

from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_installer.values import Ref, Value, value
from mcplumb_registry import loose
from mcplumb_registry.listing.listing import Answers
from mcplumb_registry.listing.setting import Kind, Setting, as_default, as_text

Slot = Value  # Literal text, with a reference to a setting's key wherever an answer goes.

_PART = re.compile(r"\{([\w.-]+)\}")
_EXAMPLE = re.compile(r"^<.*>$|path[/\\]to[/\\]|(^|[/\\ ])your([_-]|(?-i:[A-Z]))", re.IGNORECASE)
_KINDS: dict[str, Kind] = {"number": "number", "boolean": "boolean", "filepath": "path"}


class Inputs:
    """Gathers the settings of one package or address."""

    def __init__(self) -> None:
        self.settings: dict[str, Setting] = {}

    def slot(self, label: str, spec: loose.Json, *, local: bool = True, strict: bool = True) -> Slot:
        """Where the server is not `local`, a path is not one on this machine.

        Unless `strict`, a `{part}` needs no declaration to be a setting.
        """
        if (fixed := fixed_text(spec)) is None:
            label = re.sub(r"[^\w.-]+", "-", label).strip("-") or "value"
            keys = (label if number == 1 else f"{label}-{number}" for number in count(1))
            key = next(key for key in keys if key not in self.settings)
            return (self._ask(key, spec, local=local),)

        variables = loose.table(spec, "variables")
        names = set(_PART.findall(fixed))
        inherited: loose.Json = {key: spec[key] for key in ("description", "isRequired", "isSecret") if key in spec}
        inherited["isRepeated"] = spec.get("isRepeated") is True and len(names) == 1

        def part(match: re.Match[str]) -> str | Ref:
            name, whole = match[1], match[0] == fixed
            if name in variables:
                return self._ask(name, inherited | _without_false(loose.table(variables, name)), local=local)
            # By the schema it stays as written, but hundreds of listings ask for their key this way.
            if (whole or not strict or looks_secret(name)) and not fixed.endswith("$", 0, match.start()):
                return self._ask(name, spec if whole else inherited, local=local)
            return match[0]

        parts: list[str | Ref] = []
        position = 0
        for match in _PART.finditer(fixed):
            parts += fixed[position : match.start()], part(match)
            position = match.end()
        return value(*parts, fixed[position:])

    def named_slots(self, specs: Iterable[loose.Json], *, local: bool, strict: bool = True) -> dict[str, Slot]:
        """For environment variables or headers."""
        named = {name: spec for spec in specs if (name := loose.text(spec, "name"))}
        return {
            name: self.slot(name, spec | {"isRepeated": False}, local=local, strict=strict)
            for name, spec in named.items()
        }

    def _ask(self, key: str, spec: loose.Json, *, local: bool) -> Ref:
        kind = _KINDS.get(loose.text(spec, "format"), "string")
        setting = Setting(
            key,
            description=loose.text(spec, "description"),
            required=spec.get("isRequired") is True,
            secret=spec.get("isSecret") is True or (kind == "string" and looks_secret(key)),
            default=tuple(text for text in as_default(spec.get("default"), multiple=False) if not _is_example(text)),
            choices=tuple(map(as_text, loose.items(spec, "choices"))),
            multiple=spec.get("isRepeated") is True,
            kind="string" if kind == "path" and not local else kind,
        )
        if known := self.settings.get(key):
            setting = replace(known, required=known.required or setting.required, secret=known.secret or setting.secret)
        self.settings[key] = setting
        return Ref(key)


def fixed_text(spec: loose.Json) -> str | None:
    """None where the user is to give the value, as also where the listing only shows an example of one."""
    text = "".join(as_default(spec.get("value"), multiple=False))
    return text if text and (_PART.search(text) or not _is_example(text)) else None


def fill(slot: Slot, answers: Answers) -> list[Value]:
    """Nothing if an answer is missing, and several values for a setting that has several."""
    keys = list(dict.fromkeys(part for part in slot if isinstance(part, Ref)))
    choices = (dict(zip(keys, choice, strict=True)) for choice in product(*(answers.get(k.name, ()) for k in keys)))
    return [
        value(*(piece for part in slot for piece in (choice[part] if isinstance(part, Ref) else [part])))
        for choice in choices
    ]


def fill_named(slots: Mapping[str, Slot], answers: Answers) -> dict[str, Value]:
    return {name: filled[0] for name, slot in slots.items() if (filled := fill(slot, answers))}


def _is_example(text: str) -> bool:
    return bool(_EXAMPLE.search(text))


def _without_false(variable: loose.Json) -> loose.Json:
    """A part of something required or secret is so too, whatever it says of itself."""
    return {key: field for key, field in variable.items() if key not in ("isRequired", "isSecret") or field is True}
