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
from mcplumb_installer.state.actual import survey
from mcplumb_installer.values import Ref


def pick_source(host: Host) -> Client:
    from mcplumb_cli.prompts import ask

    counts = {client: sum(len(file.servers) for file in files) for client, _, files in survey(host)}
    options = [(f"{client.title} ({counted(count, 'server')})", client) for client, count in counts.items() if count]
    if not options:
        raise Error("No client here has any servers.", "`mcp clients` shows where mcplumb looked.")
    return ask.choose("Take servers from which client?", options)


def pick_entries(entries: Sequence[Entry]) -> list[Entry]:
    from mcplumb_cli.prompts import ask

    if chosen := ask.tick("Which servers?", [(f"{e.name} ({e.scope})", e) for e in entries], entries):
        return chosen
    raise Error("No server was chosen.")


def pick_clients(host: Host, *, ticked: Collection[Client] | None = (), but: Collection[Client] = ()) -> list[Client]:
    """With `ticked` None, those that are found here start out ticked. The others share one row until it is ticked."""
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
    if interactive() and (targets := pick_clients(host, but=[source])):
        return targets
    raise UsageError("Where should the servers go?", "Pass --to CLIENT.")


def ask_input(name: str, ref: Ref) -> str:
    from mcplumb_cli.prompts import ask

    question = f"{name} needs {ref.question.get('description') or ref.name} (empty leaves it to ${ref.variable}):"
    return ask.secret(question) if ref.question.get("password", not ref.question) else ask.text(question)
