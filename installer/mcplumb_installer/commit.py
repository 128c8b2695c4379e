"""Carry out a plan, or take one back. Every write to a config file happens here."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.files.access import restrict
from mcplumb_installer.files.batch import Batch, Revision, Rewrite, backward, forward, put_back, reversal
from mcplumb_installer.files.documents import read_document, stamp_of
from mcplumb_installer.files.drafts import remove_drafts
from mcplumb_installer.files.edits import Change, Conflict, Edit, by_file, preview
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.planning.disclosure import note_approvals
from mcplumb_installer.planning.step import (
    Approval,
    Erasure,
    Pin,
    Plan,
    Secret,
    SignInMove,
    Unpacking,
    Write,
    WrittenOut,
)
from mcplumb_installer.secrets import store
from mcplumb_installer.state import bundles, pins, trust
from mcplumb_installer.state.history import (
    History,
    HistoryRecord,
    history_path,
    is_users_file,
    locked_history,
    read_records,
)


class Committed(NamedTuple):
    """Where a commit put its secrets."""

    secrets_in_keyring: int = 0
    secrets_in_files: int = 0


def changes_of(host: Host, plan: Plan) -> list[Change]:
    """Each file that a commit would change, ours too, with its text before and after."""
    return preview(host.read, [write.edit for write in plan.writes])


def commit(host: Host, plan: Plan) -> Committed:
    """Carry out the steps that are ready, all together or not at all. Raises if every step has been left out."""
    problems = [step.problem for step in plan.steps if step.problem]
    if problems and not plan.ready:
        raise problems[0]
    secrets = {secret.item: secret.text for secret in plan.effects_of(Secret)}
    with locked_history(host) as history, contextlib.ExitStack() as on_failure:
        if (record := history.interrupted()) and (news := _recover(host, history, record)):
            raise Conflict(news, "This command saw its files as it left them. Run it again.")
        for unpacking in plan.effects_of(Unpacking):
            on_failure.callback(unpacking.put_in_place())
        # The keyring may prompt, so it comes before we read what we are about to replace.
        on_failure.callback(_erase_forgotten_secrets, host, history)
        in_keyring = sum(store.save(host, item, secret) for item, secret in secrets.items())
        for written_out in plan.effects_of(WrittenOut):
            if written_out.path.exists():
                restrict(written_out.path)
        _write(host, history, plan)
        on_failure.pop_all()

        store.hide_from_git(host)
        bundles.note_uses(host, history)
        history.trim()
        bundles.sweep(host, history)
        _erase_forgotten_secrets(host, history)
    for erasure in plan.effects_of(Erasure):
        store.erase(host, erasure.item)
    host.forget()
    return Committed(in_keyring, len(secrets) - in_keyring)


def records(host: Host) -> list[HistoryRecord]:
    """Every change in the history, newest first. The summary of one that was interrupted says so."""
    return [record if record.state == "done" else _marked(record) for record in read_records(host)]


def undo(host: Host, number: int | None = None, *, dry_run: bool = False) -> tuple[HistoryRecord, list[Change]]:
    """Take back a numbered change, or else the last one in this project or the user scope."""
    problem = f"There is no change {number}." if number else "There is nothing to undo here."
    not_found = Error(problem, "`mcp history` lists the changes in every project.")
    if not history_path(host).exists():
        raise not_found
    with locked_history(host) as history:
        if number:
            candidates = [record for record in history.records() if record.number == number]
        else:
            candidates = [record for record in history.records() if record.project in ("", str(host.root))]
        if not candidates:
            raise not_found
        record = history.opened(candidates[0])
        try:
            batch = reversal(record.files)
            if not dry_run:
                _take_back(host, history, record, batch)
        except Conflict as conflict:
            hint = "Undoing would destroy that edit, so nothing was changed."
            raise Error(f"Cannot undo: {conflict.message}", hint) from None
    host.forget()
    changes = [Change(path, rewrite.before, rewrite.after) for path, rewrite in batch.rewrites.items()]
    return record, [change for change in changes if is_users_file(host, change.path)]


def erased_secrets(host: Host, record: HistoryRecord) -> list[str]:
    """The variables whose secrets a change erased for good, so that undoing it cannot bring them back."""
    edits = [change for file in record.files if file.path == store.index_path(host) for change in file.edits]
    erased = [change for change in edits if change.before and not (store.folder(host) / change.before).exists()]
    return [str(change.keys[-1]) for change in erased]


def recover(host: Host) -> str:
    """Before planning: make whole what a killed command left half done. Returns what there is to tell the user."""
    if not history_path(host).exists():
        return ""
    with locked_history(host) as history:
        record = history.interrupted()
        return _recover(host, history, record) if record else ""


def _pin_edits(host: Host, plan: Plan) -> Iterator[Edit]:
    for step in plan.ready:
        for pin in step.effects_of(Pin):
            yield from pins.approval_edits(host, pin.owner, pin.server, step.definitions)


def _write(host: Host, history: History, plan: Plan) -> None:
    unused = dict(host.documents)

    def rewrite(path: Path, edits: list[Edit]) -> Rewrite:
        """The first try spares reading a large file again. The batch compares every byte before it replaces one."""
        seen = unused.pop(path, None)
        if seen and seen.stamp == stamp_of(path):
            return forward(seen, edits)
        return forward(read_document(path), edits)

    files = by_file([*(write.edit for write in plan.writes), *_pin_edits(host, plan)])
    shared = {write.edit.path for write in plan.writes if write.kind == "project"}
    batch = Batch({path: partial(rewrite, path, edits) for path, edits in files.items()}, shared)
    marks = dict.fromkeys(approval.fingerprint for approval in plan.effects_of(Approval))
    approvals = [mark for mark in marks if not trust.has_approval(host, mark)]
    if not (batch.rewrites or approvals):
        return

    names_the_project = any(str(host.root) in write.edit.keys for write in plan.effects_of(Write))
    project = str(host.root) if shared or approvals or names_the_project else ""
    moves = plan.effects_of(SignInMove)
    record = history.begin(plan.summary, project, batch.revisions, approvals=approvals, sign_in_moves=moves)
    try:
        trust.approve(host, approvals)
        note_approvals(host, plan, approvals)
        _move_sign_ins(host, moves)
        batch.write()
        history.save(record._replace(files=batch.revisions), "done")
    except BaseException as failure:
        if stuck := _abandon(host, history, record, batch.written):
            raise Error(f"{failure} {stuck}".strip(), "`mcp undo` tries again.") from None
        raise


def _move_sign_ins(host: Host, moves: Iterable[Sequence[Sequence[str]]]) -> None:
    for old, new in moves:
        from mcplumb_installer.secrets import signins  # Few changes move any, and the others should not wait for it.

        signins.move_sign_ins(host, Owner(*old), Owner(*new))


def _take_back(host: Host, history: History, record: HistoryRecord, batch: Batch) -> None:
    _remove_drafts(host, record)
    history.save(record, "undoing")
    try:
        batch.write()
    except BaseException:
        history.save(_marked(record) if put_back(batch.written) else record, record.state)
        raise
    _forget(host, history, record)


def _recover(host: Host, history: History, record: HistoryRecord) -> str:
    """A write that reached every file counts as done. Otherwise, and if it was being undone, it is taken back."""
    _remove_drafts(host, record)
    if record.state == "writing" and all(map(_has_landed, record.files)):
        history.save(record, "done")
        return ""
    stuck = _abandon(host, history, record, record.files)
    command = f"The undoing of `{record.summary}`" if record.state == "undoing" else f"`{record.summary}`"
    return f"{command} was interrupted. {stuck or 'Its files are back as they were before that change.'}"


def _has_landed(file: Revision) -> bool:
    try:
        return bool(backward(file).revision.edits)
    except Error:
        return False


def _abandon(host: Host, history: History, record: HistoryRecord, written: Iterable[Revision]) -> str:
    """Put files back. Any that cannot be stay on record, and the result names them."""
    if stuck := put_back(written):
        history.save(_marked(record._replace(files=stuck)), "done")
        return f"{', '.join(str(file.path) for file in stuck)} could not be put back."
    _forget(host, history, record)
    return ""


def _marked(record: HistoryRecord) -> HistoryRecord:
    return record._replace(summary=record.summary.removesuffix(" (interrupted)") + " (interrupted)")


def _forget(host: Host, history: History, record: HistoryRecord) -> None:
    trust.revoke(host, record.approvals)
    _move_sign_ins(host, [(new, old) for old, new in record.sign_in_moves])
    bundles.note_uses(host, history)
    history.forget(record)
    bundles.sweep(host, history)
    _erase_forgotten_secrets(host, history)
    for file in record.files:
        for folder in file.path.parents[: file.new_folders]:
            with contextlib.suppress(OSError):  # It has gained other files.
                folder.rmdir()


def _remove_drafts(host: Host, record: HistoryRecord) -> None:
    for file in record.files:
        target = Path(os.path.realpath(file.path))
        remove_drafts(target.parent, target.name)


def _erase_forgotten_secrets(host: Host, history: History) -> None:
    remove_drafts(store.folder(host), "secret-")
    for item in store.unassigned_items(host):
        if not history.mentions(item):
            store.erase(host, item)
