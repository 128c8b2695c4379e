"""Bring every copy in line with the canonical config."""

from collections.abc import Sequence
from dataclasses import replace

from mcplumb_installer import trust, vault
from mcplumb_installer.clients.canonical import CANONICAL, DETAILS, SWITCHES
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.edits import edit
from mcplumb_installer.errors import UsageError
from mcplumb_installer.host import Scope
from mcplumb_installer.plan import Plan, Step
from mcplumb_installer.planning.copies import Copy, remembered
from mcplumb_installer.planning.planner import Planner, settled
from mcplumb_installer.selection import no_such_server
from mcplumb_installer.server import Server


def plan_sync(
    planner: Planner,
    names: Sequence[str] = (),
    to: Sequence[Client] = (),
    scope: Scope | None = None,
    *,
    only: bool = False,
    checking: bool = False,
) -> Plan:
    """With `only`, limit the named entries to the clients `to`. A plan for `checking` is never carried out."""
    if only and not (names and to):
        raise UsageError("--only needs servers and clients.", "As in `mcp sync NAME --to CLIENT --only`.")
    host = planner.host
    steps: list[Step] = []
    known: set[str] = set()
    for each in [host.scope(scope)] if scope else host.scopes[:2]:
        entries = {entry.name: entry for entry in CANONICAL.entries(host, each)}
        following = remembered(host, each)
        known.update(entries, *following.values())
        implied = [CLAUDE_CODE] if each == "project" and CLAUDE_CODE.installed(host) else []
        wanted = {*to, *following} if only else set(to or [*following, *implied])
        if only:
            steps += [_limit(planner, entries, name, to) for name in names if name in entries]
        for client in (client for client in CLIENTS.values() if client in wanted):
            for name in dict.fromkeys([*entries, *following.get(client, ())]):
                if names and name not in names:
                    continue
                if name in entries:
                    steps.append(_sync(planner, entries[name], client, asked=client in to, checking=checking))
                else:
                    steps.append(Copy(planner, each, name, client).follow(None, {}))
    if unknown := [name for name in names if name not in known]:
        raise no_such_server(unknown[0], list(known))
    return Plan(" ".join(["sync", *names, *(f"--to {client.id}" for client in to)]), steps)


def drift(plan: Plan) -> list[Step]:
    return [step for step in plan.steps if step.action or step.problem]


def _limit(planner: Planner, entries: dict[str, Entry], name: str, clients: Sequence[Client]) -> Step:
    entry, ids = entries[name], [client.id for client in clients]
    if entry.server:
        entries[name] = entry._replace(server=replace(entry.server, only_clients=tuple(ids)))
    edits = edit(planner.host.read(entry.place.path), (*DETAILS, name, "clients"), ids)
    step = Step(name, "limit" if edits else "", ", ".join(client.title for client in clients), edits=edits)
    planner.touch(step, CANONICAL, entry.place)
    if entry.scope == "project":
        step.note(f"The limit applies to copies. Whatever reads {entry.place.path.name} still sees it.")
    return step


def _sync(planner: Planner, entry: Entry, client: Client, *, asked: bool, checking: bool) -> Step:
    host = planner.host
    if entry.server is None:
        return Step(entry.name, target=client.title, problem=None if entry.raw in SWITCHES else entry.problem)
    secrets = vault.secrets_of(host, host.owner(entry.scope, entry.name))

    def follow(server: Server) -> Step:
        return Copy(planner, entry.scope, entry.name, client).follow(server, secrets, asked=asked)

    step = follow(server := entry.server)
    if (step.server or step.secrets) and not checking and not trust.is_trusted(host, entry):
        return Step(entry.name, target=client.title, problem=trust.untrusted())
    if server.transport == "auto":
        step.settle = lambda spoken: follow(settled(server, spoken))
    return step
