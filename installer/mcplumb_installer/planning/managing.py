"""Remove, enable and disable a server, and change its secrets. Each change reaches the server's copies."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.claude import CLAUDE_CODE, off_in_project, state_file
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.commit import records
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.planning.copies import Copy, followers
from mcplumb_installer.planning.leftovers import release_secrets
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.remarks import TURNED_ON
from mcplumb_installer.planning.step import Plan, Step, Trial
from mcplumb_installer.secrets import store
from mcplumb_installer.selection import client_entries, launcher_entries, no_such_server, select
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust
from mcplumb_installer.state.layering import adjustment, off_here


def plan_remove(planner: Planner, name: str, scope: Scope | None = None, clients: Sequence[Client] = ()) -> Plan:
    """With `clients`, remove it from their own files alone."""
    host = planner.host
    steps = []
    for client in clients:
        (entry,) = select(host, [name], scope=scope, client=client)
        shared = CANONICAL.find(host, "project", name) if client is CLAUDE_CODE and entry.scope != "user" else None
        if not (shared and (entry.client is CANONICAL or entry.launcher)):
            steps.append(_remove_copy(planner, entry))
        elif others := [other.title for other in _holders(planner, name) if other not in clients]:
            raise Error(
                f"Claude Code reads {name} from .mcp.json, which {', '.join(others)} also follow.",
                f"`mcp remove {name}` removes it from all of them. Claude Code's /mcp turns it off there alone.",
            )
        else:
            return Plan(f"remove {name}", [_remove(planner, shared)])
    if not clients and not any(CANONICAL.find(host, each, name) for each in host.canonical_scopes()):
        _refuse_if_only_in_clients(host, name)
    return Plan(f"remove {name}", steps or [_remove(planner, _find(planner, name, scope))])


def _refuse_if_only_in_clients(host: Host, name: str) -> None:
    """As a server is after `migrate`."""
    if holders := dict.fromkeys(entry.client for entry in client_entries(host) if entry.name == name):
        flags = " ".join(f"--client {client.id}" for client in holders)
        problem = f"{name} is not in your canonical config, but in {', '.join(client.title for client in holders)}."
        raise Error(problem, f"`mcp remove {shlex.quote(name)} {flags}` removes it there.")


def _holders(planner: Planner, name: str) -> list[Client]:
    following = followers(planner, "project", name)
    return [client for client in following if any(entry.name == name for entry in client.entries(planner.host))]


def _remove(planner: Planner, entry: Entry) -> Step:
    host = planner.host
    step = Step(entry.name, "remove", f"{entry.scope} scope", edits=CANONICAL.drop(host, entry))
    planner.touch(step, CANONICAL, entry.place)
    if entry.scope == "user" and "project" in host.scopes:
        step.edits += _switch_here(planner, entry, on=True).edits
    _reach_copies(planner, step, entry, None, {})
    release_secrets(host, step, host.owner(entry.scope, entry.name))
    return step


def _remove_copy(planner: Planner, entry: Entry) -> Step:
    step = Step(entry.name, "remove", entry.client.title, edits=entry.client.drop(planner.host, entry))
    planner.touch(step, entry.client, entry.place)
    for scope in planner.host.canonical_scopes():
        step.edits += Copy(planner, scope, entry.name, entry.client).forget(entry.scope)
    return step


def plan_switch(planner: Planner, name: str, scope: Scope | None = None, *, on: bool) -> Plan:
    host, action = planner.host, "enable" if on else "disable"
    user_entry = CANONICAL.find(host, "user", name)
    project_entry = CANONICAL.find(host, "project", name) if "project" in host.scopes else None
    change = adjustment(project_entry) if user_entry and project_entry else None
    if project_entry and change and not change.enabled and on and scope != "user":
        rest = {key: field for key, field in project_entry.raw.items() if key not in ("enabled", "disabled")}
        edits = edit(host.read(project_entry.place.path), project_entry.keys, rest or None)
        step = Step(name, action, "this project", edits=edits)
        planner.touch(step, CANONICAL, project_entry.place)
        return Plan(f"{action} {name} in this project", [step])
    if user_entry and (change or not project_entry):
        is_off_here = host.read(user_entry.place.path).get(off_here(host, name))
        if scope == "project" or (on and not scope and is_off_here and user_entry.server and user_entry.server.enabled):
            return Plan(f"{action} {name} in this project", [_switch_here(planner, user_entry, on=on)])

    entry = _find(planner, name, "user" if change else scope)
    if entry.server is None:
        raise Error(f"{name} is not a usable server: {entry.problem}.", f"Fix it in {entry.place.path}, or remove it.")
    if on and not trust.is_trusted(host, entry):
        raise Error(f"Cannot enable {name}: {trust.untrusted().message}.", trust.untrusted().hint)
    switched = replace(entry.server, enabled=on)
    raw = DIALECT.least_change(entry.raw, DIALECT.write(switched))
    step = Step(name, action, f"{entry.scope} scope", edits=CANONICAL.put(host, entry.place, name, raw, switched))
    secrets = store.secrets_of(host, host.owner(entry.scope, name))
    if step.edits:
        planner.touch(step, CANONICAL, entry.place)
        step.trials += [Trial(name, entry.server, host.root, host.env, secrets)] if on else []
    else:
        step.note(f"It is already {action}d.")
    _reach_copies(planner, step, entry, replace(entry.server, enabled=on), secrets)
    step.notes = [note for note in step.notes if note != TURNED_ON]  # That is no surprise here.
    return Plan(f"{action} {name}", [step])


def _switch_here(planner: Planner, entry: Entry, *, on: bool) -> Step:
    """Turn a user server off, or back on, for this project alone."""
    host, name = planner.host, entry.name
    host.scope("project")
    step = Step(name, "enable" if on else "disable", "this project")
    mark = None if on else name
    step.edits += edit(host.read(entry.place.path), off_here(host, name), mark, tidy=True)
    if not step.edits:
        step.note(f"It is {'not' if on else 'already'} disabled for this project.")
        return step
    step.readers[entry.place.path] = []
    for client in followers(planner, "user", name):
        if client is CLAUDE_CODE:
            step.edits += edit(host.read(state_file(host)), off_in_project(host, name), mark)
            step.readers[state_file(host)] = [client.title]
        elif not on:
            step.note(f"{client.title} still starts its user entry here: turn it off there too.", "loss")
    return step


def plan_secret(planner: Planner, name: str, variable: str, secret: str | None, scope: Scope | None = None) -> Plan:
    """Store a secret, or with None erase it."""
    host = planner.host
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise UsageError("Give the name of a variable. The secret itself is asked for, or read from stdin.")
    if secret == "":
        raise UsageError("The secret is empty.", "Type it at the prompt, or pipe it to stdin.")
    scopes = host.canonical_scopes(scope)[::-1]
    entry = next(filter(None, (CANONICAL.find(host, each, name) for each in scopes)), None)
    owner = host.owner(entry.scope, name) if entry else _migrated_owner(host, name, scopes, scope)
    step = Step(name, "erase" if secret is None else "store", variable)
    secrets = store.secrets_of(host, owner)
    if secret is not None:
        planner.store(step, owner, {variable: secret})
        secrets[variable] = secret
    else:
        for holder in (owner, store.saved_environment(owner)):
            if item := store.items_of(host, holder).get(variable):
                step.erased += item, *_earlier_items(host, (*holder, variable))
                step.edits += store.assign(host, holder, variable, None)
        if not step.erased:
            raise Error(f"{name} has no stored secret called {variable}.", "`mcp secret list` shows them all.")
        secrets.pop(variable, None)

    if entry and entry.server:
        if all(ref.variable != variable for ref in entry.server.references()):
            step.note(f"Its entry does not refer to ${{{variable}}}.")
        _reach_copies(planner, step, entry, entry.server, secrets)
        step.trials.clear()
    elif secret is not None:
        step.note(f"No canonical entry is called {name}. The secret reaches `mcplumb exec --name {name}` entries.")
    summary = f"secret set {name} {variable}" if secret else f"secret remove {name} {variable} (its value stays erased)"
    return Plan(summary, [step])


def _earlier_items(host: Host, keys: tuple[str, ...]) -> list[str]:
    """The values that a secret had before, which are kept for `undo`."""
    edits = (change for record in records(host) for file in record.files for change in file.edits)
    return [change.before for change in edits if change.keys == keys and change.before]


def _migrated_owner(host: Host, name: str, scopes: Sequence[Scope], wanted: Scope | None) -> Owner:
    """A server that went straight from client to client has secrets and no canonical entry."""
    in_use = {entry.owner for entry in launcher_entries(host, name) if entry.owner}
    owners = (host.owner(scope, each) for scope in scopes for each in (name, *(owner.name for owner in in_use)))
    return next((o for o in owners if o in in_use or store.items_of(host, o)), host.owner(host.scope(wanted), name))


def _find(planner: Planner, name: str, scope: Scope | None) -> Entry:
    entries = CANONICAL.entries(planner.host, scope)
    if found := [entry for entry in entries if entry.name == name]:
        return found[-1]
    raise no_such_server(name, [entry.name for entry in entries], f" in {scope} scope" if scope else "")


def _reach_copies(planner: Planner, step: Step, entry: Entry, server: Server | None, secrets: dict[str, str]) -> None:
    trusted = trust.is_trusted(planner.host, entry)
    if server and server.enabled and not trusted:
        return
    for client in followers(planner, entry.scope, entry.name):
        # An unapproved entry is not copied even disabled, so its old copies are withdrawn.
        copy = Copy(planner, entry.scope, entry.name, client).follow(server if trusted else None, secrets)
        step.absorb(copy)
