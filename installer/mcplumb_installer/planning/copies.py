"""Turn the reconciler's decision about one copy into a step."""

from collections.abc import Iterator
from typing import NamedTuple

from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.files.edits import edit
from mcplumb_installer.launcher.entry import stand_in
from mcplumb_installer.launcher.program import launcher_program
from mcplumb_installer.parts import parts_of, with_parts
from mcplumb_installer.planning import access, conditions
from mcplumb_installer.planning.comparing import Comparison, as_found, compare, needs_rewriting, own_settings
from mcplumb_installer.planning.garbling import refuse_damage
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import Copy, gateway_of, reaches
from mcplumb_installer.planning.step import Approval, Effect, Note, Secret, Step, Trial, Write, attempt, records
from mcplumb_installer.planning.writing import client_writes, drop_entry, put_entry, save_variables
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Transport
from mcplumb_installer.state import choices, trust, written
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.wording import in_words


class Request(NamedTuple):
    """A server that a command is about, and what the user said beyond what Desired remembers."""

    id: ServerId
    was: ServerId | None = None  # Its id until now, if it is being renamed or moved.
    agreed: bool = False  # The user typed its definition, or will be shown it. Otherwise it needs their trust.
    afresh: bool = False  # Its entry is written anew, and not just where it changes.
    may_lack_variables: bool = True  # If so, an unset variable leaves it unchecked rather than failed.
    named: tuple[Client, ...] = ()  # These get it even if the user had deleted it there.
    own_file: bool = False  # The named clients get an entry even if they see the server in another file.
    overwrite: tuple[Client, ...] = ()  # These lose their edits to it.
    spoken: Transport | None = None  # For a server that takes either transport: the one that a handshake showed.


class Edited(Error):
    """A copy stays as it is, because to bring it in step would destroy an edit that was made in its client."""

    def __init__(self, message: str, hint: str, id: ServerId, comparison: Comparison) -> None:
        super().__init__(message, hint)
        self.id = id
        self.comparison = comparison


def copy_step(planner: Planner, desired: Desired, request: Request, client: Client) -> Step:
    """Bring one client in line with `desired` for one server, and record that."""
    return attempt(request.id.name, client.title, lambda: _copy_step(planner, desired, request, client))


def choice_writes(planner: Planner, desired: Desired, id: ServerId, client: Client) -> list[Write]:
    """The edits that store what `desired` says about a server in a client."""
    edits = choices.choice_edits(planner.host, *id, client, desired.choice(id, client))
    if (id.scope, client.id) in desired.synced - planner.before.synced:
        edits += choices.synced_edits(planner.host, id.scope, client)
    return planner.own_writes(edits)


def _copy_step(planner: Planner, desired: Desired, request: Request, client: Client) -> Step:
    id = request.id
    own_file = request.own_file and client in request.named
    comparison = compare(planner, desired, id, client, was=request.was, own_file=own_file)
    copy = comparison.copy
    if copy.route == "entry":
        step = access.for_this_machine(copy, _own_entry(planner, request, comparison))
    else:
        step = _no_own_entry(planner, request, comparison)
    if copy.route == "gateway":
        step = step.absorbing([_for_the_gateway(planner, desired, id, copy)])
    step = _with_switch(planner, step, id, copy)
    if step.action == "add" and id in planner.before.intents and any(note.kind == "widens" for note in step.notes):
        command = f"mcp disable {planner.host.shell.quote(id.name)} --client {client.id}"
        step = step.plus(notes=[Note(f"`{command}` keeps it off there.", "widens")])

    if step.effects and not request.agreed and not _is_trusted(planner, desired, id):
        step = _only_if_it_narrows(step, comparison)
    is_news = step.action or client in request.named
    return step.plus(_record_writes(planner, request, comparison), notes=copy.notes if is_news else ())


def _is_trusted(planner: Planner, desired: Desired, id: ServerId) -> bool:
    server = desired.server(id)
    return id.scope == "user" or server is None or trust.is_approved(planner.host, id.name, server)


def _only_if_it_narrows(step: Step, comparison: Comparison) -> Step:
    """An entry that the user has not approved may be turned off or removed in a client, and nothing else."""
    is_switch = comparison.decision.ours == ("enabled",) and not step.trials
    # With its own entry gone, the client would start the unapproved one in the shared file.
    uncovers_it = comparison.copy.route == "shared" and step.action == "remove"
    if (step.server and not is_switch) or uncovers_it or step.effects_of(Secret):
        raise trust.untrusted()
    return step._replace(effects=tuple(effect for effect in step.effects if not isinstance(effect, Approval)))


def _own_entry(planner: Planner, request: Request, comparison: Comparison) -> Step:
    """The step for a client that is to have an entry of its own."""
    copy, decision, found = comparison.copy, comparison.decision, comparison.current.found
    overwrites = planner.force or copy.client in request.overwrite
    if found is None:
        # Unless it is to be pushed, the user has deleted it there, and only their word brings it back.
        if decision.kind == "push" or overwrites or copy.client in request.named:
            return _write(planner, request, comparison, keeping=())
        raise _edited(planner, request.id, comparison)
    if decision.kind in ("pull", "merge", "conflict") and overwrites:
        return _write(planner, request, comparison, keeping=(), afresh=True)
    if decision.kind == "conflict":
        raise _edited(planner, request.id, comparison)
    return _without_losing_edits(planner, request, comparison, found)


def _without_losing_edits(planner: Planner, request: Request, comparison: Comparison, found: Entry) -> Step:
    """The step for an entry that is in no conflict. It gets our changes, and keeps those that were made in it."""
    copy, decision = comparison.copy, comparison.decision
    step = Step(request.id.name, target=copy.client.title)
    has_moved = found.place != copy.place or found.name != copy.name
    if decision.ours or has_moved or needs_rewriting(comparison):
        step = _write(planner, request, comparison, keeping=decision.theirs)
    elif planner.force and not copy.keeps and _is_spelled_otherwise(copy, found.raw):
        step = _write(planner, request, comparison, keeping=(), afresh=True)
    elif planner.force and (saving := save_variables(planner, copy, copy.translation)).effects:
        step = saving._replace(action="update")
    elif decision.kind == "adopt" and not reaches(planner, planner.before, request.id, copy.client):
        step = step._replace(action="adopt")
    if decision.theirs:
        step = step._replace(left_behind=(_edited(planner, request.id, comparison),))
    return step


def _is_spelled_otherwise(copy: Copy, raw: object) -> bool:
    """Whether an entry is not letter for letter the one that we would write."""
    return raw != copy.client.named(copy.name, copy.translation.raw)


def _write(
    planner: Planner, request: Request, comparison: Comparison, *, keeping: tuple[str, ...], afresh: bool = False
) -> Step:
    """Write the copy, with the parts in `keeping` and the client's own fields as its entry has them now."""
    copy, found = comparison.copy, comparison.current.found
    assert copy.server
    own = as_found(copy._replace(found=found))
    if copy.server.transport == "auto":
        known = own.transport if own and own.remote else "auto"
        copy = copy._replace(server=copy.server._replace(transport=request.spoken or known))
    assert copy.server

    if found is None:
        refuse_damage(copy)
    translation = copy.translation
    if own:
        compared = {*comparison.wanted, *comparison.decision.ours, *comparison.decision.theirs}
        its_own = [part for part in parts_of(own) if part.startswith("extras.") and part not in compared]
        if kept := [*keeping, *copy.keeps, *its_own]:
            translation = copy.translate(with_parts(copy.server, own, kept))

    if found is None or (found.place, found.name) == (copy.place, copy.name):
        return put_entry(planner, copy, translation, afresh=afresh)
    if copy.found and not planner.force:
        where = planner.host.show(copy.place.path)
        raise Error(f"{where} already has a server called {copy.name}", "Pass --force to replace it.")
    dropping = drop_entry(planner, found)
    return put_entry(planner, copy, translation).plus(dropping)._replace(action="update")


def _no_own_entry(planner: Planner, request: Request, comparison: Comparison) -> Step:
    """The step for a client that gets the server by another route, or not at all."""
    copy, found = comparison.copy, comparison.current.found
    step = _stand_in(planner, copy) if copy.route == "override" else Step(request.id.name, target=copy.client.title)
    if found is None or _stays(planner, request, comparison):
        return step

    is_ours = comparison.decision.kind == "push"
    if not (planner.force or copy.client in request.overwrite):
        if not is_ours:
            raise _edited(planner, request.id, comparison)
        if copy.reached and copy.route != "override" and (own := own_settings(comparison)):
            where = planner.host.show(found.place.path)
            problem = f"its entry in {where} has settings of its own ({in_words(*own)}), so it still runs there"
            raise Error(problem, f"Turn it off in {copy.client.title}, or pass --force to drop the entry with them.")
    if found.server and not is_ours:
        step = step.plus(notes=access.on_dropping(copy, found.server))
    if copy.route == "override" and (found.place, found.name) == (copy.place, copy.name):
        return step  # The stand-in is written over it.
    return step.plus(drop_entry(planner, found))._replace(action=step.action or "remove")


def _stays(planner: Planner, request: Request, comparison: Comparison) -> bool:
    """Whether an entry that this server does not need is nevertheless to be left where it is."""
    copy, found = comparison.copy, comparison.current.found
    assert found
    if found.stands_in and copy.route != "override":
        return written.serves_another_folder(planner.host, copy.client, found.place, found.name)
    if comparison.decision.kind != "unmanaged" or copy.client in request.overwrite:
        return False
    # It is not ours, but it would take the place of a stand-in, or double what the gateway serves.
    return copy.route not in ("override", "gateway")


def _stand_in(planner: Planner, copy: Copy) -> Step:
    """The step that writes a stand-in, unless it is there. It holds only a name, so it seldom changes."""
    assert copy.server
    host, client, found = planner.host, copy.client, copy.found
    step = Step(copy.name, target=client.title)
    outer = stand_in(launcher_program(host, shared=False), copy.name, client.id, copy.server)
    raw = copy.place.dialect.write(outer)
    if found and found.raw == raw:
        return step
    effects = client_writes(planner, client, copy.place, client.put(host, copy.place, copy.name, raw, outer))
    text = f"On this machine, {client.title} starts it through mcplumb, since .mcp.json alone is not enough."
    if copy.server.shared:
        text += " If it warns of conflicting scopes, keep both entries."
    note = Note(text)
    trial = Trial(copy.owner, copy.server, host.root, host.env, copy.secrets, may_lack_variables=True)
    step = step._replace(action="update" if found else "add", server=copy.server)
    return step.plus(effects, notes=[note, *access.on_writing(copy, copy.server, ())], trials=[trial])


def _for_the_gateway(planner: Planner, desired: Desired, id: ServerId, copy: Copy) -> Step:
    """Save the variables that the server needs and that this client does not hand to the gateway."""
    gateway, host = gateway_of(planner, desired, id.scope, copy.client), planner.host
    assert gateway
    assert copy.server
    reachable = {*conditions.inherited(host, copy.client, gateway.env), *copy.secrets}
    names = [ref.name for ref in copy.server.references() if ref.kind == "env" and ref.name not in reachable]
    saved = {name: host.env[name] for name in names if name in host.env}
    effects = planner.storing(store.saved_environment(copy.owner), saved)
    note = Note(f"{copy.client.title} does not pass on {', '.join(saved)}, so today's value goes to the secret store.")
    return Step(id.name).plus(effects, notes=[note] if effects else [])


def _with_switch(planner: Planner, step: Step, id: ServerId, copy: Copy) -> Step:
    """Put the server on the client's list of those that are off in this project, or take it off if we put it there."""
    host, client = planner.host, copy.client
    earlier = planner.before.intents.get(id)
    was_off_here = bool(earlier and earlier.off_here)
    if client.project_switch is None or "project" not in host.scopes:
        if copy.set_aside and not was_off_here:
            note = Note(f"{client.title} still starts its user entry here: turn it off there too.", "loss")
            return step.plus(notes=[note])
        return step

    is_ours = was_off_here or written.is_set_aside(host, id)
    if not (copy.set_aside or is_ours):
        return step
    path, keys = client.project_switch(host, id.name)
    if host.read(path).get(keys) and not is_ours:
        return step  # The user turned it off, and the gateway sees that too.
    edits = edit(host.read(path), keys, id.name if copy.set_aside else None)
    step = step.plus(Write(change, "user", (client.title,)) for change in edits)
    step = step.plus(records(written.set_aside_edits(host, id, aside=copy.set_aside)))
    if edits and not step.action:
        return step._replace(action="disable" if copy.set_aside else "enable")
    return step


def _record_writes(planner: Planner, request: Request, comparison: Comparison) -> Iterator[Effect]:
    """Remember the copy as it is wanted. An edit that stays in the client then goes on showing as one."""
    host, copy, old = planner.host, comparison.copy, comparison.record
    if request.was:
        yield from records(written.record_edits(host, request.was, copy.client, None))
        old = None
    digests = written.STAND_IN if copy.route == "override" else comparison.wanted
    container = written.container_of(copy.place) if copy.place.scope == "local" else ""
    if old and (old.name, old.digests, old.container) == (copy.name, digests, container):
        return
    if not (old or digests or comparison.decision.ours):
        return
    commit = planner.head if copy.is_tracked else ""
    # In a tracked file, that we removed an entry is worth remembering: git may still have it.
    record = written.Record(copy.name, digests, container, commit) if digests or commit else None
    yield from records(written.record_edits(host, request.id, copy.client, record))


def _edited(planner: Planner, id: ServerId, comparison: Comparison) -> Edited:
    """Why a copy stays as it is, and the ways to settle that."""
    copy, decision, found = comparison.copy, comparison.decision, comparison.current.found
    where = planner.host.show(comparison.current.place.path)
    sync, client = f"mcp sync {planner.host.shell.quote(id.name)}", copy.client.id
    overwrite = f"`{sync} --to {client} --force`"
    if found is None:
        message = f"its copy in {where} has been deleted there"
        hint = f"`{sync} --to {client}` puts it back, and `{sync} --pull` removes the server everywhere."
    elif not comparison.has_history:
        parts = f" in {in_words(*decision.disputed)}" if decision.disputed else ""
        message = f"{found.name} in {where} differs{parts}, and mcplumb has no record of putting it there, so it stays"
        hint = f"`{sync} --pull --prefer {client}` takes that version, and {overwrite} replaces it."
    elif copy.route != "entry":
        message = f"its copy in {where} has been edited ({in_words(*decision.disputed)}), so it still runs there"
        hint = f"`mcp remove {planner.host.shell.quote(found.name)} --client {client}` removes it all the same."
    elif decision.disputed:
        parts = in_words(*decision.disputed)
        message = f"its copy in {where} has been edited, and is in conflict with the canonical entry over {parts}"
        hint = f"Settle it with `{sync} --pull --prefer {client}`, or with `--prefer canonical`."
    else:
        message = f"its copy in {where} has been edited ({in_words(*decision.theirs)}), and that edit stays"
        hint = f"`{sync} --pull` takes it everywhere, and {overwrite} overwrites it."
    return Edited(message, hint, id, comparison)
