"""Whether a client gets its servers through the gateway, and what it then needs in place of a copy.

The gateway's entry in the client's file is the only record: however it goes, the next `sync` brings the copies back.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE, off_in_project, state_file
from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import read_text
from mcplumb_installer.files.edits import edit
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.launcher.gateway import NAME, is_gateway
from mcplumb_installer.parts import differences, omissions
from mcplumb_installer.planning import conditions
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Step
from mcplumb_installer.secrets import store
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.server import Server
from mcplumb_installer.values import literal


def gateway_place(host: Host, client: Client, scope: Scope) -> Place:
    """Never `.mcp.json`, which must work for those who lack mcplumb."""
    place = client.place(host, scope)
    if place.scope == "project" and place.path.resolve() == CANONICAL.place(host, "project").path.resolve():
        return client.place(host, "local" if client is CLAUDE_CODE else "user")
    return place


def pinned_project(gateway: Server) -> str | None:
    return dict(pairwise(map(literal, gateway.args))).get("--project")


def gateway_in(host: Host, client: Client, scope: Scope) -> Server | None:
    """The entry through which a client gets a scope's servers."""
    place = gateway_place(host, client, scope)
    found = client.find(host, place.scope, NAME)
    if not (found and found.server and found.server.enabled and is_gateway(found.server)):
        return None
    for_elsewhere = (place.scope, scope) == ("user", "project") and pinned_project(found.server) != str(host.root)
    return None if for_elsewhere else found.server


def gateway_of(planner: Planner, client: Client, scope: Scope) -> Server | None:
    """As `gateway_in` will be once the plan is carried out."""
    if (client, scope) not in planner.gateways:
        planner.gateways[client, scope] = gateway_in(planner.host, client, scope)
    return planner.gateways[client, scope]


def fronted_clients(planner: Planner, scope: Scope) -> list[Client]:
    """It reads every client's files, so it does that once for a plan."""
    if scope not in planner.fronted:
        planner.fronted[scope] = list(_with_a_gateway(planner.host, scope))
    return planner.fronted[scope]


def _with_a_gateway(host: Host, scope: Scope) -> Iterator[Client]:
    for client in CLIENTS.values():
        with suppress(Error):  # `doctor` reports a file that cannot be read. Most are not worth parsing.
            if any(NAME in (read_text(p.path) or "") for p in client.places(host)) and gateway_in(host, client, scope):
                yield client


def is_same_server(name: str, server: Server, stored: dict[str, str], original: Server) -> bool:
    """Whether the canonical entry has all of a client's own entry, as it does after an import."""
    bare, secrets = extract_secrets(name, original)
    alike = not differences(server, original) or (not differences(server, bare) and secrets.items() <= stored.items())
    return alike and server.enabled == original.enabled and not any(omissions(original, server))


def save_variables(
    planner: Planner, step: Step, owner: Owner, client: Client, gateway: Server, server: Server, stored: dict[str, str]
) -> None:
    """Those that the client does not hand to the gateway."""
    env = planner.host.env
    reachable = {*conditions.inherited(planner.host, client, gateway.env), *stored}
    names = [ref.name for ref in server.references() if ref.kind == "env" and ref.name not in reachable]
    saved = {name: env[name] for name in names if name in env}
    planner.store(step, store.saved_environment(owner), saved)
    if step.secrets:
        step.note(f"{client.title} does not pass on {', '.join(saved)}, so today's value goes to the secret store.")


def set_aside(host: Host, step: Step, *, aside: bool) -> None:
    """Claude Code starts the servers of `.mcp.json` itself. Turn one off there, or back on if it was we who did."""
    switch, state = off_in_project(host, step.name), host.read(state_file(host))
    ledger, keys = host.read(host.state_folder / "set-aside.json"), (str(host.root), step.name)
    if aside and state.get(switch) and not ledger.get(keys):
        step.note(f"You turned {step.name} off in {CLAUDE_CODE.title}, but the gateway serves it.", "widens")
    elif aside or ledger.get(keys):
        step.edits += edit(ledger, keys, aside or None, tidy=True)
        if edits := edit(state, switch, step.name if aside else None):
            step.edits += edits
            step.readers[state.path] = [CLAUDE_CODE.title]
            step.action = step.action or ("disable" if aside else "enable")
