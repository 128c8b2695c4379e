"""What all planning shares: putting one server into one client's file, with all that follows from it."""

import contextlib
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import Raw, merged
from mcplumb_installer.clients.translation import Translation, Translator, reading
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.drafts import is_private
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.planning import conditions, remarks
from mcplumb_installer.planning.step import Step, Trial
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state import trust


class Planner:
    def __init__(self, host: Host, *, force: bool = False, native_only: bool = False) -> None:
        self.host = host
        self.force = force
        self.native_only = native_only
        self.planned: dict[tuple[str, str, str], tuple[Owner, Raw | None]] = {}  # By client, scope and name.
        self.gateways: dict[tuple[Client, Scope], Server | None] = {}  # See `fronting.gateway_of`.
        self.fronted: dict[Scope, list[Client]] = {}  # See `fronting.fronted_clients`.
        self._items: dict[tuple[Owner, str, str], str] = {}

    def store(self, step: Step, owner: Owner, secrets: Mapping[str, str]) -> None:
        stored = store.secrets_of(self.host, owner) if secrets else {}
        for variable, secret in secrets.items():
            if stored.get(variable) != secret:
                # Steps that store the same secret share an item, so that any of them can go through alone.
                item = self._items.setdefault((owner, variable, secret), store.new_item())
                step.secrets[item] = secret
                step.edits += store.assign(self.host, owner, variable, item)

    def translate(
        self, client: Client, place: Place, owner: Owner, server: Server, stored: dict[str, str]
    ) -> Translation:
        if place.scope == "user" and owner.realm != "user":
            server = conditions.pinned_to(Path(owner.realm), server)
        if not client.has_shell_variables:
            server = conditions.without_shell_path(self.host, server)
        private = place.scope != "project" and is_private(place.path)
        translator = Translator(self.host, client, place, private, native_only=self.native_only)
        return translator.translate(owner, server, stored)

    def put(
        self,
        step: Step,
        client: Client,
        place: Place,
        name: str,
        owner: Owner,
        translation: Translation,
        stored: Mapping[str, str],
        replaced: Entry | None,
    ) -> Raw:
        """Add to a step all that writing an entry takes. Returns the entry as it will be stored."""
        host, runs = self.host, translation.runs
        raw = client.named(name, translation.raw)
        if self.planned.setdefault((client.id, place.scope, name), (owner, raw))[0] != owner:
            raise Error(f"another server in this plan takes the name {name} in {client.title}", "Rename one of them.")
        self.planned[client.id, place.scope, name] = owner, raw
        if client.merges:
            self._check_merge(client, place, name, raw, runs)
        if twin := self._twin_of(client, name):
            del self.planned[client.id, place.scope, name]
            raise Error(f"{client.title} cannot tell the name {name} from {twin}", "Rename one of them.")

        step.edits += client.put(host, place, name, raw, runs)
        self.touch(step, client, place)
        if place.scope == "project":
            step.approvals.append(trust.fingerprint(host, name, runs, owner if translation.launcher_for else None))
        secrets = {**stored, **translation.lifted} if translation.launcher_for else {}
        self.store(step, owner, secrets)
        if translation.launcher_for and (saved := conditions.out_of_reach(host, client, translation, secrets)):
            self.store(step, store.saved_environment(owner), saved)
            step.note(f"{client.title} cannot pass on {', '.join(saved)}, so today's value goes to the secret store.")
        step.notes += remarks.on_entry(host, client, place, name, owner, translation, replaced)
        if runs.enabled:
            step.trials.append(self._trial(client, owner, translation, secrets))
        return raw

    def touch(self, step: Step, client: Client, place: Place) -> None:
        step.readers[place.path] = remarks.readers(self.host, client, place)
        if place.scope == "project":
            step.project_files.add(place.path)

    def _twin_of(self, client: Client, name: str) -> str | None:
        """Another name, present or planned, that the client would take for this one."""
        if not (fold := client.fold_name):
            return None
        planned = [other for (id, _, other), (_, entry) in self.planned.items() if id == client.id and entry]
        present = [other for place in client.places(self.host) for other in client.names_at(self.host, place)]
        return next((other for other in planned + present if other != name and fold(other) == fold(name)), None)

    def _trial(self, client: Client, owner: Owner, translation: Translation, secrets: Mapping[str, str]) -> Trial:
        server = translation.runs
        return Trial(
            owner.name,
            server,
            self.host.root_of(owner),
            conditions.inherited(self.host, client, translation.forwarded),
            secrets,
            client.title if client.withholds_from(server) else "",
            client.title if server.remote and not translation.launcher_for else "",
            may_lack_variables=True,
        )

    def _check_merge(self, client: Client, place: Place, name: str, raw: Raw, server: Server) -> None:
        for lower, beneath in client.beneath(self.host, place, name):
            runs, misses = reading(self.host, place.dialect, merged(beneath, raw), server)
            if lower.scope == place.scope and (runs is None or misses or runs.enabled != server.enabled):
                problem = f"{client.title} would merge it with the entry of that name in {self.host.show(lower.path)}"
                raise Error(problem, "Remove that one first.")
        other_scope: Scope = "user" if place.scope == "project" else "project"
        existing = client.find(self.host, other_scope, name)
        _, other = self.planned.get((client.id, other_scope, name), (None, existing and existing.raw))
        if not isinstance(other, dict):
            return
        both = merged(other, raw) if place.scope == "project" else merged(raw, other)
        runs, misses = reading(self.host, place.dialect, both, server)
        if runs is None or (place.scope == "project" and (misses or runs.enabled != server.enabled)):
            raise Error(
                f"{client.title} would merge it with its {other_scope} entry of that name, and run neither as written",
                f"Rename it, or `mcp remove {name} --client {client.id} --scope {other_scope}`.",
            )


def name_for(client: Client, name: str, others: Collection[str] = ()) -> str:
    """A name that the client accepts and that none of the `others` can turn into."""
    if client.accepts(name):
        return name
    simple = simple_name(name)
    if client.accepts(simple) and all(other == name or simple_name(other) != simple for other in others):
        return simple
    marked = f"{simple}-{zlib.crc32(name.encode(errors='replace')) % 0x10000:04x}"
    return marked if client.accepts(marked) else "mcp-" + re.sub("_+", "_", marked)


def simple_name(name: str) -> str:
    return "-".join(re.findall(r"\w+", name, re.ASCII))[:64] or "server"


@contextlib.contextmanager
def problems_on(step: Step) -> Iterator[None]:
    """A failure in planning one step leaves that step out, and the others go on."""
    try:
        yield
    except UsageError:
        raise
    except Error as problem:
        step.problem = problem


def settled(server: Server, transport: str) -> Server:
    return replace(server, transport="sse" if transport == "sse" else "http")
