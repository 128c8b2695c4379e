"""Arguments, variables, headers and addresses, each of which a listing fixes, asks for, or builds from `{parts}`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product

from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_installer.sources.placeholders import has_placeholder
from mcplumb_installer.values import Ref, Value, value
from mcplumb_registry.listing.listing import Answers
from mcplumb_registry.listing.setting import Kind, Setting, as_default, as_text
from mcplumb_registry.providers.official.schema import Input

Slot = Value  # Literal text, with a reference to a setting's key wherever an answer goes.

_PART = re.compile(r"\{([\w.-]+)\}")
_KINDS: dict[str, Kind] = {"number": "number", "boolean": "boolean", "filepath": "path"}


class Inputs:
    """Gathers the settings of one package or address.

    A `{part}` that one input declares stands for the same setting wherever else it appears.
    """

    def __init__(self, specs: Iterable[Input]) -> None:
        self.settings: dict[str, Setting] = {}
        self._declared: dict[str, Input] = {}
        for spec in specs:
            self._declared = spec.variables | self._declared

    def slot(self, label: str, spec: Input, *, local: bool = True, strict: bool = True) -> Slot:
        """An input's text, with a reference for each answer that it needs. Those become settings.

        Where the server is not `local`, a path is not one on this machine. Unless `strict`, a `{part}` needs no
        declaration to be a setting.
        """
        fixed = fixed_text(spec)
        if fixed is None:
            return (self._ask(self._free_key(label), spec, local=local),)

        has_one_part = len(set(_PART.findall(fixed))) == 1
        inherited = Input().but(
            description=spec.description,
            is_required=spec.is_required,
            is_secret=spec.is_secret,
            is_repeated=spec.is_repeated and has_one_part,
        )
        declared = self._declared | spec.variables

        def part(match: re.Match[str]) -> str | Ref:
            name = match[1]
            is_whole = match[0] == fixed
            follows_dollar = fixed.endswith("$", 0, match.start())
            if follows_dollar and name not in spec.variables:
                return match[0]  # It is a shell's `${NAME}`.
            if name in declared:
                return self._ask(name, _part_of(inherited, declared[name]), local=local)
            # By the schema it stays as written, but hundreds of listings ask for their key this way.
            if is_whole:
                return self._ask(name, spec, local=local)
            if not strict or looks_secret(name):
                return self._ask(name, inherited, local=local)
            return match[0]

        parts: list[str | Ref] = []
        position = 0
        for match in _PART.finditer(fixed):
            parts += fixed[position : match.start()], part(match)
            position = match.end()
        return value(*parts, fixed[position:])

    def named_slots(self, specs: Iterable[Input], *, local: bool, strict: bool = True) -> dict[str, Slot]:
        """The slot of each environment variable or header, by name."""
        named = {spec.name: spec.but(is_repeated=False) for spec in specs if spec.name}
        return {name: self.slot(name, spec, local=local, strict=strict) for name, spec in named.items()}

    def _free_key(self, label: str) -> str:
        stem = re.sub(r"[^\w.-]+", "-", label).strip("-") or "value"
        key, number = stem, 1
        while key in self.settings:
            number += 1
            key = f"{stem}-{number}"
        return key

    def _ask(self, key: str, spec: Input, *, local: bool) -> Ref:
        kind = _KINDS.get(spec.format, "string")
        setting = Setting(
            key,
            description=spec.description,
            required=spec.is_required,
            secret=spec.is_secret or (kind == "string" and looks_secret(key)),
            default=tuple(text for text in as_default(spec.default, multiple=False) if not has_placeholder(text)),
            choices=tuple(map(as_text, spec.choices)),
            multiple=spec.is_repeated,
            kind="string" if kind == "path" and not local else kind,
        )
        if known := self.settings.get(key):
            setting = replace(known, required=known.required or setting.required, secret=known.secret or setting.secret)
        self.settings[key] = setting
        return Ref(key)


def fixed_text(spec: Input) -> str | None:
    """The value that a listing gives an input. None if it gives none or only an example, so that the user must."""
    text = "".join(as_default(spec.value, multiple=False))
    if not text:
        return None
    telling = text
    if spec.name.lstrip("-") in ("v", "volume"):
        telling = text.rsplit(":", 1)[0]  # After its colon, `/home/user` is a real folder.
    is_example = has_placeholder(telling) and not _PART.search(text)
    return None if is_example else text


def fill(slot: Slot, answers: Answers) -> list[Value]:
    """A slot's values with the answers put in: none if an answer is missing, and several if a setting has several."""
    refs = list(dict.fromkeys(part for part in slot if isinstance(part, Ref)))
    choices = [answers.get(ref.name, ()) for ref in refs]
    values = []
    for combination in product(*choices):
        chosen = dict(zip(refs, combination, strict=True))
        values.append(value(*_filled(slot, chosen)))
    return values


def fill_named(slots: Mapping[str, Slot], answers: Answers) -> dict[str, Value]:
    """The variables or headers that have all their answers."""
    return {name: filled[0] for name, slot in slots.items() if (filled := fill(slot, answers))}


def _filled(slot: Slot, chosen: Mapping[Ref, Value]) -> Iterator[str | Ref]:
    for part in slot:
        if isinstance(part, Ref):
            yield from chosen[part]
        else:
            yield part


def _part_of(whole: Input, part: Input) -> Input:
    """A part of something required or secret is so too, whatever it says of itself."""
    return part.over(whole).but(
        is_required=whole.is_required or part.is_required, is_secret=whole.is_secret or part.is_secret
    )
