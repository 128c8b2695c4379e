"""By which route a client gets a server. A client declares what it offers, and this module names none."""

import contextlib
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from mcplumb_installer.clients import windows
from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.restrictions import Restrictions, carried_by
from mcplumb_installer.clients.table import CLIENTS, PROJECT_FILE_OWNER
from mcplumb_installer.clients.translation import Translation, Translator, missed_by
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import read_text
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.files.worktrees import git_folder
from mcplumb_installer.host import Host, Owner, Scope, per_host, per_machine
from mcplumb_installer.launcher.gateway import NAME, is_gateway
from mcplumb_installer.parts import TOOL_FILTER
from mcplumb_installer.planning import conditions, locks
from mcplumb_installer.planning.fronting import why_outside
from mcplumb_installer.planning.inheriting import inherited_by
from mcplumb_installer.planning.names import name_for
from mcplumb_installer.planning.operations import is_for_stand_ins
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Note
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state.actual import is_canonical_file
from mcplumb_installer.state.choices import Choice, allows
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.values import HOME, literal
from mcplumb_installer.wording import in_words

Route = Literal[
    "entry",  # An entry in the client's own file: native where that means the same, and otherwise the launcher's.
    "shared",  # The client reads another file that has the server, such as the project's canonical one.
    "override",  # It reads the project's file and would miss something, so a stand-in overrides that.
    "gateway",
    "absent",
]


class _Terms(NamedTuple):
    """The fields of a `Copy`. They stand apart because a plain named tuple has no room for a cached property."""

    host: Host
    owner: Owner
    client: Client
    place: Place  # Where its entry in the client's own file is, or would go.
    name: str  # In the client.
    found: Entry | None  # What stands there now.
    server: Server | None  # What the client is to run, by whichever route.
    secrets: Mapping[str, str]  # What this machine stores for it.
    route: Route = "entry"
    reached: bool = True  # The client is among those that are to have the server, even if it is off just now.
    native_only: bool = False
    forwards: bool = True  # See `Choice`.
    hands_on: tuple[str, ...] = ()  # See `Choice`.
    keeps: tuple[str, ...] = ()  # The parts in which the client's entry may differ.
    inline: bool = False  # Its entry has the secrets written out, and its file is made owner-only for that.
    set_aside: bool = False  # The client is to have it on its list of servers that are off in this project.
    inherited: Restrictions = Restrictions()  # See `inheriting`.
    notes: tuple[Note, ...] = ()


class Copy(_Terms):
    """One server as one client is to have it."""

    def __repr__(self) -> str:
        return f"Copy({self.owner!r}, {self.client!r}, ...)"  # The rest may hold secrets.

    @property
    def is_tracked(self) -> bool:
        """Whether it is in a project's file, which a team shares and which must follow from the commit alone."""
        return self.place.scope == "project"

    @property
    def from_store(self) -> Mapping[str, str]:
        """The secrets that the entry is written to get from the store, and so needs the launcher for."""
        if not self.is_tracked or self.owner.realm == "user":
            return self.secrets
        if self.server is None or not self.server.launcher:
            return {}
        return {variable: self.secrets.get(variable, "") for variable in sorted(self.server.variables() - {HOME.name})}

    @cached_property
    def translation(self) -> Translation:
        """The entry that we would write."""
        assert self.server
        return self.translate(self.server)

    def locks(self, server: Server) -> bool:
        """Whether an entry for this server is to start the locked code. One edited to run other code is not."""
        if self.server is None or not self.server.locked:
            return False
        from mcplumb_installer.locking.request import request_of

        return request_of(server) == request_of(self.server)

    def translate(self, server: Server) -> Translation:
        """The entry that we would write here for any server."""
        if not self.native_only or may_be_committed(self.place):
            return self._translate(server)
        # The file is this machine's alone, so it may spell out a folder that the client has no way to refer to.
        with contextlib.suppress(Error):
            translation = self._translate(server)
            if set(translation.lost) <= {TOOL_FILTER}:
                return translation
        return self._translate(conditions.with_folders(self.host, self.owner, server))

    def _translate(self, server: Server) -> Translation:
        server = server.but(locked=self.locks(server))
        if self.place.scope == "user" and self.owner.realm != "user":
            server = conditions.pinned_to(Path(self.owner.realm), server)
        if not self.client.has_shell_variables:
            server = conditions.without_shell_path(self.host, server)
        private = not self.is_tracked and (self.inline or _is_private(self.host, self.place.path))
        translator = Translator(
            self.host, self.client, self.place, private, native_only=self.native_only, hands_on=self.hands_on
        )
        if self.inline:
            from mcplumb_installer.secrets.leaving import written_out

            return translator.translate(self.owner, written_out(server, self.secrets), {})
        # A secret that is written out in the server must not take the name of another that is stored.
        referred = server.variables()
        others = {variable: secret for variable, secret in self.secrets.items() if variable not in referred}
        return translator.translate(self.owner, server, {**others, **self.from_store})


@per_host
def _is_private(host: Host, path: Path) -> bool:
    """A file's mode as it was when we first looked, like its content."""
    return is_private(path)


def copy_at(host: Host, owner: Owner, client: Client, place: Place, name: str) -> Copy:
    """A copy with no server yet. It goes where the client has an entry of that name already, if it has one."""
    found = client.find(host, place.scope, name)
    return Copy(host, owner, client, found.place if found else place, name, found, None, {})


def copy_of(planner: Planner, desired: Desired, id: ServerId, client: Client, *, own_file: bool = False) -> Copy:
    """How a client is to get a server. With `own_file` it gets an entry even if it sees the server in another file."""
    choice = desired.choice(id, client) or Choice()
    reads_project_file = id.scope == "project" and client.overrides_locally
    copy = _placed(planner.host, desired, id, client, locally=reads_project_file)

    # What is it to run?
    server = _server_for(planner, desired, id, choice)
    if server is None:
        return copy._replace(route="absent", reached=False)
    copy = _as_chosen(copy, server, planner.all_secrets(desired, id), choice)
    if not reaches(planner, desired, id, client):
        return copy._replace(route="absent", reached=False)
    if choice.inline and not may_be_committed(copy.place):
        saved = planner.stored(store.saved_environment(copy.owner))
        copy = copy._replace(inline=True, secrets={**saved, **copy.secrets})

    # Can the gateway serve it?
    if gateway_of(planner, desired, id.scope, client):
        reason = "its entry there differs" if choice.keeps else why_outside(planner.host, client, id, server)
        if not reason:
            would_start_twice = reads_project_file and server.enabled and server.shared
            return copy._replace(route="gateway", set_aside=would_start_twice)
        copy = copy._replace(notes=(Note(f"{id.name} stays outside the gateway, because {reason}."),))

    # If not, the client starts it itself: from an entry of its own, or from a file that it reads anyway.
    if id.scope == "project" or reaches(planner, desired, id, PROJECT_FILE_OWNER):
        copy = _with_inherited_rules(copy, id, planner.old_names.get(id, id.name))
    if reads_project_file:
        return _over_the_project_file(copy, server, is_ejected=_is_ejected(copy, choice))
    if desired.intents[id].off_here:
        copy = copy._replace(set_aside=True)
    elsewhere = _seen_elsewhere(planner, desired, id, copy)
    return _own_or_shared(copy, elsewhere, insist=own_file or bool(copy.found))


def may_be_committed(place: Place) -> bool:
    """Whether it is a project's file, or any other that lies in a git repository."""
    return place.scope == "project" or any(map(git_folder, place.path.resolve().parents))


def reaches(planner: Planner, desired: Desired, id: ServerId, client: Client) -> bool:
    """Whether a client is to have a server at all."""
    server = desired.server(id)
    if server is None or not allows(server, client):
        return False
    if choice := desired.choice(id, client):
        return choice.wanted
    is_unasked = client.overrides_locally and (id.scope, client.id) not in desired.synced
    if is_unasked and not server.shared and carried_by(server).confinements:
        return False  # It would only have got it by reading the project's file, and could not confine it.
    if is_unasked and not is_for_stand_ins(server):
        return gateway_of(planner, desired, id.scope, client) is not None
    return gets_every_server(planner, desired, id.scope, client)


def gets_every_server(planner: Planner, desired: Desired, scope: Scope, client: Client) -> bool:
    """Whether a client gets each server of a scope that has not been taken from it."""
    if (scope, client.id) in desired.synced:
        return True
    if scope == "project" and client.overrides_locally and client.installed(planner.host):
        return True  # It reads the project's file without anyone having chosen that.
    return gateway_of(planner, desired, scope, client) is not None


def gateway_of(planner: Planner, desired: Desired, scope: Scope, client: Client) -> Server | None:
    """The gateway entry through which a client is to get a scope's servers, if there is one."""
    key = scope, client.id
    if key in desired.gateways:
        return desired.gateways[key]
    if key not in planner.gateways:
        planner.gateways[key] = None
        with contextlib.suppress(Error):  # `doctor` reports a file that cannot be read.
            planner.gateways[key] = _gateway_in(planner.host, client, scope)
    return planner.gateways[key]


def gateway_place(host: Host, client: Client, scope: Scope) -> Place:
    """Where a client's gateway entry goes. Never the project's canonical file, which must work without mcplumb."""
    place = client.place(host, scope)
    if place.scope == "project" and is_canonical_file(host, place):
        return client.place(host, "local" if client.overrides_locally else "user")
    return place


def pinned_project(gateway: Server) -> str | None:
    """The project that a gateway entry serves wherever it is started."""
    return dict(pairwise(map(literal, gateway.args))).get("--project")


def _gateway_in(host: Host, client: Client, scope: Scope) -> Server | None:
    if not any(_may_have_the_gateway(host, place.path) for place in client.places(host)):
        return None
    place = gateway_place(host, client, scope)
    found = client.find(host, place.scope, NAME)
    if not (found and found.server and found.server.enabled and is_gateway(found.server)):
        return None
    is_for_elsewhere = (place.scope, scope) == ("user", "project") and pinned_project(found.server) != str(host.root)
    return None if is_for_elsewhere else found.server


@per_machine
def _may_have_the_gateway(host: Host, path: Path) -> bool:
    """A file that does not mention it is not worth parsing."""
    if not host.has(path):
        return False
    return path in host.documents or NAME in (read_text(path) or "")


def _placed(host: Host, desired: Desired, id: ServerId, client: Client, *, locally: bool) -> Copy:
    """A copy with its place and its name. In the local scope, it overrides the project's entry of the same name."""
    if locally:
        place, name = client.place(host, "local"), id.name
    else:
        place, name = client.place(host, id.scope), _name_in(client, desired, id)
    copy = copy_at(host, host.owner(*id), client, place, name)
    if is_canonical_file(host, copy.place):
        return copy._replace(found=None)  # What stands there is the canonical entry itself.
    return copy


def _server_for(planner: Planner, desired: Desired, id: ServerId, choice: Choice) -> Server | None:
    """The canonical server as one client starts it: from the lock, or else by the command line that it is used to."""
    server = desired.server(id)
    if server is None:
        return None
    if locks.starts_locked(planner, desired, id):
        return server._replace(locked=True)
    if choice.spelling is None:
        return server
    from mcplumb_installer.planning.spelling import respelled  # Few copies have a spelling of their own.

    return respelled(server, choice.spelling)


def _as_chosen(copy: Copy, server: Server, secrets: Mapping[str, str], choice: Choice) -> Copy:
    """The copy with its server, and with what the user has said about that in this client."""
    return copy._replace(
        server=server if choice.enabled else server._replace(enabled=False),
        secrets=secrets,
        native_only=choice.native_only or server.launcher is False,
        forwards=choice.forwards,
        hands_on=choice.hands_on,
        keeps=choice.keeps,
    )


def _is_ejected(copy: Copy, choice: Choice) -> bool:
    """Whether `eject` has put a native entry in a stand-in's place, because the project's file would not do."""
    has_native_entry = copy.found is not None and not copy.found.stands_in
    return choice.native_only and (copy.inline or has_native_entry)


def _with_inherited_rules(copy: Copy, id: ServerId, old_name: str) -> Copy:
    """The copy with the restrictions that it inherits. A tracked one holds only those that follow from the commit."""
    assert copy.server
    ruled = id._replace(name=old_name)
    inherited = inherited_by(copy.host, ruled, copy.client, tracked=False)
    if not inherited.restricts:
        return copy
    held = inherited_by(copy.host, ruled, copy.client, tracked=True) if copy.is_tracked else inherited
    if ruled != id:  # Under a new name it need only keep what it had.
        inherited = Restrictions(policy=held.policy)
    return copy._replace(server=copy.server.narrowed_by(held.policy), inherited=inherited)


def _name_in(client: Client, desired: Desired, id: ServerId) -> str:
    """What a client calls a server: the name that the user chose for it there, or else one that it accepts."""
    choice = desired.choice(id, client)
    if choice and choice.name:
        return choice.name
    if client.accepts(id.name):
        return id.name
    return name_for(client, id.name, [other.name for other in desired.ids(id.scope)])


def _over_the_project_file(copy: Copy, canonical: Server, *, is_ejected: bool) -> Copy:
    """The route for a client that reads the project's canonical file as its own."""
    assert copy.server
    if not copy.server.enabled:
        is_still_in_the_file = canonical.enabled and canonical.shared
        return copy._replace(route="absent", set_aside=is_still_in_the_file)
    if is_ejected:
        return copy
    if not canonical.shared:
        return copy._replace(route="override")
    misses = missed_by(copy.host, copy.client.dialect, DIALECT.write(canonical), canonical, copy.secrets)
    misses += windows.gaps(copy.host, copy.client, copy.client.dialect, canonical)
    if misses and not copy.native_only:
        return copy._replace(route="override")
    note = Note(f"Without the launcher, {copy.client.title} will miss {in_words(*misses)}.", "loss")
    return copy._replace(route="shared", notes=(*copy.notes, note) if misses else copy.notes)


def _own_or_shared(copy: Copy, elsewhere: tuple[Path, list[str]] | None, *, insist: bool) -> Copy:
    """`elsewhere` is another file in which the client finds the server, with what it misses there."""
    assert copy.server
    client = copy.client
    if is_canonical_file(copy.host, copy.place):
        insist = False
    if not copy.server.enabled:
        if client.can_disable and (insist or not elsewhere):
            return copy
        text = f"{client.title} cannot hold a disabled server, so the entry there is gone until you enable it."
        note = Note(text, is_general=True, client=client.title)
        return copy._replace(route="absent", notes=() if elsewhere else (note,))
    if elsewhere is None:
        return copy

    path, misses = elsewhere
    file, missing = copy.host.show(path), in_words(*misses)
    own_entry_would_count = not client.prefers_others and not is_canonical_file(copy.host, copy.place)
    if own_entry_would_count and (misses or insist):
        note = Note(f"{client.title} will also see the entry in {file}, without {missing}.", client=client.title)
        return copy._replace(notes=(*copy.notes, note) if misses else copy.notes)
    notes = [Note(f"{client.title} reads {file} itself, so it needs no copy.")]
    if misses:
        notes.append(Note(f"{client.title} will miss {missing}.", "loss", client=client.title))
    return copy._replace(route="shared", notes=tuple(notes))


def _seen_elsewhere(planner: Planner, desired: Desired, id: ServerId, copy: Copy) -> tuple[Path, list[str]] | None:
    """The other file in which a client finds the server, and what it misses there."""
    assert copy.server
    host, client = planner.host, copy.client
    readers = {source: dialect for (source, scope), dialect in client.also_reads.items() if scope == id.scope}
    if is_canonical_file(host, copy.place):
        readers[CANONICAL.id] = copy.place.dialect
    for source, dialect in readers.items():
        wanted = copy.server
        if source == CANONICAL.id:
            path = CANONICAL.place(host, id.scope).path
            raw = DIALECT.write(copy.server) if copy.server.shared else None
        else:
            other = copy_of(planner, desired, id, CLIENTS[source])
            path = other.place.path
            raw = other.found.raw if other.found else None
            if other.route == "entry":
                raw = other.translation.raw
            if other.inline:
                from mcplumb_installer.secrets.leaving import written_out

                wanted = written_out(wanted, other.secrets)
        if isinstance(raw, dict):
            return path, missed_by(host, dialect, raw, wanted, copy.from_store)
    return None
