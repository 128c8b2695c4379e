"""From a listing and the user's answers to a plan. Every way of installing comes through here."""

from collections.abc import Sequence

from mcplumb_installer.clients.client import Client
from mcplumb_installer.host import Scope
from mcplumb_installer.locking.runners import quick_when_offline
from mcplumb_installer.planning.adding import Addition, plan_add
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Note, Plan, Step, Unpacking
from mcplumb_registry.listing.listing import Answers, Listing


def plan_install(
    planner: Planner,
    listing: Listing,
    answers: Answers,
    *,
    scope: Scope,
    name: str | None = None,
    clients: Sequence[Client] = (),
) -> Plan:
    """Plan the entry for a listing that has been through `lookup.fetch`. Nothing is unpacked, started or written."""
    name = name or listing.name
    host = planner.host
    configured = listing.configure(answers, host.root if scope == "project" else None, host=host)
    # Outside the receipt, so that an update keeps it, and an entry without it is not outdated for that.
    server = quick_when_offline(configured.server)
    addition = Addition(scope, name, server, configured.secrets, clients)
    notes = [Note(text) for text in listing.notes]
    steps = [from_listing(step, listing).plus(notes=notes) for step in plan_add(planner, addition).steps]
    return planner.plan(f"install {name}", steps, needs_consent=True)


def from_listing(step: Step, listing: Listing) -> Step:
    """Give a step its listing's warnings, and the files that it needs in place."""
    unpacking = [Unpacking(listing.prepare)] if listing.prepare and step.effects else []
    return step.plus(unpacking, notes=[Note(warning, "loss") for warning in listing.warnings])
