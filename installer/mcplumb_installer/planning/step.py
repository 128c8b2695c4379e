"""A plan is data. Dry run, confirmation, handshake and commit all consume the same one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeVar

from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.edits import Change, Edit, preview
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.locking.lockfile import Lock
from mcplumb_installer.secrets.masks import mask_known
from mcplumb_installer.server import Server, Transport

if TYPE_CHECKING:
    from mcplumb_verifier.report import Report


class Write(NamedTuple):
    """An edit to a file."""

    edit: Edit
    # A project's file is shared. Any other that we create is owner-only, and our own records are not shown.
    kind: Literal["project", "user", "record"] = "record"
    readers: tuple[str, ...] = ()  # The titles of the clients that will see the change.
    waits: bool = False  # In an upgrade: it is made only by a plan that changes the project's files anyway.


class Secret(NamedTuple):
    """A value for the secret store. A `Write` to the store's index says whose it is."""

    item: str
    text: str

    def __repr__(self) -> str:
        return f"Secret({self.item!r}, ...)"


class WrittenOut(NamedTuple):
    """Stored secrets that a `Write` puts in a file as plain text. The file becomes owner-only first."""

    path: Path
    secrets: tuple[str, ...]

    def __repr__(self) -> str:
        return f"WrittenOut({self.path!r}, ...)"


class Erasure(NamedTuple):
    """A secret to erase for good."""

    item: str


class Approval(NamedTuple):
    """The user's trust in something that is in a project's files."""

    fingerprint: str


class Pin(NamedTuple):
    """The tools that the handshake shows become the approved ones of this server."""

    owner: Owner
    server: Server
    replaces: Entry | None = None  # The installed version, with whose tools the user is to compare them first.


class SignInMove(NamedTuple):
    """A server's sign-ins, going with it to its new name or scope."""

    old: Owner
    new: Owner


class Unpacking(NamedTuple):
    """The files that a server runs from, such as a bundle's. They are needed for the handshake too."""

    put_in_place: Callable[[], Callable[[], None]]  # Returns what takes them away again.


class Locking(NamedTuple):
    """A server's lock. Its `Write` is only a draft until the code has been resolved and the server has answered."""

    owner: Owner
    lock: Lock | None  # None until it is resolved, which takes the user's consent.
    earlier: Lock | None
    trial: "Trial | None" = None  # How to reach it. None for a lock that only moves to another name.
    reworded: tuple[str, ...] = ()  # What the handshake showed to be new in its prompts and instructions.


Effect = Locking | Write | Secret | WrittenOut | Erasure | Approval | Pin | SignInMove | Unpacking

E = TypeVar("E")


class Trial(NamedTuple):
    """A handshake to attempt, under the conditions in which a client will start the server."""

    owner: Owner
    server: Server
    root: Path
    inherited: Mapping[str, str]
    secrets: Mapping[str, str] = {}
    client: str = ""  # The title of the client that is imitated, if its ways could be the cause of a failure.
    copy_in: Client | None = None  # The client whose copy this is. With None it is the canonical entry.
    signs_in_itself: str = ""  # The title of a client that connects natively, and so without our tokens.
    may_lack_variables: bool = False  # If so, an unset variable leaves it unchecked rather than failed.
    may_fail: bool = False  # If so, a failure is reported and the step goes ahead.
    typed_tools: tuple[str, ...] = ()  # Names and patterns that the user has just given. Each must fit some tool.
    filters_itself: str = ""  # The title of a client that hides tools by its own list of their exact names.
    lock: Lock | None = None  # One that is about to be written, to start in place of the one in the file.

    def __repr__(self) -> str:
        return f"Trial({self.owner!r}, ...)"  # The rest may hold secrets.

    @property
    def name(self) -> str:
        """The server's name."""
        return self.owner.name


class Note(NamedTuple):
    """Something that the user should know about a step."""

    text: str
    kind: Literal["info", "loss", "widens"] = "info"
    is_general: bool = False  # It is about a client or a file, whichever server brought it up.
    client: str = ""  # The title with which its text starts, if it reads as well with several titles there.
    leave: str = ""  # For one that widens: the end of the question "Let the server ...?". Mere advice has none.


class Step(NamedTuple):
    """What happens to one server. It goes through whole or not at all."""

    name: str
    action: str = ""  # "add", "remove", "disable" and so on. A step without one at most updates our records.
    target: str = ""  # A client's title, or a scope.
    server: Server | None = None  # What the user is asked to agree to.
    subject: tuple[Scope, str] | None = None  # In a sync: the canonical server, by scope and name.
    effects: tuple[Effect, ...] = ()
    trials: tuple[Trial, ...] = ()
    notes: tuple[Note, ...] = ()
    problem: Error | None = None  # Why it is left out.
    left_behind: tuple[Error, ...] = ()  # Why some of the server's copies stay as they are.
    # For a server that may speak either transport: the step to take once the handshake has shown which.
    variants: Mapping[Transport, "Step"] = {}
    definitions: tuple[dict[str, Any], ...] | None = None  # Of its tools, once a handshake has shown them.

    def __repr__(self) -> str:
        return f"Step({self.name!r}, {self.action!r}, {self.target!r}, ...)"  # The rest may hold secrets.

    def effects_of(self, kind: type[E]) -> list[E]:
        """Its effects of one kind, in order."""
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def is_ready(self) -> bool:
        """Whether it has something to do and can do it."""
        return bool(self.effects) and not self.problem

    @property
    def problems(self) -> tuple[Error, ...]:
        """Why it, or any of its copies, is left out."""
        return (self.problem, *self.left_behind) if self.problem else self.left_behind

    @property
    def edits(self) -> list[Edit]:
        """Every edit that it makes, to users' files and to ours."""
        return [write.edit for write in self.effects_of(Write)]

    @property
    def user_files(self) -> dict[Path, tuple[str, ...]]:
        """The user's files that it changes, each with the clients that will see the change."""
        files: dict[Path, tuple[str, ...]] = {}
        for write in self.effects_of(Write):
            if write.kind != "record":
                files[write.edit.path] = write.readers or files.get(write.edit.path, ())
        return files

    def plus(self, effects: Iterable[Effect] = (), *, notes: Iterable[Note] = (), trials: Iterable[Trial] = ()) -> Self:
        """The same step, and its variants, with more to do or to say."""
        effects, notes, trials = tuple(effects), tuple(notes), tuple(trials)
        if not (effects or notes or trials):
            return self
        return self._replace(
            effects=self.effects + effects,
            notes=tuple(dict.fromkeys(self.notes + notes)),
            trials=self.trials + trials,
            variants={key: step.plus(effects, notes=notes, trials=trials) for key, step in self.variants.items()},
        )

    def absorbing(self, others: Sequence["Step"]) -> Self:
        """One step that does all of these too. Those that cannot be done are left behind, and named."""
        possible = [other for other in others if not other.problem]
        problems = [problem for other in others for problem in other.problems]
        joined = self.plus(
            (effect for other in possible for effect in other.effects),
            notes=(note for other in possible for note in other.notes),
            trials=(trial for other in possible for trial in other.trials),
        )
        return joined._replace(left_behind=(*self.left_behind, *problems))


class Plan(NamedTuple):
    """The steps of one command. Each stands alone, so one that fails leaves the others possible."""

    host: Host  # The machine as it was when the plan was made.
    summary: str  # For the history.
    steps: Sequence[Step]
    upgrade: Sequence[Write] = ()  # Brings files of an earlier release up to date. The steps take that for done.
    needs_consent: bool = False  # It has servers that the user did not type out.

    def __repr__(self) -> str:
        return f"Plan({self.summary!r}, {self.steps!r})"

    @property
    def ready(self) -> list[Step]:
        """The steps that a commit would carry out."""
        return [step for step in self.steps if step.is_ready]

    @property
    def complete(self) -> bool:
        """Whether it does all that was asked."""
        return not any(step.problems for step in self.steps)

    def effects_of(self, kind: type[E]) -> list[E]:
        """The ready steps' effects of one kind, in order."""
        return [effect for step in self.ready for effect in step.effects_of(kind)]

    @property
    def writes(self) -> list[Write]:
        """Every edit that a commit would make. A project's file is upgraded only if the project changes anyway."""
        own = self.effects_of(Write)
        if not own:
            return []
        changes_project = any(write.kind == "project" for write in own)
        return [*(write for write in self.upgrade if changes_project or not write.waits), *own]

    def changes(self) -> list[Change]:
        """The user's files that it changes, each with its text before and after. No stored secret is in that."""
        edits = [write.edit for write in self.writes if write.kind != "record"]
        if secrets := [secret for effect in self.effects_of(WrittenOut) for secret in effect.secrets]:
            edits = [edit._replace(after=mask_known(edit.after, secrets)) for edit in edits]
        return preview(self.host.read, edits)

    def diff(self) -> str:
        """Those changes as a unified diff, with secrets masked."""
        from mcplumb_installer.diffs import masked_diff

        return "\n".join(line for change in self.changes() for line in masked_diff(change, self.host.show(change.path)))


class Verdict(NamedTuple):
    """What a step's server said."""

    step: Step
    trial: Trial
    report: "Report"  # The worst of the step's handshakes.


def records(edits: Iterable[Edit]) -> list[Write]:
    """Edits to files of our own, which the user need not see."""
    return [Write(edit) for edit in edits]


def attempt(name: str, target: str, plan: Callable[[], Step]) -> Step:
    """The planned step. If planning fails, that step is left out and the others go on."""
    try:
        return plan()
    except UsageError:
        raise
    except Error as problem:
        return Step(name, target=target, problem=problem)
