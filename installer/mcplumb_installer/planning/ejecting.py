"""Turn every launcher and gateway entry on the machine into native ones, so that mcplumb can be uninstalled."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from mcplumb_installer.clients import windows
from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.elsewhere import profile_entries
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.clients.translation import missed_by
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Owner, Scope
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.locking.lockfile import lock_of
from mcplumb_installer.locking.runners import with_version
from mcplumb_installer.parts import TOOL_FILTER
from mcplumb_installer.planning import exact_names, operations
from mcplumb_installer.planning.comparing import compare
from mcplumb_installer.planning.copies import choice_writes
from mcplumb_installer.planning.gate import widening
from mcplumb_installer.planning.gateways import take_back
from mcplumb_installer.planning.planner import Planner, after_edits
from mcplumb_installer.planning.remains import Remains
from mcplumb_installer.planning.routes import Copy, may_be_committed, pinned_project, reaches
from mcplumb_installer.planning.step import Note, Plan, Step, Trial, Write, attempt, records
from mcplumb_installer.planning.unwritable import advice_on, command_for, unwritable_references
from mcplumb_installer.planning.writing import drop_entry, put_entry
from mcplumb_installer.secrets import leaving
from mcplumb_installer.server import Server
from mcplumb_installer.state import stand_ins, trust, written
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.desired import ServerId
from mcplumb_installer.state.projects import other_projects
from mcplumb_installer.values import literal
from mcplumb_installer.wording import in_words

# What becomes of stored secrets: they are written out in the entries, or the user sets them as variables.
# "both" writes them out in each file that is private, and leaves variables for the rest.
Way = Literal["inline", "export", "both"]

# Starts an entry, with these secrets besides the stored ones, and names all its tools. None is for no answer.
ListTools = Callable[[Host, Entry, Mapping[str, str]], Sequence[str] | None]

_WAYS = (
    "Pass --secrets inline to write it in private files, --secrets export to set it as a variable, "
    "or --secrets both to do each where it fits."
)
_WRITTEN_OUT = Note("The secrets will be written out in the clients' files, which only you will be able to read.")


class _NeedsSecret(Error):
    """An entry gets a stored secret, and the user has not said what is to become of that."""


class _NeedsTrust(Error):
    """An entry depends on one that the user has not approved in its project."""

    def __init__(self, message: str, root: Path, name: str) -> None:
        super().__init__(message, trust.untrusted().hint)
        self.root = root
        self.name = name


def plan_eject(planner: Planner, way: Way | None = None, list_tools: ListTools | None = None) -> Plan:
    """One step for each entry. One that no native entry can replace is a problem, and stays as it is.

    `list_tools` is called where a pattern hides tools from a client that can hide only exact names.
    """
    others = list(other_projects(planner.host))
    ejection = _Ejection(planner.host, others, way, list_tools)
    steps = list(ejection.steps_in(planner))
    upgrades: list[Write] = []
    for host in others:
        try:
            there = planner.at(host)
            own = list(ejection.steps_in(there))
        except Error as problem:
            own = [Step("every server", target=planner.host.show(host.root), problem=problem)]
        steps += own
        if any(step.effects for step in own):
            upgrades += there.plan("", []).upgrade
    plan = planner.plan(f"eject ({way})" if way else "eject", steps, needs_consent=True)
    return plan._replace(upgrade=[*plan.upgrade, *upgrades])


def held_by_secrets(plan: Plan) -> list[str]:
    """The servers that a plan leaves out for want of a `Way`."""
    held = [step for step in plan.steps if any(isinstance(problem, _NeedsSecret) for problem in step.problems)]
    return list(dict.fromkeys(step.name for step in held))


def held_by_trust(plan: Plan) -> dict[Path, list[str]]:
    """By project, the names of the entries that the user must approve before a plan can cover them."""
    held: dict[Path, list[str]] = {}
    for step in plan.steps:
        if isinstance(step.problem, _NeedsTrust):
            held.setdefault(step.problem.root, []).append(step.problem.name)
    return held


def variables_to_print(host: Host, way: Way | None, remains: Remains) -> dict[str, str]:
    """The stored secrets that the user is to set once the plan is carried out, by the variable's name."""
    if way == "export":
        return {each.name: each.secret for each in leaving.exports(host)}
    if way == "both":
        return {each.name: each.secret for each in remains.variables}
    return {}


class _Ejection:
    """Goes from project to project, and meets each entry once."""

    def __init__(self, here: Host, others: Sequence[Host], way: Way | None, list_tools: ListTools | None) -> None:
        self._here = here
        self._projects = [here, *others]
        self._way = way
        self._list_tools = list_tools
        self._tools: dict[str, Sequence[str] | None] = {}  # By the fingerprint of the server that listed them.
        self._exports = leaving.exports(here) if way in ("export", "both") else []
        self._seen: set[object] = set()

    def steps_in(self, planner: Planner) -> Iterator[Step]:
        """A step for each gateway and launcher entry that applies in the planner's folder."""
        for client in CLIENTS.values():
            try:
                entries = _entries_of(planner.host, client)
            except Error as problem:
                if self._is_new(problem.message):
                    yield Step("every server", target=client.title, problem=problem)
                continue
            for entry in entries:
                if entry.server and is_gateway(entry.server) and self._is_new((entry.place.path, entry.keys)):
                    yield attempt(entry.name, self._target(entry), partial(self._gateway_step, planner, entry))
            for entry in entries:
                is_due_here = _starts_the_launcher(planner.host, entry) and not self._is_borrowed(planner.host, entry)
                if is_due_here and self._is_new((entry.place.path, entry.keys)):
                    yield self._attempt(planner, entry)

    def _is_borrowed(self, host: Host, entry: Entry) -> bool:
        """Whether a stand-in runs on another worktree's approval or secrets, and so has its turn there."""
        if not (entry.stands_in and entry.server):
            return False
        approving = [each.root for each in trust.approving_checkouts(host, entry.name, entry.server)]
        lender = Path(stand_ins.owner_for(host, entry.name, entry.server).realm)
        if approving and lender not in approving:
            lender = approving[0]
        return lender != host.root and any(lender == project.root for project in self._projects)

    def _is_new(self, mark: object) -> bool:
        """Whether we meet this for the first time. From now on it counts as met."""
        is_new = mark not in self._seen
        self._seen.add(mark)
        return is_new

    def _target(self, entry: Entry) -> str:
        if entry.scope == "user":
            return entry.client.title
        folder = Path(entry.owner.realm) if entry.owner and entry.owner.realm != "user" else entry.place.path
        if folder.is_relative_to(self._here.root) or entry.owner is None:
            return f"{entry.client.title}'s {entry.scope} scope"
        return f"{entry.client.title} in {self._here.show(folder)}"

    def _gateway_step(self, planner: Planner, gateway: Entry) -> Step:
        """One step, so that the gateway stays unless each server behind it has an entry that answers."""
        client = gateway.client
        planner, scopes = _served_by(planner, gateway)
        copies = _taken_back(planner, gateway, scopes)

        # A copy that would start the launcher is made native at once, and only the native entry is tried.
        natives = list(self._made_native(planner, client, scopes, copies))
        replaced = {step.name for step in natives if not step.problem}
        copies = [copy._replace(notes=(), trials=()) if copy.name in replaced else copy for copy in copies]
        step = Step(gateway.name, "remove", self._target(gateway))
        step = step.absorbing([*copies, *map(_naming_its_server, natives)])
        _, *servers = copies  # The first step removes the gateway.
        if names := ", ".join(server.name for server in servers if server.action):
            step = step.plus(notes=[Note(f"{client.title} then starts {names} itself.")])
        if scopes == ["user"]:
            advice = f"`mcp sync --to {client.id}` in a project gives it that project's servers"
            step = step.plus(notes=[Note(f"The gateway also served whichever project it started in. {advice}.")])
        return step

    def _made_native(self, planner: Planner, client: Client, scopes: list[Scope], copies: list[Step]) -> Iterator[Step]:
        """A further step for each of the copies in a gateway's place that would start the launcher."""
        later = planner.at(after_edits(planner.host, [edit for copy in copies for edit in copy.edits]))
        lifted = {trial.owner: trial.secrets for copy in copies for trial in copy.trials}
        for entry in _entries_of(later.host, client):
            if entry.launcher and entry.owner and _id_of(later.host, entry.owner) in _ids(later, scopes):
                self._seen.add((entry.place.path, entry.keys))
                yield planner.gated(self._attempt(later, entry, lifted.get(entry.owner, {})))

    def _attempt(self, planner: Planner, entry: Entry, lifted: Mapping[str, str] = {}) -> Step:
        """A launcher entry's step or problem. It bears the server's own name, whatever the client calls it."""
        assert entry.owner
        return attempt(entry.owner.name, self._target(entry), partial(self._native_step, planner, entry, lifted))

    def _native_step(self, planner: Planner, entry: Entry, lifted: Mapping[str, str]) -> Step:
        """The step that makes one launcher entry native. `lifted` are secrets that this plan has yet to store."""
        host, owner = planner.host, entry.owner
        assert owner
        if entry.server is None:  # A stand-in for a server that is gone.
            return Step(entry.name, "remove", self._target(entry)).plus(drop_entry(planner, entry))
        if not trust.is_trusted(host, entry):
            raise _NeedsTrust(trust.untrusted().message, host.root, entry.name)
        lock = lock_of(host, owner)
        is_locked = entry.server.locked or entry.stands_in
        version = lock.version if lock and is_locked else ""
        if entry.stands_in and (rival := self._project_with_another_server(host, entry)):
            problem = f"it also stands in for another server of that name, in {self._here.show(rival)}"
            raise Error(problem, "Rename one of them with `mcp rename`.")

        # What the launcher supplied goes into the server itself: its secrets, and the locked version.
        holder = stand_ins.owner_for(host, entry.name, entry.server) if entry.stands_in else owner
        secrets = leaving.needed_by(host, holder, entry.server) | dict(lifted)
        server, variables = self._without_the_store(host, entry, secrets)
        keeps: tuple[str, ...] = ()
        if version and (pinned := with_version(server, version)) != server:
            server, keeps = pinned, ("args",)

        if entry.stands_in and _project_file_will_do(host, entry, server):
            step = _dropped_stand_in(planner, entry, variables)
        else:
            step, kept = self._rewritten(planner, entry, server, secrets)
            keeps += kept
        trials = tuple(trial._replace(secrets={**secrets, **variables}) for trial in step.trials)
        step = step._replace(name=owner.name, action="eject", target=self._target(entry), server=None, trials=trials)
        if variables and self._way:
            client = entry.client.title
            step = step.plus(notes=[Note(f"{client} will need {', '.join(variables)} to be set.", client=client)])
        if version:
            text = f"Each ejected entry names {version}, but its runner will fetch that, and choose its dependencies."
            step = step.plus(notes=[Note(text, "widens", leave="run without its lock")])
        return _remembered(planner, entry, step, inline=bool(secrets) and self._writes_out_in(entry), keeps=keeps)

    def _writes_out_in(self, entry: Entry) -> bool:
        return self._way == "inline" or (self._way == "both" and not may_be_committed(entry.place))

    def _project_with_another_server(self, host: Host, stand_in: Entry) -> Path | None:
        """The folders of one repository share a stand-in, and a native entry could be only one folder's server."""
        client = stand_in.client
        for other in self._projects:
            if other.root != host.root and stand_in.place in client.places(other):
                theirs = client.find(other, stand_in.scope, stand_in.name)
                if theirs and theirs.server and theirs.server != stand_in.server:
                    return other.root
        return None

    def _without_the_store(self, host: Host, entry: Entry, secrets: Mapping[str, str]) -> tuple[Server, dict[str, str]]:
        """The server as it can run without the secret store, and the variables that must then be set for it."""
        assert entry.server
        if not secrets:
            return entry.server, {}
        if not self._writes_out_in(entry):
            return self._with_variables(host, entry, secrets)
        if may_be_committed(entry.place):
            file = self._here.show(entry.place.path)
            problem = f"{file} may be committed, so {', '.join(secrets)} cannot be written there"
            raise Error(problem, "With `--secrets both` or `--secrets export`, it refers to a variable.")
        return leaving.written_out(entry.server, secrets), {}

    def _with_variables(self, host: Host, entry: Entry, secrets: Mapping[str, str]) -> tuple[Server, dict[str, str]]:
        """The server with a variable for each secret, and those variables."""
        assert entry.server
        if encoded := leaving.needing_encoding(entry.server, secrets):
            raise Error(f"{', '.join(encoded)} has to be encoded in its URL", "Use `mcp eject --secrets inline`.")

        # A secret is exported under another name where two servers have different values for one variable.
        exported_as = {each.variable: each.name for each in self._exports if each.owner == entry.owner}
        variables = {}
        for name, secret in secrets.items():
            is_set_already = host.env.get(name) == secret
            if name not in exported_as and not is_set_already:
                raise _NeedsSecret("it needs a stored secret", _WAYS)
            variables[exported_as.get(name, name)] = secret
        if entry.scope == "project" and variables.keys() != secrets.keys():  # The team would lack the new name.
            problem = f"another server has another value for {', '.join(secrets)}"
            raise Error(problem, "Rename the variable with `mcp edit`.")
        return leaving.with_names(entry.server, exported_as), variables

    def _rewritten(
        self, planner: Planner, entry: Entry, server: Server, secrets: Mapping[str, str]
    ) -> tuple[Step, tuple[str, ...]]:
        """The step that writes the native entry, and the parts in which that has to differ from the server."""
        host, client, place = planner.host, entry.client, entry.place
        assert entry.owner
        writes_secrets = bool(secrets) and self._writes_out_in(entry)
        copy = Copy(
            host,
            entry.owner,
            client,
            place,
            entry.name,
            found=entry,
            server=server._replace(launcher=None, locked=False),
            secrets=secrets if writes_secrets else {},
            native_only=True,
            inline=writes_secrets,
        )
        try:
            translation = copy.translation
        except Error as error:
            raise Error(error.message, _advice(copy, secrets)) from None
        if lost := [part for part in translation.lost if part != TOOL_FILTER]:
            problem = f"without the launcher, {client.title} would miss {in_words(*lost)}"
            raise Error(problem, _advice(copy, secrets))

        notes = [_WRITTEN_OUT] if writes_secrets else []
        keeps: tuple[str, ...] = ()
        if translation.lost and exact_names.would_do(copy):
            tools = self._tools_of(host, entry, secrets)
            if tools is None:
                notes.append(Note(f"{client.title} can hide them by name, once the server has listed them.", "widens"))
            else:
                copy, note = exact_names.in_place_of_patterns(copy, tools)
                notes.append(note)
                keeps = (TOOL_FILTER,)

        step = put_entry(planner, copy, copy.translation._replace(lost=[]))
        if copy.translation.lost and not any(note.kind == "widens" for note in step.notes):
            step = step.plus(notes=widening(client.title, ["its hidden tools would be offered"]))
        return step.plus(notes=notes), keeps

    def _tools_of(self, host: Host, entry: Entry, secrets: Mapping[str, str]) -> Sequence[str] | None:
        """The entry is started as it is now, since the user has yet to agree to one that runs without its lock."""
        assert entry.server
        if self._list_tools is None or not entry.server.enabled:
            return None
        mark = trust.fingerprint(host, "", entry.server, entry.owner)
        if mark not in self._tools:
            self._tools[mark] = self._list_tools(host, entry, secrets)
        return self._tools[mark]


def _entries_of(host: Host, client: Client) -> list[Entry]:
    """A client's own entries, with those in the user's other profiles, into which they may have been copied."""
    entries = [entry for entry in client.entries(host) if entry.client is not CANONICAL]
    return entries + profile_entries(host, client)


def _starts_the_launcher(host: Host, entry: Entry) -> bool:
    """Whether an entry does. A stand-in that belongs to another folder of the repository has its turn there."""
    if entry.stands_in and entry.server is None:
        return not written.serves_another_folder(host, entry.client, entry.place, entry.name)
    return entry.launcher


def _taken_back(planner: Planner, gateway: Entry, scopes: list[Scope]) -> list[Step]:
    """The step that removes a gateway entry, and then one for each copy in its place. Raises unless all can be done."""
    assert gateway.server
    options = {(literal(word) or "").partition("=")[0] for word in gateway.server.args}
    if options & {"--tools", "--exclude"} or gateway.server.policy.restricts:
        raise Error("this gateway entry limits its tools", "Put those limits on the servers, with `mcp edit`.")
    steps = take_back(planner, gateway.client, gateway.place, scopes)
    if not steps:
        hint = f"Remove it, and run `mcp sync --to {gateway.client.id}` for copies of its servers."
        raise Error("this gateway entry was not written by `mcp sync --gateway`", hint)
    for step in map(planner.gated, steps):
        if step.problem:
            problem = f"{step.name} cannot have an entry of its own: {step.problem.message}"
            if isinstance(step.problem, trust.Untrusted):
                raise _NeedsTrust(problem, planner.host.root, step.name)
            raise Error(problem, step.problem.hint)
    return steps


def _served_by(planner: Planner, gateway: Entry) -> tuple[Planner, list[Scope]]:
    """The project in which to plan for a gateway entry, and the scopes whose copies it has replaced."""
    assert gateway.server
    if gateway.scope != "user":
        return planner, ["project"]
    project = pinned_project(gateway.server)
    if project is None or not Path(project).is_dir():
        return planner, ["user"]
    there = planner.host.beside(Path(project))
    return planner.at(there), ["user", "project"]


def _ids(planner: Planner, scopes: list[Scope]) -> list[ServerId]:
    return [id for scope in scopes for id in planner.before.ids(scope)]


def _id_of(host: Host, owner: Owner) -> ServerId | None:
    """The id that a server has in this folder. Another project's has none."""
    if owner.realm == "user":
        return ServerId("user", owner.name)
    return ServerId("project", owner.name) if owner.realm == str(host.root) else None


def _project_file_will_do(host: Host, stand_in: Entry, server: Server) -> bool:
    """Whether the client would start this very server from the project's file, with no further question."""
    client = stand_in.client
    if server != stand_in.server or not server.shared or not client.approves(host, stand_in.name):
        return False
    misses = missed_by(host, client.dialect, DIALECT.write(server), server, ())
    return not (misses or windows.gaps(host, client, client.dialect, server))


def _dropped_stand_in(planner: Planner, entry: Entry, variables: Mapping[str, str]) -> Step:
    assert entry.owner
    assert entry.server
    host = planner.host
    trial = Trial(entry.owner, entry.server, host.root, host.env, variables, may_lack_variables=True)
    return Step(entry.name).plus(drop_entry(planner, entry), trials=[trial] if entry.server.enabled else [])


def _remembered(planner: Planner, entry: Entry, step: Step, *, inline: bool, keeps: tuple[str, ...]) -> Step:
    """The step, with the choices that keep a later `sync` from bringing the launcher back."""
    assert entry.owner
    id = _id_of(planner.host, entry.owner)
    if id is None or not reaches(planner, planner.before, id, entry.client):
        return step
    choice = planner.before.choice(id, entry.client) or Choice()
    keeps = tuple(dict.fromkeys([*choice.keeps, *keeps]))
    desired = operations.choose(planner.before, id, entry.client, native_only=True, inline=inline, keeps=keeps)
    step = step.plus(choice_writes(planner, desired, id, entry.client))
    return step.plus(_record_in_place_of(planner, id, entry, step)) if entry.stands_in else step


def _record_in_place_of(planner: Planner, id: ServerId, stand_in: Entry, step: Step) -> list[Write]:
    """A stand-in's record has no parts. The native entry that follows it, if there is one, is a copy like any other."""
    later = planner.at(after_edits(planner.host, step.edits))
    wanted = compare(later, later.before, id, stand_in.client).wanted
    record = written.Record(stand_in.name, wanted, written.container_of(stand_in.place)) if wanted else None
    return records(written.record_edits(planner.host, id, stand_in.client, record))


def _advice(copy: Copy, secrets: Mapping[str, str]) -> str:
    assert copy.found
    assert copy.found.server
    server = copy.found.server  # It has no secret written out, so it can be shown.
    plain = [ref for ref in server.references() if ref.variable not in secrets]
    if unwritable := [ref for ref in unwritable_references(copy) if ref in plain]:
        return advice_on(copy, server, unwritable)
    if secrets and not (copy.inline or may_be_committed(copy.place)):
        return "If the client cannot refer to a variable there, `mcp eject --secrets inline` writes the secret out."
    command = command_for(copy.host, "remove", copy.owner, ["--client", copy.client.id])
    return f"It keeps working for as long as mcplumb is installed. `{command}` takes it out of that client."


def _naming_its_server(step: Step) -> Step:
    if step.problem is None:
        return step
    kind = _NeedsSecret if isinstance(step.problem, _NeedsSecret) else Error
    return step._replace(problem=kind(f"{step.name} needs the launcher: {step.problem.message}", step.problem.hint))
