"""From a listing and the user's answers to a plan. Every way of installing comes through here."""

from collections.abc import Sequence
from functools import partial

from mcplumb_installer.clients.client import Client
from mcplumb_installer.host import Scope
from mcplumb_installer.planning.adding import Addition, plan_add
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Plan, Step
from mcplumb_registry.listing.listing import Answers, Listing
from mcplumb_registry.lookup import unpack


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
    configured = listing.configure(answers, planner.host.root if scope == "project" else None)
    plan = plan_add(planner, Addition(scope, name, configured.server, configured.secrets, clients))
    return Plan(f"install {name}", [from_listing(step, listing) for step in plan.steps])


def from_listing(step: Step, listing: Listing) -> Step:
    """Give a step its listing's warnings, and the bundle that it needs in place."""
    for warning in listing.warnings:
        step.note(warning, "loss")
    if listing.bundle:
        step.stage = partial(unpack, listing)
    return step
