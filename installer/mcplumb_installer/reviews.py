"""Compare the tools of a server's next version with those of the installed one, for the user to review."""

from typing import NamedTuple

from mcplumb_installer.checking import UNWATCHED, Watcher, check_entries, secrets_for
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host
from mcplumb_installer.planning.step import Pin, Plan, Step
from mcplumb_installer.state import pins


class ToolReview(NamedTuple):
    """How the tools of a server's new version differ from those of the installed one."""

    step: Step
    installed: Entry
    changes: pins.ToolChanges
    is_known: bool  # If the installed version's tools are not, all count as new.
    secrets: set[str]  # To be masked in what the server says.


def tool_reviews(
    host: Host, plan: Plan, *, timeout: float | None = None, watcher: Watcher = UNWATCHED
) -> list[ToolReview]:
    """A review for each step of a verified plan that replaces a server by its next version."""
    reviews = []
    for step in plan.ready:
        for pin in step.effects_of(Pin):
            if pin.replaces and step.definitions is not None:
                before = _known_tools(host, pin.replaces, timeout, watcher)
                changes = pins.compare(before or (), step.definitions)
                secrets = secrets_for(host, step.trials[0])
                reviews.append(ToolReview(step, pin.replaces, changes, before is not None, secrets))
    return reviews


def _known_tools(host: Host, entry: Entry, timeout: float | None, watcher: Watcher) -> pins.Definitions | None:
    """The approved definitions, or where a team-mate installed the server, those that it gives now."""
    assert entry.owner and entry.server
    tools = pins.approved(host, entry.owner, entry.server)
    if tools is None:
        (report,) = check_entries(host, [entry], timeout=timeout, watcher=watcher)
        if report.status == "ok":
            tools = report.definitions
    pins.approve(host, entry.owner, entry.server, tools)  # Under this very launch, which `undo` may bring back.
    return tools
