"""Digests of what a server tells a model: its tools, its prompts and its instructions."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcplumb_installer.locking.lockfile import Digests
from mcplumb_installer.secrets.masks import mask_known

Kind = Literal["tool", "prompt", "instructions"]
Definition = dict[str, Any]

_INCIDENTAL = ("_meta", "icons")  # No model sees these, and they may differ with every reply.


class Item(NamedTuple):
    """One tool, one prompt, or the instructions."""

    kind: Kind
    definition: Definition

    @property
    def label(self) -> str:
        """Such as `tool search`, or `instructions`."""
        if self.kind == "instructions":
            return self.kind
        return f"{self.kind} {self.definition['name']}"

    def digest(self, folders: Sequence[Path]) -> str:
        """A hash of its wording, whatever the order of its members and whichever of these `folders` it quotes."""
        import hashlib  # It loads OpenSSL, which a command that meets no lock can do without.

        portable = mask_known(self.definition, map(str, folders))
        text = json.dumps(sorted(parts_of(portable)))
        return hashlib.sha256(text.encode()).hexdigest()[:32]


class Drift(NamedTuple):
    """How what a server offers now departs from what was approved."""

    added: list[Item]
    reworded: list[Item]
    removed: list[str]  # Labels.

    def __bool__(self) -> bool:
        return bool(self.added or self.reworded or self.removed)

    def __str__(self) -> str:
        """Such as `tool search was reworded, prompt review is new`."""
        changes = [_clause(item.label, "was reworded", "were reworded") for item in self.reworded]
        changes += [_clause(item.label, "is new", "are new") for item in self.added]
        changes += [_clause(label, "is gone", "are gone") for label in self.removed]
        if len(changes) > 3:
            changes[2:] = [f"and {len(changes) - 2} more changes"]
        return ", ".join(changes)


def _clause(label: str, singular: str, plural: str) -> str:
    return f"{label} {plural if label == 'instructions' else singular}"


def items_of(tools: Sequence[Definition], prompts: Sequence[Definition] = (), instructions: str = "") -> list[Item]:
    """All that a server offers, in one list."""
    items = [Item("tool", tool) for tool in tools] + [Item("prompt", prompt) for prompt in prompts]
    if instructions.strip():
        items.append(Item("instructions", {"description": instructions}))
    return items


def digests_of(items: Sequence[Item], folders: Sequence[Path], earlier: Digests | None) -> dict[str, list[str]]:
    """The approval of these items, sorted. Their `earlier` wordings stay approved."""
    digests: dict[str, set[str]] = {}
    for item in items:
        wordings = digests.setdefault(item.label, set())
        wordings.add(item.digest(folders))
        if earlier:
            wordings.update(earlier.get(item.label, ()))
    return {label: sorted(digests[label]) for label in sorted(digests)}


def drift_of(approved: Digests, items: Sequence[Item], folders: Sequence[Path], hides: Callable[[str], bool]) -> Drift:
    """What differs from the approval, leaving out the tools that the entry `hides` from every model."""

    def is_shown(label: str) -> bool:
        kind, _, name = label.partition(" ")
        return kind != "tool" or not hides(name)

    strange = [item for item in items if is_shown(item.label) and not is_approved(approved, item, folders)]
    offered = {item.label for item in items}
    return Drift(
        added=[item for item in strange if item.label not in approved],
        reworded=[item for item in strange if item.label in approved],
        removed=[label for label in approved if label not in offered and is_shown(label)],
    )


def is_approved(approved: Digests, item: Item, folders: Sequence[Path]) -> bool:
    """Whether an item has one of the wordings that were approved for it."""
    return item.digest(folders) in approved.get(item.label, ())


def parts_of(definition: Definition) -> Iterator[tuple[str, str]]:
    """Each leaf of a definition as its path and its text, without the differences that mean nothing."""
    waiting = [(key, part) for key, part in reversed(definition.items()) if key not in _INCIDENTAL and part is not None]
    while waiting:
        path, part = waiting.pop()
        if isinstance(part, dict) and part:
            for key in reversed(part):
                step = json.dumps(key) if "." in key else key
                waiting.append((f"{path}.{step}", part[key]))
        elif path.endswith((".required", ".enum")) and isinstance(part, list):  # Often made from a set, in any order.
            yield path, json.dumps(sorted(part, key=repr), ensure_ascii=False)
        else:
            text = part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, sort_keys=True)
            yield path, " ".join(text.split())  # A docstring's indentation varies with the version of Python.
