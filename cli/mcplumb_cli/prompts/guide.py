"""The questions that guide `import` and `migrate`.

Those commands load this module on every run, so the prompts, which are slow to import, load only when one is asked.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from mcplumb_cli.views.output import counted, interactive
from mcplumb_installer.clients.client import Client, Entry
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.state.actual import find_clients
from mcplumb_installer.values import Ref


def pick_source(host: Host) -> Client:
    """Ask which client to take servers from."""
    from mcplumb_cli.prompts import ask

    counts = {client: sum(len(file.servers) for file in files) for client, _, files in find_clients(host)}
    options = [(f"{client.title} ({counted(count, 'server')})", client) for client, count in counts.items() if count]
    if not options:
        raise Error("No client here has any servers.", "`mcp clients` shows where mcplumb looked.")
    return ask.choose("Take servers from which client?", options)


def pick_entries(entries: Sequence[Entry]) -> list[Entry]:
    """Ask which of a client's servers to take."""
    from mcplumb_cli.prompts import ask

    options = [(f"{entry.name} ({entry.scope})", entry) for entry in entries]
    if chosen := ask.tick("Which servers?", options, entries):
        return chosen
    raise Error("No server was chosen.")


def pick_clients(host: Host, *, ticked: Collection[Client] | None = (), but: Collection[Client] = ()) -> list[Client]:
    """Ask for some clients. With `ticked` None, those that are found here start out ticked.

    The clients that are not found here share one row, which opens a second list.
    """
    from mcplumb_cli.prompts import ask

    offered = [client for client in CLIENTS.values() if client not in but]
    found = [client for client in offered if client.installed(host)]
    ticked = found if ticked is None else ticked
    options: list[tuple[str, Client | None]] = [(f"{client.title}  (found here)", client) for client in found]
    options += [(client.title, client) for client in offered if client in ticked and client not in found]
    others = [client for client in offered if client not in found and client not in ticked]
    if others:
        options.append((f"others  ({counted(len(others), 'client')} not found here)", None))

    while True:
        chosen = ask.tick("For which clients?", options, ticked)
        ticked = [client for client in chosen if client]
        if None not in chosen:
            return ticked
        with suppress(ask.Back):
            return ticked + ask.tick("Which others?", [(client.title, client) for client in others])


def pick_targets(host: Host, source: Client) -> list[Client]:
    """Ask which clients the servers are to go to."""
    if interactive() and (targets := pick_clients(host, but=[source])):
        return targets
    raise UsageError("Where should the servers go?", "Pass --to CLIENT.")


def ask_input(name: str, ref: Ref) -> str:
    """Ask for a value that the server's client would have prompted for."""
    from mcplumb_cli.prompts import ask

    needed = ref.question.get("description") or ref.name
    question = f"{name} needs {needed} (empty leaves it to ${ref.variable}):"
    is_undeclared = not ref.question  # Then it may well be a secret.
    if is_undeclared or ref.question.get("password"):
        return ask.secret(question)
    return ask.text(question)
