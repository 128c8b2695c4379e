"""Put a server in the canonical config, and in the clients that follow it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT, portable
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.host import Scope
from mcplumb_installer.launcher.entry import unwrap
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.parts import differences
from mcplumb_installer.planning import remarks
from mcplumb_installer.planning.copies import Copy, followers
from mcplumb_installer.planning.equivalence import equivalent
from mcplumb_installer.planning.fronting import gateway_of
from mcplumb_installer.planning.leftovers import release_secrets
from mcplumb_installer.planning.planner import Planner, problems_on, settled, simple_name
from mcplumb_installer.planning.step import Plan, Step, Trial
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.extraction import extract_secrets, refuse_secrets_in_commands
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust


class Addition(NamedTuple):
    scope: Scope
    name: str
    server: Server
    secrets: Mapping[str, str] = {}  # By variable.
    clients: Sequence[Client] = ()
    migrated: bool = False  # It comes from another file, where it may rightly be disabled or lack its variables.
    reaches_copies: bool = True
    updates: bool = False  # It is the next version of the entry of its name.


def plan_add(planner: Planner, addition: Addition) -> Plan:
    name = addition.name
    if not re.fullmatch(r"\w[\w-]{0,63}", name, re.ASCII):
        hint = f"Use letters, digits, - and _, as in {simple_name(name)}."
        raise UsageError(f"Not every client accepts the name {name!r}.", hint)
    if name == "workspace":
        raise UsageError("Claude Code reserves the name workspace.", "Choose another.")
    return Plan(f"add {name}", [add_step(planner, addition)])


def add_step(planner: Planner, addition: Addition) -> Step:
    step = Step(addition.name, "add", f"{addition.scope} scope", addition.server)
    with problems_on(step):
        _add(planner, step, addition)
    if addition.server.transport == "auto":
        step.settle = lambda spoken: add_step(planner, addition._replace(server=settled(addition.server, spoken)))
    return step


def _add(planner: Planner, step: Step, addition: Addition) -> None:
    host, scope, name, source = planner.host, addition.scope, addition.name, addition.server
    place, owner = CANONICAL.place(host, scope), host.owner(scope, name)
    if scope == "project" and is_gateway(source):
        raise Error(
            f"{place.path.name} holds servers, never the gateway to them", "Use `mcp sync --gateway --to CLIENT`."
        )
    if unwrap(host, source)[1]:
        raise Error(f"{place.path.name} holds servers, never the launcher", "Add the server that it starts.")
    stored = store.secrets_of(host, owner) | dict(addition.secrets)
    stays_literal = addition.updates or (addition.migrated and scope == "user" and is_private(place.path))
    if not stays_literal:
        refuse_secrets_in_commands(source)
    kept = portable(source)
    server, lifted = (kept, {}) if stays_literal else extract_secrets(name, kept, addition.secrets)
    referred = {ref.variable for ref in server.references()}
    given = {**addition.secrets, **lifted}
    secrets = {variable: secret for variable, secret in (stored | given).items() if variable in referred}

    existing = CANONICAL.find(host, scope, name)
    old = existing.server if existing and not planner.force else None
    same = old and equivalent(server, old) and not differences(old, server)
    if same and (addition.migrated or addition.clients) and given.items() <= store.secrets_of(host, owner).items():
        step.action = ""
    elif existing and not (planner.force or addition.updates):
        hint = "Pass --force to replace it" + ("." if addition.migrated else ", or choose another name.")
        raise Error(f"{host.show(place.path)} already has a server called {name}", hint)
    else:
        if existing:
            step.action = "update" if addition.updates else "replace"
            step.notes += remarks.on_replacement(CANONICAL, existing.server, server)
        _put(planner, step, addition._replace(server=server, secrets=secrets))
        step.notes += remarks.on_omissions(place.path.name, source, server)

    step.server = server
    following = followers(planner, scope, name) if addition.reaches_copies else []
    clients = [client for client in CLIENTS.values() if client in (*addition.clients, *following)]
    for client in clients:
        asked = client in addition.clients
        copy = Copy(planner, scope, name, client).follow(server, secrets, asked=asked, own_file=asked)
        if copy.problem and asked:
            raise copy.problem
        step.absorb(copy)
        if step.action and not copy.problem and gateway_of(planner, client, scope):
            step.note(f"{client.title} gets it through the gateway.")
    if step.action:
        release_secrets(host, step, owner, keep=referred)
    if server.enabled and step.action:
        step.notes += remarks.on_other_readers(host, CANONICAL, place, DIALECT.write(server), server, secrets, clients)
        if scope == "user" and not clients and not addition.migrated:
            step.note(f"No client reads this file. Copy the server to one with `mcp sync {name} --to CLIENT`.")
    step.action = step.action or ("copy" if step.readers else "")
    if not step.action:
        step.note("It is there already.")


def _put(planner: Planner, step: Step, addition: Addition) -> None:
    host, scope, name, server = planner.host, addition.scope, addition.name, addition.server
    place, owner = CANONICAL.place(host, scope), host.owner(scope, name)
    raw = DIALECT.write(server)
    spelled = replace(server, env_file=()).map_references(
        lambda ref: ref if ref.kind == "project" else ref.as_variable()
    )
    if garbled := differences(spelled, DIALECT.read(raw)):
        raise Error(f"its {', '.join(garbled)} cannot be written in {place.path.name}")

    step.edits += CANONICAL.put(host, place, name, raw, server)
    step.owner = owner
    planner.touch(step, CANONICAL, place)
    planner.store(step, owner, addition.secrets)
    if scope == "project":
        step.approvals += trust.fingerprints(host, name, server)
        step.notes += remarks.on_file(host, CLIENTS["claude-code"], place)
    if server.enabled:
        direct = "Each client that reads .mcp.json" if scope == "project" and not addition.secrets else ""
        trial = Trial(name, server, host.root, host.env, addition.secrets, "", direct, addition.migrated)
        step.trials.append(trial)
    else:
        step.note("It is disabled, and was not started.")
