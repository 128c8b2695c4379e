"""Bring every copy in line with the canonical config."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mcplumb_installer.clients.canonical import CANONICAL, DETAILS
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning.copies import Copy
from mcplumb_installer.planning.ledger import EVERY_SERVER, remembered
from mcplumb_installer.planning.planner import Planner, settled
from mcplumb_installer.planning.step import Plan, Step
from mcplumb_installer.secrets import store
from mcplumb_installer.selection import no_such_server
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust
from mcplumb_installer.state.layering import adjustment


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
    scopes = host.canonical_scopes(scope)
    steps = [step for each in scopes for step in _scope_steps(planner, each, names, to, only=only, checking=checking)]
    known = {name for each in scopes for name in _known_names(host, each)} if names else set()
    if unknown := [name for name in names if name not in known]:
        raise no_such_server(unknown[0], list(known))
    return Plan(" ".join(["sync", *names, *(f"--to {client.id}" for client in to)]), steps)


def drift(plan: Plan) -> list[Step]:
    return [step for step in plan.steps if step.action or step.problem]


def stale_copies(host: Host) -> list[Step]:
    """The copies that no longer run what their entries say, as after a pull. A file that does not parse has none."""
    try:
        has_copies = any(remembered(host, scope) for scope in host.canonical_scopes())
        steps = plan_sync(Planner(host), checking=True).steps if has_copies else []
    except Error:
        return []
    return [step for step in steps if step.action in ("update", "remove") and not step.problem]


def _known_names(host: Host, scope: Scope) -> list[str]:
    followed = (name for names in remembered(host, scope).values() for name in names)
    return [*CANONICAL.names_at(host, CANONICAL.place(host, scope)), *followed]


def _scope_steps(
    planner: Planner, scope: Scope, names: Sequence[str], to: Sequence[Client], *, only: bool, checking: bool
) -> Iterator[Step]:
    host = planner.host
    entries = {entry.name: entry for entry in CANONICAL.entries(host, scope)}
    following = {client: dict.fromkeys(followed) for client, followed in remembered(host, scope).items()}
    place = CANONICAL.place(host, scope)
    if host.read(place.path).get(("mcplumb", "copies")) and host.read(place.path).get(place.keys) is None:
        raise Error(f'{host.show(place.path)} has no "mcpServers".', "Mend that key, or every copy would be removed.")
    if only:
        yield from [_limit(planner, entries, name, to) for name in names if name in entries]

    # Claude Code reads the project's file, so it has every entry without anyone choosing it.
    reads_all = CLAUDE_CODE if scope == "project" else None
    chosen_for = {name for client in following if client is not reads_all for name in following[client]}
    implied = [reads_all] if reads_all and reads_all.installed(host) else []
    wanted = {*to, *following} if only else set(to or [*following, *implied])
    for client in (client for client in CLIENTS.values() if client in wanted):
        followed = following.get(client, {})
        takes_all = client in (*to, reads_all) or EVERY_SERVER in followed
        for name in [name for name in {**entries, **followed} if name != EVERY_SERVER and (not names or name in names)]:
            if name not in entries:
                yield Copy(planner, scope, name, client).follow(None, {})
            elif takes_all or name in followed or name not in chosen_for:
                step = _sync(planner, entries[name], client, asked=client in to, checking=checking)
                if client in to and not names and not step.problem:
                    step.edits += Copy(planner, scope, name, client).subscribe()
                yield step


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
        return Step(entry.name, target=client.title, problem=None if adjustment(entry) else entry.problem)
    secrets = store.secrets_of(host, host.owner(entry.scope, entry.name))

    def follow(server: Server) -> Step:
        return Copy(planner, entry.scope, entry.name, client).follow(server, secrets, asked=asked)

    step = follow(server := entry.server)
    if (step.server or step.secrets) and not checking and not trust.is_trusted(host, entry):
        return Step(entry.name, target=client.title, problem=trust.untrusted())
    if server.transport == "auto":
        step.settle = lambda spoken: follow(settled(server, spoken))
    return step
