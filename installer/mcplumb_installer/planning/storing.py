"""Set and erase a server's secrets, and carry a project's secrets to its new folder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError, near_miss
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.parts import STORED_SECRET
from mcplumb_installer.planning import operations
from mcplumb_installer.planning.changes import server_step
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.managing import usable_server
from mcplumb_installer.planning.missing import advice_for_reader
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import copy_of, reaches
from mcplumb_installer.planning.step import Effect, Erasure, Note, Plan, SignInMove, Step, records
from mcplumb_installer.planning.written_out import referring_to, written_values
from mcplumb_installer.secrets import projects, store
from mcplumb_installer.secrets.choices import settings_of
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.selection import refuse_alias
from mcplumb_installer.server import Server
from mcplumb_installer.state import history, trust
from mcplumb_installer.state.actual import client_entries, launcher_entries
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.values import references, variable_name
from mcplumb_installer.wording import listed


def variable_to_set(planner: Planner, name: str, variable: str | None, scope: Scope | None = None) -> str:
    """The variable that is to get a secret: the given one, or else the server's only one.

    It raises for a wrong server or variable, so that nobody types a secret in vain.
    """
    id, owner = _whose(planner, name, scope)
    server = planner.before.server(id) if id else None
    if variable is None:
        variable = _only_variable(planner, name, owner, server)
    _require_a_name(variable)
    if server is None:
        _without_an_entry(planner, name, variable)
    elif variable not in server.variables() and variable not in written_values(name, server):
        _refuse_another_name(planner, name, server, variable)
    return variable


def plan_secret(planner: Planner, name: str, variable: str, secret: str | None, scope: Scope | None = None) -> Plan:
    """Store a secret, or with None erase it. The change reaches every client that can be given it."""
    _require_a_name(variable)
    if secret == "":
        raise UsageError("The secret is empty.", "Type it at the prompt, or pipe it to stdin.")
    host = planner.host
    id, owner = _whose(planner, name, scope)

    if secret is None:
        step = _through_the_entry(planner, id, variable, None) if id else Step(name)
        step = step._replace(action="erase", trials=()).plus(_erasing(host, owner, variable))
        summary = f"secret remove {name} {variable} (its value stays erased)"
    else:
        if id:
            step = _through_the_entry(planner, id, variable, secret)
        else:
            step = _without_an_entry(planner, name, variable).plus(planner.storing(owner, {variable: secret}))
        step = step._replace(action="store")
        summary = f"secret set {name} {variable}"
    return planner.plan(summary, [step._replace(target=variable, server=None)])


def _require_a_name(variable: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise UsageError("Give the name of a variable. The secret itself is asked for, or read from stdin.")


def _whose(planner: Planner, name: str, scope: Scope | None) -> tuple[ServerId | None, Owner]:
    """The canonical server of that name, if there is one, and the owner of its secrets."""
    host = planner.host
    scopes = host.canonical_scopes(scope)[::-1]
    for each in scopes:
        if planner.before.server(ServerId(each, name)):
            return ServerId(each, name), host.owner(each, name)
    return None, _owner_without_entry(host, name, scopes, scope)


def _only_variable(planner: Planner, name: str, owner: Owner, server: Server | None) -> str:
    """Each variable that the entry refers to counts, stored or not, lest one's secret replace another's."""
    variables = set(store.items_of(planner.host, owner))
    if server:
        bare, _ = extract_secrets(name, server)
        variables |= bare.variables()
    else:
        refuse_alias(planner.before, name)
    if len(variables) == 1:
        return variables.pop()

    command = f"mcp secret set {planner.host.shell.quote(name)}"
    if variables:
        names = sorted(variables)
        raise UsageError(f"{name} has several variables: {listed(names)}.", f"Name one, as in `{command} {names[0]}`.")
    hint = f"Name the variable, as in `{command} API_KEY`."
    if server:
        raise UsageError(f"{name} has no secret yet.", hint)
    if any(entry.name == name and not entry.launcher for entry in client_entries(planner.host)):
        raise UsageError(f"{name} is not managed.", f"`mcp adopt {planner.host.shell.quote(name)}` takes it over.")
    suggestion = near_miss(name, [id.name for id in planner.before.intents])
    raise UsageError(f"No managed server is called {name}.", suggestion.strip() or hint)


def _without_an_entry(planner: Planner, name: str, variable: str) -> Step:
    """What there is to say of a server that is only in clients, or that cannot be added until it has its secret."""
    refuse_alias(planner.before, name)
    step = Step(name)
    if any(launcher_entries(planner.host, name)):
        return step
    if entries := [entry for entry in client_entries(planner.host) if entry.name == name]:
        titles = listed(entry.client.title for entry in entries)
        problem = f"{name} is not managed, so its entry in {titles} gets no stored secret."
        adopt = f"Run `mcp adopt {planner.host.shell.quote(name)}`"
        if any(entry.server and variable in written_values(name, entry.server) for entry in entries):
            raise Error(problem, f"{adopt} first.")  # Or adopting would find two values for one variable.
        return step.plus(notes=[Note(f"{problem} {adopt}.", "loss")])
    if suggestion := near_miss(name, [id.name for id in planner.before.intents]):
        raise Error(f"There is no server called {name}.", f"{suggestion}If it is new, add it first with --no-verify.")
    return step.plus(notes=[Note(f"No server is called {name} yet. The one that gets this name will have the secret.")])


def _in_place_of_its_value(planner: Planner, id: ServerId, variable: str, secret: str) -> Step:
    """For a value that is written out, which the server would otherwise go on getting. Shared files change too."""
    server = referring_to(id.name, usable_server(planner, id, needs_trust_to="change"), variable)
    desired = operations.put(planner.before, id, server, {variable: secret})
    step = server_step(planner, desired, Request(id, agreed=True), "store")
    return step.plus(notes=on_clients_without(planner, desired, id, variable))


def _through_the_entry(planner: Planner, id: ServerId, variable: str, secret: str | None) -> Step:
    server = planner.before.server(id)
    assert server
    is_referred_to = variable in server.variables()
    if secret and not is_referred_to:
        if variable in written_values(id.name, server):
            return _in_place_of_its_value(planner, id, variable, secret)
        _refuse_another_name(planner, id.name, server, variable)
    desired = operations.set_secret(planner.before, id, variable, secret)

    # Tracked files follow from the commit, so no secret of this machine changes them.
    is_trusted = id.scope == "user" or trust.is_approved(planner.host, id.name, server)
    clients = [client for client in CLIENTS.values() if reaches(planner, desired, id, client)]
    untracked = [client for client in clients if id.scope == "user" or not client.project]
    step = server_step(planner, desired, Request(id), "store", untracked if is_trusted else [])
    if secret is None:
        return step
    if is_referred_to:
        return step.plus(notes=on_clients_without(planner, desired, id, variable))
    return step.plus(notes=[_on_being_unused(planner.host, id.name, server, variable)])


def _refuse_another_name(planner: Planner, name: str, server: Server, variable: str) -> None:
    """Raise if the user must have meant one of the server's own variables."""
    bare, _ = extract_secrets(name, server)
    for setting, content in settings_of(bare):
        meant = [ref.variable for ref in references(content)]
        if meant and variable_name(setting.key) == variable_name(variable):
            command = f"mcp secret set {planner.host.shell.quote(name)} {meant[0]}"
            raise Error(f"The secret in {name}'s {setting.key} is called {meant[0]}.", f"Run `{command}`.")
    if suggestion := near_miss(variable, bare.variables()):
        hint = f"{suggestion}If it is new, give the entry that variable first, with `mcp edit`."
        raise Error(f"{name} does not refer to ${{{variable}}}.", hint)


def _on_being_unused(host: Host, name: str, server: Server, variable: str) -> Note:
    reference = f"${{{variable}}}"
    if server.remote:
        option = f"--header {host.shell.quote(f'Authorization: Bearer {reference}')}"
    else:
        option = f"--env {host.shell.quote(f'{variable}={reference}')}"
    advice = f"To hand it over, run a command such as `mcp edit {host.shell.quote(name)} {option}`."
    return Note(f"{name} does not get it yet, since its entry does not refer to {reference}. {advice}", "loss")


def on_clients_without(planner: Planner, desired: Desired, id: ServerId, variable: str) -> Iterator[Note]:
    """Notes on the clients that start the server natively, and so do not get a stored secret."""
    host, server = planner.host, desired.server(id)
    assert server
    if not server.enabled:
        return
    for client in CLIENTS.values():
        reads_the_file = server.shared and (CANONICAL.id, id.scope) in client.also_reads and client.installed(host)
        if not (reads_the_file or reaches(planner, desired, id, client)):
            continue
        copy = copy_of(planner, desired, id, client)
        if copy.route in ("override", "gateway"):
            continue
        if copy.route != "entry" and reads_the_file:
            advice = advice_for_reader(host, client, id.name, server, [f"{STORED_SECRET} {variable}"])
        elif copy.route == "entry" and (copy.inline or copy.translation.launcher_for):
            continue
        else:
            advice = f"Set {variable} where it runs, or run `mcp sync {host.shell.quote(id.name)} --launcher`."
        text = f"{client.title} cannot get a stored secret from the entry as it is written. {advice}"
        yield Note(text, "loss", client=client.title)


def _erasing(host: Host, owner: Owner, variable: str) -> list[Effect]:
    """Erase a secret, and the values that it had before, which are otherwise kept for `undo`."""
    holders = [owner, store.saved_environment(owner)]
    if not any(variable in store.items_of(host, holder) for holder in holders):
        holders = [Owner(realm, owner.name) for realm in store.abandoned_realms(host)]
    effects: list[Effect] = []
    for holder in holders:
        if item := store.assigned(host, holder).get(variable):
            effects += map(Erasure, (item, *history.earlier_values(host, (*holder, variable))))
            effects += records(store.assign(host, holder, variable, None))
    if not effects:
        effects += _erasing_removed(host, owner, variable)
    if not effects:
        raise Error(f"{owner.name} has no stored secret called {variable}.", "`mcp secret list` shows them all.")
    return effects


def _erasing_removed(host: Host, owner: Owner, variable: str) -> list[Erasure]:
    """The secrets of a server that has been removed, in this scope or else in the user's."""
    removed = history.removed_secrets(host)
    for each in (owner, host.owner("user", owner.name)):
        holders = [holder for holder in (each, store.saved_environment(each)) if (holder, variable) in removed]
        if holders:
            return [Erasure(item) for holder in holders for item in history.earlier_values(host, (*holder, variable))]
    return []


def _owner_without_entry(host: Host, name: str, scopes: Sequence[Scope], wanted: Scope | None) -> Owner:
    """A server that went straight from client to client has secrets and no canonical entry."""
    in_use = {entry.owner for entry in launcher_entries(host, name) if entry.owner}
    for scope in scopes:
        for each in (name, *(owner.name for owner in in_use)):
            owner = host.owner(scope, each)
            if owner in in_use or store.items_of(host, owner):
                return owner
    return host.owner(host.scope(wanted), name)


def left_behind_realms(host: Host) -> list[str]:
    """Where this project was before its folder was moved, if secrets are still stored for it there."""
    abandoned = store.abandoned_realms(host)
    return [realm for realm in projects.former_realms(host) if realm in abandoned]


def plan_carry(planner: Planner, folder: Path | None = None) -> Plan:
    """Give this project the secrets and sign-ins that were stored for it at `folder`, or wherever it was before."""
    host = planner.host
    host.scope("project")  # It raises in the home folder.
    realms = left_behind_realms(host)
    if folder:
        path = str((host.cwd / folder).resolve())
        realms = [realm for realm in store.abandoned_realms(host) if projects.folder_of(realm) == path]
    if not realms:
        hint = "`mcp secret list` shows each secret's folder. Name one that has since been moved or deleted."
        raise Error("No secrets were left behind by this project.", hint)

    realm = realms[0]
    steps = [_carry(planner, Owner(realm, name)) for name in store.names_in(host, realm)]
    return planner.plan(f"secret carry {realm}", steps, needs_consent=True)


def _carry(planner: Planner, old: Owner) -> Step:
    host, id = planner.host, ServerId("project", old.name)
    items = store.assigned(host, old)
    loaded = {variable: store.load(host, item) for variable, item in items.items()}
    here = planner.stored(host.owner(*id))
    secrets = {variable: text for variable, text in loaded.items() if text and variable not in here}
    server = planner.before.server(id)
    if server and trust.is_approved(host, id.name, server):
        desired = planner.before
        for variable, text in secrets.items():
            desired = operations.set_secret(desired, id, variable, text)
        step = server_step(planner, desired, Request(id), "carry")
    else:
        step = Step(id.name, "carry", server=server).plus(planner.storing(host.owner(*id), secrets))
    forgetting = [change for variable in items for change in store.assign(host, old, variable, None)]
    step = step.plus([*records(forgetting), SignInMove(old, host.owner(*id))])
    return step._replace(target=", ".join(items), trials=())
