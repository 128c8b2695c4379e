"""The one entry point, and the only place where plan, consent, handshake and commit are put in order.

Each verb imports its own planning, so that a command loads no other's.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from mcplumb_installer import commit
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import client_named, client_or_canonical
from mcplumb_installer.consent import User
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import Change
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning import gate
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Approval, Locking, Pin, Plan, Step, Verdict
from mcplumb_installer.secrets.choices import SecrecyChoices
from mcplumb_installer.selection import select
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust
from mcplumb_installer.state.history import HistoryRecord
from mcplumb_installer.tool_policy import ToolPolicy

if TYPE_CHECKING:
    from mcplumb_installer.overview import Overview
    from mcplumb_installer.planning.adopting import Settle
    from mcplumb_installer.planning.copies import Edited
    from mcplumb_installer.planning.editing import Revise
    from mcplumb_installer.planning.ejecting import Way
    from mcplumb_installer.planning.migrating import Migrant
    from mcplumb_installer.planning.pulling import Answer
    from mcplumb_installer.planning.twins import Twins
    from mcplumb_installer.reviews import ToolReview
    from mcplumb_verifier.report import Report

Clients = Sequence[str | Client]  # Each a client or its id.


class Options(TypedDict, total=False):
    """What any change may be told. `Planner` says what each means."""

    force: bool
    native_only: bool
    allow_wider: bool
    choices: SecrecyChoices
    lock: bool | None


class Outcome(NamedTuple):
    """What became of a plan."""

    plan: Plan  # With a problem on each step that was left out.
    verdicts: Sequence[Verdict] = ()
    tool_reviews: "Sequence[ToolReview]" = ()
    committed: commit.Committed = commit.Committed()
    saved: Sequence[Path] = ()  # Data that servers had kept in installed copies which are now deleted.


class Incomplete(Error):
    """Some of a plan was left out. The rest has been written."""

    def __init__(self, outcome: Outcome) -> None:
        steps = outcome.plan.steps
        messages = [f"{step.name}: {problem.message}" for step in steps for problem in step.problems]
        hints = [problem.hint for step in steps for problem in step.problems]
        super().__init__("; ".join(messages), hints[0])
        self.outcome = outcome


class Workspace:
    """One folder of one user's machine. Each verb returns a plan and changes nothing, and `apply` carries that out."""

    def __init__(
        self, cwd: Path | str | None = None, *, home: Path | str | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        self._host = Host(Path(cwd) if cwd else None, home=Path(home) if home else None, env=env)

    @property
    def host(self) -> Host:
        """The machine as it is now."""
        return self._host.at(self._host.cwd)

    def planner(self, **options: Unpack[Options]) -> Planner:
        """The start of one plan."""
        return Planner(self.host, **options)

    # Looking

    def servers(self, *names: str, scope: Scope | None = None, client: str | Client | None = None) -> list[Entry]:
        """The named entries, or all, of the canonical config or of one client."""
        return select(self.host, names, scope=scope, client=_client(client) if client else None)

    def check(self, *names: str, timeout: float | None = None) -> "dict[str, Report]":
        """Shake hands with the named servers, or all."""
        from mcplumb_installer.checking import check_entries

        entries = self.servers(*names)
        reports = check_entries(self.host, entries, timeout=timeout)
        return {entry.name: report for entry, report in zip(entries, reports, strict=True)}

    def status(self, *names: str, all_projects: bool = False) -> "Overview":
        """Every server that any client has, managed or not, and how each copy stands. It starts nothing."""
        from mcplumb_installer.overview import overview

        return overview(self.host, names, all_projects=all_projects)

    def drift(
        self, names: Sequence[str] = (), *, to: Clients = (), scope: Scope | None = None, **options: Unpack[Options]
    ) -> list[Step]:
        """What `sync` would do or could not do. It is empty when every client is in step."""
        from mcplumb_installer.planning.syncing import drift, plan_sync

        return drift(plan_sync(self.planner(**options), names, _clients(to), scope, checking=True))

    def unmanaged(self, names: Sequence[str] = (), *, clients: Clients = ()) -> "tuple[list[Twins], list[Error]]":
        """The servers that are only in clients, with twins together, and the files that could not be read."""
        from mcplumb_installer.planning.adopting import candidates

        return candidates(self.planner(), names, _clients(clients))

    # Planning

    def add(
        self,
        name: str,
        server: Server,
        *,
        scope: Scope | None = None,
        clients: Clients = (),
        secrets: Mapping[str, str] = {},
        **options: Unpack[Options],
    ) -> Plan:
        """Add a server. It goes to `clients`, and to those that get every server."""
        from mcplumb_installer.planning.adding import Addition, plan_add

        planner = self.planner(**options)
        addition = Addition(planner.host.scope(scope), name, server, secrets, _clients(clients))
        return plan_add(planner, addition)

    def remove(
        self, name: str, *, scope: Scope | None = None, clients: Clients = (), **options: Unpack[Options]
    ) -> Plan:
        """Remove a server everywhere, or from some clients alone."""
        from mcplumb_installer.planning.managing import plan_remove

        return plan_remove(self.planner(**options), name, scope, _clients(clients))

    def enable(
        self, *names: str, scope: Scope | None = None, clients: Clients = (), **options: Unpack[Options]
    ) -> Plan:
        """Turn servers on everywhere, or in some clients alone."""
        from mcplumb_installer.planning.managing import plan_switch

        return plan_switch(self.planner(**options), names, scope, _clients(clients), on=True)

    def disable(
        self, *names: str, scope: Scope | None = None, clients: Clients = (), **options: Unpack[Options]
    ) -> Plan:
        """Turn servers off everywhere, or in some clients alone."""
        from mcplumb_installer.planning.managing import plan_switch

        return plan_switch(self.planner(**options), names, scope, _clients(clients), on=False)

    def set_secret(
        self, name: str, variable: str, secret: str | None, *, scope: Scope | None = None, **options: Unpack[Options]
    ) -> Plan:
        """Store a secret for a server, or with None erase it for good."""
        from mcplumb_installer.planning.storing import plan_secret

        return plan_secret(self.planner(**options), name, variable, secret, scope)

    def carry_secrets(self, folder: Path | None = None) -> Plan:
        """Give this project the secrets that it had before its folder was moved, or those stored for `folder`."""
        from mcplumb_installer.planning.storing import plan_carry

        return plan_carry(self.planner(), folder)

    def sync(
        self,
        names: Sequence[str] = (),
        *,
        to: Clients = (),
        scope: Scope | None = None,
        only: bool = False,
        launcher: bool = False,
        **options: Unpack[Options],
    ) -> Plan:
        """Bring clients in line with the canonical config. Those in `to` are remembered."""
        from mcplumb_installer.planning.syncing import plan_sync

        return plan_sync(self.planner(**options), names, _clients(to), scope, only=only, launcher=launcher)

    def gateway(
        self, *, on: bool = True, to: Clients = (), scope: Scope | None = None, **options: Unpack[Options]
    ) -> Plan:
        """Give clients the gateway in place of their copies, or give the copies back."""
        from mcplumb_installer.planning.gateways import plan_gateway

        return plan_gateway(self.planner(**options), _clients(to), scope, on=on)

    def pull(
        self,
        names: Sequence[str] = (),
        *,
        to: Clients = (),
        scope: Scope | None = None,
        prefer: str | Client | None = None,
        **options: Unpack[Options],
    ) -> Plan:
        """Sync, and take the edits that were made in clients everywhere. `prefer` is a client or "canonical"."""
        from mcplumb_installer.planning.pulling import plan_pull

        winner = client_or_canonical(prefer) if isinstance(prefer, str) else prefer
        return plan_pull(self.planner(**options), names, _clients(to), scope, winner)

    def settle(
        self,
        ask: "Callable[[Edited], Answer]",
        names: Sequence[str] = (),
        *,
        to: Clients = (),
        scope: Scope | None = None,
        **options: Unpack[Options],
    ) -> Plan:
        """Sync, and do with each edit that was made in a client as `ask` answers."""
        from mcplumb_installer.planning.pulling import plan_settling

        return plan_settling(self.planner(**options), names, _clients(to), scope, ask)

    def adopt(
        self,
        groups: "Sequence[Twins] | None" = None,
        *,
        settle: "Settle | None" = None,
        errors: Sequence[Error] = (),
        **options: Unpack[Options],
    ) -> Plan:
        """Take over what `unmanaged` has found, by default all of it. `settle` decides where twins differ."""
        from mcplumb_installer.planning.adopting import plan_adopt, preferring

        if groups is None:
            groups, errors = self.unmanaged()
        return plan_adopt(self.planner(**options), groups, settle or preferring(None), errors)

    def edit(self, name: str, revise: "Revise", *, scope: Scope | None = None, **options: Unpack[Options]) -> Plan:
        """Change a server's definition, usually by a `Patch`."""
        from mcplumb_installer.planning.editing import plan_edit

        return plan_edit(self.planner(**options), name, revise, scope)

    def rename(self, old: str, new: str, *, scope: Scope | None = None, **options: Unpack[Options]) -> Plan:
        """Rename a server everywhere."""
        from mcplumb_installer.planning.editing import plan_rename

        return plan_rename(self.planner(**options), old, new, scope)

    def move(self, name: str, scope: Scope, **options: Unpack[Options]) -> Plan:
        """Move a server to this scope from the other."""
        from mcplumb_installer.planning.editing import plan_move

        return plan_move(self.planner(**options), name, scope)

    def import_servers(
        self,
        migrants: "Sequence[Migrant]",
        *,
        scope: Scope | None = None,
        clients: Clients = (),
        **options: Unpack[Options],
    ) -> Plan:
        """Take servers that come from another file into the canonical config."""
        from mcplumb_installer.planning.migrating import plan_import

        return plan_import(self.planner(**options), migrants, scope, _clients(clients))

    def migrate(self, migrants: "Sequence[Migrant]", *, to: Clients, **options: Unpack[Options]) -> Plan:
        """Copy servers that come from one client straight to others."""
        from mcplumb_installer.planning.migrating import plan_migrate

        return plan_migrate(self.planner(**options), migrants, _clients(to))

    def lock(self, *names: str, scope: Scope | None = None, **options: Unpack[Options]) -> Plan:
        """Lock the named servers, or all of one scope. `apply` resolves and installs them."""
        from mcplumb_installer.planning.locking import plan_lock

        return plan_lock(self.planner(**options), names, scope)

    def unlock(self, *names: str, scope: Scope | None = None, **options: Unpack[Options]) -> Plan:
        """Take servers out of the lock."""
        from mcplumb_installer.planning.locking import plan_unlock

        return plan_unlock(self.planner(**options), names, scope)

    def setup(
        self, secrets: Mapping[str, Mapping[str, str]] = {}, *, to: Clients = (), **options: Unpack[Options]
    ) -> Plan:
        """Make the project's approved servers work here, changing no tracked file. `secrets` are by server."""
        from mcplumb_installer.planning.joining import plan_setup

        return plan_setup(self.planner(**options), secrets, _clients(to))

    def eject(
        self,
        secrets: "Way | None" = None,
        *,
        verify: bool = True,
        timeout: float | None = None,
        user: User | None = None,
        **options: Unpack[Options],
    ) -> Plan:
        """Turn the launcher and gateway entries of every project into native ones.

        Where a client can hide tools only by name, the server is started to list them, unless `verify` is off.
        """
        from mcplumb_installer.planning.ejecting import plan_eject

        list_tools = partial(_list_tools, timeout, user or User()) if verify else None
        return plan_eject(self.planner(**options), secrets, list_tools)

    def trust(self, entries: Sequence[Entry]) -> Plan:
        """Approve entries of the project's files. Show them to the user first."""
        from mcplumb_installer.locking.lockfile import lock_of
        from mcplumb_installer.planning.locks import approvals

        host, steps = self.host, []
        for entry in entries:
            marks = trust.fingerprints(host, entry.name, entry.server, entry.owner) if entry.server else []
            owner = entry.owner or host.owner("project", entry.name)
            effects = [*map(Approval, marks), *approvals(host, owner, lock_of(host, owner))]
            steps.append(Step(entry.name, "trust", "this project", entry.server).plus(effects))
        return Plan(host, f"trust {' '.join(dict.fromkeys(entry.name for entry in entries))}", steps)

    # Changing

    def apply(
        self, plan: Plan, *, verify: bool = True, timeout: float | None = None, user: User | None = None
    ) -> Outcome:
        """Get the user's consent, shake hands, and write.

        A step whose server fails is left out, and the others go through. `Incomplete` is then raised.
        """
        user = user or User()
        for wider in gate.held_back(plan):
            if user.allows_wider(wider.step, wider.message):
                plan = gate.letting_through(plan, wider)
        user.review(plan)
        if plan.effects_of(Locking):
            plan = _resolve_locks(plan, user, install=verify)
        outcome = Outcome(plan)
        if verify and any(step.trials for step in plan.ready):
            outcome = _shake_hands(plan, timeout, user)
        if plan.effects_of(Locking):
            outcome = _settle_locks(outcome, user)
        if verify and any(pin.replaces for pin in outcome.plan.effects_of(Pin)):
            outcome = _review_tools(outcome, timeout, user)
        if outcome.plan.ready:
            outcome = outcome._replace(committed=commit.commit(plan.host, outcome.plan))
        outcome = outcome._replace(saved=_collect_trees(self.host, may_save=True))
        if not outcome.plan.complete:
            raise Incomplete(outcome)
        return outcome

    def undo(self, number: int | None = None, *, dry_run: bool = False) -> tuple[HistoryRecord, list[Change]]:
        """Take back a numbered change, or else the last one in this project or the user scope."""
        undone = commit.undo(self.host, number, dry_run=dry_run)
        if not dry_run:
            _collect_trees(self.host, may_save=False)
        return undone

    def recover(self) -> str:
        """Make whole what a killed command left half done. Returns what there is to tell the user."""
        return commit.recover(self._host)


def _shake_hands(plan: Plan, timeout: float | None, user: User) -> Outcome:
    """A server that asks for a sign-in gets the offer of it, and then another try."""
    from mcplumb_installer import checking
    from mcplumb_verifier.launch import Remote

    host = plan.host
    names = dict.fromkeys(step.name for step in plan.ready if step.trials)

    def verify() -> tuple[Plan, list[Verdict]]:
        with user.watch(f"Shaking hands with {', '.join(names)}") as watcher:
            return checking.verify(host, plan, timeout=timeout, watcher=watcher)

    checked, verdicts = verify()
    waiting = {each.trial.owner: each.trial for each in verdicts if each.report.status == "needs-login"}
    has_signed_in = False
    for trial in waiting.values():
        remote = checking.prepare(host, trial).launch
        if isinstance(remote, Remote) and user.sign_in(trial.name, remote):
            has_signed_in = True
    if has_signed_in:
        checked, verdicts = verify()
    user.hear(checked, verdicts)
    return Outcome(checked, verdicts)


def _list_tools(
    timeout: float | None, user: User, host: Host, entry: Entry, secrets: Mapping[str, str]
) -> Sequence[str] | None:
    """All of a server's tools, the hidden ones too."""
    from mcplumb_installer.checking import run_trials, trial_of

    trial = trial_of(host, entry)
    trial = trial._replace(server=trial.server._replace(policy=ToolPolicy()), secrets={**trial.secrets, **secrets})
    with user.watch(f"Asking {trial.name} for its tools") as watcher:
        (report,) = run_trials(host, [trial], timeout=timeout, watcher=watcher)
    return report.tools if report.status == "ok" else None


def _review_tools(outcome: Outcome, timeout: float | None, user: User) -> Outcome:
    from mcplumb_installer.reviews import tool_reviews

    with user.watch("Asking the installed versions for their tools") as watcher:
        reviews = tool_reviews(outcome.plan.host, outcome.plan, timeout=timeout, watcher=watcher)
    user.review_tools(reviews)
    return outcome._replace(tool_reviews=reviews)


def _resolve_locks(plan: Plan, user: User, *, install: bool) -> Plan:
    from mcplumb_installer import locked

    with user.watch("Locking") as watcher:
        return locked.resolve_plan(plan, watcher.on_progress, install=install)


def _settle_locks(outcome: Outcome, user: User) -> Outcome:
    from mcplumb_installer import locked

    plan = locked.settle_plan(outcome.plan, outcome.verdicts)
    user.review_locks(list(locked.news_of(plan)))
    return outcome._replace(plan=plan)


def _collect_trees(host: Host, *, may_save: bool) -> list[Path]:
    if not (host.data_folder / "trees").exists():  # Which spares everyone else the imports.
        return []
    from mcplumb_installer.locking import trees

    return trees.collect(host, may_save=may_save)


def _client(client: str | Client) -> Client:
    return client_named(client) if isinstance(client, str) else client


def _clients(clients: Clients) -> list[Client]:
    return list(dict.fromkeys(map(_client, clients)))
