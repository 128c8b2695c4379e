"""Write entries as a new file for another client, without starting, storing or changing anything."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from mcplumb_installer.clients import restrictions
from mcplumb_installer.clients.canonical import CANONICAL, DIALECT, portable
from mcplumb_installer.clients.client import Client, Entry, Place, effective
from mcplumb_installer.clients.system import ROOT_VARIABLE
from mcplumb_installer.clients.translation import Translation, Translator
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.files.documents import Document
from mcplumb_installer.files.edits import apply, edit
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.one_string import split_command
from mcplumb_installer.planning import notes
from mcplumb_installer.planning.gate import gated, widening
from mcplumb_installer.planning.names import name_for
from mcplumb_installer.planning.planner import after_edits
from mcplumb_installer.planning.step import Note, Step, Write, attempt
from mcplumb_installer.secrets.extraction import extract_secrets, refuse_secrets_in_commands
from mcplumb_installer.sources.wrappers import unwrapped


def convert(
    host: Host, entries: Sequence[Entry], client: Client, *, native_only: bool = False, allow_wider: bool = False
) -> tuple[str, list[Step]]:
    """The file's text, and what there is to say of each entry."""
    blank = _blank_machine(host)
    scope: Scope = "project" if client.project else "user"
    usual = Path(client.project[0]) if client.project else client.user(blank)[-1]
    place = Place(scope, blank.home / usual.name, client.container, client.dialect)
    document = Document(place.path, None, {})
    blank.documents[place.path] = document
    translator = Translator(host, client, place, stores_secrets=False, native_only=native_only)

    names = [entry.name for entry in entries]
    target = "the canonical form" if client is CANONICAL else client.title
    steps = []
    for entry in effective(entries):
        step = attempt(entry.name, target, partial(_step, blank, translator, entry, names))
        steps.append(gated(step._replace(target=target), allow_wider=allow_wider))
    edits = [change for step in steps for change in step.edits]
    return apply(document, edits or edit(document, place.keys, {})), steps


def _blank_machine(host: Host) -> Host:
    """One with no files. The result is for any machine and any project, so no settings of these bear on it."""
    nowhere = host.cwd / "no-home"
    blank = Host(nowhere, home=nowhere / "home", env={"PATH": host.env.get("PATH", ""), ROOT_VARIABLE: str(nowhere)})
    blank.root = nowhere
    return blank


def _step(blank: Host, translator: Translator, entry: Entry, names: Sequence[str]) -> Step:
    client, step = translator.client, Step(entry.name)
    if isinstance(entry.problem, NotAServer):
        return step.plus(notes=[Note(f"Passed over: {entry.problem}.")])
    if entry.server is None:
        return step._replace(problem=entry.problem)
    if client is CANONICAL and is_gateway(entry.server):
        return step.plus(notes=[Note("Passed over: it is the gateway, and the canonical form holds only servers.")])
    if not entry.server.enabled and not client.can_disable:
        return step.plus(notes=[Note(f"Left out: it is disabled, and {client.title} would start it.", "loss")])

    source = unwrapped(split_command(translator.host, entry.server), translator.host.platform)
    source = source.narrowed_by(entry.tool_rules)
    source.check_inputs()
    refuse_secrets_in_commands(source)
    server, secrets = extract_secrets(entry.name, portable(source) if client is CANONICAL else source)
    name = name_for(client, entry.name, names)
    remarks = notes.on_leaving(entry)
    if secrets:
        remarks.append(Note(f"A secret became a reference. Set {', '.join(secrets)}."))
    if name != entry.name:
        remarks.append(Note(f"In {client.title} it is called {name}."))

    if client is CANONICAL:
        server = server._replace(shared=not restrictions.carried_by(server).restricts)
        raw = DIALECT.write(server)
        remarks += notes.on_omissions("the canonical form", source, server)
    else:
        translation = translator.translate(translator.host.owner(translator.place.scope, entry.name), server, {})
        raw, server = client.named(name, translation.raw), translation.runs
        remarks += _on_translation(translator, translation._replace(source=source))
    edits = client.put(blank, translator.place, name, raw, server)
    if client is not CANONICAL:
        got = restrictions.in_force(after_edits(blank, edits), client, translator.place, name, server)
        remarks += widening(client.title, restrictions.lifted(restrictions.carried_by(source), got))
    return step.plus(map(Write, edits), notes=remarks)


def _on_translation(translator: Translator, translation: Translation) -> Iterator[Note]:
    client, server = translator.client, translation.runs
    yield from notes.on_launcher(client, translator.place, translation)
    yield from notes.on_translation(client, translation)
    needed = (ref.name for ref in server.references() if ref.kind == "env" and ref.default is None)
    missing = [name for name in needed if name not in translation.forwarded and not client.inherits(name, "linux")]
    if missing and translation.launcher_for:
        yield Note(f"{client.title} cannot pass on {', '.join(missing)}. `mcp migrate` would store that.", "loss")
