"""Write a server for a client: in its native form where that means the same, and otherwise through the launcher."""

import re
from collections.abc import Collection
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from mcplumb_installer.clients import environment, windows
from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.dialect import Dialect, Raw
from mcplumb_installer.clients.restrictions import policy_of
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import BadEntry, Error
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.launcher.arguments import Invocation
from mcplumb_installer.launcher.entry import LOCK_VARIABLES, NETWORK_VARIABLES, STORE_VARIABLES, unwrap, wrap
from mcplumb_installer.launcher.program import launcher_program
from mcplumb_installer.notation import NAME
from mcplumb_installer.parts import STORED_SECRET, TOOL_FILTER, differences
from mcplumb_installer.secrets.detection import find_secrets
from mcplumb_installer.secrets.extraction import extract_secrets, refuse_secrets_in_commands
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import Tools
from mcplumb_installer.values import PROJECT, Ref, Value, literal, value
from mcplumb_installer.wording import in_words

THE_LOCK = "the locked code"

_ESSENTIAL = {"transport", "command", "args", "url"}


class Translation(NamedTuple):
    """An entry as it is to be written for a client, and what writing it took."""

    raw: Raw
    source: Server  # What was to be written.
    runs: Server  # The entry, read back.
    lifted: dict[str, str]  # The literal secrets that became references, by variable.
    launcher_for: list[str]  # What the launcher supplies. Empty for a native entry.
    lost: list[str]  # What would have needed the launcher, had it been allowed.
    forwarded: Collection[str] = ()  # The variables that the entry has the client hand on, besides the server's own.


class Translator(NamedTuple):
    """Writes servers for one place in one client."""

    host: Host
    client: Client
    place: Place
    private: bool = False  # Only its owner can read the file, so a literal secret may stay literal.
    stores_secrets: bool = True  # If not, a literal secret becomes a plain reference.
    native_only: bool = False
    hands_on: Collection[str] = ()  # Variables that a runner may need, to be named whether or not they are set here.

    def translate(self, owner: Owner, server: Server, stored: dict[str, str]) -> Translation:
        """The entry for a server, given the secrets that are `stored` for it."""
        server = self._adapted(server)
        wanted = server
        lifted: dict[str, str] = {}
        if not self.private:
            wanted, lifted = extract_secrets(owner.name, server, stored)

        # Write it natively, and see what the client would miss.
        needed = self.needed(wanted)
        raw = self.place.dialect.write(wanted.but(env=needed | dict(wanted.env)))
        runs, misses = self._read_back(owner.name, raw, wanted)
        in_store = {*stored, *lifted} if self.stores_secrets else set(stored)
        misses += self._unreachable(wanted, in_store)

        uses_launcher = bool(misses) and not self.native_only
        if uses_launcher or not self.private:
            refuse_secrets_in_commands(server)
        if runs and not misses:
            plumbing = [name for name in needed | dict(wanted.env) if name not in runs.env]
            forwarded = [*plumbing, *self.client.handed_to_helper(runs)]
            return Translation(raw, server, runs, lifted, launcher_for=[], lost=[], forwarded=forwarded)
        if not self.native_only:
            bare, secrets = extract_secrets(owner.name, server, stored)
            return self._through_launcher(owner, bare, secrets, misses, {*stored, *secrets})._replace(source=server)

        # The launcher is ruled out, so the entry does without what is not essential.
        if relative := self._with_relative_paths(server):
            translation = self.translate(owner, relative, stored)
            return translation._replace(lost=[*translation.lost, "the project's full path (it is now relative)"])
        if runs is None or not _ESSENTIAL.isdisjoint(misses):
            problem = f"{self.client.title} cannot handle {in_words(*misses)} without mcplumb"
            raise Error(problem, "Leave out --native-only.")
        return Translation(raw, server, runs, lifted, launcher_for=[], lost=misses, forwarded=needed)

    def asks_nothing_more(self, server: Server, forwarded: Collection[str]) -> bool:
        """Whether an entry that says just this, and hands on these variables, is all that the server needs here."""
        if self._adapted(server) != server or self.client.handed_to_helper(server):
            return False
        return self.needed(server).keys() <= set(forwarded)

    def _with_relative_paths(self, server: Server) -> Server | None:
        """The server with `.` for the project's folder, if it starts there and the client cannot name that folder."""
        if server.cwd or self.place.dialect.spell("args", (PROJECT,)) is not None:
            return None
        relative = server.map_values(lambda text: value(*("." if part == PROJECT else part for part in text)))
        return relative if relative != server else None

    @property
    def _is_tracked(self) -> bool:
        """A project's file is shared through a repository, so what we write there must not depend on this machine."""
        return self.place.scope == "project"

    @property
    def _has_another_reader(self) -> bool:
        """Whether another client here starts the servers of this file too, and would know nothing of its tool lists."""
        file = self.client.id, self.place.scope
        return any(file in other.also_reads and other.installed(self.host) for other in CLIENTS.values())

    def _may_be_set(self, variable: str) -> bool:
        return self._is_tracked or bool(self.host.env.get(variable))

    def _is_withheld(self, variable: str) -> bool:
        """Whether the client keeps a variable from a server whose entry does not name it."""
        return not self.client.inherits(variable, "linux" if self._is_tracked else self.host.platform)

    def _is_for_the_runner(self, variable: str) -> bool:
        return variable in self.hands_on or (not self._is_tracked and bool(self.host.env.get(variable)))

    def needed(self, server: Server) -> dict[str, Value]:
        """The env that hands on what a local server needs without saying so, as far as the client can."""
        names = environment.needed_anywhere(server)
        if self.client.skips_unset:
            names += filter(self._is_for_the_runner, environment.needed_on_some_machines(server))
        elif self._is_tracked:
            return {}  # A variable that is not set does harm in this client, and a team-mate may lack it.
        else:
            names = [name for name in names if self.host.env.get(name)]
        return self.forwarding(names, ()) if names else {}

    def _read_by_commands(self, server: Server) -> list[str]:
        names = environment.read_by_commands(server, self.host.root, only_under_root=self._is_tracked)
        return [name for name in names if self._is_withheld(name) and self._may_be_set(name)]

    def _is_corrupted(self, variable: str) -> bool:
        """Whether the client's expansion would damage the value that the variable has here."""
        return not self._is_tracked and bool(re.search(self.client.corrupts, self.host.env.get(variable, "")))

    def _adapted(self, server: Server) -> Server:
        """The server as it has to be put to this client, before any question of how to spell it."""
        dialect = self.place.dialect

        def as_known(ref: Ref) -> Ref:
            """An input becomes a variable, unless the client can ask for it."""
            if not ref.asked:
                return ref
            read_back = dialect.parse("env", dialect.spell("env", (ref,)) or "")
            return ref if read_back == (ref,) else ref.as_variable()

        if PurePath(literal(server.command) or "").stem in ("docker", "podman"):
            # `docker run -e NAME` takes NAME from an environment that this client would not pass on.
            words = [literal(word) or "" for word in server.args]
            named = [name for flag, name in pairwise(words) if flag in ("-e", "--env") and re.fullmatch(NAME, name)]
            withheld = [name for name in named if self._is_withheld(name) and self._may_be_set(name)]
            server = server._replace(env={name: value(Ref(name)) for name in withheld} | dict(server.env))
        return server.map_references(as_known).but(policy=policy_of(server))

    def _read_back(self, name: str, raw: Raw, wanted: Server) -> tuple[Server | None, list[str]]:
        """What the client would run, given this entry and the rules that we can write, and what that misses."""
        runs, misses = reading(self.host, self.place.dialect, raw, wanted)
        if runs and wanted.policy.restricts:  # The client's own rules may hold what its entry cannot.
            subject = self.client.subject(self.host, self.place, name)
            lacking = wanted.policy if TOOL_FILTER in misses else wanted.policy._replace(denied=Tools())
            runs = runs.narrowed_by(self.client.rulebook.can_hold(self.host, subject, lacking))
            misses = differences(wanted, runs)
        if runs is None:
            return None, misses
        defined = {ref: ref for ref in wanted.references()}  # An input's definition stands apart from the entry.
        runs = runs.map_references(lambda ref: defined.get(ref, ref))
        if environment.passed_through(runs):
            runs = self.client.without_plumbing(runs, self.place.dialect.read(raw).env)
        return runs.but(enabled=wanted.enabled), misses

    def _unreachable(self, server: Server, in_store: Collection[str]) -> list[str]:
        """What a native entry would miss although it reads back the same."""
        handed_on = self.client.handed_to_helper(server)
        misses = [f"the variable {name}" for name in self._read_by_commands(server) if name not in handed_on]
        if server.locked:
            misses.append(THE_LOCK)
        if server.hides_tools and self._has_another_reader:
            misses.append(TOOL_FILTER)
        if not self.client.signs_in_over_http and _may_want_a_sign_in(server):
            misses.append("a sign-in")
        if not self._is_tracked:
            misses += windows.gaps(self.host, self.client, self.place.dialect, server)
        for ref in server.references():
            if ref.variable in in_store:
                misses.append(f"{STORED_SECRET} {ref.variable}")
            elif ref.kind == "env" and self._is_corrupted(ref.name):
                misses.append(f"the characters in {ref.name}")
        return misses

    def _through_launcher(
        self, owner: Owner, server: Server, lifted: dict[str, str], misses: list[str], in_store: Collection[str]
    ) -> Translation:
        realm = "" if self._is_tracked and owner.realm == str(self.host.root) else owner.realm
        program = "mcplumb" if self._is_tracked else launcher_program(self.host, shared=False)
        server = server.map_references(lambda ref: ref.as_variable() if ref.asked else ref)
        forwarded = self._forwarded(server, in_store)
        # The client's own filter is better, because the launcher can then step aside.
        attempts = (True,) if self._has_another_reader else (False, True)
        for filter_tools in attempts:
            entry = wrap(program, Invocation(owner.name, realm, server), forwarded, filter_tools=filter_tools)
            raw = self.place.dialect.write(entry)
            runs, still_missing = self._read_back(owner.name, raw, server)
            if runs and not still_missing:
                return Translation(raw, server, runs, lifted, launcher_for=misses, lost=[], forwarded=forwarded)
        raise Error(f"{in_words(*still_missing)} cannot be written for {self.client.title}")

    def _forwarded(self, server: Server, in_store: Collection[str]) -> dict[str, Value]:
        """The env of a launcher entry."""
        referred = [ref.name for ref in server.references() if ref.kind == "env"]
        for_us: list[str] = []
        if in_store or server.remote or referred:
            for_us += STORE_VARIABLES
        if server.remote:
            for_us += NETWORK_VARIABLES
        if server.locked:
            for_us += LOCK_VARIABLES
        return self.forwarding([*referred, *self._read_by_commands(server)], for_us) | self.needed(server)

    def forwarding(self, referred: Collection[str], for_us: Collection[str]) -> dict[str, Value]:
        """The env that makes the client hand on a server's variables and our own, as far as it can."""
        env, dialect = self.host.env, self.place.dialect
        forwarded: dict[str, Value] = {}
        for name in [*referred, *filter(self._may_be_set, for_us)]:
            if not self._is_withheld(name) or self._is_corrupted(name):
                continue
            probe = Server(command=value("program"), env={name: value(Ref(name))})
            _, misses = reading(self.host, dialect, dialect.write(probe), probe)
            if not misses:
                forwarded[name] = value(Ref(name))
            elif name in for_us and not self._is_tracked and not find_secrets(env[name]):
                forwarded[name] = value(env[name])
        return forwarded


def _may_want_a_sign_in(server: Server) -> bool:
    """Whether it is a streamable HTTP server, out on the network, to which its entry gives no key of any kind."""
    address = literal(server.url) or ""
    is_http = server.remote and server.transport != "sse"
    return is_http and not server.headers and address.startswith("https://") and "?" not in address


def reading(host: Host, dialect: Dialect, raw: Raw, wanted: Server) -> tuple[Server | None, list[str]]:
    """What a dialect makes of an entry, and in which fields that differs from what was wanted."""
    try:
        runs, _ = unwrap(host, dialect.read_on(host, raw))
    except BadEntry:
        if not raw:
            return None, ["transport"]
        return None, ["url" if wanted.remote else "command"]
    return runs, differences(wanted, runs)


def missed_by(host: Host, dialect: Dialect, raw: Raw, server: Server, stored: Collection[str]) -> list[str]:
    """What a client misses when it reads an entry that was written for another."""
    runs, misses = reading(host, dialect, raw, server)
    if runs is None:
        return misses
    _, launched_for = unwrap(host, dialect.read(raw))
    if launched_for is None:
        # A reader may take text for a reference that it does not in fact expand. Its writer knows.
        _, unwritable = reading(host, dialect, dialect.write(runs), runs)
        misses += [field for field in unwritable if field != TOOL_FILTER]
        misses += [f"{STORED_SECRET} {ref.variable}" for ref in server.references() if ref.variable in stored]
        if server.locked:
            misses.append(THE_LOCK)
    return list(dict.fromkeys(misses))
