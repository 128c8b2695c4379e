"""Give clients one entry, the gateway's, in place of their copies, or give the copies back.

The gateway's entry in the client's file is the only record: however it goes, the next `sync` brings the copies back.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from mcplumb_installer.clients import environment
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.entry import NETWORK_VARIABLES, STORE_VARIABLES
from mcplumb_installer.launcher.gateway import NAME, is_gateway
from mcplumb_installer.launcher.program import launcher_program
from mcplumb_installer.planning import operations
from mcplumb_installer.planning.comparing import compare_alone
from mcplumb_installer.planning.gate import Wider
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.routes import Copy, copy_at, gateway_of, gateway_place, pinned_project
from mcplumb_installer.planning.step import Note, Plan, Step, Trial, attempt
from mcplumb_installer.planning.syncing import client_steps, remembered_clients
from mcplumb_installer.planning.writing import drop_entry, put_entry
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state import choices, trust
from mcplumb_installer.state.desired import Desired
from mcplumb_installer.values import Ref, Value, literal, value

# What the gateway needs in order to find the config, approvals, secrets and its cache, and to reach a server.
_OWN_VARIABLES = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", *STORE_VARIABLES, *NETWORK_VARIABLES)


def plan_gateway(planner: Planner, to: Sequence[Client] = (), scope: Scope | None = None, *, on: bool) -> Plan:
    """Turn the gateway on or off for the clients in `to`, or with none named, for those that are remembered."""
    host = planner.host
    if on and planner.native_only:
        raise UsageError("--gateway and --native-only contradict each other.")
    scopes = host.canonical_scopes(scope)
    clients = to or _known_clients(planner, scopes)
    if on and not clients:
        raise UsageError("No client follows your config yet.", "Name one with --to.")
    if on:
        scopes = [each for each in scopes if planner.before.ids(each)] or scopes[:1]

    steps = []
    files: set[Path] = set()
    for client in clients:
        by_place: dict[Place, list[Scope]] = {}  # A client with one scope has one gateway for both of ours.
        for each in scopes:
            by_place.setdefault(gateway_place(host, client, each), []).append(each)
        for place, served in by_place.items():
            if on and place.scope == "project" and place.path in files:
                continue  # A fork may read the same project file, and so the same gateway entry.
            files.add(place.path)
            if on:
                steps.append(attempt(NAME, _target(client, place), partial(_front, planner, client, place, served)))
            else:
                steps += take_back(planner, client, place, served, along_with=clients)
    summary = " ".join(["sync", "--gateway" if on else "--no-gateway", *(f"--to {client.id}" for client in to)])
    return planner.plan(summary, steps, needs_consent=True)


def _known_clients(planner: Planner, scopes: Sequence[Scope]) -> list[Client]:
    remembered = {client for scope in scopes for client in remembered_clients(planner, planner.before, scope)}
    return [
        client
        for client in CLIENTS.values()
        if client in remembered or any(gateway_of(planner, planner.before, scope, client) for scope in scopes)
    ]


def _front(planner: Planner, client: Client, place: Place, scopes: list[Scope]) -> Step:
    """One step, so that no copy goes unless the gateway has answered."""
    copy = copy_at(planner.host, planner.host.owner(place.scope, NAME), client, place, NAME)
    gateway = _entry_for(planner, copy, scopes)
    copy = copy._replace(server=gateway)
    step = Step(NAME)
    if compare_alone(copy).kind != "adopt":
        step = put_entry(planner, copy, copy.translation)
        step = step._replace(trials=tuple(_without_unset_variables(planner.host, trial) for trial in step.trials))
    step = step._replace(target=_target(client, place))

    copies = [planner.gated(each) for each in _copy_steps(planner, planner.before, client, scopes, gateway)]
    step = step.absorbing([_naming_its_server(each) for each in copies])
    if replaced := [each.name for each in copies if each.action in ("remove", "disable") and not each.problem]:
        note = Note(f"It takes the place of {', '.join(replaced)}. `mcp sync --no-gateway` reverses that.")
        step = step._replace(action=step.action or "update").plus(notes=[note])
    if "project" in scopes and client.project_switch is None and (CANONICAL.id, "project") in client.also_reads:
        note = Note(f"{client.title} also starts the servers of .mcp.json itself: turn them off there.", "loss")
        step = step.plus(notes=[note])
    return step


def _without_unset_variables(host: Host, trial: Trial) -> Trial:
    """A gateway's entry hands on whatever any machine may need, and it starts without those that are not set."""
    unset = [name for name, text in trial.server.env.items() if text == (Ref(name),) and name not in host.env]
    return trial._replace(server=environment.without(trial.server, unset))


def take_back(
    planner: Planner, client: Client, place: Place, scopes: list[Scope], along_with: Sequence[Client] = ()
) -> list[Step]:
    """The step that removes the gateway's entry and those that give the copies back, or none if it is not there."""
    found = client.find(planner.host, place.scope, NAME)
    scopes = [scope for scope in scopes if gateway_of(planner, planner.before, scope, client)]
    if not found or not scopes:
        return []
    step = Step(NAME, "remove", _target(client, place)).plus(drop_entry(planner, found))
    desired = planner.before
    for other, scope in product(along_with, scopes):  # This client may read the copies that another gets back.
        if gateway_of(planner, planner.before, scope, other):
            desired = operations.set_gateway(operations.sync_all_to(desired, scope, other), scope, other, None)
    return [step, *_copy_steps(planner, desired, client, scopes, None)]


def _copy_steps(
    planner: Planner, desired: Desired, client: Client, scopes: list[Scope], gateway: Server | None
) -> list[Step]:
    """What becomes of the client's copies once it has this gateway, or none."""
    for scope in scopes:
        desired = operations.set_gateway(operations.sync_all_to(desired, scope, client), scope, client, gateway)
    return [step for scope in scopes for step in client_steps(planner, desired, scope, client, named=True)]


def _naming_its_server(step: Step) -> Step:
    if step.problem is None:
        return step
    if isinstance(step.problem, Wider):
        return step._replace(problem=Wider(step.problem.step, f"{step.name}: {step.problem.message}"))
    return step._replace(problem=Error(f"{step.name}: {step.problem.message}", step.problem.hint))


def _target(client: Client, place: Place) -> str:
    return f"{client.title}'s {place.scope} scope"


def _entry_for(planner: Planner, copy: Copy, scopes: list[Scope]) -> Server:
    """The gateway as this client is to start it. What the user has added to an earlier entry stays."""
    host, client, place, found = planner.host, copy.client, copy.place, copy.found
    ours = None
    if found and found.server and is_gateway(found.server) and not planner.force:
        ours = found.server
    # Without a project scope of its own, a client cannot be relied on to start the gateway in the project.
    project = str(host.root) if place.scope == "user" and "project" in scopes else None
    serves_another = ours and project and pinned_project(ours) not in (None, project)
    if found and not planner.force and (not ours or serves_another):
        what = "the gateway of another project" if ours else "another server"
        raise Error(f"{NAME} in {host.show(found.place.path)} is {what}", "Pass --force to replace it.")

    # Without `direct`, a client with scripts of its own would hide ours behind those.
    server = ours or Server(args=(value("serve"), value("--client"), value(client.id)), exposure="direct")
    program = Path(literal(server.command) or "")
    if not ours or (program.is_absolute() and not program.exists()):
        server = server._replace(command=value("mcplumb" if copy.is_tracked else launcher_program(host, shared=False)))
    if project and not pinned_project(server):
        server = server._replace(args=(*server.args, value("--project"), value(project)))
    env = _variables(host, copy, scopes)
    return server._replace(env=env | dict(server.env), enabled=True)


def _variables(host: Host, copy: Copy, scopes: list[Scope]) -> dict[str, Value]:
    """Those that the gateway and its servers need, and that the client would not hand on unasked."""
    referred = []
    translator = Translator(host, copy.client, copy.place)
    # A tracked entry names none of the user's own servers' variables, and all of the project's, stored here or not.
    if copy.is_tracked:
        entries = CANONICAL.entries(host, "project")
    elif "project" in scopes:
        entries = CANONICAL.entries(host)
    else:
        entries = CANONICAL.entries(host, "user")
    for entry in entries:
        if entry.server and entry.owner and trust.is_trusted(host, entry):
            stored = () if copy.is_tracked else store.items_of(host, entry.owner)
            referred += [ref.name for ref in entry.server.references() if ref.kind == "env" and ref.name not in stored]
            choice = choices.read(host, entry.scope, entry.name).get(copy.client.id, choices.Choice())
            referred += translator._replace(hands_on=choice.hands_on).needed(entry.server)
    env = {} if copy.client.has_shell_variables else {"PATH": value(host.env.get("PATH", ""))}
    return env | translator.forwarding(referred, _OWN_VARIABLES)
