"""What a client runs a server without, where it starts that from a plain entry and not through the launcher."""

from collections.abc import Iterable, Sequence

from mcplumb_installer.clients.canonical import CANONICAL, DIALECT
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.translation import THE_LOCK, missed_by
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.parts import STORED_SECRET, TOOL_FILTER
from mcplumb_installer.planning import locks
from mcplumb_installer.planning.garbling import garbled_by
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.secrets import store
from mcplumb_installer.server import Server
from mcplumb_installer.state.choices import Choice
from mcplumb_installer.state.desired import ServerId
from mcplumb_installer.tool_policy import Tools
from mcplumb_installer.wording import listed


def misses_in(planner: Planner, id: ServerId, client: Client, own: Entry | None) -> tuple[str, ...]:
    """What a client runs a canonical server without. `own` is its entry in the client's own file, if it has one."""
    host, server = planner.host, planner.before.server(id)
    if server is None:
        return ()
    dialect = client.also_reads.get((CANONICAL.id, id.scope)) if server.shared and server.enabled else None
    if dialect and (own is None or client.prefers_others):
        if client.keeps_off(host, CANONICAL.place(host, id.scope), id.name, server):
            return ()
        wanted = server._replace(locked=locks.starts_locked(planner, planner.before, id))
        return tuple(missed_by(host, dialect, DIALECT.write(server), wanted, only_stored(host, host.owner(*id))))
    if own is None or own.server is None or not own.server.enabled:
        return ()

    misses = []
    if _does_without_the_filter(planner.before.choice(id, client), server, own.server):
        misses.append(TOOL_FILTER)
    if own.launcher:
        return tuple(misses)
    referred = own.server.variables()
    misses += [f"{STORED_SECRET} {name}" for name in only_stored(host, host.owner(*id)) if name in referred]
    if locks.starts_locked(planner, planner.before, id):
        misses.append(THE_LOCK)
    misses += [f"the characters in {name}" for name in garbled_by(host, client, own.server)]
    return tuple(misses)


def _does_without_the_filter(choice: Choice | None, server: Server, own: Server) -> bool:
    """Whether a copy that counts as in step offers a hidden tool."""
    if choice is None or not (choice.native_only or TOOL_FILTER in choice.keeps):
        return False
    offered = server.policy.undenied_in(own.policy)
    if choice.native_only and own.hides_tools:  # It has today's names in place of each pattern.
        offered = [tool for tool in offered if "*" not in tool]
    return bool(offered)


def only_stored(host: Host, owner: Owner) -> list[str]:
    """The variables that are in a server's store and not in the environment, so that only the launcher has them."""
    return [variable for variable in store.items_of(host, owner) if variable not in host.env]


def any_essential(misses: Iterable[str]) -> bool:
    """Whether a stored secret or the locked code is among them. Without those, it is not the server that we tested."""
    return any(part == THE_LOCK or part.startswith(STORED_SECRET) for part in misses)


def advice(host: Host, id: ServerId, server: Server, client: Client, own: Entry | None, misses: Sequence[str]) -> str:
    """The next step for a client that has these misses."""
    if own is None or (client.prefers_others and id.scope == "project"):
        return advice_for_reader(host, client, id.name, server, misses)
    if TOOL_FILTER in misses:  # It has kept its own.
        return _on_spreading_the_filter(host, id, server.policy.denied)
    command = f"`mcp sync {host.shell.quote(id.name)} --launcher --to {client.id}`"
    return f"Run {command}, and commit the result." if own.scope == "project" else f"Run {command}."


def _on_spreading_the_filter(host: Host, id: ServerId, denied: Tools) -> str:
    """An edit reaches a client that has kept its own filter, so this is one that says again what holds already."""
    hidden = [rule for rule in denied.rules if not Tools.named([rule]).beyond(denied)]
    offered = [rule for rule in denied.rules if "*" not in rule and rule not in denied]
    quote = host.shell.quote
    options = [f"--hide {quote(rule)}" for rule in hidden] or [f"--show {quote(tool)}" for tool in offered]
    if not options:
        return ""
    return f"`mcp edit {quote(id.name)} {' '.join(options)}` hides the same tools in every client."


def advice_for_reader(host: Host, client: Client, name: str, server: Server, misses: Sequence[str]) -> str:
    """The next step for a client that misses something in a project's server, as a shared file has it."""
    variables = [part.removeprefix(f"{STORED_SECRET} ") for part in misses if part.startswith(STORED_SECRET)]
    if client.prefers_others:  # An entry of its own would not count.
        if len(variables) == len(misses):
            return f"Set {listed(variables)} where {client.title} runs."
        return f"If that matters, turn the server off in {client.title}."
    if client.overrides_locally and server.launcher is not False:  # It needs no shared file.
        return "Run `mcp setup`."
    command = f"mcp sync --scope project --to {client.id}"
    if server.launcher is False or (variables and not server.launcher):
        command = f"mcp sync {host.shell.quote(name)} --launcher --to {client.id}"
    return f"Run `{command}`, and commit the result."
