"""What the user must know when a secret gets a new value: that the old one is replaced, and who still has it."""

import contextlib
from collections.abc import Iterator, Sequence

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning.digests import with_references
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.routes import copy_of, reaches
from mcplumb_installer.planning.step import Note, Step
from mcplumb_installer.planning.written_out import written_values
from mcplumb_installer.secrets.extraction import extract_secrets
from mcplumb_installer.secrets.masks import is_distinctive
from mcplumb_installer.server import Server
from mcplumb_installer.state.actual import client_entries
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.projects import other_projects


def on_rotation(planner: Planner, desired: Desired, id: ServerId, step: Step) -> Iterator[Note]:
    """The notes for a step that stores secrets for a server which is there already."""
    host, earlier = planner.host, planner.before.server(id)
    stored = planner.stored(host.owner(*id))
    written = written_values(id.name, earlier) if earlier else {}
    for variable, new in desired.intents[id].secrets.items():
        if new is None:
            continue
        if stored.get(variable, new) != new:
            yield Note(f"The new {variable} replaces the stored one, which `mcp undo` brings back.")
        old = written.get(variable) or stored.get(variable)
        if old and old != new:
            for holder, advice in _holders(after_edits(host, step.edits), id, old):
                yield Note(f"{holder} still has the old value of {variable}. {advice}", "loss")


def _holders(host: Host, rotated: ServerId, secret: str) -> Iterator[tuple[str, str]]:
    """Each server and entry on this machine that has a secret, with the way to give it another."""
    yield from _holders_in(host, host, host.canonical_scopes(), rotated, secret)
    for project in other_projects(host):
        yield from _holders_in(project, host, ["project"], rotated, secret)


def _holders_in(
    there: Host, here: Host, scopes: Sequence[Scope], rotated: ServerId, secret: str
) -> Iterator[tuple[str, str]]:
    """Those in some scopes of the folder `there`, worded for a user who is `here`."""
    run = "Run" if there is here else f"In {here.show(there.root)}, run"
    with contextlib.suppress(Error):  # A file that cannot be read is for `doctor`, and must not stop a rotation.
        planner = Planner(there)
        variables = {id: _variables_of(planner, id, secret) for id in planner.before.intents if id.scope in scopes}
        for id in variables:
            for variable in variables[id]:
                yield id.name, f"{run} {_setting(planner, id, variable)}."

        for entry in client_entries(there):
            if entry.server is None or not _holds(entry.name, entry.server, secret):
                continue
            id = _server_of(planner, entry)
            follows_another_server = id != rotated and variables.get(id)  # That one has been named above.
            if id.scope in scopes and not follows_another_server:
                commands = _mending(planner, id, entry, secret)
                advice = f"{run} {commands}." if commands else "Change it there."
                yield f"{entry.name} in {here.show(entry.place.path)}", advice


def _variables_of(planner: Planner, id: ServerId, secret: str) -> list[str]:
    """The variables under which a managed server has a secret, stored or written out."""
    server = planner.before.server(id)
    if server is None:
        return []
    stored = [variable for variable, text in planner.secrets(planner.before, id).items() if text == secret]
    return stored + _written_as(id.name, server, secret)


def _written_as(name: str, server: Server, secret: str) -> list[str]:
    if not _holds(name, server, secret):
        return []
    return [variable for variable, text in written_values(name, server).items() if text == secret]


def _holds(name: str, server: Server, secret: str) -> bool:
    """Whether a secret is written out in a server. An ordinary word counts only where it stands as a secret."""
    if with_references(server, [("OLD", secret)]) == server:
        return False
    return is_distinctive(secret) or secret in extract_secrets(name, server)[1].values()


def _server_of(planner: Planner, entry: Entry) -> ServerId:
    """The server that an entry is a copy of, or else the one that has, or would get, its name."""
    scope: Scope = "user" if entry.scope == "user" else "project"
    for id in planner.before.ids(scope):
        choice = planner.before.choice(id, entry.client)
        if choice and choice.name == entry.name:
            return id
    return ServerId(scope, entry.name)


def _mending(planner: Planner, id: ServerId, entry: Entry, secret: str) -> str:
    """The commands that give a client's entry the new value, if any do."""
    assert entry.server
    desired, name = planner.before, planner.host.shell.quote(id.name)
    if id not in desired.intents:
        variables = _written_as(id.name, entry.server, secret)
        return f"`mcp adopt {name}` and then {_setting(planner, id, variables[0])}" if variables else ""
    if not reaches(planner, desired, id, entry.client):
        return f"`mcp adopt {name} --prefer {CANONICAL.id}`"
    if copy_of(planner, desired, id, entry.client).keeps:
        return ""
    return f"`mcp sync {name} --to {entry.client.id} --force`"


def _setting(planner: Planner, id: ServerId, variable: str) -> str:
    """The command that gives one of a server's variables a new secret."""
    is_shadowed = id.scope == "user" and ServerId("project", id.name) in planner.before.intents
    scope = " --scope user" if is_shadowed else ""
    return f"`mcp secret set {planner.host.shell.quote(id.name)} {variable}{scope}`"
