"""Change a server's definition, its name or its scope. Its secrets, sign-ins, trust and clients go along."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.restrictions import Restrictions, lifted
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import BadEntry, Error, UsageError
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import CANONICAL_NOTATION
from mcplumb_installer.parts import TOOL_FILTER, affects_launch, changed_parts, with_parts
from mcplumb_installer.planning import access, conditions, notes, operations
from mcplumb_installer.planning.adding import for_the_canonical_file
from mcplumb_installer.planning.changes import concerned_clients, server_step
from mcplumb_installer.planning.copies import Request
from mcplumb_installer.planning.gate import widening
from mcplumb_installer.planning.inheriting import inherited_by
from mcplumb_installer.planning.managing import id_of, usable_server
from mcplumb_installer.planning.names import check_name
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.routes import copy_of, reaches
from mcplumb_installer.planning.step import Note, Plan, Secret, Step, Write
from mcplumb_installer.server import Server
from mcplumb_installer.sources.anchoring import anchored
from mcplumb_installer.sources.typed import typed_server
from mcplumb_installer.state import written
from mcplumb_installer.state.desired import Desired, ServerId
from mcplumb_installer.state.projects import other_projects
from mcplumb_installer.tool_policy import Tools, matches

Revise = Callable[[Host, Scope, Server], Server]


@dataclass(frozen=True)
class Patch:
    """Changes to a server as the user types them. In each value, `${NAME}` is a reference."""

    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    unset: Sequence[str] = ()  # Variables or headers.
    url: str | None = None
    cwd: str | None = None
    command: Sequence[str] = ()
    hide: Sequence[str] = ()  # Tools, by name or `*` pattern.
    show: Sequence[str] = ()

    @property
    def parts(self) -> list[str]:
        """The parts that it sets outright, whether or not the canonical entry has them so already."""
        parts = [*(f"env.{key}" for key in self.env), *(f"headers.{key}" for key in self.headers)]
        return [*parts, TOOL_FILTER] if self.hide or self.show else parts

    def __call__(self, host: Host, scope: Scope, server: Server) -> Server:
        """The server with these changes."""
        server = self._with_launch(host, scope, server)
        if server.remote and (self.env or self.cwd):
            raise UsageError("--env and --cwd do not apply to a remote server.")
        if self.headers and not server.remote:
            raise UsageError("--header does not apply to a command.")
        for key in self.unset:
            if key not in server.env and key not in server.headers:
                names = ", ".join([*server.env, *server.headers]) or "none"
                raise UsageError(f"It has no variable or header called {key}.", f"It has: {names}.")

        def patched(table: Mapping[str, Any], changes: Mapping[str, str]) -> dict[str, Any]:
            kept = {key: text for key, text in table.items() if key not in self.unset}
            return kept | {key: CANONICAL_NOTATION.parse(text) for key, text in changes.items()}

        server = server._replace(env=patched(server.env, self.env), headers=patched(server.headers, self.headers))
        if self.cwd is not None:
            server = server._replace(cwd=CANONICAL_NOTATION.parse(anchored(host, scope, self.cwd)) if self.cwd else ())
        denied = Tools.named(self.hide) | _without(server.policy.denied, self.show)
        return server._replace(policy=server.policy._replace(denied=denied))

    def _with_launch(self, host: Host, scope: Scope, server: Server) -> Server:
        if not self.command and self.url is None:
            return server
        typed = typed_server(host, scope, self.command, {"url": self.url})
        if typed.remote == server.remote:
            return with_parts(server, typed, ["url", "command", "args"])
        launch = [part for part in changed_parts(server, typed) if affects_launch(part) and part != TOOL_FILTER]
        return with_parts(server, typed, launch)


def as_entry(raw: Any) -> Revise:
    """The revision that gives a server this canonical entry, as one that was changed in an editor."""

    def revise(host: Host, scope: Scope, server: Server) -> Server:
        try:
            before, after = DIALECT.read(DIALECT.write(server)), DIALECT.read(raw)
        except BadEntry as problem:
            raise Error(f"That is not a usable server: {problem.message}.", problem.hint) from None
        return with_parts(server, after, changed_parts(before, after))

    return revise


def plan_edit(planner: Planner, name: str, revise: Revise, scope: Scope | None = None) -> Plan:
    """Change a server's definition, here and in every client."""
    id = id_of(planner, name, scope)
    earlier = usable_server(planner, id, needs_trust_to="edit")
    server = planner.choices.applied(name, revise(planner.host, id.scope, earlier), planner.secrets(planner.before, id))
    # A secret that the user types in place of a stored one replaces that.
    server, secrets = for_the_canonical_file(planner, id, server, spare={})
    desired = operations.put(planner.before, id, server, secrets)
    typed = revise.parts if isinstance(revise, Patch) else []
    desired = _in_every_client(planner, desired, id, [*changed_parts(earlier, server), *typed])
    step = server_step(planner, desired, Request(id, agreed=True, may_lack_variables=False), "update")
    step = step.plus(notes=notes.on_standing_apart(desired.server(id) or server, earlier))
    for client in CLIENTS.values():
        step = step.plus(notes=access.on_rules_given_up(planner, desired, id, client))
    if not step.problem and not step.user_files and not step.effects_of(Secret):
        step = step._replace(action="")
    if server.policy != earlier.policy or server == earlier:
        step = step._replace(left_behind=(*step.left_behind, *_tools_still_offered(planner, desired, id)))
    return planner.plan(f"edit {name}", [step])


def plan_rename(planner: Planner, old: str, new: str, scope: Scope | None = None) -> Plan:
    """Rename a server in the canonical config, in every client, and in the clients' rules about it."""
    check_name(new)
    was = id_of(planner, old, scope)
    server = usable_server(planner, was, needs_trust_to="rename")
    step = _relocation(planner, was, was._replace(name=new), server, "rename")
    return planner.plan(f"rename {old} {new}", [step._replace(name=old, target=new)])


def plan_move(planner: Planner, name: str, scope: Scope) -> Plan:
    """Move a server to the other scope. It stays in its clients, and goes to those that get all of that scope."""
    host = planner.host
    id = ServerId(host.scope(scope), name)
    other: Scope = "user" if scope == "project" else "project"
    if id in planner.before.intents and ServerId(other, name) not in planner.before.intents:
        return planner.plan(f"move {name}", [Step(name, notes=(Note(f"It is in {scope} scope already."),))])
    was = id_of(planner, name, other)
    server = usable_server(planner, was, needs_trust_to="move")
    if scope == "project":
        step = _relocation(planner, was, id, _for_the_project(planner.before, was, server), "move")
        return planner.plan(f"move {name} to project scope", [step])

    # Outside the project, its settings would no longer restrict the server.
    rules = inherited_by(host, was, CANONICAL, tracked=False)
    server = server.narrowed_by(rules.policy)._replace(shared=True)
    if server.launcher:  # Only tracked copies have to be told to use it.
        server = server._replace(launcher=None)
    if conditions.depends_on(host.root, server):
        server = conditions.pinned_to(host.root, server)
    left_behind = widening("other projects", lifted(Restrictions(provisos=rules.provisos), Restrictions()))
    step = _relocation(planner, was, id, server, "move")
    return planner.plan(f"move {name} to user scope", [step.plus(notes=left_behind)])


def _for_the_project(desired: Desired, id: ServerId, server: Server) -> Server:
    """A user's server as this project's. Wherever it was off here, it stays off."""
    intent = desired.intents[id]
    refusing = [CLIENTS[client] for client, choice in intent.choices.items() if not (choice.wanted and choice.enabled)]
    would_read_it = any((CANONICAL.id, "project") in client.also_reads for client in refusing)
    return server._replace(enabled=server.enabled and not intent.off_here, shared=not would_read_it)


def _relocation(planner: Planner, was: ServerId, id: ServerId, server: Server, action: str) -> Step:
    host = planner.host
    if id in planner.before.intents:
        file = host.show(CANONICAL.place(host, id.scope).path)
        raise Error(f"{file} already has a server called {id.name}.", "Remove or rename that one first.")
    secrets = planner.all_secrets(planner.before, was)
    server, extracted = for_the_canonical_file(planner, id, written.with_marks(host, was, server), spare=secrets)
    desired = operations.relocate(planner.before, was, id, server, {**secrets, **extracted})

    request = Request(id, was=was, agreed=True)
    planner.old_names[id] = was.name
    concerned = concerned_clients(planner, desired, request)
    clients = [client for client in concerned if reaches(planner, planner.before, was, client)]
    for client in clients:
        desired = operations.tell_the_team(desired, id, client, wanted=True)
        if not reaches(planner, desired, id, client):
            desired = operations.choose(desired, id, client)
    rules = list(_rules_following(planner, desired, was, id))
    step = server_step(planner, desired, request, action)
    if step.problem:
        return step
    step = step._replace(effects=(*rules, *step.effects))
    after = after_edits(host, step.edits)
    for client in clients:
        old, new = copy_of(planner, planner.before, was, client), copy_of(planner, desired, id, client)
        step = step.plus(notes=access.on_relocation(old, new, after))
    if was.name == id.name:
        return step
    return step.plus(notes=notes.on_remaining_entries(after, [was.name]))


def _rules_following(planner: Planner, desired: Desired, was: ServerId, id: ServerId) -> Iterator[Write]:
    """A client's rules name a server's tools after the server, so a deny rule would otherwise stop applying."""
    host = planner.host
    elsewhere = list(other_projects(host)) if was.scope == "user" else []  # Any project may have rules on it.
    for client in CLIENTS.values():
        reads_the_file = (CANONICAL.id, was.scope) in client.also_reads
        if not (reads_the_file or reaches(planner, planner.before, was, client)):
            continue
        old, new = copy_of(planner, planner.before, was, client).name, copy_of(planner, desired, id, client).name
        if old == new:
            continue
        has_namesake = was.scope == "user" and any(_has_its_own(each, client, old) for each in (host, *elsewhere))
        for edit in client.follow_rename(host, was.scope, old, new, has_namesake=has_namesake):
            is_in_project = "project" in host.scopes and edit.path.is_relative_to(host.root)
            yield Write(edit, "project" if is_in_project else "user", (client.title,))
        for there in elsewhere:
            # What a team has ruled there may be about their own servers too.
            for edit in client.follow_rename(there, was.scope, old, new, has_namesake=True):
                if edit.path.is_relative_to(there.root):
                    yield Write(edit, "project", (client.title,))
                elif there.root.as_posix() in edit.keys:
                    yield Write(edit, "user", (client.title,))


def _has_its_own(host: Host, client: Client, name: str) -> bool:
    """Whether a project gives this client a server of that name. One whose files cannot be read may do so."""
    try:
        entries = [*CANONICAL.entries(host), *client.entries(host)]
    except Error:
        return True
    return any(entry.name == name and entry.scope != "user" for entry in entries)


def _without(denied: Tools, patterns: Sequence[str]) -> Tools:
    """The denied tools, less those that the patterns match."""
    for pattern in patterns:
        rules = {rule: is_denied for rule, is_denied in denied.rules.items() if not matches(pattern, rule)}
        denied = Tools(rules, denied.rest and pattern != "*")
        if "*" in pattern or pattern in denied:  # A wider rule may still cover it.
            denied = Tools({pattern: False, **rules}, denied.rest)
    return denied or Tools()


def _in_every_client(planner: Planner, desired: Desired, id: ServerId, parts: Sequence[str]) -> Desired:
    """What the user changes now holds even in a client that has kept its own version of that part."""
    for client_id, choice in desired.intents[id].choices.items():
        client, replaced = CLIENTS[client_id], set(parts) & set(choice.keeps)
        if TOOL_FILTER in replaced and access.cannot_hide(planner, desired, id, client):
            replaced.remove(TOOL_FILTER)  # Its own filter is better than none.
        if replaced:
            keeps = tuple(part for part in choice.keeps if part not in replaced)
            desired = operations.choose(desired, id, client, keeps=keeps)
        if choice.spelling is not None and "args" in parts:
            desired = operations.choose(desired, id, client, spelling=None)
    return desired


def _tools_still_offered(planner: Planner, desired: Desired, id: ServerId) -> Iterator[Error]:
    """A copy that may not use the launcher can be in step, and yet hide nothing."""
    for client in CLIENTS.values():
        if reaches(planner, desired, id, client) and access.cannot_hide(planner, desired, id, client):
            hint = f"`mcp sync {planner.host.shell.quote(id.name)} --launcher` lets the launcher hide them."
            yield Error(f"{client.title} cannot hide those tools by itself, and still offers them", hint)
