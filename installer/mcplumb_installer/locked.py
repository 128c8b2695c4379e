"""What it takes to lock a server and to hold it to its lock: resolving, restoring and comparing its tools."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from mcplumb_installer import checking, commit
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.locking import offers, resolving
from mcplumb_installer.locking.lockfile import Lock, lock_of, lock_path, member_of
from mcplumb_installer.locking.starting import approved_lock, locked_start
from mcplumb_installer.planning import locks
from mcplumb_installer.planning.locking import plan_accept, refresh_step
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Effect, Locking, Note, Plan, Step, Trial, Verdict, Write, attempt
from mcplumb_installer.secrets.masks import mask
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_installer.selection import only_named
from mcplumb_installer.state import pins, trust
from mcplumb_verifier.errors import with_name
from mcplumb_verifier.launch import Launch
from mcplumb_verifier.report import Report

Tell = Callable[[str, str], None]  # Takes a server's name and a line about it.


def resolve_plan(plan: Plan, on_progress: Tell, *, install: bool) -> Plan:
    """The plan with the code of each new lock known, and its trials set to start that code. The user has agreed."""

    def resolved(step: Step) -> Step:
        if step.problem or not step.effects_of(Locking):
            return step
        return attempt(step.name, step.target, partial(_resolve, plan.host, step, on_progress, install))

    return plan._replace(steps=[resolved(step) for step in plan.steps])


def settle_plan(plan: Plan, verdicts: Sequence[Verdict]) -> Plan:
    """The plan that writes each new lock, with the tools that the handshake showed as its approved ones."""
    reports = {(verdict.step.name, verdict.step.target): verdict.report for verdict in verdicts}
    steps = [_settle(plan.host, step, reports.get((step.name, step.target))) for step in plan.steps]
    return plan._replace(steps=steps)


def news_of(plan: Plan) -> Iterator[tuple[str, str]]:
    """How each settled lock differs from the one that it replaces, apart from its tools, which have a review."""
    for step in plan.ready:
        for locking in step.effects_of(Locking):
            if locking.lock and locking.trial:
                lines = [*resolving.describe_move(locking.earlier, locking.lock), *locking.reworded]
                yield from ((step.name, line) for line in lines if Note(line) not in step.notes)


def with_refreshed_locks(planner: Planner, plan: Plan, names: Sequence[str], scope: Scope | None) -> Plan:
    """An update's plan, which also moves each lock that it leaves alone to the newest code that the entry allows."""
    host = planner.host
    planned = {(step.name, step.target) for step in plan.steps if step.effects or step.problem}
    steps = []
    for entry in only_named(CANONICAL.entries(host, scope), names):
        lock, target = checking.lock_for(host, entry), f"{entry.scope} scope"
        if lock and lock.holds_code and entry.server and entry.server.enabled and (entry.name, target) not in planned:
            steps.append(attempt(entry.name, target, partial(_refresh, planner, entry, lock)))
    moved = [step.name for step in steps if step.effects]
    return plan._replace(summary=" ".join([plan.summary.strip(), *moved]), steps=[*plan.steps, *steps])


def review(host: Host, entry: Entry, report: Report, *, accept: bool) -> pins.ToolChanges:
    """How a locked server departs from its lock, with the old wording where this machine has seen it."""
    lock, drift = checking.lock_for(host, entry), checking.drift_of(host, entry, report)
    assert entry.owner and entry.server and lock and lock.approved is not None and drift is not None
    folders = checking.local_folders(host)
    seen = offers.items_of(pins.approved(host, entry.owner, entry.server) or ())
    known = {item.label: item for item in seen if offers.is_approved(lock.approved, item, folders)}
    before = [_as_tool(known.get(item.label) or item._replace(definition={}), item.label) for item in drift.reworded]
    before += [{"name": label.removeprefix("tool ")} for label in drift.removed]
    changes = pins.compare(before, [_as_tool(item, item.label) for item in (*drift.added, *drift.reworded)])

    if accept and drift:
        # The same code can word a tool in another way only because of the machine, so each wording stays approved.
        approved = offers.digests_of(checking.offered(report), folders, lock.approved if lock.holds_code else None)
        fresh = host.at(host.cwd)
        commit.commit(fresh, plan_accept(fresh, entry.owner, lock, approved))
    if accept or not drift:
        pins.approve(host, entry.owner, entry.server, report.definitions)
    return changes


def restore(host: Host, entry: Entry) -> bool:
    """Install an approved server's locked tree, unless it is here. Returns whether the server has one."""
    owner = host.owner(entry.scope, entry.name)
    lock = lock_of(host, owner)
    if entry.server is None or lock is None or lock.tree is None:
        return False
    if not trust.is_trusted(host, entry):
        raise trust.untrusted()
    trial = checking.trial_of(host, entry)
    with _masked_errors(host, trial):
        locked_start(host, owner, approved_lock(host, owner), _runner_launch(host, trial))
    return True


def _as_tool(item: offers.Item, label: str) -> offers.Definition:
    """Prompts and instructions are compared and shown as tools are, under their labels."""
    return item.definition | {"name": label.removeprefix("tool ")}


def _refresh(planner: Planner, entry: Entry, earlier: Lock) -> Step:
    host = planner.host
    if not trust.is_trusted(host, entry):
        raise trust.untrusted()
    trial = checking.trial_of(host, entry)
    with _masked_errors(host, trial):
        lock = resolving.resolve(_runner_launch(host, trial))
    if lock == earlier._replace(approved=None):
        return Step(entry.name, notes=(Note(f"Its lock is up to date, at {lock.version}."),))
    return refresh_step(planner, entry, lock, [Note(line) for line in resolving.describe_move(earlier, lock)])


def _resolve(host: Host, step: Step, on_progress: Tell, install: bool) -> Step:
    locking = step.effects_of(Locking)[0]
    lock, trial = locking.lock, locking.trial
    if trial and trial.server.locked:
        with _masked_errors(host, trial):
            launch = _runner_launch(host, trial)
            on_progress(step.name, "resolving")
            lock = lock or resolving.resolve(launch)
            if install:
                on_progress(step.name, f"installing {lock.version}")
                locked_start(host, locking.owner, lock, launch)
    elif trial:
        lock = lock or resolving.tools_alone(trial.server)
    return _with_lock(step, locking._replace(lock=lock))


def _with_lock(step: Step, locking: Locking) -> Step:
    return step._replace(
        effects=tuple(locking if isinstance(effect, Locking) else effect for effect in step.effects),
        trials=tuple(trial._replace(lock=locking.lock) for trial in step.trials),
        variants={transport: _with_lock(variant, locking) for transport, variant in step.variants.items()},
    )


def _settle(host: Host, step: Step, report: Report | None) -> Step:
    locking = next(iter(step.effects_of(Locking)), None)
    if step.problem or locking is None or locking.lock is None or locking.trial is None:
        return step
    lock = locking.lock
    if report and report.status == "ok":
        items, folders = checking.offered(report), checking.local_folders(host)
        lock = lock._replace(approved=offers.digests_of(items, folders, None))
        locking = locking._replace(reworded=tuple(_reworded(locking.earlier, items, folders)))
    else:
        step = step.plus(notes=[Note("Its tools are not locked yet. Run `mcp lock` once it answers.")])

    id = locks.id_of_owner(locking.owner)

    def is_the_draft(write: Write) -> bool:
        return write.edit.path == lock_path(host, locking.owner) and write.edit.keys == ("servers", id.name)

    def is_superseded(effect: Effect) -> bool:
        return isinstance(effect, Locking) or (isinstance(effect, Write) and is_the_draft(effect))

    step = step._replace(effects=tuple(effect for effect in step.effects if not is_superseded(effect)), variants={})
    writes = locks.member_writes(host, id, member_of(lock))
    return step.plus([*writes, *locks.approvals(host, locking.owner, lock), locking._replace(lock=lock)])


def _reworded(earlier: Lock | None, items: Sequence[offers.Item], folders: Sequence[Path]) -> Iterator[str]:
    if earlier is None or earlier.approved is None:
        return
    for item in items:
        if item.kind != "tool" and not offers.is_approved(earlier.approved, item, folders):
            wording = "; ".join(text for path, text in offers.parts_of(item.definition) if path != "name")
            yield f"New wording of its {item.label}: {wording}"


def _runner_launch(host: Host, trial: Trial) -> Launch:
    """Fetching a server takes none of its keys, so those that are not set yet are left empty."""
    unset = Resolver(host, trial.root, host.env, trial.secrets).unset(trial.server)
    variables = {**host.env, **dict.fromkeys(unset, "")}
    return Resolver(host, trial.root, variables, trial.secrets).launch(trial.server, host.env)


@contextlib.contextmanager
def _masked_errors(host: Host, trial: Trial) -> Iterator[None]:
    try:
        yield
    except Error as error:
        hint = with_name(error.hint, host.shell.quote(trial.name))
        raise Error(mask(error.message, checking.secrets_for(host, trial)), hint) from None
