"""A client's files: where they are, which entries they hold, and the edits that put or drop one."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.clients import environment
from mcplumb_installer.clients.dialect import Dialect, Raw, merged
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.renaming import Renaming
from mcplumb_installer.clients.rulebook import Rulebook
from mcplumb_installer.clients.rules import Ruling, ruling_of, waiver
from mcplumb_installer.clients.settings import Subject
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.errors import BadEntry, BadFile, Error
from mcplumb_installer.files.amending import amend
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Host, Owner, Scope, per_host, per_machine
from mcplumb_installer.launcher.entry import unwrap
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools
from mcplumb_installer.values import literal


class Place(NamedTuple):
    """A container of entries in a file."""

    scope: Scope
    path: Path
    keys: Keys
    dialect: Dialect
    legacy: bool = False  # Read, but never given a new entry.


class Entry(NamedTuple):
    """One server as it stands in a client's file, with either its `server` or the `problem` in reading it."""

    client: "Client"
    place: Place
    name: str
    keys: Keys
    raw: Any
    server: Server | None = None
    problem: BadEntry | None = None
    owner: Owner | None = None  # Whose stored secrets reach it. None do where the client starts it natively.
    launcher: bool = False
    stands_in: bool = False  # It starts the project's entry of its name, whatever that says at the time.
    forwarded: tuple[str, ...] = ()  # The variables that it has the client hand on, besides those of the server.
    tool_rules: ToolPolicy = ToolPolicy()  # See `Client.with_tool_rules`.
    provisos: tuple[str, ...] = ()  # Likewise: the rules on it that a policy has no way to say.

    @property
    def scope(self) -> Scope:
        """That of its place."""
        return self.place.scope

    @property
    def stale_launcher(self) -> bool:
        """Whether it names the launcher by a path where there no longer is one."""
        if not self.launcher:
            return False
        program = Path(literal(self.place.dialect.read(self.raw).command) or "")
        return program.is_absolute() and not program.exists()


class FolderTrust(NamedTuple):
    """A client that ignores servers until the user has trusted the folder."""

    granted: Callable[[Host], bool]
    scopes: tuple[Scope, ...] = ("project",)


class Client(NamedTuple):
    """What is known of one client: its files, its dialect and its ways."""

    id: str
    title: str
    dialect: Dialect

    # Its files.
    user: Callable[[Host], Sequence[Path]] = lambda host: ()  # In rising precedence, like `project`.
    project: Sequence[str] = ()
    container: Keys = ("mcpServers",)
    program: str = ""  # Its command, by which we know that it is installed.
    checked: str = ""  # What the tests do with the real program.

    # How it reads them.
    names: str = r"[\w.-]+"  # The names that it takes for a server.
    refuses: tuple[str, ...] = ("comment", "trailing comma")  # What its JSON parser will not take.
    preamble: Mapping[str, Any] = {}  # What a new file starts with.
    merges: bool = False  # An entry is laid key by key over those of its name in the files before it.
    fold_name: Callable[[str], str] | None = None  # Names that this makes equal are one name to the client.
    loader: Loader | None = None  # None where we do not know how it takes what is not in its own spelling.
    signs: Signs = Signs()

    # How it starts a server.
    passes: str = ".*"  # The variables of its own that a server inherits.
    passes_on_windows: str = ""  # If they are others there.
    skips_unset: bool = False  # A variable that an entry hands on is left out where it is not set, and does no harm.
    signs_in_over_http: bool = True  # Over streamable HTTP, and not only over SSE.
    has_shell_variables: bool = True
    starts_batch_files: bool = True  # Such as `npx` on Windows.
    corrupts: str = "(?!)"  # Values of variables that its expansion damages.

    # How it holds a server back.
    # Lists of names, apart from the entries, that turn servers off. We write to the first if `writes_off_list`.
    off_lists: Callable[[Host, Place], Sequence[tuple[Path, Keys]]] = lambda host, place: ()
    writes_off_list: bool = False
    # Whether a list of allowed or forbidden servers, which may go by command or address, keeps this one out.
    forbids: Callable[[Host, str, Server], bool] = lambda host, name, server: False
    rulebook: Rulebook = Rulebook()
    waivers: tuple[str, ...] = ()  # The keys of an entry that let tools run unasked: a list of them, or true for all.
    confines: tuple[str, ...] = ()  # The keys of an entry that restrict it as no other client can.
    encloses: tuple[str, ...] = ()  # Likewise, and they keep its process from this machine, as a sandbox does.
    folder_trust: FolderTrust | None = None

    # What it has to do with others' files, the canonical one above all.
    # Other clients' files that it loads too, by that client's id and scope, and how it reads them.
    also_reads: Mapping[tuple[str, Scope], Dialect] = {}
    prefers_others: bool = False  # Their entry wins over its own, so a copy would change nothing.
    reserved: tuple[str, ...] = ()  # Names that it ignores even in the canonical file.
    # Its project file is the canonical one. It then has a local scope, whose entries override that file's.
    overrides_locally: bool = False
    # The list item, in a file of this machine, that turns a server of any scope off in this project alone.
    project_switch: Callable[[Host, str], tuple[Path, Keys]] | None = None
    # Whether the user has told the client itself to start this server of the canonical project file.
    approves: Callable[[Host, str], bool] = lambda host, name: False

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Client({self.id!r}, ...)"

    # Finding its files

    def places(self, host: Host) -> Sequence[Place]:
        """All that it reads, in rising precedence, as this host first found them."""
        return _places(host, self)

    def find_places(self, host: Host) -> list[Place]:
        """All that it reads now."""
        user = [Place("user", path, self.container, self.dialect) for path in _user_files(host, self)]
        project = [Place("project", host.root / path, self.container, self.dialect) for path in self.project]
        return [place for place in user + project if place.scope in host.scopes]

    def place(self, host: Host, scope: Scope) -> Place:
        """Where a new entry goes: to a file that is in use rather than a rival, and in its only scope if it has one."""
        places = [place for place in self.places(host) if not place.legacy]
        if not places:
            raise Error(f"{self.title} keeps its servers in a project's folder.", "Change to that folder.")
        if any(place.scope == scope for place in places):
            places = [place for place in places if place.scope == scope]
        if len(places) == 1:
            return places[0]
        existing = [place for place in places if place.path.exists()]
        in_use = [place for place in existing if host.read(place.path).get(place.keys)]
        if in_use:
            return in_use[-1]
        return existing[-1] if existing else places[0]

    def installed(self, host: Host) -> bool:
        """Whether it is on this machine."""
        return _installed(host, self)

    def has_traces(self, host: Host) -> bool:
        """Whether its settings or its program can be found now."""
        folders = (path if path.parent == host.home else path.parent for path in _user_files(host, self))
        return any(map(Path.exists, folders)) or bool(self.program and host.which(self.program))

    # Reading its entries

    def entries(self, host: Host, scope: Scope | None = None) -> list[Entry]:
        """Its entries of one scope or of all. Of several with one scope and name, only the one that it heeds."""
        heeded = {}
        for place in self.places(host):
            if scope in (None, place.scope):
                heeded.update({(entry.scope, entry.name): entry for entry in self.entries_at(host, place)})
        return list(heeded.values())

    def entries_at(self, host: Host, place: Place) -> Iterator[Entry]:
        """The entries in one place."""
        for name in self.names_at(host, place):
            if entry := _entry_at(host, self, place, name):
                yield entry

    def names_at(self, host: Host, place: Place) -> list[str]:
        """The names of the entries in one place."""
        return [str(name) for name in self.container_at(host, place.path, place.keys)]

    def container_at(self, host: Host, path: Path, keys: Keys) -> Mapping[str, Any]:
        """The object at these keys of a file, which is empty if it is not there."""
        container = host.read(path).get(keys)
        if not isinstance(container, dict | None):
            raise BadFile(path, f"{'.'.join(map(str, keys))} should be an object of servers by name")
        return container or {}

    def keys_of(self, host: Host, place: Place, name: str) -> Keys:
        """Where the entry of this name stands in its file, or would."""
        return (*place.keys, name)

    def find(self, host: Host, scope: Scope, name: str) -> Entry | None:
        """The entry of this scope and name that it heeds, if there is one."""
        for place in reversed(self.places(host)):
            if place.scope == scope and (entry := _entry_at(host, self, place, name)):
                return entry
        return None

    def entry_at(self, host: Host, place: Place, name: str) -> Entry | None:
        """The entry of this name in one place, seen through any launcher and with the settings that belong to it."""
        keys = self.keys_of(host, place, name)
        raw = host.read(place.path).get(keys)
        if raw is None and not self._is_listed(host, place, name, keys):
            return None
        entry = Entry(self, place, name, keys, raw)
        try:
            outer = self.interpret(host, entry)
            server, owner = unwrap(host, outer)
        except BadEntry as problem:
            return entry._replace(problem=problem)
        if self.keeps_off(host, place, name, server):
            server = server._replace(enabled=False)
        if (rules := self.rulebook.own(host, self.subject(host, place, name))).restricts:
            server = server.narrowed_by(rules)
        server = self.without_plumbing(server, outer.env)
        forwarded = (*(name for name in outer.env if name not in server.env), *self.handed_to_helper(server))
        return entry._replace(server=server, owner=owner, launcher=owner is not None, forwarded=forwarded)

    def _is_listed(self, host: Host, place: Place, name: str, keys: Keys) -> bool:
        container = host.read(place.path).get(keys[:-1])
        if isinstance(container, dict) and name not in container:
            return False  # Which spares listing every name, for each server that is new here.
        return name in self.names_at(host, place)

    def without_plumbing(self, server: Server, named: Collection[str]) -> Server:
        """A server without the variables that its entry names only because this client would withhold them.

        `named` are those of the entry's own env. One that stands in the launcher's arguments alone is the server's.
        """
        if self.passes == ".*":
            return server
        handed_on = [name for name in environment.passed_through(server) if name in named]
        withheld = [name for name in handed_on if not re.fullmatch(self.passes, name)]
        return environment.without(server, withheld) if withheld else server

    def interpret(self, host: Host, entry: Entry) -> Server:
        """What an entry means, given the rest of the client's settings."""
        raw = entry.raw
        if isinstance(raw, dict):
            for _, beneath in reversed(self.beneath(host, entry.place, entry.name)):
                raw = merged(beneath, raw)
        return entry.place.dialect.read_on(host, raw)

    def beneath(self, host: Host, place: Place, name: str) -> list[tuple[Place, Raw]]:
        """The entries in other files that this one is laid over, in rising precedence."""
        if not self.merges:
            return []
        places = self.places(host)
        paths = [other.path for other in places]
        if place.path not in paths:
            return []
        layers = []
        for lower in places[: paths.index(place.path)]:
            raw = host.read(lower.path).get((*lower.keys, name))
            if isinstance(raw, dict):
                layers.append((lower, raw))
        return layers

    # Its switches and its rules on tools

    def switched_off(self, host: Host, place: Place, name: str) -> bool:
        """Whether a setting apart from the entries turns the server of this name off."""
        return any(host.read(path).get((*keys, Item("", name))) for path, keys in self.off_lists(host, place))

    def keeps_off(self, host: Host, place: Place, name: str, server: Server) -> bool:
        """Whether it would not start this server there, whatever its entry said."""
        return self.switched_off(host, place, name) or self.forbids(host, name, server)

    def subject(self, host: Host, place: Place, name: str) -> Subject:
        """A server as the rulebook wants it."""

        def neighbours() -> list[str]:
            places = {(each.path, each.keys): each for each in (place, *self.places(host))}
            return [other for each in places.values() for other in self.names_at(host, each)]

        return Subject(name, place.scope, place.path, neighbours)

    def ruling(self, host: Host, place: Place, name: str, server: Server | None = None) -> Ruling:
        """What its settings make of the tools of a server that stands there, or that would."""
        own = server.extras.get(self.dialect.id, {}) if server else {}
        waivers = [waiver(tools) for tools in self.waived_by(own)]
        subject = self.subject(host, place, name)
        ruling = ruling_of([*waivers, *self.rulebook.rules(host, subject)], asks=self.rulebook.asks(host))
        return ruling._replace(policy=ruling.policy.narrowed_by(ToolPolicy(self.rulebook.unlisted(host, subject))))

    def waived_by(self, fields: Mapping[str, Any]) -> list[str]:
        """The tools that an entry with these fields of the client's own lets run unasked."""
        waived: list[str] = []
        for key in self.waivers:
            content = fields.get(key)
            if isinstance(content, list):
                waived += map(str, content)
            elif content:
                waived.append("*")
        return waived

    def asked_by(self, fields: Mapping[str, Any]) -> Tools:
        """The tools that an entry with these fields of the client's own has confirmed first."""
        return Tools()

    def asked_in_entry(self, runs: Server) -> Tools:
        """The tools that it asks about because the entry itself says so."""
        return Tools()

    def with_tool_rules(self, host: Host, entry: Entry) -> Entry:
        """An entry with the rules that the client's other settings put on it, to take along when it leaves."""
        ruling = self.ruling(host, entry.place, entry.name)
        return entry._replace(tool_rules=ruling.policy, provisos=ruling.provisos)

    def follow_rename(self, host: Host, scope: Scope, old: str, new: str, *, has_namesake: bool) -> list[Edit]:
        """The edits that make its rules and off lists follow a server to a new name. They go before `drop` and `put`.

        A rule in the user's settings may be meant for other projects too, so for a project's server it is copied.
        """
        places = [place for place in self.places(host) if scope != "user" or place.scope == "user"]
        if not places:
            return []
        renaming = self.renaming(host, scope, old, new, has_namesake=has_namesake)
        lists = dict.fromkeys(each for place in places for each in self.name_lists(host, place))
        edits = [change for path, keys in lists for change in renaming.in_list(host.read(path), keys, renaming.of_name)]
        return edits + self.rulebook.follow(host, renaming)

    def renaming(self, host: Host, scope: Scope, old: str, new: str, *, has_namesake: bool) -> Renaming:
        """A change of name as the rulebook wants it."""
        project = None if scope == "user" else host.root
        return Renaming(self.subject(host, self.places(host)[-1], old), new, project, has_namesake)

    def name_lists(self, host: Host, place: Place) -> Sequence[tuple[Path, Keys]]:
        """Every list of the user's that holds names of servers, to turn them on or off."""
        return self.off_lists(host, place)

    # What its servers inherit

    def handed_to_helper(self, server: Server) -> Collection[str]:
        """The variables that an entry has the client hand to the command that prints its headers."""
        return ()

    def inherits(self, variable: str, platform: str) -> bool:
        """Whether a server gets this variable of the client's without its entry naming it."""
        if platform == "win32":
            return bool(re.fullmatch(self.passes_on_windows or self.passes, variable, re.IGNORECASE))
        return bool(re.fullmatch(self.passes, variable))

    def withholds_from(self, server: Server) -> bool:
        """Whether the server starts without some of the client's variables."""
        return self.passes != ".*" and (not server.remote or bool(server.headers_helper))

    # Writing its entries

    @property
    def can_disable(self) -> bool:
        """Whether it can keep an entry and not start it."""
        return self.writes_off_list or not {"enabled", "disabled"}.isdisjoint(self.dialect.keys)

    def accepts(self, name: str) -> bool:
        """Whether a server may have this name in it."""
        return bool(re.fullmatch(self.names, name, re.ASCII))

    def named(self, name: str, raw: Raw) -> Raw:
        """The entry as it is stored under a name."""
        return raw

    def put(self, host: Host, place: Place, name: str, raw: Raw, server: Server) -> list[Edit]:
        """The edits that give a place this entry, with the switch and the rules that `server` needs beside it."""
        document = host.read(place.path)
        preamble = {} if document.data else self.preamble
        edits = []
        for key, content in preamble.items():
            edits += edit(document, (key,), content, stays=True)
        edits += amend(document, self.keys_of(host, place, name), raw)
        edits += self._set_off(host, place, name, off=not server.enabled)
        return edits + self._put_rules(host, place, name, raw, server.policy)

    def drop(self, host: Host, entry: Entry) -> list[Edit]:
        """The edits that remove an entry, with the switch and the rules that belong to it."""
        return [
            Edit(entry.place.path, entry.keys, entry.raw, None),
            *self._set_off(host, entry.place, entry.name),
            *self.rulebook.drop(host, self.subject(host, entry.place, entry.name)),
        ]

    def _put_rules(self, host: Host, place: Place, name: str, raw: Raw, policy: ToolPolicy) -> list[Edit]:
        subject = self.subject(host, place, name)
        if not self.rulebook.writes(host, subject):
            return []
        runs, _ = unwrap(host, place.dialect.read(raw))
        entry_has_the_denials = not policy.undenied_in(runs.policy)
        lacking = policy._replace(denied=Tools()) if entry_has_the_denials else policy
        # Rules that were there before any entry are the user's, and none of them goes.
        replaces = host.read(place.path).get(self.keys_of(host, place, name)) is not None
        return self.rulebook.put(host, subject, lacking, policy if replaces else None)

    def _set_off(self, host: Host, place: Place, name: str, *, off: bool = False) -> list[Edit]:
        if not self.writes_off_list:
            return []
        path, keys = self.off_lists(host, place)[0]
        return edit(host.read(path), (*keys, Item("", name)), name if off else None, tidy=True)


@per_machine
def _user_files(host: Host, client: Client) -> Sequence[Path]:
    return client.user(host)


@per_host
def _places(host: Host, client: Client) -> list[Place]:
    return client.find_places(host)


@per_host
def _entry_at(host: Host, client: Client, place: Place, name: str) -> Entry | None:
    return client.entry_at(host, place, name)


@per_machine
def _installed(host: Host, client: Client) -> bool:
    return client.has_traces(host)


def listed(host: Host, paths: Iterable[Path], keys: Keys) -> list[str]:
    """The items of a list that each of several settings files may add to."""
    lists = (host.read(path).get(keys) for path in paths)
    return [str(item) for items in lists if isinstance(items, list) for item in items]


def effective(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that no entry of a narrower scope replaces. They must come widest scope first."""
    return list({entry.name: entry for entry in entries}.values())
