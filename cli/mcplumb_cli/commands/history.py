"""`history` and `undo`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from mcplumb_cli.declaring import Argument
from mcplumb_cli.options import Flags, Json, takes_flags
from mcplumb_cli.views.output import Span, paragraph, print_json, result, say, warn
from mcplumb_cli.views.plans import show_changes
from mcplumb_installer import commit
from mcplumb_installer.host import Host
from mcplumb_installer.state.history import HistoryRecord, is_users_file
from mcplumb_installer.workspace import Workspace

_INDENT = 24  # Past a change's number and time.


def history(json: Json = False) -> None:
    """List the changes that can be undone, newest first."""
    host = Host()
    records = commit.records(host)
    if json:
        changes = [_json(host, record) for record in records]
        print_json({"changes": changes})
        return
    for record in records:
        when = f"{datetime.fromtimestamp(record.time):%Y-%m-%d %H:%M}"
        result(f"{record.number:>4}  ", Span(f"{when}  ", "dim"), Span(record.summary, "bold"), indent=_INDENT)
        if files := _files(host, record):
            paragraph(", ".join(map(host.show, files)), " " * _INDENT, style="dim", is_result=True)
    if not records:
        say("There are no changes yet.")


def _files(host: Host, record: HistoryRecord) -> list[Path]:
    return [file.path for file in record.files if is_users_file(host, file.path)]


def _json(host: Host, record: HistoryRecord) -> dict[str, Any]:
    facts = {field: getattr(record, field) for field in ("number", "state", "time", "summary", "project")}
    return facts | {"files": _files(host, record)}


@takes_flags("json", "dry_run", "yes")
def undo(
    flags: Flags,
    number: Annotated[int | None, Argument("[NUMBER]", min=1, help="A change from `mcp history`.")] = None,
) -> None:
    """Take back the last change, unless that would destroy later edits."""
    workspace = Workspace()
    host = workspace.host
    record, changes = workspace.undo(number, dry_run=flags.dry_run)
    diffs = show_changes(host, changes, as_json=flags.json) if flags.dry_run else []
    if flags.json:
        files = [change.path for change in changes]
        print_json({"written": not flags.dry_run, "summary": record.summary, "files": files, "diffs": diffs})
    elif not flags.dry_run:
        result(f"Undid: {record.summary}.")
        if written := [host.show(change.path) for change in changes if change.after is not None]:
            paragraph(", ".join(written), "Wrote ", is_result=True)
        if removed := [host.show(change.path) for change in changes if change.after is None]:
            paragraph(", ".join(removed), "Removed ", is_result=True)
    for variable in commit.erased_secrets(host, record):
        warn(f"The secret {variable} was erased for good. Store it again with `mcp secret set`.")
