"""Give clients one entry, the gateway's, in place of their copies, or give the copies back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.entry import NETWORK_VARIABLES, STORE_VARIABLES
from mcplumb_installer.launcher.gateway import NAME, is_gateway
from mcplumb_installer.launcher.program import launcher_program
from mcplumb_installer.planning.fronting import fronted_clients, gateway_of, gateway_place, pinned_project
from mcplumb_installer.planning.ledger import remembered
from mcplumb_installer.planning.planner import Planner, problems_on
from mcplumb_installer.planning.step import Plan, Step
from mcplumb_installer.planning.syncing import plan_sync
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust
from mcplumb_installer.values import Value, literal, value

# What the gateway needs in order to find the config, approvals, secrets and its cache, and to reach a server.
_OWN_VARIABLES = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", *STORE_VARIABLES, *NETWORK_VARIABLES)


def plan_gateway(planner: Planner, to: Sequence[Client] = (), scope: Scope | None = None, *, on: bool) -> Plan:
    """With no clients named, for those that are remembered."""
    host = planner.host
    if on and planner.native_only:
        raise UsageError("--gateway and --native-only contradict each other.")
    scopes = host.canonical_scopes(scope)
    known = [client for each in scopes for client in (*remembered(host, each), *fronted_clients(planner, each))]
    clients = to or list(dict.fromkeys(known))
    if on and not clients:
        raise UsageError("No client follows your config yet.", "Name one with --to.")
    if on:
        scopes = [each for each in scopes if CANONICAL.entries(host, each)] or scopes[:1]

    steps = []
    for client in clients:
        by_place: dict[Place, list[Scope]] = {}  # A client with one scope has one gateway for both of ours.
        for each in scopes:
            by_place.setdefault(gateway_place(host, client, each), []).append(each)
        for place, served in by_place.items():
            steps += [_front(planner, client, place, served)] if on else _take_back(planner, client, place, served)
    return Plan(" ".join(["sync", "--gateway" if on else "--no-gateway", *(f"--to {c.id}" for c in to)]), steps)


def _front(planner: Planner, client: Client, place: Place, scopes: list[Scope]) -> Step:
    """One step, so that no copy goes unless the gateway has answered."""
    step = Step(NAME, target=_target(client, place))
    with problems_on(step):
        gateway = _put(planner, step, client, place, scopes)
        planner.gateways |= {(client, scope): gateway for scope in scopes}
        copies = [copy for scope in scopes for copy in plan_sync(planner, to=[client], scope=scope).steps]
        for copy in copies:
            copy.problem = copy.problem and Error(f"{copy.name}: {copy.problem.message}", copy.problem.hint)
            step.absorb(copy)
        if replaced := [copy.name for copy in copies if copy.action and not copy.problem]:
            step.action = step.action or "update"
            step.note(f"It takes the place of {', '.join(replaced)}. `mcp sync --no-gateway` reverses that.")
        if "project" in scopes and client is not CLAUDE_CODE and (CANONICAL.id, "project") in client.also_reads:
            step.note(f"{client.title} also starts the servers of .mcp.json itself: turn them off there.", "loss")
    return step


def _take_back(planner: Planner, client: Client, place: Place, scopes: list[Scope]) -> list[Step]:
    found = client.find(planner.host, place.scope, NAME)
    scopes = [scope for scope in scopes if gateway_of(planner, client, scope)]
    if not found or not scopes:
        return []
    step = Step(NAME, "remove", _target(client, place), edits=client.drop(planner.host, found))
    planner.touch(step, client, found.place)
    planner.gateways |= {(client, scope): None for scope in scopes}
    return [step, *(copy for scope in scopes for copy in plan_sync(planner, to=[client], scope=scope).steps)]


def _target(client: Client, place: Place) -> str:
    return f"{client.title}'s {place.scope} scope"


def _put(planner: Planner, step: Step, client: Client, place: Place, scopes: list[Scope]) -> Server:
    host = planner.host
    found = client.find(host, place.scope, NAME)
    ours = found.server if found and found.server and is_gateway(found.server) and not planner.force else None
    # Without a project scope of its own, a client cannot be relied on to start the gateway in the project.
    project = str(host.root) if place.scope == "user" and "project" in scopes else None
    if found and not planner.force and (not ours or (project and pinned_project(ours) not in (None, project))):
        what = "the gateway of another project" if ours else "another server"
        raise Error(f"{NAME} in {host.show(found.place.path)} is {what}", "Pass --force to replace it.")

    # What the user has added stays, such as --exclude. Without `direct`, Pi would hide our scripts behind its own.
    server = ours or Server(args=(value("serve"), value("--client"), value(client.id)), exposure="direct")
    program = Path(literal(server.command) or "")
    if not ours or (program.is_absolute() and not program.exists()):
        server = replace(server, command=value(launcher_program(host, shared=place.scope == "project")))
    if project and not pinned_project(server):
        server = replace(server, args=(*server.args, value("--project"), value(project)))
    env = _variables(host, client, place, in_project="project" in scopes)
    server = replace(server, env=env | dict(server.env), enabled=True)
    if server != ours:
        place, owner = found.place if found else place, host.owner(place.scope, NAME)
        step.action, step.server = "update" if found else "add", server
        planner.put(step, client, place, NAME, owner, planner.translate(client, place, owner, server, {}), {}, found)
    return server


def _variables(host: Host, client: Client, place: Place, *, in_project: bool) -> dict[str, Value]:
    """Those that the gateway and its servers need, and that the client would not hand on unasked."""
    referred = [
        ref.name
        for entry in CANONICAL.entries(host, None if in_project else "user")
        if entry.server and entry.owner and trust.is_trusted(host, entry)
        for ref in entry.server.references()
        if ref.kind == "env" and ref.name not in store.items_of(host, entry.owner)
    ]
    env = {} if client.has_shell_variables else {"PATH": value(host.env.get("PATH", ""))}
    return env | Translator(host, client, place).forwarding(referred, _OWN_VARIABLES)
