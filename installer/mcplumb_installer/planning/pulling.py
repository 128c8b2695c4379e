"""Settle the edits that were made in clients: take one everywhere, keep it for its client, or overwrite it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Scope
from mcplumb_installer.parts import changed_parts, with_parts
from mcplumb_installer.planning import notes, operations
from mcplumb_installer.planning.adding import for_the_canonical_file
from mcplumb_installer.planning.adopting import adopt_step, preferring
from mcplumb_installer.planning.changes import server_step
from mcplumb_installer.planning.comparing import as_found
from mcplumb_installer.planning.copies import Edited, Request
from mcplumb_installer.planning.digests import referring_like
from mcplumb_installer.planning.managing import usable_server
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Plan, Step, attempt
from mcplumb_installer.planning.syncing import remembered_clients, sync_steps
from mcplumb_installer.planning.twins import Twins, twin_groups, unmanaged_entries
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import unwrapped
from mcplumb_installer.state import trust
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.wording import in_words

Answer = Literal["take", "keep", "overwrite", "leave"]


def plan_pull(
    planner: Planner,
    names: Sequence[str] = (),
    to: Sequence[Client] = (),
    scope: Scope | None = None,
    prefer: Client | None = None,
) -> Plan:
    """Sync, and take every edit, switch, removal and new server from the clients. `prefer` wins each conflict."""
    new = list(_new_servers(planner, names, to, scope, prefer))
    known_names = [name for name in names if all(step.name != name for step in new)]
    steps: list[Step] = []
    if known_names or not names:
        desired, steps = sync_steps(planner, known_names, to, scope)
        steps = _settled(steps, partial(_pull, planner, desired, prefer))
    return planner.plan(" ".join(["sync --pull", *names]), [*steps, *new], needs_consent=True)


def plan_settling(
    planner: Planner, names: Sequence[str], to: Sequence[Client], scope: Scope | None, ask: Callable[[Edited], Answer]
) -> Plan:
    """Sync, and do with each edit as the user answers."""
    desired, steps = sync_steps(planner, names, to, scope)

    def settle(id: ServerId, edits: Sequence[Edited]) -> Step | None:
        answers = {edit: ask(edit) for edit in edits}
        return None if set(answers.values()) == {"leave"} else _as_answered(planner, desired, id, answers)

    return planner.plan(" ".join(["sync", *names]), _settled(steps, settle), needs_consent=True)


def client_of(edit: Edited) -> Client:
    """The client in which an edit was made."""
    return edit.comparison.copy.client


def edited_server(edit: Edited) -> Server | None:
    """The server as the client now has it, or None if it was deleted there or is not usable."""
    comparison = edit.comparison
    server = as_found(comparison.copy._replace(found=comparison.current.found))
    if server is None:
        return None
    server = unwrapped(server, comparison.copy.host.platform)
    return referring_like(comparison.copy.server or Server(), server, comparison.known_secrets)


def edited_parts(edit: Edited) -> tuple[str, ...]:
    """The parts that the client has in a version of its own."""
    return (*edit.comparison.decision.theirs, *edit.comparison.decision.disputed)


def _is_deletion(edit: Edited) -> bool:
    return edit.comparison.current.found is None


def _settled(steps: Sequence[Step], settle: Callable[[ServerId, Sequence[Edited]], Step | None]) -> list[Step]:
    """For each server that has been edited somewhere, one step takes the place of those for its copies."""
    edits: dict[ServerId, list[Edited]] = {}
    for step in steps:
        for problem in step.problems:
            if isinstance(problem, Edited):
                edits.setdefault(problem.id, []).append(problem)
    answered = {id: settle(id, own) for id, own in edits.items()}
    replacements = {id: step for id, step in answered.items() if step}
    return [*(step for step in steps if step.subject not in replacements), *replacements.values()]


def _pull(planner: Planner, desired: Desired, prefer: Client | None, id: ServerId, edits: Sequence[Edited]) -> Step:
    def step() -> Step:
        if renamed := _renamed_in_its_client(planner, id, edits):
            return adopt_step(planner, renamed, preferring(prefer))
        for edit in edits:
            found = edit.comparison.current.found
            if found and not trust.is_trusted(planner.host, found):
                where = planner.host.show(found.place.path)
                untrusted = trust.untrusted()
                raise Error(f"its copy in {where} has been edited, and {untrusted.message}", untrusted.hint)
        contested = _contested(edits)
        sides = [CANONICAL, *(client_of(edit) for edit in edits if contested & set(edited_parts(edit)))]
        if contested and prefer not in sides:
            raise _conflict(planner, id, edits, contested)

        # The preferred client's edit goes through whole, and the others' as far as they are uncontested.
        taken = {edit: set(edited_parts(edit)) - contested for edit in edits}
        taken |= {edit: set(edited_parts(edit)) for edit in edits if client_of(edit) is prefer}
        return _taking(planner, desired, id, taken, overwrite=edits)

    return attempt(id.name, f"{id.scope} scope", step)


def _renamed_in_its_client(planner: Planner, id: ServerId, edits: Sequence[Edited]) -> Twins | None:
    """The same server under another name, where its copy seems to have been deleted."""
    clients = tuple(client_of(edit) for edit in edits if _is_deletion(edit))
    if clients not in planner.unmanaged:
        entries = unmanaged_entries(planner, clients)[0] if clients else []
        planner.unmanaged[clients] = {twins.id: twins for twins in twin_groups(planner, entries)}
    return planner.unmanaged[clients].get(id)


def _contested(edits: Sequence[Edited]) -> set[str]:
    """The parts on which an edit disagrees with the canonical entry's own change, or with another client's edit."""
    contested = {part for edit in edits for part in edit.comparison.decision.disputed}
    for first in edits:
        for second in edits:
            ours, theirs = edited_server(first), edited_server(second)
            if ours and theirs:
                contested |= set(edited_parts(first)) & set(edited_parts(second)) & set(changed_parts(ours, theirs))
            elif ours or theirs:  # One has deleted what the other has edited.
                contested |= {*edited_parts(first), *edited_parts(second)}
    return contested


def _conflict(planner: Planner, id: ServerId, edits: Sequence[Edited], contested: set[str]) -> Error:
    involved = [edit for edit in edits if contested & set(edited_parts(edit))]
    sides = [f"{client_of(edit).title}{' (which deleted it)' if _is_deletion(edit) else ''}" for edit in involved]
    if any(edit.comparison.decision.disputed for edit in involved):
        sides.append("the canonical config")
    named = {part for edit in involved if not _is_deletion(edit) for part in edited_parts(edit)} & contested
    sync = f"mcp sync {planner.host.shell.quote(id.name)} --pull --prefer"
    hint = f"Settle it with `{sync} {client_of(involved[0]).id}`, or with `--prefer canonical`."
    return Error(f"{' and '.join(sides)} are in conflict over {in_words(*sorted(named or contested))}", hint)


def _as_answered(planner: Planner, desired: Desired, id: ServerId, answers: Mapping[Edited, Answer]) -> Step:
    for edit, answer in answers.items():
        if answer == "keep" and id in desired.intents:
            desired = _keeping(desired, id, edit)
    taken = {edit: set(edited_parts(edit)) for edit, answer in answers.items() if answer == "take"}
    overwrite = [edit for edit, answer in answers.items() if answer in ("take", "overwrite")]
    return attempt(id.name, f"{id.scope} scope", partial(_taking, planner, desired, id, taken, overwrite=overwrite))


def _keeping(desired: Desired, id: ServerId, edit: Edited) -> Desired:
    client, copy, server = client_of(edit), edit.comparison.copy, edited_server(edit)
    if server is None or copy.route != "entry":
        return operations.choose(desired, id, client, wanted=False)
    parts = list(edited_parts(edit))
    if "enabled" in parts and not server.enabled and client.can_disable:
        desired = operations.choose(desired, id, client, enabled=False)
        parts.remove("enabled")
    return operations.choose(desired, id, client, keeps=(*copy.keeps, *parts))


def _taking(
    planner: Planner, desired: Desired, id: ServerId, taken: Mapping[Edited, set[str]], *, overwrite: Sequence[Edited]
) -> Step:
    """Take these parts of each edit into the canonical entry, and bring every client in line with the result."""
    request = Request(id, overwrite=tuple(map(client_of, overwrite)))
    taken = {edit: parts for edit, parts in taken.items() if parts}
    if not taken:
        return server_step(planner, desired, request, "update")
    if any(_is_deletion(edit) and parts == set(edited_parts(edit)) for edit, parts in taken.items()):
        return server_step(planner, operations.remove(desired, id), request, "remove")

    edited = {edit: edited_server(edit) for edit in taken if not _is_deletion(edit)}
    earlier = usable_server(planner, id, needs_trust_to="change") if id in desired.intents else None
    server = earlier
    for edit, theirs in edited.items():
        client = client_of(edit)
        if theirs is None:
            raise Error(f"its copy in {client.title} is not a usable server", "`mcp doctor` says why.")
        if server is None:  # The edit has won against the removal of the canonical entry, which now comes back.
            server = theirs
            desired = operations.put(desired, id, server)
        server = with_parts(server, theirs, taken[edit])
        if earlier is None or ("enabled" in taken[edit] and theirs.enabled):
            desired = operations.choose(desired, id, client, enabled=True)
    if server is None:
        return server_step(planner, desired, request, "update")
    server = planner.choices.applied(id.name, server, {})
    # A secret that was changed in a client replaces the stored one: that is the edit.
    server, secrets = for_the_canonical_file(planner, id, server, spare={})
    step = server_step(planner, operations.put(desired, id, server, secrets), request._replace(agreed=True), "update")
    # To take a switch is what was asked. To take the loss of a rule in one client to all others is not.
    if earlier is None:
        return step
    return step.plus(notes=notes.on_replacement(earlier._replace(enabled=True), server))


def _new_servers(
    planner: Planner, names: Sequence[str], to: Sequence[Client], scope: Scope | None, prefer: Client | None
) -> Iterator[Step]:
    """Those that the user has added in a client which follows the canonical config."""
    for each in planner.host.canonical_scopes(scope):
        clients = to or remembered_clients(planner, planner.before, each)
        entries = unmanaged_entries(planner, clients)[0] if clients else []
        # An entry in a local scope is the user's alone, and stays so unless they adopt it.
        for twins in twin_groups(planner, [entry for entry in entries if entry.scope == each]):
            is_named = not names or twins.id.name in names
            if is_named and twins.id.scope == each and twins.id not in planner.before.intents:
                yield adopt_step(planner, twins, preferring(prefer), spread=True)
