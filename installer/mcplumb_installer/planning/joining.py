"""Make a fresh clone's servers work on this machine, without changing any file that the team shares."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import PROJECT_FILE, Host
from mcplumb_installer.planning import operations
from mcplumb_installer.planning.changes import concerned_clients, server_step
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import gets_every_server
from mcplumb_installer.planning.step import Plan, Secret, Step, Write
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.resolver import Resolver
from mcplumb_installer.state import commits, trust
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.layering import adjustment

Secrets = Mapping[str, Mapping[str, str]]  # By server, and then by variable.


def project_entries(host: Host) -> list[Entry]:
    """The servers that the project asks for."""
    if "project" not in host.scopes or not (host.root / PROJECT_FILE).exists():
        raise Error(f"There is no {PROJECT_FILE} here.", "Change to a project that has one, or run `mcp install`.")
    return [entry for entry in CANONICAL.entries(host, "project") if not adjustment(entry)]


def missing_variables(host: Host, entry: Entry) -> list[str]:
    """The variables that an approved server needs, and that are neither set nor stored."""
    if not (entry.server and entry.server.enabled and entry.owner and trust.is_trusted(host, entry)):
        return []
    stored = dict.fromkeys(store.items_of(host, entry.owner), "stored")
    return Resolver(host, host.root, host.env, stored).unset(entry.server)


def clients_to_offer(planner: Planner) -> list[Client]:
    """The clients on this machine that no shared file can give the project's servers, and that lack them."""
    desired = planner.before
    return [
        client
        for client in CLIENTS.values()
        if not client.project
        and client.installed(planner.host)
        and not gets_every_server(planner, desired, "project", client)
        and not any(desired.choice(id, client) for id in desired.ids("project"))
    ]


def plan_setup(planner: Planner, secrets: Secrets, to: Sequence[Client] = ()) -> Plan:
    """Store these secrets, and write what this machine's clients need. Unapproved servers are left as they are."""
    host, desired = planner.host, planner.before
    for client in to:
        if client.project and not gets_every_server(planner, desired, "project", client):
            hint = f"`mcp sync --to {client.id}` gives it the servers, in files for you to commit."
            raise UsageError(f"{client.title} keeps a project's servers in a shared file, and setup writes none.", hint)
        desired = operations.sync_all_to(desired, "project", client)
    entries = [entry for entry in project_entries(host) if entry.server and trust.is_trusted(host, entry)]
    ids = [ServerId("project", entry.name) for entry in entries]
    for id in ids:
        for variable, secret in secrets.get(id.name, {}).items():
            desired = operations.set_secret(desired, id, variable, secret)

    files = {client: client.place(host, "project").path for client in CLIENTS.values() if client.project}
    ignored = commits.ignored(host, list(files.values()))
    shared = [client for client, path in files.items() if path not in ignored]
    steps = [_step(planner, desired, id, shared, ignored) for id in ids]
    plan = planner.plan("setup", steps, needs_consent=True)
    return plan._replace(upgrade=[write for write in plan.upgrade if not write.waits])


def _step(planner: Planner, desired: Desired, id: ServerId, shared: Sequence[Client], ignored: set[Path]) -> Step:
    request = Request(id)
    clients = [client for client in concerned_clients(planner, desired, request) if client not in shared]
    step = server_step(planner, desired, request, "set up", clients)
    for write in step.effects_of(Write):
        if write.kind == "project" and write.edit.path not in ignored:
            problem = Error(f"it would change {planner.host.show(write.edit.path)}", "`mcp sync` does that.")
            return Step(id.name, target=step.target, problem=problem)
    is_news = bool(step.user_files or step.effects_of(Secret))
    return step._replace(action=step.action if is_news else "", server=None)  # The user has just reviewed it.
