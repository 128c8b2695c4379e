"""Carry out a plan, or take one back. Every write to a config file happens here."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from mcplumb_installer import trust, vault
from mcplumb_installer.documents import Document, parse_document, read_text
from mcplumb_installer.edits import Conflict, apply
from mcplumb_installer.errors import Error
from mcplumb_installer.files import replace_file
from mcplumb_installer.history import FileRecord, History, Record, locked_history
from mcplumb_installer.host import Host
from mcplumb_installer.plan import Plan, by_file


class Change(NamedTuple):
    path: Path
    before: str | None  # None where there is no file.
    after: str | None


class Committed(NamedTuple):
    secrets_in_keyring: int
    secrets_in_files: int


def changes_of(host: Host, plan: Plan) -> list[Change]:
    edits = by_file(change for step in plan.ready for change in step.edits)
    return [Change(path, host.read(path).text, apply(host.read(path), changes)) for path, changes in edits.items()]


def commit(host: Host, plan: Plan) -> Committed:
    edits = by_file(change for step in plan.ready for change in step.edits)
    secrets = {item: secret for step in plan.ready for item, secret in step.secrets.items()}
    shared = {path for step in plan.ready for path in step.project_files}
    with contextlib.ExitStack() as on_failure:
        for stage in (step.stage for step in plan.ready if step.stage):
            on_failure.callback(stage())
        with locked_history() as history:
            # The keyring may prompt, so it comes before we read what we are about to replace.
            for item in secrets:
                on_failure.callback(vault.erase, item)
            in_keyring = sum(vault.save(item, secret) for item, secret in secrets.items())

            changes, records = [], []
            for path, file_edits in edits.items():
                document = _reread(host, path)
                changes.append(Change(path, document.text, after := apply(document, file_edits)))
                records.append(FileRecord.of(path, file_edits, document.text, after))
            on_failure.enter_context(_written(changes, shared))
            trust.approve(fingerprint for step in plan.ready for fingerprint in step.approvals)
            in_project = shared or any(str(host.root) in e.keys for file in records for e in file.edits)
            history.add(plan.summary, str(host.root) if in_project else "", records)
            _erase_forgotten_secrets(history)
        on_failure.pop_all()
    for item in (item for step in plan.ready for item in step.erased):
        vault.erase(item)
    host.documents.clear()
    return Committed(in_keyring, len(secrets) - in_keyring)


def records() -> list[Record]:
    with locked_history() as history:
        return history.records()


def undo(host: Host, number: int | None = None, *, dry_run: bool = False) -> tuple[Record, list[Change]]:
    """Take back a numbered change, or else the last one in this project or the user scope."""
    with contextlib.ExitStack() as on_failure:
        with locked_history() as history:
            here = ("", str(host.root))
            record = next((r for r in history.records() if (r.number == number if number else r.project in here)), None)
            if record is None:
                problem = f"There is no change {number}." if number else "There is nothing to undo here."
                raise Error(problem, "`mcp history` lists the changes in every project.")
            changes = [_reverted(file) for file in record.files]
            if not dry_run:
                on_failure.enter_context(_written(changes))
                history.forget(record)
                _erase_forgotten_secrets(history)
                _remove_new_folders(record)
        on_failure.pop_all()
    host.documents.clear()
    return record, changes


def _reread(host: Host, path: Path) -> Document:
    text, seen = read_text(path), host.documents.get(path)
    return seen if seen and seen.text == text else parse_document(path, text)


def _reverted(file: FileRecord) -> Change:
    text = read_text(file.path)
    if text is not None and file.left(text):
        return Change(file.path, text, file.restore(text))
    try:
        reversal = [change.reversed() for change in reversed(file.edits)]
        return Change(file.path, text, apply(parse_document(file.path, text), reversal) or None)
    except Conflict as conflict:
        raise Error(
            f"Cannot undo: {conflict.message}", "Undoing would destroy that edit, so nothing was changed."
        ) from None


@contextlib.contextmanager
def _written(changes: list[Change], shared: Collection[Path] = ()) -> Iterator[None]:
    """Write all of the files, and put them back if one of them, or what follows, fails."""
    done = []
    try:
        for change in changes:
            replace_file(change.path, change.after, private=change.path not in shared)
            done.append(change)
        yield
    except (Error, OSError, KeyboardInterrupt):
        for change in reversed(done):
            replace_file(change.path, change.before)
        raise


def _erase_forgotten_secrets(history: History) -> None:
    for item in vault.unassigned_items():
        if not history.mentions(item):
            vault.erase(item)


def _remove_new_folders(record: Record) -> None:
    for file in record.files:
        for folder in file.path.parents[: file.new_folders]:
            with contextlib.suppress(OSError):  # It has gained other files.
                folder.rmdir()
