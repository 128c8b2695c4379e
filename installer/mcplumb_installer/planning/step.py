"""A plan is data. Dry run, confirmation, handshake and commit all consume the same one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Owner
from mcplumb_installer.server import Server, Transport
from mcplumb_verifier.report import Report


class Trial(NamedTuple):
    """A handshake to attempt, under the conditions in which a client will start the server."""

    name: str
    server: Server
    root: Path
    inherited: Mapping[str, str]
    secrets: Mapping[str, str] = {}
    client: str = ""  # The title of the client that is imitated, if its ways could be the cause of a failure.
    signs_in_itself: str = ""  # The title of a client that connects natively, and so without our tokens.
    may_lack_variables: bool = False  # If so, an unset variable leaves it unchecked rather than failed.


class Note(NamedTuple):
    text: str
    kind: Literal["info", "loss", "widens"] = "info"


@dataclass(eq=False, repr=False)
class Step:
    """What happens to one server. It goes through whole or not at all."""

    name: str
    action: str = ""  # "add", "remove", "disable" and so on.
    target: str = ""  # A client's title, or a scope.
    server: Server | None = None  # What the user is asked to agree to.
    edits: list[Edit] = field(default_factory=list)
    readers: dict[Path, list[str]] = field(default_factory=dict)  # By file: the clients that will see the change.
    project_files: set[Path] = field(default_factory=set)  # Any other file that it creates is owner-only.
    secrets: dict[str, str] = field(default_factory=dict)  # To store, by item id.
    erased: list[str] = field(default_factory=list)  # Item ids.
    approvals: list[str] = field(default_factory=list)  # Fingerprints of the project entries that it writes.
    trials: list[Trial] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    problem: Error | None = None  # Why it is left out.
    left_behind: list[Error] = field(default_factory=list)  # Copies that it should reach and cannot.
    owner: Owner | None = None  # Of the canonical entry that it writes, whose tools the user thereby approves.
    definitions: tuple[dict[str, Any], ...] | None = None  # Of those tools, once a handshake has shown them.
    # Plans it again, once a handshake has shown which transport the server speaks.
    settle: Callable[[Transport], "Step"] | None = None
    # Puts in place the files that the server runs from, and returns what takes them away again.
    stage: Callable[[], Callable[[], None]] | None = None

    def note(self, text: str, kind: Literal["info", "loss", "widens"] = "info") -> None:
        self.notes.append(Note(text, kind))

    def absorb(self, other: "Step") -> None:
        if other.problem:
            self.left_behind.append(other.problem)
            return
        self.edits += other.edits
        self.readers |= other.readers
        self.project_files |= other.project_files
        self.secrets |= other.secrets
        self.approvals += other.approvals
        self.trials += other.trials
        self.notes += [note for note in other.notes if note not in self.notes]


class Plan(NamedTuple):
    summary: str  # For the history.
    steps: list[Step]

    @property
    def ready(self) -> list[Step]:
        return [step for step in self.steps if step.edits and not step.problem]

    @property
    def complete(self) -> bool:
        return not any(step.problem or step.left_behind for step in self.steps)


class Verdict(NamedTuple):
    step: Step
    trial: Trial
    report: Report  # The worst of the step's handshakes.


def by_file(edits: Iterable[Edit]) -> dict[Path, list[Edit]]:
    """Two names for one file count as one."""
    real: dict[Path, Path] = {}
    files: dict[Path, list[Edit]] = {}
    for change in edits:
        if change.path not in real:
            real[change.path] = change.path.resolve()
        files.setdefault(real[change.path], []).append(change)
    return {changes[0].path: changes for changes in files.values()}
