"""Write entries as a new file for another client, without starting, storing or changing anything."""

import re
from collections.abc import Sequence
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT, portable
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.translation import Translator
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import apply, edit
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.planning import remarks
from mcplumb_installer.planning.planner import name_for, problems_on
from mcplumb_installer.planning.step import Step
from mcplumb_installer.secrets.extraction import extract_secrets, refuse_secrets_in_commands
from mcplumb_installer.server import Server
from mcplumb_installer.sources.wrappers import unwrapped


def convert(
    host: Host, entries: Sequence[Entry], client: Client, *, native_only: bool = False
) -> tuple[str, list[Step]]:
    """The file's text, and what there is to say of each entry."""
    blank = Host(host.cwd, home=host.cwd / "no-home" / "home", env={"PATH": host.env.get("PATH", "")})
    scope: Scope = "project" if client.project else "user"
    usual = Path(client.project[0]) if client.project else client.user(blank)[-1]
    place = Place(scope, blank.home / usual.name, client.container, client.dialect)
    blank.documents[place.path] = document = Document(place.path, None, {})
    translator = Translator(host, client, place, stores_secrets=False, native_only=native_only)

    names = [entry.name for entry in entries]
    steps = []
    for entry in {entry.name: entry for entry in entries}.values():
        step = Step(entry.name, target="the canonical form" if client is CANONICAL else client.title)
        steps.append(step)
        if isinstance(entry.problem, NotAServer):
            step.note(f"Passed over: {entry.problem}.")
        elif entry.server is None:
            step.problem = entry.problem
        elif client is CANONICAL and is_gateway(entry.server):
            step.note("Passed over: it is the gateway, and the canonical form holds only servers.")
        elif not entry.server.enabled and not client.can_disable:
            step.note(f"Left out: it is disabled, and {client.title} would start it.", "loss")
        else:
            with problems_on(step):
                name = name_for(client, entry.name, names)
                server = unwrapped(entry.server, host.platform).narrowed_by(entry.tool_rules)
                _convert(step, blank, translator, name, server)
    edits = [change for step in steps if not step.problem for change in step.edits]
    return apply(document, edits or edit(document, place.keys, {})), steps


def _convert(step: Step, blank: Host, translator: Translator, name: str, source: Server) -> None:
    client, place = translator.client, translator.place
    source.check_inputs()
    refuse_secrets_in_commands(source)
    server, secrets = extract_secrets(step.name, portable(source) if client is CANONICAL else source)
    if secrets:
        step.note(f"A secret became a reference. Set {', '.join(secrets)}.")
    if name != step.name:
        step.note(f"In {client.title} it is called {name}.")
    if client is CANONICAL:
        raw = DIALECT.write(server)
        step.notes += remarks.on_omissions("the canonical form", source, server)
    else:
        translation = translator.translate(translator.host.owner(place.scope, step.name), server, {})
        raw, server = client.named(name, translation.raw), translation.runs
        step.notes += remarks.on_translation(client, place, translation._replace(source=source))
        step.notes += remarks.on_replacement(client, None, server)
        names = (ref.name for ref in server.references() if ref.kind == "env" and ref.default is None)
        missing = [v for v in names if v not in translation.forwarded and not re.fullmatch(client.passes, v)]
        if missing and translation.launcher_for:
            step.note(f"{client.title} cannot pass on {', '.join(missing)}. `mcp migrate` would store that.", "loss")
    step.edits += client.put(blank, place, name, raw, server)
