"""Gather the three states of one copy, and ask the reconciler about them."""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.restrictions import carried_by
from mcplumb_installer.errors import Error
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.parts import ASK_RULES, TOOL_FILTER, changed_parts, parts_of, with_parts
from mcplumb_installer.planning.digests import Secrets, digest, digests_of, with_references
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.reconcile import Decision, Digests, reconcile
from mcplumb_installer.planning.routes import Copy, copy_at, copy_of
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import for_any_system, unwrapped
from mcplumb_installer.state import commits, written
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.written import STAND_IN


class Comparison(NamedTuple):
    """One copy, what the client has in its place, and what follows from that."""

    copy: Copy
    current: Copy  # The same, unless the entry is still where the server was before it was renamed or moved.
    decision: Decision
    wanted: Digests
    record: written.Record | None
    has_history: bool  # We know of a time when the client's entry was ours.
    known_secrets: list[tuple[str, str]]  # Those that the server has and had.


def compare(
    planner: Planner,
    desired: Desired,
    id: ServerId,
    client: Client,
    *,
    was: ServerId | None = None,
    own_file: bool = False,
) -> Comparison:
    """Compare what `desired` wants of a client with what it has. `was` is the server's id until now.

    The reconciler takes three sets of digests: `wanted` is the entry that we would write, `actual` is the one that is
    there, and `base` is the last on which both sides agreed, which the architecture calls written.

    Of the copies here, `copy` is the one that `desired` calls for, and `earlier` the one that was called for until now.
    `current` is where the entry stands, and `at_that_place` is `copy` as it would be written there. They are one
    object unless the server changes or moves.
    """
    was = was or id
    copy = copy_of(planner, desired, id, client, own_file=own_file)
    earlier = copy if desired is planner.before else copy_of(planner, planner.before, was, client)
    record = written.record_of(planner.host, was, client)
    current = _where_it_stands(copy, earlier if was in planner.before.intents else copy, record)
    known = _known_secrets(planner, desired, id, was, copy, has_entry=current.found is not None)

    wanted = _digests(copy, copy.translation.runs, known) if copy.route == "entry" else {}
    at_that_place = _facing(copy, current.place, current.found)
    is_unchanged = at_that_place is copy and earlier is copy
    base: Digests | None
    actual: Digests
    if wanted and is_unchanged and _is_as_wanted(copy, known, wanted):
        base = actual = wanted  # Most copies are in step, and need no search for a base.
    else:
        base = _without(_base(planner, was, at_that_place, earlier, record, known), copy.keeps)
        actual = _actual(at_that_place, known, like=[wanted, base or {}])

    if actual == wanted and not (record and record.digests):
        base = None  # The reconciler then adopts the entry, which records it.
    elif base:
        base = _with_released_parts(base, actual, earlier.keeps)
    return Comparison(copy, current, reconcile(wanted, base, actual), wanted, record, bool(base), known)


def _with_released_parts(base: Digests, actual: Digests, kept_until_now: Iterable[str]) -> Digests:
    """A part that the client kept for itself until now was no edit, so it is ours to change again."""
    return {**base, **{part: actual[part] for part in kept_until_now if part in actual}}


def _is_as_wanted(copy: Copy, known: Secrets, wanted: Digests) -> bool:
    if as_found(copy) is copy.translation.runs:  # A host reads equal entries as one object, which spares the digests.
        return True
    return _actual(copy, known, like=[wanted]) == wanted


def _known_secrets(
    planner: Planner, desired: Desired, id: ServerId, was: ServerId, copy: Copy, *, has_entry: bool
) -> list[tuple[str, str]]:
    """The secrets that a server has and had. An entry that writes one out equals an entry that refers to it."""
    known: list[tuple[str, str]] = []
    if has_entry or copy.secrets:  # Otherwise the keyring need not be asked.
        known += planner.stored(planner.host.owner(*was)).items()
        known += copy.secrets.items()
    known += _formerly_written_out(planner, desired, id, was)
    return known


def _formerly_written_out(planner: Planner, desired: Desired, id: ServerId, was: ServerId) -> Secrets:
    """The secrets that are leaving the canonical entry for the store. Its copies may have them written out too."""
    earlier, intent = planner.before.server(was), desired.intents.get(id)
    if earlier is None or intent is None or not intent.secrets:
        return ()
    _, secrets = extract_secrets(was.name, earlier)
    return [(variable, text) for variable, text in secrets.items() if variable in intent.secrets]


def _where_it_stands(copy: Copy, earlier: Copy, record: written.Record | None) -> Copy:
    """The copy at the place and under the name that its entry has now. With no entry, at those that it is to have."""
    there = earlier
    if record and record.digests and record.name != earlier.name:  # The name chosen for it was changed by hand.
        there = copy_at(earlier.host, earlier.owner, earlier.client, earlier.place, record.name)
    if record and record.container and there.found is None and earlier.is_tracked:  # It has yet to move there.
        user_place = earlier.client.place(earlier.host, "user")
        there = copy_at(earlier.host, earlier.owner, earlier.client, user_place, record.name)
    if there.found is None:
        there = copy
    if there is earlier:
        return earlier
    return earlier._replace(place=there.place, name=there.name, found=there.found)


def compare_alone(copy: Copy) -> Decision:
    """The decision for a copy that is made once and then belongs to its client, so that it never has a record."""
    known = list(copy.secrets.items())
    wanted = _digests(copy, copy.translation.runs, known)
    return reconcile(wanted, None, _actual(copy, known, like=[wanted]))


def as_found(copy: Copy) -> Server | None:
    """The client's entry as a server, apart from what is the client's own business and so is no edit."""
    found = copy.found
    if found is None or found.server is None:
        return None
    client = copy.client
    if not client.writes_off_list and client.keeps_off(copy.host, found.place, found.name, found.server):
        # That is the user's own switch, which we never write. Only the entry's counts.
        is_on = found.raw.get("enabled") is not False and not found.raw.get("disabled")
        return found.server._replace(enabled=is_on)
    return found.server


def own_settings(comparison: Comparison) -> list[str]:
    """What a client's entry has that nothing else remembers, and that must not be lost: kept parts and restrictions."""
    copy, found = comparison.copy, comparison.current.found
    if copy.server is None or found is None or found.server is None:
        return []
    its_parts = parts_of(found.server)
    kept = [part for part in changed_parts(copy.server, found.server) if part in copy.keeps and part in its_parts]
    remembered = carried_by(copy.server).confinements
    return kept + [each.key for each in carried_by(found.server).confinements if each not in remembered]


def needs_rewriting(comparison: Comparison) -> bool:
    """Whether an entry that says the right thing is nevertheless not in a form that will run."""
    copy, found = comparison.copy, comparison.current.found
    if found is None or found.server is None:
        return False
    needs_launcher = bool(copy.translation.launcher_for)
    if found.server.locked != (needs_launcher and copy.locks(found.server)):
        return True
    if found.launcher:
        return not needs_launcher or _is_outdated_launcher(comparison, found)
    if copy.forwards and withholds_a_need(copy, found):
        return True
    server = with_parts(found.server, Server(found.server.transport), copy.keeps)  # Without the client's own parts.
    if needs_launcher and _refers_to_the_store(copy, server):
        return True  # Started natively, it would not get the stored secret.
    return _has_a_misplaced_secret(comparison, found, server)


def _is_outdated_launcher(comparison: Comparison, found: Entry) -> bool:
    """Whether a launcher entry names a program that is gone, or another server's secrets, or another day's launcher."""
    copy = comparison.copy
    if found.stale_launcher or found.owner != copy.owner:
        return True
    return not copy.is_tracked and not _starts_todays_launcher(comparison, found)


def _refers_to_the_store(copy: Copy, server: Server) -> bool:
    for ref in server.references():
        is_left_to_the_client = ref.asked and copy.is_tracked  # In a shared file, it goes on asking each user.
        if ref.variable in copy.from_store and not is_left_to_the_client:
            return True
    return False


def _has_a_misplaced_secret(comparison: Comparison, found: Entry, server: Server) -> bool:
    """Whether a native entry has a stored secret written out that is old, or that others can read."""
    copy = comparison.copy
    if not comparison.known_secrets:
        return False
    is_private_file = copy.inline or (not copy.is_tracked and is_private(found.place.path))
    in_use = copy.secrets if copy.inline else copy.translation.runs.variables()
    misplaced = []
    for variable, secret in comparison.known_secrets:
        may_stay = is_private_file and copy.secrets.get(variable) == secret
        if variable in in_use and not may_stay:
            misplaced.append((variable, secret))
    return with_references(server, misplaced) != server


def withholds_a_need(copy: Copy, found: Entry) -> bool:
    """Whether the client, with this native entry, would withhold a variable that our entry has it hand on."""
    if found.launcher or copy.translation.launcher_for:
        return False
    return bool(set(copy.translation.forwarded) - set(found.forwarded))


def _facing(copy: Copy, place: Place, found: Entry | None) -> Copy:
    """A copy with this entry in its place. One that has it already stays, and need not be translated again."""
    return copy if (place, found) == (copy.place, copy.found) else copy._replace(place=place, found=found)


def _starts_todays_launcher(comparison: Comparison, found: Entry) -> bool:
    """Whether a launcher entry names today's program, and passes on the variables that its server needs."""
    copy = comparison.copy
    launch = _outer_launch(copy, found.raw)
    if launch == _outer_launch(copy, copy.translation.raw):
        return True
    # The parts that the client has edited or keeps stay in any case, and they may need other variables.
    staying = [*comparison.decision.theirs, *copy.keeps]
    if not (staying and copy.server and found.server):
        return False
    return launch == _outer_launch(copy, copy.translate(with_parts(copy.server, found.server, staying)).raw)


def _outer_launch(copy: Copy, raw: object) -> object:
    outer = copy.place.dialect.read(raw)
    return outer.command, outer.env


def _digests(copy: Copy, server: Server, known: Secrets) -> dict[str, str]:
    """A server's digests, without the parts that the client keeps for itself."""
    is_either = copy.server is not None and copy.server.transport == "auto"
    if server.remote and is_either:
        server = server._replace(transport="auto")
    return {part: text for part, text in digests_of(server, known).items() if part not in copy.keeps}


def _without(digests: Digests | None, parts: Collection[str]) -> Digests | None:
    if digests is None:
        return None
    return {part: text for part, text in digests.items() if part not in parts}


def _actual(copy: Copy, known: Secrets, like: Collection[Digests]) -> Digests:
    """The digests of the client's entry. Of its readings, the one that is nearest to any of `like` counts."""
    if copy.found is None:
        return {}
    if copy.found.stands_in:
        return STAND_IN
    server = as_found(copy)
    if server is None:
        return {"unusable": digest(copy.found.raw)}

    def digests(reading: Server) -> Digests:
        # A field that only this client has is its own affair, unless the canonical config has it too, or had it.
        everything = _digests(copy, reading, known)
        ours = {part for other in like for part in other}
        return {part: text for part, text in everything.items() if not part.startswith("extras.") or part in ours}

    def distance(actual: Digests) -> int:
        return min(len({part for part, _ in actual.items() ^ other.items()}) for other in like)

    candidates = []
    for reading in _readings(copy, server):
        candidates.append(digests(reading))
        if candidates[-1] in like:
            return candidates[-1]
    return min(candidates, key=distance)


def _readings(copy: Copy, server: Server) -> Iterator[Server]:
    """The entry as it stands, and then as we would have written it: one written by hand may mean the same."""
    yield server
    with contextlib.suppress(Error):
        bare = unwrapped(server, copy.host.platform)
        if copy.owner.realm != "user":
            bare = for_any_system(bare)
        if copy.server and copy.server.remote and bare.transport == "auto":
            bare = bare._replace(transport=copy.server.transport)
        translation = copy.translate(with_references(bare, copy.secrets.items()))
        yield translation.runs


def _base(
    planner: Planner, id: ServerId, copy: Copy, earlier: Copy, record: written.Record | None, known: Secrets
) -> Digests | None:
    """The last state in which the client's entry and the canonical one are known to have agreed.

    It is empty if they agreed on there being no entry, which ends the search, and None if nothing is known.
    """
    if copy.found is None and not copy.host.read(copy.place.path).data:
        return None  # With all of its file gone, the client has lost its settings and has not chosen against a server.
    if copy.found and copy.found.stands_in:
        return STAND_IN

    # Whatever the records say, an entry that equals the server is ours, and no entry for no server is no edit.
    for candidate in (earlier, copy):
        if (agreed := _agreed(_facing(candidate, copy.place, copy.found), known)) is not None:
            return agreed
    if copy.is_tracked and id.scope == "project":
        for past in _pasts(planner, copy, record.commit if record else ""):
            with contextlib.suppress(Error):
                if (agreed := _agreed(copy_of(past, past.before, id, copy.client), known)) is not None:
                    return agreed
    return record.digests if record else None


def _agreed(copy: Copy, known: Secrets) -> Digests | None:
    """The digests of the client's entry if it runs just as this copy asks."""
    if copy.found is None:
        return None if copy.route == "entry" else {}
    if copy.server is None or not copy.reached:
        return None
    with contextlib.suppress(Error):
        wanted = _digests(copy, copy.translation.runs, known)
        actual = _actual(copy, known, like=[wanted])
        if actual == wanted or _differs_by_its_clients_rules(copy, actual, wanted):
            return actual
    return None


def _differs_by_its_clients_rules(copy: Copy, actual: Digests, wanted: Digests) -> bool:
    """Whether an entry lacks only what its client's settings say, as the source of an import does."""
    assert copy.found
    rules = TOOL_FILTER, ASK_RULES
    if copy.found.server is None or _without(actual, rules) != _without(wanted, rules):
        return False
    own, policy = copy.found.server.policy, copy.translation.runs.policy
    ruled = own.narrowed_by(copy.client.ruling(copy.host, copy.found.place, copy.found.name).policy)
    is_covered = not (policy.undenied_in(ruled) or policy.unasked_in(ruled))
    return is_covered and not (own.undenied_in(policy) or own.unasked_in(policy))


def _pasts(planner: Planner, copy: Copy, since: str) -> list[Planner]:
    """The project at each commit that changed the canonical file or this client's, after the commit `since`."""
    key = copy.client, since
    if key not in planner.pasts:
        paths = [CANONICAL.place(planner.host, "project").path, copy.place.path]
        planner.pasts[key] = []
        with contextlib.suppress(Error):  # A version that does not parse ends the search.
            for host in commits.earlier_hosts(planner.host, paths, since):
                planner.pasts[key].append(Planner(host))
    return planner.pasts[key]
