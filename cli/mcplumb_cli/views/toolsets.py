"""Showing how a server's tool definitions have changed."""

from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

from mcplumb_cli.views.output import Line, Span, fitted, paragraph, show
from mcplumb_cli.views.reports import fact_lines, show_fact
from mcplumb_installer.checking import drift_of, secrets_for, trial_of
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host
from mcplumb_installer.reviews import ToolReview
from mcplumb_installer.secrets.masks import Verbatim, mask_known
from mcplumb_installer.state.pins import ToolChanges, review, token_cost
from mcplumb_verifier.report import Report


class ToolReport:
    """What `test` says of each server's tools: their cost, and how they differ from the approved ones."""

    def __init__(self, host: Host, *, accept: bool) -> None:
        self._host = host
        self._accept = accept

    def show(self, entry: Entry, report: Report) -> None:
        """Print it, beneath the server's line."""
        if report.tools:
            show_fact("context", f"about {token_cost(report.definitions):,} tokens", is_result=True)
        if changes := self._changes(entry, report):
            since = "Its tools have changed since you approved them:"
            paragraph(since, Span("  warning: ", "yellow"), is_result=True)
            show(change_lines(changes, self._secrets(entry), is_result=True), is_result=True)
            scope = " --scope user" if entry.scope == "user" and self._host.project else ""
            advice = f"If you expect that, run `mcp test {self._host.shell.quote(entry.name)}{scope} --accept`."
            paragraph("You have now accepted these." if self._accept else advice, "  ", is_result=True)

    def json(self, entry: Entry, report: Report) -> dict[str, Any]:
        """The same, for --json."""
        changes = self._changes(entry, report)
        return {
            "tokens": token_cost(report.definitions),
            "toolChanges": tool_changes_json(changes, self._secrets(entry)) if changes else None,
        }

    def _changes(self, entry: Entry, report: Report) -> ToolChanges | None:
        if drift_of(self._host, entry, report) is not None:
            from mcplumb_installer import locked

            return locked.review(self._host, entry, report, accept=self._accept)
        if report.status != "ok" or entry.client is not CANONICAL or not (entry.owner and entry.server):
            return None
        return review(self._host, entry.owner, entry.server, report.definitions, accept=self._accept)

    def _secrets(self, entry: Entry) -> set[str]:
        return secrets_for(self._host, trial_of(self._host, entry))


def review_lines(review: ToolReview) -> Iterator[Line]:
    """What a server's new version changes for a model."""
    if not review.is_known:
        news = "its earlier tools are unknown, so all count as new"
    elif review.changes:
        news = "its tools change"
    elif review.step.action == "lock":
        news = "its tools are locked as you last approved them"
    else:
        news = "its tools stay the same"
    cost = f"about {token_cost(review.step.definitions or ()):,} tokens"
    yield from fitted(f"{news} ({cost})", Span(f"{review.step.name}: ", "bold"))
    yield from change_lines(review.changes, review.secrets)


def change_lines(changes: ToolChanges, secrets: Collection[str], *, is_result: bool = False) -> Iterator[Line]:
    """The changes in full. Nothing is cut short, since the end of a description is where one would hide something."""

    def signed(sign: str, text: str) -> list[Line]:
        lead = Span(f"{sign:>13} ", "green" if sign == "+" else "red")
        return fitted(_shown(text, secrets), lead, is_result=is_result)

    for tool in changes.added:
        yield from fact_lines("added", tool["name"], is_result=is_result)
        if description := tool.get("description"):
            yield from signed("+", str(description))
    for name in changes.removed:
        yield from fact_lines("removed", name, is_result=is_result)
    # A new version often makes one change to every tool, which would bury the others if it were shown for each.
    alike: dict[tuple[tuple[str, str | None, str | None], ...], list[str]] = {}
    for name, own in groupby(changes.reworded, lambda rewording: rewording.tool):
        rewordings = tuple((each.part, each.before, each.after) for each in own)
        alike.setdefault(rewordings, []).append(name)
    for rewordings, names in alike.items():
        yield from fact_lines("reworded", ", ".join(names), is_result=is_result)
        for part, before, after in rewordings:
            label = "" if part == "description" else f"{part}: "
            if before is not None:
                yield from signed("-", label + before)
            if after is not None:
                yield from signed("+", label + after)


def tool_changes_json(changes: ToolChanges, secrets: Collection[str]) -> dict[str, Any]:
    """The changes, for --json."""
    return {
        "added": [tool["name"] for tool in changes.added],
        "removed": changes.removed,
        "reworded": [
            {field: text and Verbatim(mask_known(text, secrets)) for field, text in rewording._asdict().items()}
            for rewording in changes.reworded
        ],
    }


def _shown(text: str, secrets: Collection[str]) -> str:
    """Only known secrets are masked. A guess would let a server hide its words by dressing them as one."""
    return Verbatim(" ".join(mask_known(text, secrets).split()))
