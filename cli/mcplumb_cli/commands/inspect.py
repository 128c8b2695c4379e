"""`list`, `test` and `get`: which servers there are, and whether they answer."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from mcplumb_cli.declaring import Option
from mcplumb_cli.options import CONNECTING, Flags, Name, Names, client_option, takes_flags
from mcplumb_cli.views.output import Span, counted, escaped, paragraph, print_json, result
from mcplumb_cli.views.reports import report_json, show_causes, show_fact, show_server, show_status, status_of, watching
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.clients.table import clients_named
from mcplumb_installer.host import Host
from mcplumb_installer.selection import select_in
from mcplumb_installer.state.recipients import recipients
from mcplumb_installer.state.unstarted import unstarted
from mcplumb_verifier.report import Report

_OWN_FILES = "Look at this client's own files."
OwnFile = Annotated[list[str] | None, client_option("--client", _OWN_FILES)]


@takes_flags(*CONNECTING)
def list_servers(
    flags: Flags,
    no_connect: Annotated[bool, Option("--no-connect", help="Only read the files.")] = False,
    client: OwnFile = None,
) -> None:
    """Show every server, and whether it answers.

    Exits with status 1 if an enabled server is not connected, or if a locked one's tools have changed.

    \b
    Examples:
      mcp list
      mcp list --client codex --no-connect
    """
    host = Host()
    entries = _selected(host, [], flags, client)
    width = max((len(escaped(entry.name)) for entry in entries), default=0)

    def show(entry: Entry, report: Report) -> None:
        name = Span(escaped(entry.name).ljust(width), "bold")
        tools = f"  {counted(len(report.tools), 'tool')}" if report.status == "ok" else ""
        whose = f"  {entry.client.id:<14}" if len(client or ()) > 1 else ""
        clients = ", ".join(each.id for each in recipients(host, entry))
        where = Span(f"  in {clients}" if clients else "", "dim")
        result(name, whose, f"  {entry.scope:<7}  {_transport(entry, report):<5}  ", status_of(report), tools, where)
        if report.status != "untrusted":  # A fresh clone's servers all are, so that is explained once.
            show_causes(_with_tool_news(host, entry, report), is_result=True)

    def more_json(entry: Entry, report: Report) -> dict[str, Any]:
        clients = [each.id for each in recipients(host, entry)]
        return {"warnings": _with_tool_news(host, entry, report).warnings, "clients": clients}

    reports = _check(host, entries, flags, show, connect=not no_connect, more_json=more_json)
    if not flags.json and any(report.status == "untrusted" for report in reports):
        result("Untrusted: you have not approved the entry, or it has changed since. Review it with `mcp trust`.")
    unwell = ("failed",) if no_connect else ("failed", "needs-login", "untrusted", "changed")
    raise SystemExit(any(report.status in unwell for report in reports))


@takes_flags(*CONNECTING)
def test(
    flags: Flags,
    names: Names = None,
    client: OwnFile = None,
    accept: Annotated[bool, Option("--accept", help="Approve the tools as they are now.")] = False,
) -> None:
    """Shake hands with servers, and show their tools.

    Says what the tools cost in context, and whether they have changed since you approved them.

    \b
    Examples:
      mcp test github
      mcp test github --client codex --debug
    """
    from mcplumb_cli.views.toolsets import ToolReport

    host = Host()
    review = ToolReport(host, accept=accept)

    def show(entry: Entry, report: Report) -> None:
        show_status(entry.name, report, is_result=True)
        if report.tools:
            show_fact("tools", ", ".join(report.tools), is_result=True)
        review.show(entry, report)
        if report.status == "changed":  # The review has just said it, in full.
            report = report._replace(detail="", hint="")
        show_causes(report, is_result=True)

    reports = _check(host, _selected(host, names or [], flags, client), flags, show, more_json=review.json)
    well: tuple[str, ...] = ("ok",) if names else ("ok", "disabled", "unchecked")
    if accept:
        well += ("changed",)
    raise SystemExit(any(report.status not in well for report in reports))


@takes_flags("scope", "json")
def get(flags: Flags, name: Name, client: Annotated[str | None, client_option("--client", _OWN_FILES)] = None) -> None:
    """Show one server's entry, with its secrets masked, and the clients that have it."""
    from mcplumb_cli.views.grid import cell_json, whereabouts
    from mcplumb_installer.overview import row_of
    from mcplumb_installer.planning.describing import masked_entry

    host = Host()
    (entry,) = _selected(host, [name], flags, [client] if client else [])
    report = unstarted(host, entry)
    row = None if client else row_of(host, entry)
    if flags.json:
        clients = [cell_json(row, cell) for cell in row.cells] if row else []
        print_json(_json(entry, report) | {"entry": masked_entry(entry), "clients": clients})
        return
    result(Span(entry.name, "bold"), f" ({entry.scope} scope): ", status_of(report))
    show_fact("file", host.show(entry.place.path), is_result=True)
    if entry.server:
        show_server(entry.server, is_result=True)
    if row:
        show_fact("clients", whereabouts(row), is_result=True)
    show_causes(report, is_result=True)


def _with_tool_news(host: Host, entry: Entry, report: Report) -> Report:
    if report.status != "ok":
        return report
    from mcplumb_installer.checking import tool_news

    news = tool_news(host, entry, report)
    return report._replace(warnings=(*report.warnings, news)) if news else report


def _selected(host: Host, names: Sequence[str], flags: Flags, clients: list[str] | None) -> list[Entry]:
    return select_in(host, clients_named(clients or ()), names, flags.scope)


def _check(
    host: Host,
    entries: Sequence[Entry],
    flags: Flags,
    show: Callable[[Entry, Report], None],
    *,
    connect: bool = True,
    more_json: Callable[[Entry, Report], dict[str, Any]],
) -> list[Report]:
    """Report on each entry: through `show` as its answer comes in, or with --json in one document at the end."""

    def show_text(entry: Entry, report: Report) -> None:
        if not flags.json:
            show(entry, report)

    if connect and entries:
        from mcplumb_gateway.behind import check_entries

        with watching(flags, f"Checking {counted(len(entries), 'server')}") as watcher:
            reports = check_entries(host, entries, timeout=flags.timeout, watcher=watcher, on_report=show_text)
    else:
        reports = [unstarted(host, entry) for entry in entries]
        for entry, report in zip(entries, reports, strict=True):
            show_text(entry, report)
    if flags.json:
        checked = zip(entries, reports, strict=True)
        print_json({"servers": [_json(entry, report) | more_json(entry, report) for entry, report in checked]})
    elif not entries:
        paragraph(_on_having_none(host))
    return reports


def _on_having_none(host: Host) -> str:
    from mcplumb_installer.state.actual import client_entries

    entries = list(client_entries(host))
    if not entries:
        return "mcplumb manages no server here yet. `mcp install` finds one."
    titles = ", ".join(dict.fromkeys(entry.client.title for entry in entries))
    found = counted(len({entry.name for entry in entries}), "server")
    advice = "`mcp status` shows them, and `mcp adopt` takes them over."
    return f"mcplumb manages no server here yet, but your clients have {found} ({titles}). {advice}"


def _transport(entry: Entry, report: Report) -> str:
    """The one that answered, or else the one that would be tried first."""
    if report.transport:
        return report.transport
    if entry.server is None:
        return ""
    return "http" if entry.server.transport == "auto" else entry.server.transport


def _json(entry: Entry, report: Report) -> dict[str, Any]:
    place = {"name": entry.name, "scope": entry.scope, "transport": _transport(entry, report), "file": entry.place.path}
    return place | {"client": entry.client.id} | report_json(report)
