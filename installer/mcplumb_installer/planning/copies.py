"""Keep a canonical entry's copies in step with it, and touch nothing that we did not put there."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import Translation, missed_by
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Document, Keys
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Scope
from mcplumb_installer.parts import differences
from mcplumb_installer.planning import fronting
from mcplumb_installer.planning.equivalence import equivalent
from mcplumb_installer.planning.ledger import EVERY_SERVER, NO_COPY, REMOVED, digest_of, ledgers, remembered
from mcplumb_installer.planning.planner import Planner, name_for, problems_on
from mcplumb_installer.planning.step import Step
from mcplumb_installer.server import Server


def followers(planner: Planner, scope: Scope, name: str) -> list[Client]:
    host = planner.host
    clients = [client for client, names in remembered(host, scope).items() if name in names]
    clients += [client for client in fronting.fronted_clients(planner, scope) if client not in clients]
    overrides = scope == "project" and CLAUDE_CODE not in clients and CLAUDE_CODE.installed(host)
    return [*clients, CLAUDE_CODE] if overrides else clients


class Copy:
    """One canonical entry's copy in one client, which may not exist yet."""

    def __init__(self, planner: Planner, scope: Scope, name: str, client: Client) -> None:
        self.planner, self.scope, self.name, self.client = planner, scope, name, client
        self.host = planner.host
        self.owner = self.host.owner(scope, name)
        self.step = Step(name, target=client.title)
        # Claude Code reads the project's file. Its local scope overrides that where it falls short.
        self.is_override = client is CLAUDE_CODE and scope == "project"

    def follow(
        self, server: Server | None, stored: dict[str, str], *, asked: bool = False, own_file: bool = False
    ) -> Step:
        """Make the copy match `server`, or with None remove it.

        An `asked` client is remembered. With `own_file`, it gets a copy even if it already sees the entry elsewhere.
        """
        referred = {ref.variable for ref in server.references()} if server else set()
        stored = {variable: secret for variable, secret in stored.items() if variable in referred}
        with problems_on(self.step):
            place = self._place()
            ledger, keys = self._ledger(place)
            recorded = ledger.get(keys)
            if server and recorded == REMOVED and not asked:
                return self.step
            recorded = None if recorded == REMOVED else recorded
            if server and server.only_clients and self.client.id not in server.only_clients:
                server = None
            has_copy = recorded not in (None, NO_COPY)
            gateway = fronting.gateway_of(self.planner, self.client, self.scope)
            if server and gateway:
                self._give_way(place, gateway, server, stored, recorded)
                digest: Any = NO_COPY
            elif server and self._needs_copy(server, stored, place, insist=own_file or has_copy):
                digest = self._write(place, server, stored, recorded)
            else:
                if has_copy or (server and not self.is_override):
                    self._withdraw(place, server, recorded)
                digest = server and NO_COPY
            if self.is_override:
                fronting.set_aside(self.host, self.step, aside=bool(gateway and server and server.enabled))
            if digest == NO_COPY and self.is_override and not asked and recorded != NO_COPY:
                digest = None
            self.step.edits += edit(ledger, keys, digest, tidy=True)
            if place.scope == self.scope == "project":
                self.step.project_files.add(ledger.path)
        return self.step

    def forget(self, removed_from: Scope) -> list[Edit]:
        """Stop following, now that the user has removed the client's entry of this name."""
        if self.client not in remembered(self.host, self.scope) or self._place().scope != removed_from:
            return []
        ledger, keys = self._ledger(self._place())
        return edit(ledger, keys, REMOVED) if CANONICAL.find(self.host, self.scope, self.name) else []

    def subscribe(self) -> list[Edit]:
        """Have the client follow every entry of this scope from now on."""
        ledger, keys = self._ledger(self._place())
        return [] if self.is_override else edit(ledger, (*keys[:-1], EVERY_SERVER), NO_COPY)

    def _ledger(self, place: Place) -> tuple[Document, Keys]:
        beside_the_entries, on_this_machine = ledgers(self.host, self.scope)
        path, keys = beside_the_entries if place.scope == self.scope else on_this_machine
        return self.host.read(path), (*keys, self.client.id, self.name)

    def _place(self) -> Place:
        if self.is_override:
            return next(place for place in self.client.places(self.host) if place.scope == "local")
        return self.client.place(self.host, self.scope)

    def _find(self, place: Place) -> tuple[str, Entry | None]:
        name = self.name
        if not self.client.accepts(name) and not self.is_override:
            name = name_for(self.client, name, CANONICAL.names_at(self.host, CANONICAL.place(self.host, self.scope)))
        return name, self.client.find(self.host, place.scope, name)

    def _needs_copy(self, server: Server, stored: dict[str, str], place: Place, *, insist: bool) -> bool:
        title = self.client.title
        shared = self._seen_elsewhere(server, stored, place)
        if not server.enabled:
            if not self.client.can_disable and not shared:
                self.step.note(f"{title} cannot hold a disabled server, so it has no entry until you enable this one.")
            return self.client.can_disable and (insist or not shared)
        if shared is None:
            return True
        path, misses = shared
        if self.is_override and misses and self.planner.native_only:
            self.step.note(f"Without the launcher, {title} will miss: {', '.join(misses)}.", "loss")
            return False
        if self.is_override:
            return bool(misses)
        if self.client.prefers_others or path.resolve() == place.path.resolve() or not (misses or insist):
            self.step.note(f"{title} reads {path.name} itself, so it needs no copy.")
            if misses:
                self.step.note(f"{title} will miss: {', '.join(misses)}.", "loss")
            return False
        if misses:
            self.step.note(f"{title} also sees this entry in {path.name}, without: {', '.join(misses)}.")
        return True

    def _seen_elsewhere(self, server: Server, stored: dict[str, str], place: Place) -> tuple[Path, list[str]] | None:
        """The other file in which the client finds this entry, and what it misses there."""
        canonical = CANONICAL.place(self.host, self.scope).path
        readers = {
            source: dialect for (source, scope), dialect in self.client.also_reads.items() if scope == self.scope
        }
        if place.path.resolve() == canonical.resolve():
            readers[CANONICAL.id] = place.dialect
        for source, dialect in readers.items():
            if source == CANONICAL.id:
                return canonical, missed_by(self.host, dialect, DIALECT.write(server), server, stored)
            existing = CLIENTS[source].find(self.host, self.scope, self.name)
            _, raw = self.planner.planned.get((source, self.scope, self.name), (None, existing and existing.raw))
            if isinstance(raw, dict):
                path = CLIENTS[source].place(self.host, self.scope).path
                return path, missed_by(self.host, dialect, raw, server, stored)
        return None

    def _write(self, place: Place, server: Server, stored: dict[str, str], recorded: Any) -> Any:
        name, found = self._find(place)
        place = found.place if found else place
        translation = self.planner.translate(self.client, place, self.owner, server, stored)
        if found:
            ours = recorded == self._digest(found)
            if self._is_current(found, translation, ours=ours):
                return recorded or NO_COPY
            if not ours and not self.planner.force:
                if found.server and fronting.is_same_server(self.name, server, stored, found.server):
                    return recorded or NO_COPY  # It is the original of an import, with its secret spelled out.
                raise self._not_ours(found, recorded)
        self.step.action, self.step.server = "update" if found else "add", server
        raw = self.planner.put(self.step, self.client, place, name, self.owner, translation, stored, found)
        return digest_of(raw, self.client.writes_off_list and not server.enabled)

    def _digest(self, found: Entry) -> str:
        """A switch that we never write is not part of our copy."""
        off = self.client.writes_off_list and self.client.switched_off(self.host, found.place, found.name)
        return digest_of(found.raw, off)

    def _give_way(self, place: Place, gateway: Server, server: Server, stored: dict[str, str], recorded: Any) -> None:
        """The gateway serves the entry, so a copy would show its tools twice. So would the original of an import."""
        _, found = self._find(place)
        if found and found.place.path.resolve() == CANONICAL.place(self.host, self.scope).path.resolve():
            return  # The client's file is the canonical one under another name.
        if found and found.server and fronting.is_same_server(self.name, server, stored, found.server):
            recorded = self._digest(found)
        self._withdraw(place, None, recorded)
        fronting.save_variables(self.planner, self.step, self.owner, self.client, gateway, server, stored)

    def _is_current(self, found: Entry, translation: Translation, *, ours: bool) -> bool:
        if found.server is None:
            return False
        # A switch of the client's own that we do not write is the user's choice, and no drift.
        users_choice = not self.client.writes_off_list and self.client.switched_off(self.host, found.place, found.name)
        server = replace(found.server, enabled=translation.runs.enabled) if users_choice else found.server
        if not equivalent(translation.runs, server):
            return False
        if not ours:
            is_sound = found.launcher == bool(translation.launcher_for) and not found.stale_launcher
            return is_sound or not self.planner.force
        if found.scope != "project":
            return bool(found.raw == self.client.named(found.name, translation.raw))
        if differences(server, translation.runs):  # It passes on a variable that the entry no longer does.
            return False
        # A team-mate may need the launcher for a stored secret although we do not.
        suits = not self.planner.native_only if found.launcher else not translation.launcher_for
        return suits and server.extras == translation.runs.extras and not found.stale_launcher

    def _withdraw(self, place: Place, server: Server | None, recorded: Any) -> None:
        name, found = self._find(place)
        if found is None:
            return
        ours = recorded == self._digest(found)
        if ours or self.planner.force:
            self.step.action = "remove"
            self.step.edits += self.client.drop(self.host, found)
            self.planner.touch(self.step, self.client, found.place)
            self.planner.planned[self.client.id, place.scope, name] = self.owner, None
        elif not (server and found.server and equivalent(server, found.server, details=False)):
            raise self._not_ours(found, recorded)

    def _not_ours(self, found: Entry, recorded: Any) -> Error:
        where = self.host.show(found.place.path)
        if recorded not in (None, NO_COPY):
            hint = f"`mcp sync {self.name} --to {self.client.id} --force` overrules that."
            return Error(f"its copy in {where} has been edited, so it stays as it is", hint)
        cause = f"{found.name} in {where} was not put there by mcplumb for this entry, so it stays as it is"
        return Error(cause, "Use another name, or pass --force to replace it.")
