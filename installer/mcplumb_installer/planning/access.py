"""Where a change to a client's files would let a server do more than it could. `gate` holds such a step back."""

import contextlib
from collections.abc import Sequence

from mcplumb_installer.clients import restrictions
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.restrictions import Restrictions
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host
from mcplumb_installer.parts import ASK_RULES, TOOL_FILTER
from mcplumb_installer.planning.gate import widening
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.routes import Copy, copy_of
from mcplumb_installer.planning.step import Note, Step, Write
from mcplumb_installer.server import Server
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.tool_policy import ToolPolicy, Tools


def on_writing(copy: Copy, runs: Server, edits: Sequence[Edit], *, overwrites: bool = False) -> list[Note]:
    """Notes on what edits would lift, after which the client runs a copy as `runs`.

    An entry that `overwrites` another also loses what was set in that.
    """
    assert copy.server
    host, client, found = copy.host, copy.client, copy.found
    wanted = _wanted(copy)
    if found is None:  # Rules of ours must not overrule those that the client has for this name already.
        wanted = wanted.narrowed_by(Restrictions(policy=client.ruling(host, copy.place, copy.name).policy))
    after = after_edits(host, [*edits, *_private_rules(copy, runs)])
    got = restrictions.in_force(after, client, copy.place, copy.name, runs)
    ways = restrictions.lifted(wanted, got)

    replaced = found.server if found else None
    if replaced:
        # What the client lacks already is not this change's doing.
        had = restrictions.in_force(host, client, copy.place, copy.name, replaced)
        lacking = restrictions.lifted(wanted, had)
        ways = [way for way in ways if way not in lacking]
        if lacking and not ways:  # It may have lacked a pattern, and yet have hidden some of its tools by name.
            by_name = Tools.named(tool for tool in had.policy.undenied_in(got.policy) if tool in wanted.policy.denied)
            ways = restrictions.lifted(Restrictions(policy=ToolPolicy(by_name)), got)
    if replaced and overwrites:
        ways += restrictions.lifted(restrictions.carried_by(replaced), got)
    return widening(client.title, ways + restrictions.newly_waived(client, replaced, runs))


def on_dropping(copy: Copy, entry: Server) -> list[Note]:
    """Notes on an entry with restrictions of its own that goes, while the server comes by another route."""
    if copy.server is None or copy.route == "absent":
        return []
    return widening(copy.client.title, restrictions.lifted(restrictions.carried_by(entry), _wanted(copy)))


def on_relocation(old: Copy, new: Copy, after: Host) -> list[Note]:
    """Notes on a server that takes a new name or scope in a client, where some rules may not follow it."""
    assert old.server
    client = old.client
    runs_before = old.found.server if old.found and old.found.server else old.server
    entry = client.find(after, new.place.scope, new.name)
    runs = entry.server if entry and entry.server else new.server
    if runs is None or new.route == "absent":
        return []
    by_settings = restrictions.set_by(old.host, client, old.place, old.name, old.server)
    wanted = restrictions.carried_by(runs_before).narrowed_by(by_settings)
    lacking = restrictions.lifted(wanted, restrictions.in_force(old.host, client, old.place, old.name, runs_before))
    got = restrictions.in_force(after, client, new.place, new.name, runs)
    if len(got.provisos) >= len(wanted.provisos):  # They are described by their text, which has the name in it.
        got = got._replace(provisos=wanted.provisos)
    return widening(client.title, [way for way in restrictions.lifted(wanted, got) if way not in lacking])


def on_rules_given_up(planner: Planner, desired: Desired, id: ServerId, client: Client) -> list[Note]:
    """Notes on a client that no longer keeps rules of its own, which may have hidden more than the canonical ones."""
    kept, choice = planner.before.choice(id, client), desired.choice(id, client)
    given_up = set(kept.keeps if kept else ()) - set(choice.keeps if choice else ())
    earlier, server = planner.before.server(id), desired.server(id)
    if given_up.isdisjoint({TOOL_FILTER, ASK_RULES}) or not (earlier and server):
        return []
    found = copy_of(planner, planner.before, id, client).found
    if not (found and found.server):
        return []
    after = Restrictions(policy=server.policy.narrowed_by(earlier.policy))
    return widening(client.title, restrictions.lifted(Restrictions(policy=found.server.policy), after))


def cannot_hide(planner: Planner, desired: Desired, id: ServerId, client: Client) -> bool:
    """Whether a client has an entry that would need the launcher to hide the server's tools, and may not use it."""
    with contextlib.suppress(Error):  # The copy's own step says why there can be none.
        copy = copy_of(planner, desired, id, client)
        return copy.found is not None and copy.route == "entry" and TOOL_FILTER in copy.translation.lost
    return False


def for_this_machine(copy: Copy, step: Step) -> Step:
    """A step for a tracked copy, with the rules that the server has on this machine alone.

    Those must not reach the project's files. They go to the client's own settings if it has a place for them there.
    """
    if not (copy.is_tracked and copy.inherited.restricts and copy.server and copy.server.enabled):
        return step
    runs = copy.translation.runs
    edits = _private_rules(copy, runs)
    step = step.plus(Write(edit, "user", (copy.client.title,)) for edit in edits)
    if edits and not step.action:
        step = step._replace(action="update")
    if copy.found is None:
        return step
    got = restrictions.in_force(after_edits(copy.host, step.edits), copy.client, copy.place, copy.name, runs)
    notes = widening(copy.client.title, restrictions.lifted(copy.inherited, got))
    advice = "A rule on this machine alone cannot go into a shared file: put it in the server's entry."
    return step.plus(notes=[Note(f"{note.text} {advice}", "loss") for note in notes])


def _wanted(copy: Copy) -> Restrictions:
    assert copy.server
    return restrictions.carried_by(copy.server).narrowed_by(copy.inherited)


def _private_rules(copy: Copy, runs: Server) -> list[Edit]:
    """The edits to the user's own settings that hold a tracked copy to the rules that its entry lacks."""
    host, client, policy = copy.host, copy.client, copy.inherited.policy
    if not (copy.is_tracked and policy.restricts):
        return []
    got = restrictions.in_force(host, client, copy.place, copy.name, runs).policy.narrowed_by(runs.policy)
    if not (policy.undenied_in(got) or policy.unasked_in(got)):
        return []
    with contextlib.suppress(Error):  # The comparison then finds them missing.
        place = client.place(host, "user")
        subject = client.subject(host, place, copy.name)
        if place.scope == "user" and (held := client.rulebook.can_hold(host, subject, policy)) != ToolPolicy():
            return client.rulebook.put(host, subject, held, None)
    return []
