"""Saying what the steps of a plan do, in as few sentences as will say it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mcplumb_cli.views.output import MANY, counted
from mcplumb_installer.planning.step import Step
from mcplumb_installer.wording import listed


class _Wording(NamedTuple):
    """How to say an action, before and after."""

    planned: str
    done: str
    rest: str


_ACTIONS = {
    "add": _Wording("Add", "Added", "{name} to {target}"),
    "replace": _Wording("Replace", "Replaced", "{name} in {target}"),
    "update": _Wording("Update", "Updated", "{name} in {target}"),
    "copy": _Wording("Copy", "Copied", "{name} from {target}"),
    "remove": _Wording("Remove", "Removed", "{name} from {target}"),
    "enable": _Wording("Enable", "Enabled", "{name} in {target}"),
    "disable": _Wording("Disable", "Disabled", "{name} in {target}"),
    "lock": _Wording("Lock", "Locked", "{name} in {target}"),
    "unlock": _Wording("Unlock", "Unlocked", "{name} in {target}"),
    "adopt": _Wording("Manage", "Now managing", "{name} in {target}"),
    "eject": _Wording("Make", "Made", "{name} work without mcplumb in {target}"),
    "rename": _Wording("Rename", "Renamed", "{name} to {target}"),
    "move": _Wording("Move", "Moved", "{name} to {target}"),
    "carry": _Wording("Carry over", "Carried over", "{target} of {name}"),
    "limit": _Wording("Limit", "Limited", "{name} to {target}"),
    "store": _Wording("Store", "Stored", "{target} for {name}"),
    "erase": _Wording("Erase", "Erased", "{target} of {name}"),
    "remember": _Wording("Remember", "Remembered", "{target} for every server of {name}"),
    "set up": _Wording("Set up", "Set up", "{name} on this machine"),
}


class Deed(NamedTuple):
    """One action, done alike to some servers in some places."""

    action: str
    names: Sequence[str]
    targets: Sequence[str]

    @property
    def wording(self) -> _Wording:
        """The words for its action."""
        verb = self.action.capitalize()
        return _ACTIONS.get(self.action, _Wording(verb, verb, "{name} ({target})"))

    def planned(self) -> str:
        """The sentence for a plan, such as `Add notes to Codex`."""
        return self._sentence(self.wording.planned, listed(self.names))

    def done(self) -> str:
        """The sentence for afterwards, such as `Added notes to Codex`."""
        names = listed(self.names) if len(self.names) < MANY else counted(len(self.names), "server")
        return self._sentence(self.wording.done, names)

    def _sentence(self, verb: str, names: str) -> str:
        return f"{verb} {self.wording.rest.format(name=names, target=listed(self.targets))}"


def deeds_of(steps: Iterable[Step]) -> list[Deed]:
    """The steps as deeds. They are grouped by server or by place, whichever makes fewer."""
    by_server: dict[tuple[str, str], dict[str, None]] = {}  # For each action and server, its places in order.
    by_target: dict[tuple[str, str], dict[str, None]] = {}  # For each action and place, its servers in order.
    for step in steps:
        for target in targets_of(step):
            by_server.setdefault((step.action, step.name), {})[target] = None
            by_target.setdefault((step.action, target), {})[step.name] = None
    of_servers = [Deed(action, names, targets) for action, targets, names in _merged(by_server)]
    of_targets = [Deed(action, names, targets) for action, names, targets in _merged(by_target)]
    return min(of_targets, of_servers, key=len)


def targets_of(step: Step) -> list[str]:
    """The places that a step is about. One that adopts a server, or limits it, has several clients for its target."""
    return step.target.split(", ")


def _merged(table: Mapping[tuple[str, str], Iterable[str]]) -> list[tuple[str, tuple[str, ...], list[str]]]:
    """Each action and row of a table, with the keys that have that row."""
    keys: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (action, key), row in table.items():
        keys.setdefault((action, tuple(row)), []).append(key)
    return [(action, row, alike) for (action, row), alike in keys.items()]
