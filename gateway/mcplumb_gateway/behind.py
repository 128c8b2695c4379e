"""Checking a client's entries, where a gateway is judged by the servers behind it.

The gateway answers a handshake from its cache, without starting any of them. So its own answer proves little.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from mcplumb_installer import checking
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.table import client_named
from mcplumb_installer.host import Host
from mcplumb_installer.launcher.gateway import is_gateway
from mcplumb_installer.server import Server
from mcplumb_installer.values import literal
from mcplumb_verifier.report import Report


def check_entries(
    host: Host,
    entries: Sequence[Entry],
    *,
    timeout: float | None,
    watcher: checking.Watcher,
    on_report: Callable[[Entry, Report], None],
) -> list[Report]:
    """As `checking.check_entries`, but a gateway fails if a server that it should offer cannot be used."""

    def tell_unless_unfinished(entry: Entry, report: Report) -> None:
        if not _is_answering_gateway(entry, report):
            on_report(entry, report)

    reports = checking.check_entries(host, entries, timeout=timeout, watcher=watcher, on_report=tell_unless_unfinished)
    for index, entry in enumerate(entries):
        if not _is_answering_gateway(entry, reports[index]):
            continue
        assert entry.server
        if problems := _problems_behind(host, entry.server, timeout, watcher):
            detail = f"behind it, {' '.join(problems)}"
            reports[index] = reports[index]._replace(status="failed", cause="behind-gateway", detail=detail)
        on_report(entry, reports[index])
    return reports


def _is_answering_gateway(entry: Entry, report: Report) -> bool:
    return report.status == "ok" and entry.server is not None and is_gateway(entry.server)


def _problems_behind(host: Host, gateway: Server, timeout: float | None, watcher: checking.Watcher) -> list[str]:
    """Start each server as this gateway would."""
    # Here, since most lists have no gateway.
    from mcplumb_gateway.backend import Audience
    from mcplumb_gateway.fleet import Fleet
    from mcplumb_gateway.naming import Narrowing
    from mcplumb_gateway.visit import try_each
    from mcplumb_verifier import signals

    folder = host.cwd.joinpath(*_option(gateway, "--project")).resolve()
    narrowing = Narrowing.from_options(_option(gateway, "--tools"), _option(gateway, "--exclude"))
    clients = _option(gateway, "--client")
    client = client_named(clients[-1]).id if clients else ""
    fleet = Fleet(folder, Audience(trace=watcher.trace, timeout=timeout), narrowing, client)
    fleet.follow_config()
    signals.run(try_each(fleet.backends.values()))
    return fleet.problems


def _option(gateway: Server, flag: str) -> list[str]:
    """Each value that the entry gives for an option of `serve`."""
    words = []
    for argument in gateway.args:
        word = literal(argument) or ""
        if word.startswith("--"):
            words += word.split("=", 1)
        else:
            words.append(word)
    return [operand for word, operand in pairwise(words) if word == flag]
