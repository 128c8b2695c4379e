"""`history` and `undo`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument

from mcplumb_cli.flow import show_changes
from mcplumb_cli.options import Flags, Json, takes_flags
from mcplumb_cli.views.output import Span, paragraph, print_json, result, say, warn
from mcplumb_installer import commit
from mcplumb_installer.host import Host


def history(json: Json = False) -> None:
    """List the changes that can be undone, newest first."""
    host = Host()
    records = commit.records(host)
    if json:
        changes = [record._asdict() | {"files": [file.path for file in record.files]} for record in records]
        print_json({"changes": changes})
        return
    for record in records:
        when = f"{datetime.fromtimestamp(record.time):%Y-%m-%d %H:%M}"
        result(f"{record.number:>4}  ", Span(f"{when}  ", "dim"), Span(record.summary, "bold"))
        paragraph(", ".join(host.show(Path(file.path)) for file in record.files), " " * 24, is_result=True)
    if not records:
        say("There are no changes yet.")


@takes_flags("json", "dry_run", "yes")
def undo(
    flags: Flags,
    number: Annotated[int | None, Argument(metavar="[NUMBER]", min=1, help="A change from `mcp history`.")] = None,
) -> None:
    """Take back the last change, unless that would destroy later edits."""
    host = Host()
    record, changes = commit.undo(host, number, dry_run=flags.dry_run)
    diffs = show_changes(host, changes, flags) if flags.dry_run else []
    if flags.json:
        files = [change.path for change in changes]
        print_json({"written": not flags.dry_run, "summary": record.summary, "files": files, "diffs": diffs})
    elif not flags.dry_run:
        result(f"Undid: {record.summary}.")
        for change in changes:
            result(f"{'Removed' if change.after is None else 'Wrote'} {host.show(change.path)}")
    for variable in commit.erased_secrets(host, record):
        warn(f"The secret {variable} was erased for good. Store it again with `mcp secret set`.")
