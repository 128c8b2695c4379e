"""`outdated` and `update`: keep installed servers in step with their listings."""

from collections.abc import Sequence
from typing import Annotated, Any

from mcplumb_cli import flow
from mcplumb_cli.account import smithery_key
from mcplumb_cli.declaring import Option
from mcplumb_cli.options import EVERY_FLAG, Flags, Names, pairs, takes_flags
from mcplumb_cli.views.output import Span, Style, counted, print_json, say, show_error, table, warn
from mcplumb_cli.views.progress import working
from mcplumb_cli.views.toolsets import tool_changes_json
from mcplumb_installer import locked
from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.notation import CANONICAL_NOTATION
from mcplumb_installer.reviews import ToolReview
from mcplumb_installer.secrets.masks import mask
from mcplumb_registry import updating
from mcplumb_registry.updating import Settings, Standing

_STYLES: dict[str, Style] = {"current": "green", "failed": "red"}


@takes_flags("scope", "json")
def outdated(flags: Flags, names: Names = None) -> None:
    """Compare servers with their listings, or with their npm or PyPI packages.

    Starts no server. Exits with status 1 if one could not be compared.
    """
    standings = _survey(Host(), names, flags)
    if flags.json:
        print_json({"servers": list(map(_json, standings))})
    elif standings:
        heading = [Span(title, "dim") for title in ("name", "scope", "installed", "latest", "status", "registry")]
        table([heading, *map(_row, standings)])
        _show_warnings(standings)
        for standing in standings:
            if standing.problem:
                show_error(standing.problem, standing.entry.name)
        if any(standing.status == "outdated" for standing in standings):
            say("`mcp update` tries each new version before it writes it.")
    raise SystemExit(any(standing.status in ("failed", "untrusted") for standing in standings))


@takes_flags(*EVERY_FLAG)
def update(
    flags: Flags,
    names: Names = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A new or changed setting.")
    ] = None,
) -> None:
    """Move servers to their latest versions, once those have answered.

    Shows which tools are added, removed or reworded. Keeps your settings, secrets and edits, and reaches every
    synced client. NAME --force takes a server from another registry than the one that it came from.

    \b
    Examples:
      mcp update
      mcp update notes --set region=eu
    """
    if settings and len(names or ()) != 1:
        raise UsageError("--set is for one server.", "Name it, as in `mcp update NAME --set KEY=VALUE`.")
    workspace = flow.workspace_for(flags)
    answers = [(key, CANONICAL_NOTATION.parse(text)) for key, text in pairs("--set", settings)]
    standings = _survey(workspace.host, names, flags, answers)
    _show_warnings([standing for standing in standings if standing.status == "current"])
    planner = workspace.planner(**flags.planning)
    plan = updating.plan_update(planner, standings, verified=not flags.no_verify)
    with working("Resolving locked servers"):
        plan = locked.with_refreshed_locks(planner, plan, names or [], flags.scope)
    outcome = flow.apply(workspace, plan, flow.TerminalUser(flags))
    changes = [_review_json(review) for review in outcome.tool_reviews if review.changes]
    flow.conclude(outcome, flags, servers=list(map(_json, standings)), toolChanges=changes)


def _survey(host: Host, names: list[str] | None, flags: Flags, settings: Settings = ()) -> list[Standing]:
    entries = updating.installed(host, names or [], flags.scope)
    if not entries:
        say("No server here came from a listing or runs a package. `mcp install` finds one.")
        return []
    with working(f"Looking up {counted(len(entries), 'listing')}"):
        return updating.survey(
            host, entries, key=smithery_key, settings=settings, switch_registry=flags.force and bool(names)
        )


def _review_json(review: ToolReview) -> dict[str, Any]:
    subject = {"name": review.step.name, "scope": review.installed.scope}
    return subject | tool_changes_json(review.changes, review.secrets)


def _show_warnings(standings: Sequence[Standing]) -> None:
    for standing in standings:
        if standing.listing:
            for warning in standing.listing.warnings:
                warn(f"{standing.entry.name}: {warning}")


def _row(standing: Standing) -> list[str | Span]:
    name = Span(standing.entry.name, "bold")
    status = Span(standing.status, _STYLES.get(standing.status, "yellow"))
    registry = standing.source.partition(":")[0]
    return [name, standing.entry.scope, standing.installed or "-", standing.latest or "-", status, registry]


def _json(standing: Standing) -> dict[str, Any]:
    return {
        "name": standing.entry.name,
        "scope": standing.entry.scope,
        "id": standing.source,
        "installed": standing.installed,
        "latest": standing.latest,
        "status": standing.status,
        "detail": mask(standing.problem.message) if standing.problem else "",
        "hint": mask(standing.problem.hint) if standing.problem else "",
        "warnings": standing.listing.warnings if standing.listing else (),
    }
