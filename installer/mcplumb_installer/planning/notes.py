"""What the user should know about an entry before it is written."""

import contextlib
from collections.abc import Collection, Iterator
from functools import cache

from mcplumb_installer.clients import windows
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import Dialect, Raw
from mcplumb_installer.clients.restrictions import Restrictions, carried_by, lifted
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import THE_LOCK, Translation, missed_by
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import syntax_name
from mcplumb_installer.files.syntax.jsonc_data import StrictData
from mcplumb_installer.files.syntax.jsonc_tree import leniencies
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.parts import STORED_SECRET, TOOL_FILTER, changed_parts, omissions
from mcplumb_installer.planning.gate import widening
from mcplumb_installer.planning.missing import advice_for_reader
from mcplumb_installer.planning.routes import Copy
from mcplumb_installer.planning.step import Note
from mcplumb_installer.server import Server
from mcplumb_installer.state.actual import client_entries
from mcplumb_installer.wording import in_words

ON_A_SHARED_LOCK = Note("Team-mates need mcplumb, and must run `mcp setup` after they pull the lock.", is_general=True)
_ON_A_SHARED_LAUNCHER = Note("Team-mates who share this project's files need mcplumb installed.", is_general=True)


def other_readers(client: Client, place: Place) -> list[tuple[Client, Dialect]]:
    """The other clients that load this client's place, each with the dialect in which it reads that."""
    return _readers_of((client.id, place.scope))


@cache
def _readers_of(file: tuple[str, Scope]) -> list[tuple[Client, Dialect]]:
    return [(other, other.also_reads[file]) for other in CLIENTS.values() if file in other.also_reads]


def readers(host: Host, client: Client, place: Place) -> list[str]:
    """The titles of the clients on this machine that read a place."""
    own = [client.title] if client.id in CLIENTS else []
    others = [other for other, _ in other_readers(client, place)]
    return own + [other.title for other in others if other.installed(host)]


def on_entry(copy: Copy, translation: Translation, earlier: Server | None = None) -> Iterator[Note]:
    """Notes on an entry that is written, perhaps over a copy of `earlier`. What was said of that is not repeated."""
    host, client, place, found = copy.host, copy.client, copy.place, copy.found
    if found is None:
        yield from _on_arrival(copy)
    if not (found and found.launcher):
        yield from on_launcher(client, place, translation)
    yield from on_translation(client, translation, but=_omitted_already(copy, earlier))
    if not translation.launcher_for and windows.lacks_home(host, place.dialect, translation.runs):
        yield Note(f"{client.title} cannot start it yet. {windows.HOME_ADVICE}", "loss", client=client.title)
    yield from on_other_readers(host, client, place, copy.name, translation.raw, translation.runs)
    yield from on_file(host, client, place)


def _omitted_already(copy: Copy, earlier: Server | None) -> list[str]:
    """The fields that the client's entry has done without, and that this change leaves alone."""
    if not (earlier and copy.server and copy.found and copy.found.server):
        return []
    changed = {part.split(".", 2)[-1] for part in changed_parts(earlier, copy.server)}  # An extra goes by its key.
    return [field for field in omissions(earlier, copy.found.server) if field not in changed]


def _on_arrival(copy: Copy) -> Iterator[Note]:
    title, place = copy.client.title, copy.place
    if copy.name != copy.owner.name:
        yield Note(f"In {title} it is called {copy.name}.")
    if (place.scope == "user") != (copy.owner.realm == "user"):
        yield Note(f"{title} has only a {place.scope} scope, so it goes there.")
    with contextlib.suppress(Error):  # `doctor` reports the client's other files.
        if awaits_folder_trust(copy.host, copy.client, place):
            text = f"{title} will not start these servers here until you trust this folder there."
            yield Note(text, is_general=True, client=title)


def on_launcher(client: Client, place: Place, translation: Translation) -> Iterator[Note]:
    """The main reason why an entry starts mcplumb, if it does. One that holds for every client names none."""
    title, needs = client.title, translation.launcher_for
    if not needs:
        return
    if THE_LOCK in needs:
        yield Note("Clients start a locked server through mcplumb, which runs the locked code.", is_general=True)
    elif any(need.startswith(STORED_SECRET) for need in needs):
        # A project's entry says only that its copies use the launcher, and not for which of these reasons.
        needed = "a stored secret, or a value that they would damage" if place.scope == "project" else "a stored secret"
        yield Note(f"Clients start a server through mcplumb if it needs {needed}.", is_general=True)
    elif translation.runs.remote and "transport" in needs:
        yield Note(f"{title} cannot reach this kind of server directly, so mcplumb relays.", client=title)
    else:
        yield Note(f"{title} cannot handle {in_words(*needs)}, so mcplumb starts the server there.", client=title)
    if place.scope == "project":
        yield ON_A_SHARED_LOCK if THE_LOCK in needs else _ON_A_SHARED_LAUNCHER


def on_translation(client: Client, translation: Translation, but: Collection[str] = ()) -> Iterator[Note]:
    """What an entry loses or needs, in its client's form. The fields in `but` go unmentioned."""
    title = client.title
    if translation.lifted and not translation.launcher_for:
        yield Note(f"A secret became a reference. Set {', '.join(translation.lifted)} where {title} runs.")
    if lost := [part for part in translation.lost if part != TOOL_FILTER]:  # That is for the gate.
        yield Note(f"{title} will not get {in_words(*lost)}.", "loss", client=title)
    for_the_gate = [each.key for each in carried_by(translation.source).confinements]
    yield from on_omissions(title, translation.source, translation.runs, but=[*for_the_gate, *but])


def on_omissions(title: str, source: Server, written: Server, but: Collection[str] = ()) -> Iterator[Note]:
    """The fields that are lost."""
    if omitted := [field for field in omissions(source, written) if field not in but]:
        yield Note(f"{title} will not get {in_words(*omitted)}.", "loss", client=title)


def on_replacement(old: Server | None, new: Server) -> list[Note]:
    """What a canonical entry's new definition lets go of."""
    return widening("every client", lifted(carried_by(old), carried_by(new))) if old else []


def on_what_outlives(old: Server | None, new: Server | None) -> list[Note]:
    """What installing a server made elsewhere, going by its receipt, if its entry is to go or no longer to use that."""
    left = old.receipt.get("leaves") if old else None
    if not left or (new and new.receipt.get("leaves") == left):
        return []
    return [Note(f"This leaves {left}, with any credentials that it holds. Delete it there.", "loss")]


def on_leaving(entry: Entry) -> list[Note]:
    """The rules on an entry that stay behind in its client."""
    return widening("any other client", lifted(Restrictions(provisos=entry.provisos), Restrictions()))


def on_standing_apart(server: Server, earlier: Server | None) -> Iterator[Note]:
    """Why a restricted server is not where the readers of the project's file look."""
    if not server.shared and carried_by(server).restricts and (earlier is None or earlier.shared):
        yield Note(
            'It stands outside "mcpServers", where other programs would start it without its restrictions. '
            "Team-mates get it from the clients' own files, or by running `mcp sync`."
        )


def on_other_readers(
    host: Host,
    client: Client,
    place: Place,
    name: str,
    raw: Raw,
    server: Server,
    stored: Collection[str] = (),
    but: Collection[Client] = (),
) -> Iterator[Note]:
    """What the other clients here that load this file will miss of an entry. Those in `but` go unmentioned."""
    file = host.show(place.path)
    for other, dialect in other_readers(client, place):
        if other in but or not other.installed(host):
            continue
        if misses := missed_by(host, dialect, raw, server, stored):
            text = f"{other.title} reads {file} too, and will miss {in_words(*misses)}."
            if client is CANONICAL:
                text += f" {advice_for_reader(host, other, name, server, misses)}"
            if TOOL_FILTER in misses:
                yield Note(text, "widens", leave=f"offer its hidden tools in {other.title}")
            else:
                yield Note(text, "loss")
        elif windows.lacks_home(host, dialect, server):
            yield Note(f"{other.title} reads {file} too, and cannot start it. {windows.HOME_ADVICE}", "loss")


def on_canonical_file(host: Host, place: Place) -> Iterator[Note]:
    """What the clients that read a project's canonical file as their own will refuse in it."""
    for client in CLIENTS.values():
        if client.overrides_locally and place.scope == "project":
            yield from on_file(host, client, place)


def on_remaining_entries(host: Host, names: Collection[str], only: Collection[Client] = ()) -> Iterator[Note]:
    """Where a server that is being removed or disabled goes on running. `host` is the machine after the change."""
    for entry in client_entries(host):
        is_meant = entry.name in names and (not only or entry.client in only)
        if is_meant and entry.server and entry.server.enabled:
            command = f"mcp remove {host.shell.quote(entry.name)} --client {entry.client.id}"
            where = f"{entry.client.title}, from {host.show(entry.place.path)}"
            yield Note(f"{entry.name} still runs in {where}. `{command}` removes it there.", "loss")


def on_file(host: Host, client: Client, place: Place) -> Iterator[Note]:
    """What the client may reject the whole file for."""
    for fault, line in refused_syntax(host, client, place).items():
        text = f"{client.title} may reject {place.path.name} for the {fault} on line {line}."
        yield Note(text, "loss", is_general=True)


def refused_syntax(host: Host, client: Client, place: Place) -> dict[str, int]:
    """What we can read in a file and the client cannot, with the line."""
    document = host.read(place.path)
    if not document.text or not client.refuses or syntax_name(place.path) != "jsonc":
        return {}
    found = {} if isinstance(document.data, StrictData) else leniencies(document.text)
    if document.text.startswith("\ufeff"):
        found["byte-order mark"] = 1
    return {fault: line for fault, line in found.items() if fault in client.refuses}


def awaits_folder_trust(host: Host, client: Client, place: Place) -> bool:
    """Whether the client ignores the servers of this place until the user has trusted this folder."""
    rule = client.folder_trust
    in_a_project = bool(host.project) or place.scope == "project"
    return bool(rule and in_a_project and place.scope in rule.scopes and not rule.granted(host))
