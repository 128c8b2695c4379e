"""Asking the user to trust the entries that came with a project."""

from collections.abc import Sequence

from mcplumb_cli.options import Flags
from mcplumb_cli.views.output import Span, interactive, nobody_to_ask, say, warn
from mcplumb_cli.views.reports import show_server
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host
from mcplumb_installer.planning.syncing import stale_copies
from mcplumb_installer.state import trust


def review(host: Host, entries: Sequence[Entry], flags: Flags) -> list[Entry]:
    """Show what each entry will do, and approve those that the user agrees to."""
    approved = []
    for group in trust.alike(host, entries):
        entry = group[0]
        assert entry.server
        say(Span(entry.name, "bold"), f" ({', '.join(host.show(each.place.path) for each in group)})")
        show_server(entry.server)
        if entry.owner and entry.owner != host.owner("project", entry.name):
            say(Span(f"  It gets the secrets stored for {entry.owner.name} in {entry.owner.realm}.", "yellow"))
        if not flags.dry_run and (flags.yes or (interactive() and _agrees(entry))):
            approved += group
    if entries and not (flags.dry_run or flags.yes or interactive()):
        raise nobody_to_ask()
    trust.approve_entries(host, approved)
    return approved


def offer_trust(host: Host, entries: Sequence[Entry], flags: Flags) -> None:
    """On the way to something else. The --yes given for that does not stretch to a stranger's entries."""
    if interactive() and not (flags.yes or flags.dry_run):
        review(host, [entry for entry in entries if not trust.is_trusted(host, entry)], flags)


def warn_of_stale_copies(host: Host) -> None:
    for step in stale_copies(host):
        warn(f"{step.target} still has an old copy of {step.name}. `mcp sync` brings it in step.")


def _agrees(entry: Entry) -> bool:
    from mcplumb_cli.prompts import ask

    return ask.confirm(f"Trust {entry.name}?", default=False)
