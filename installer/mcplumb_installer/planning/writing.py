"""The effects of putting one entry into a client's file, or taking it out."""

from collections.abc import Iterable, Iterator

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import Raw, merged
from mcplumb_installer.clients.translation import Translation, reading
from mcplumb_installer.errors import BadEntry, Error
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.entry import unwrap
from mcplumb_installer.parts import TOOL_FILTER
from mcplumb_installer.planning import access, conditions, notes
from mcplumb_installer.planning.garbling import on_garbling
from mcplumb_installer.planning.locks import id_of_owner
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import Copy
from mcplumb_installer.planning.step import Approval, Effect, Note, Step, Trial, Write, WrittenOut
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust


def put_entry(planner: Planner, copy: Copy, translation: Translation, *, afresh: bool = False) -> Step:
    """All that writing an entry takes. Unless `afresh`, one that is there keeps its spelling where it can.

    The user approves, and the handshake tries, only the copy's own server. `translation` may also have what they or a
    team-mate edited in the client's file, and that is no more trusted than it was.
    """
    host, client, place, found = planner.host, copy.client, copy.place, copy.found
    raw = client.named(copy.name, translation.raw)
    if found and not afresh:
        raw = place.dialect.least_change(found.raw, raw)
    _claim(planner, copy, raw)
    if client.merges:
        _check_merge(planner, copy, raw, translation.runs)

    edits = client.put(host, place, copy.name, raw, translation.runs)
    effects = client_writes(planner, client, place, edits)
    earlier = None if afresh else planner.before.server(id_of_owner(copy.owner))
    remarks = list(notes.on_entry(copy, translation, earlier))
    remarks += access.on_writing(copy, translation.runs, edits, overwrites=afresh)
    if not translation.launcher_for:
        remarks += on_garbling(host, client, copy.owner.name, translation.runs)

    own = copy.translation  # Without what was edited in the client's file.
    if copy.is_tracked:
        owner = copy.owner if own.launcher_for else None
        effects.append(Approval(trust.fingerprint(host, copy.name, own.runs, owner)))

    if copy.inline:
        effects.append(WrittenOut(place.path, tuple(copy.secrets.values())))

    secrets = {}
    if translation.launcher_for:
        referred = translation.runs.variables()
        secrets = {name: text for name, text in {**copy.secrets, **translation.lifted}.items() if name in referred}
        effects += planner.storing(copy.owner, secrets)
        saving = save_variables(planner, copy, translation)
        effects += saving.effects
        remarks += saving.notes

    step = Step(copy.owner.name, "update" if found else "add", client.title, copy.server)
    return step.plus(effects, notes=remarks, trials=[_trial(copy, secrets)] if own.runs.enabled else [])


def save_variables(planner: Planner, copy: Copy, translation: Translation) -> Step:
    """Store today's values of the variables that the client will not hand to the launcher."""
    step = Step(copy.owner.name, target=copy.client.title)
    if not translation.launcher_for:
        return step
    saved = conditions.out_of_reach(planner.host, copy.client, translation, {**copy.secrets, **translation.lifted})
    if not saved:
        return step
    text = f"{copy.client.title} cannot pass on {', '.join(saved)}, so today's value goes to the secret store."
    note = Note(text, client=copy.client.title)
    return step.plus(planner.storing(store.saved_environment(copy.owner), saved), notes=[note])


def drop_entry(planner: Planner, entry: Entry) -> list[Effect]:
    """The effects that take an entry out of its client's file."""
    planner.claims[entry.client.id, entry.scope, entry.name] = None, None
    return client_writes(planner, entry.client, entry.place, entry.client.drop(planner.host, entry))


def client_writes(planner: Planner, client: Client, place: Place, edits: Iterable[Edit]) -> list[Effect]:
    """Edits made for an entry at this place, each marked with who will see it."""
    host = planner.host
    readers = tuple(notes.readers(host, client, place))
    effects: list[Effect] = []
    for edit in edits:
        in_project = place.scope == "project" and edit.path.is_relative_to(host.root)
        effects.append(Write(edit, "project" if in_project else "user", readers))
    if effects and place.scope == "project":
        effects += consent_to_link(planner, place)
    return effects


def consent_to_link(planner: Planner, place: Place) -> list[Effect]:
    """The approval that writing through a link out of the project takes. Raises unless the user gives it.

    Such a link may have come with a clone, and lead to any of the user's own files.
    """
    host, target = planner.host, place.path.resolve()
    if target.is_relative_to(host.root):
        return []
    fingerprint = trust.link_fingerprint(place.path, target)
    if not (planner.force or trust.has_approval(host, fingerprint)):
        problem = f"{host.show(place.path)} is a link that leads out of the project, to {host.show(target)}"
        raise Error(problem, "Pass --force to write to that file. You are asked only once.")
    return [Approval(fingerprint)]


def _trial(copy: Copy, secrets: dict[str, str]) -> Trial:
    host, client, translation = copy.host, copy.client, copy.translation
    server = translation.runs
    is_native = not translation.launcher_for
    return Trial(
        copy.owner,
        server,
        host.root_of(copy.owner),
        conditions.inherited(host, client, translation.forwarded),
        secrets,
        client=client.title if client.withholds_from(server) else "",
        copy_in=client,
        signs_in_itself=client.title if server.remote and is_native else "",
        may_lack_variables=True,
        filters_itself=client.title if copy.place.dialect.read(translation.raw).hides_tools else "",
    )


def _claim(planner: Planner, copy: Copy, raw: Raw) -> None:
    """Refuse a name that another step has taken, or that the client would take for another."""
    client, key = copy.client, (copy.client.id, copy.place.scope, copy.name)
    claimant, _ = planner.claims.get(key, (None, None))
    if claimant not in (None, copy.owner):
        raise Error(f"another server in this plan takes the name {copy.name} in {client.title}", "Rename one of them.")
    if fold := client.fold_name:
        for other in _names_in(planner, client):
            if other != copy.name and fold(other) == fold(copy.name):
                raise Error(f"{client.title} cannot tell the name {copy.name} from {other}", "Rename one of them.")
    planner.claims[key] = copy.owner, raw


def _names_in(planner: Planner, client: Client) -> Iterator[str]:
    """Those that the client will have once the steps so far are carried out."""
    for place in client.places(planner.host):
        names = client.names_at(planner.host, place)
        yield from (name for name in names if (client.id, place.scope, name) not in planner.claims)
    yield from (name for (id, _, name), (_, raw) in planner.claims.items() if id == client.id and raw)


def _check_merge(planner: Planner, copy: Copy, raw: Raw, server: Server) -> None:
    """Refuse an entry that this client would lay over, or under, another of its name, and so change either."""
    host, client, place, name = planner.host, copy.client, copy.place, copy.name
    for lower, beneath in client.beneath(host, place, name):
        if lower.scope == place.scope and not _runs_as(host, place, merged(beneath, raw), server):
            problem = f"{client.title} would merge it with the entry of that name in {host.show(lower.path)}"
            raise Error(problem, "Remove that one first.")

    other_scope: Scope = "user" if place.scope == "project" else "project"
    existing = client.find(host, other_scope, name)
    other = existing.raw if existing else None
    if claim := planner.claims.get((client.id, other_scope, name)):  # An earlier step writes or removes it.
        _, other = claim
    if not isinstance(other, dict):
        return
    if place.scope == "project":
        is_harmless = _runs_as(host, place, merged(other, raw), server)
    else:
        is_harmless = _leaves_unchanged(host, place, raw, other)
    if not is_harmless:
        raise Error(
            f"{client.title} would merge it with its {other_scope} entry of that name, and run neither as written",
            f"Rename it, or `mcp remove {name} --client {client.id} --scope {other_scope}`.",
        )


def _runs_as(host: Host, place: Place, raw: Raw, server: Server) -> bool:
    runs, misses = reading(host, place.dialect, raw, server)
    if not place.dialect.lists_tools:  # The client's rules hide them, and those are not merged with an entry.
        misses = [part for part in misses if part != TOOL_FILTER]
    return runs is not None and not misses and runs.enabled == server.enabled


def _leaves_unchanged(host: Host, place: Place, beneath: Raw, over: Raw) -> bool:
    """Whether a project's entry still runs as written with a user's entry beneath it."""
    try:
        written, _ = unwrap(host, place.dialect.read(over))
    except BadEntry:  # It only adjusts whatever lies beneath.
        runs, _ = reading(host, place.dialect, merged(beneath, over), Server())
        return runs is not None
    return _runs_as(host, place, merged(beneath, over), written)
