"""Whatever the user gives `install`, as one kind of thing: servers that ask for settings and then make a plan.

An offer is a registry's listing, or the servers that pasted text spells out.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error, UsageError, near_miss
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import CANONICAL_NOTATION, canonical_text
from mcplumb_installer.planning.migrating import migrants_of, plan_import
from mcplumb_installer.planning.names import check_name
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Note, Plan
from mcplumb_installer.sources import read_pasted
from mcplumb_installer.sources.anchoring import with_paths_anchored
from mcplumb_installer.sources.blanks import Blank, PastedServer
from mcplumb_installer.sources.links import address_in
from mcplumb_installer.sources.placeholders import has_placeholder
from mcplumb_installer.sources.reading import Reading
from mcplumb_installer.values import Value, variable_name
from mcplumb_registry import lookup
from mcplumb_registry.installing import plan_install
from mcplumb_registry.listing.listing import Answers, Listing
from mcplumb_registry.listing.setting import Kind, Setting
from mcplumb_registry.providers.provider import Key

Named = Sequence[tuple[str, Value]]

_THIS_MACHINE = re.compile(r"(localhost|127[.\d]+|\[::1\])(:|$)")


class Offer(Protocol):
    """Servers that can be installed once their settings are answered."""

    @property
    def source(self) -> str:
        """What was read, such as "npm package notes 1.4.2"."""

    @property
    def names(self) -> list[str]:
        """What its servers are called, unless the user names one."""

    @property
    def settings(self) -> Sequence[Setting]:
        """All that can be answered."""

    def recipients(self) -> list[str]:
        """The hosts of those of its servers that do not run on this machine."""

    def assign(self, positional: Sequence[Value], named: Named) -> Answers:
        """The answers that a command line gives."""

    def missing(self, answers: Answers) -> list[Setting]:
        """The settings that a user who is there should be asked for."""

    def plan(
        self, planner: Planner, answers: Answers, *, scope: Scope, name: str | None, clients: Sequence[Client]
    ) -> Plan:
        """The plan that installs its servers with these answers."""


def read_text(host: Host, text: str, source: str = "the text", client: Client | None = None) -> Reading:
    """What some text is. An id, a repository or a bundle is looked for first, which `read_pasted` would misread."""
    candidate = address_in(text) or text.strip()
    starts_like_a_command = re.match(r"\W*\w+ ", candidate)
    is_one_thing = "\n" not in candidate and not starts_like_a_command
    if is_one_thing and lookup.claims(candidate):
        return Reading("an id", listing=candidate)
    return read_pasted(host, text, client, source)


def offer_for(host: Host, reading: Reading, *, key: Key, fetch: Callable[[Listing], Listing] | None = None) -> Offer:
    """What some text comes to. `fetch` stands in for `lookup.fetch`, for a caller that shows its progress."""
    if not reading.listing:
        return PastedOffer(host, reading)
    listing = lookup.find(reading.listing, key=key, host=host)
    if fetch:
        listing = fetch(listing)
    else:
        listing = lookup.fetch(listing, key=key, on_progress=lambda done, total: None, host=host)
    return ListedOffer(reading.listing, listing, host, reading.settings)


@dataclass(frozen=True)
class ListedOffer:
    """A provider's listing, as an offer."""

    id: str  # The one that names just this, with its way of running.
    listing: Listing  # Fetched.
    host: Host
    given: Mapping[str, str] = field(default_factory=dict)  # The settings in the line that named it.

    @property
    def source(self) -> str:
        return self.listing.source

    @property
    def names(self) -> list[str]:
        return [self.listing.name]

    @property
    def settings(self) -> Sequence[Setting]:
        return self.listing.settings

    def recipients(self) -> list[str]:
        if self.listing.kind != "hosted" or self.listing.problem:
            return []
        return hosts_in([canonical_text(self.listing.outline(self.host).url)])

    def assign(self, positional: Sequence[Value], named: Named) -> Answers:
        overruled = {key for key, _ in named}
        given = [
            (key, CANONICAL_NOTATION.parse(text))
            for key, text in self.given.items()
            if key not in overruled and not has_placeholder(text, key)
        ]
        return self.listing.assign(positional, [*given, *named])

    def missing(self, answers: Answers) -> list[Setting]:
        return [] if self.listing.problem else self.listing.missing(answers)

    def plan(
        self, planner: Planner, answers: Answers, *, scope: Scope, name: str | None, clients: Sequence[Client]
    ) -> Plan:
        return plan_install(planner, self.listing, answers, scope=scope, name=name, clients=clients)


class PastedOffer:
    """The servers in some pasted text, as an offer.

    No setting of it is required. One that gets no answer stays a reference, and the plan names it.
    """

    def __init__(self, host: Host, reading: Reading) -> None:
        self.host = host
        self.reading = reading
        if not reading.entries:
            raise Error(f"That is {reading.form} with no server in it.")
        migrants = migrants_of(host, reading.entries, pasted=True)
        self.left_out = [migrant for migrant in migrants if migrant.server is None]  # The plan says why.
        self.migrants = [migrant for migrant in migrants if migrant.server]
        self.servers = [PastedServer.of(host, each.name, each.server) for each in migrants if each.server]

    @property
    def source(self) -> str:
        names = [*self.names, *(migrant.name for migrant in self.left_out)]
        return f"{self.reading.form}: {', '.join(names)}"

    @property
    def names(self) -> list[str]:
        return [server.name for server in self.servers]

    @property
    def settings(self) -> Sequence[Setting]:
        return [self._setting(server, blank) for server in self.servers for blank in server.blanks]

    def recipients(self) -> list[str]:
        return hosts_in(canonical_text(pasted.server.url) for pasted in self.servers)

    def assign(self, positional: Sequence[Value], named: Named) -> Answers:
        answers = {own: [answer] for key, answer in named for own in self._keys_meant_by(key)}
        unanswered = [setting.key for setting in self.missing(answers)]
        if len(positional) > len(unanswered):
            raise UsageError("There are more values than settings to fill.", self._settings_hint())
        return answers | {key: [answer] for key, answer in zip(unanswered, positional, strict=False)}

    def missing(self, answers: Answers) -> list[Setting]:
        enabled = [pasted for pasted in self.servers if pasted.server.enabled]
        needed = [self._setting(pasted, blank) for pasted in enabled for blank in pasted.needs(self.host)]
        return [setting for setting in needed if setting.key not in answers]

    def plan(
        self, planner: Planner, answers: Answers, *, scope: Scope, name: str | None, clients: Sequence[Client]
    ) -> Plan:
        if name and len(self.servers) > 1:
            raise UsageError(f"--name is for one server, and there are {len(self.servers)}.", "Paste only one.")
        if name:
            check_name(name)
        migrants = []
        for migrant, unfilled in zip(self.migrants, self.servers, strict=True):
            pasted = replace(self._filled(unfilled, answers, scope), name=name or unfilled.name)
            texts = [*self.reading.notes, *pasted.notes, *self._notes_on_blanks(pasted)]
            notes = [*migrant.notes, *map(Note, texts)]
            migrants.append(
                migrant._replace(name=pasted.name, server=pasted.server, secrets=pasted.secrets, notes=notes)
            )
        plan = plan_import(planner, [*migrants, *self.left_out], scope, clients)
        return plan._replace(summary=f"install {', '.join(step.name for step in plan.steps)}")

    def _filled(self, pasted: PastedServer, answers: Answers, scope: Scope) -> PastedServer:
        if self.reading.was_typed and not pasted.server.remote and not pasted.server.cwd:
            pasted = replace(pasted, server=with_paths_anchored(self.host, scope, pasted.server))
        own_keys = [*pasted.server.env, *(blank.key for blank in pasted.blanks)]
        own = {self._key(pasted, key): key for key in own_keys}  # By the key under which the user answers it.
        for key, given in answers.items():
            if key in own and given:
                pasted = pasted.answered(self.host, scope, own[key], given[0])
        return pasted

    def _notes_on_blanks(self, pasted: PastedServer) -> Iterator[str]:
        for blank in pasted.needs(self.host):
            if blank.key in self.host.env:
                yield f"A placeholder became a reference to {blank.key}, which is set here."
            else:
                command = self.host.shell.join(["mcp", "secret", "set", pasted.name, blank.key])
                yield f"{blank.key} is left as a reference. Use --set, the variable, or `{command}`."

    def _keys_meant_by(self, key: str) -> list[str]:
        """The settings that a typed key answers: every server's of that key, unless it starts with one's name."""
        meant = []
        for server in self.servers:
            own = server.key_for(key.removeprefix(f"{server.name}."))
            if own:
                meant.append(self._key(server, own))
        if not meant and not self.left_out:  # It may be meant for one that was not read.
            near = near_miss(variable_name(key), (setting.key for setting in self.settings))
            raise UsageError(f"No entry has an input or a variable called {key}.", near + self._settings_hint())
        return meant

    def _key(self, server: PastedServer, key: str) -> str:
        return key if len(self.servers) == 1 else f"{server.name}.{key}"

    def _setting(self, server: PastedServer, blank: Blank) -> Setting:
        description = f"{blank.description} Enter alone leaves it to the variable.".strip()
        kind: Kind = "path" if blank.is_path else "string"
        return Setting(self._key(server, blank.key), description, secret=blank.secret, kind=kind)

    def _settings_hint(self) -> str:
        return f"It takes {', '.join(setting.flag for setting in self.settings) or 'no settings'}."


def hosts_in(urls: Iterable[str]) -> list[str]:
    """The hosts of these URLs, each once, except for this machine."""
    hosts = []
    for url in urls:
        authority = re.match(r"https?://([^/?#]+)", url)
        if authority is None:
            continue
        _, _, host = authority[1].rpartition("@")
        if host not in hosts and not _THIS_MACHINE.match(host):
            hosts.append(host)
    return hosts
