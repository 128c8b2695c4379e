"""Asking the user to trust the entries that came with a project."""

from collections.abc import Sequence

from mcplumb_cli.flow import carry_out
from mcplumb_cli.options import Flags
from mcplumb_cli.prompts.approval import approval_lines, show_in_screenfuls
from mcplumb_cli.views.output import Line, Span, fitted, interactive, nobody_to_ask, say, warn
from mcplumb_cli.views.reports import fact_lines
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.locking import approval, resolving
from mcplumb_installer.locking.lockfile import FILE, lock_of
from mcplumb_installer.planning import disclosure
from mcplumb_installer.planning.storing import left_behind_realms
from mcplumb_installer.planning.syncing import stale_copies
from mcplumb_installer.state import trust
from mcplumb_installer.workspace import Workspace


def review(workspace: Workspace, entries: Sequence[Entry], flags: Flags) -> list[Entry]:
    """Show what each entry will do, and approve those that the user agrees to."""
    host = workspace.host
    approved = []
    for group in trust.alike(host, entries):
        show_in_screenfuls(_entry_lines(host, group), pause=not (flags.yes or flags.dry_run))
        if flags.dry_run:
            continue
        if flags.yes or (interactive() and _agrees(group[0])):
            approved += group
    if entries and not (flags.dry_run or flags.yes or interactive()):
        raise nobody_to_ask()
    if approved:
        workspace.apply(workspace.trust(approved))
    return approved


def offer_trust(workspace: Workspace, entries: Sequence[Entry], flags: Flags) -> None:
    """Review any untrusted entries on the way to something else. A --yes for that does not approve them."""
    if flags.may_ask:
        host = workspace.host
        review(workspace, [entry for entry in entries if not trust.is_trusted(host, entry)], flags)


def offer_to_carry_secrets(workspace: Workspace, flags: Flags) -> None:
    """Offer to bring along the secrets that are stored under the path that this project had before it was moved."""
    realms = left_behind_realms(workspace.host)
    if not realms:
        return
    say(f"This project has secrets from when it was at {realms[0]}.")
    if flags.may_ask and not flags.json:
        carry_out(workspace, workspace.carry_secrets(), flags)
    else:
        say("`mcp secret carry` brings them here.")


def warn_of_stale_copies(host: Host) -> None:
    """Name each copy that still runs an earlier version of its server."""
    for step in stale_copies(host):
        warn(f"{step.target} still has an old copy of {step.name}. `mcp sync` brings it in step.")


def warn_of_lacking_stand_ins(host: Host) -> None:
    """Name each client that needs more than the project's file to start a server as it was approved."""
    from mcplumb_installer.shortfalls import lacking_stand_ins  # Only `trust` need wait for the overview.

    for client, names in lacking_stand_ins(host).items():
        warn(f"{client.title} does not yet start {', '.join(names)} as you approved. Run `mcp setup`.")


def _entry_lines(host: Host, alike: Sequence[Entry]) -> list[Line]:
    name = alike[0].name
    files = [host.show(each.place.path) + ("" if each.name == name else f" as {each.name}") for each in alike]
    lines = fitted(f"({', '.join(files)})", Span(f"{name} ", "bold"))

    entry = next((each for each in alike if each.owner), alike[0])  # If any gets stored secrets, this one does.
    lines += approval_lines(*disclosure.of_entry(host, entry))
    for owner in dict.fromkeys(each.owner or host.owner("project", each.name) for each in alike):
        lines += _lock_lines(host, owner)
    if entry.owner and entry.owner != host.owner("project", name):
        lines += fitted(
            f"It gets the secrets stored for {entry.owner.name} in {entry.owner.realm}.", "  ", style="yellow"
        )
    return lines


def _lock_lines(host: Host, owner: Owner) -> list[Line]:
    """What the lock holds for a server, and what it has lost since the user last approved it."""
    lock, earlier = lock_of(host, owner), approval.last_version(host, owner)
    lines = fact_lines("locked", f"{resolving.describe(lock)}, as {FILE} says") if lock else []
    if earlier and not (lock and lock.holds_code):
        loss = f"{FILE} no longer holds its code, which was at {earlier}. Its runner will choose what to start."
        lines += fitted(loss, "  ", style="yellow")
    elif earlier is not None and lock is None:
        lines += fitted(f"{FILE} no longer has it, so its tools may change unchecked.", "  ", style="yellow")
    return lines


def _agrees(entry: Entry) -> bool:
    from mcplumb_cli.prompts import ask

    return ask.confirm(f"Trust {entry.name}?", default=False)
