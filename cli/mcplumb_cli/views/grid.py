"""Showing the overview: a grid of servers by clients, with what there is to say of each server."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from mcplumb_cli.views.output import Span, counted, escaped, printable, result, show
from mcplumb_cli.views.reports import report_json
from mcplumb_cli.views.wrapping import Line, longest_word, wrap
from mcplumb_installer.clients.client import Client
from mcplumb_installer.overview import Cell, Overview, Row
from mcplumb_installer.wording import in_words, listed

_MARKS = {
    "in-step": Span("●", "green"),
    "gateway": Span("◎", "green"),
    "behind": Span("↓", "yellow"),
    "edited": Span("≠", "yellow"),
    "conflict": Span("!", "red"),
    "off": Span("-", "dim"),
    "unmanaged": Span("○"),
    "provided": Span("◆"),
}
_LEGEND = {"in-step": "in step", "gateway": "through the gateway", "unmanaged": "not managed"}
_ABSENT = Span("·", "dim")
_ADVICE = {
    "unmanaged": "`mcp adopt` takes over the servers that are not managed.",
    "behind": "`mcp sync` brings the copies that are behind in step.",
    "edited": "`mcp sync --pull` takes the clients' edits everywhere.",
    "conflict": "`mcp sync --pull --prefer CLIENT` settles a conflict.",
}

_LONGEST_NAME = 24  # A longer one gets a line of its own.
_LEAST_ROOM = 26  # With less than this beside the grid, remarks go beneath their row.
_HANG = 2  # The indent of a remark's later lines.


def show_overview(overview: Overview) -> None:
    """The grid, what its marks mean, and what to do next."""
    rows, clients = overview.rows, overview.clients
    columns = shutil.get_terminal_size().columns
    names = ["SERVER", *(escaped(row.id.name) for row in rows)]
    name_width = min(max(map(len, names)), _LONGEST_NAME) + 2
    widths = [len(client.id) + 2 for client in clients]
    if name_width + sum(widths) <= columns:
        result(Span("SERVER".ljust(name_width) + "  ".join(client.id for client in clients), "bold"))
    else:
        widths = [2] * len(clients)
        _show_stairs(clients, name_width)

    for project, group in groupby(rows, lambda row: row.project):
        if project:
            where = "this project" if project == overview.host.root else overview.host.show(project)
            result(Span(f"In {where}", "dim"))
        for row in group:
            _show_row(row, clients, name_width, widths, columns)

    result()
    _show_legend(rows, columns)
    for line in (*_on_context(overview), *_advice(rows)):
        show(_wrapped(Span(line), columns), is_result=True)


def _show_stairs(clients: Sequence[Client], name_width: int) -> None:
    """Each client's id on a line of its own, above its column."""
    for position, client in enumerate(clients):
        result(" " * name_width, Span("│ " * position, "dim"), Span(client.id, "bold"))
    result(Span("SERVER".ljust(name_width), "bold"), Span("│ " * len(clients), "dim"))


def _show_row(row: Row, clients: Sequence[Client], name_width: int, widths: Sequence[int], columns: int) -> None:
    name = escaped(row.id.name)
    if len(name) > _LONGEST_NAME:
        result(name)
        name = ""
    line = [Span(name.ljust(name_width))]
    for client, width in zip(clients, widths, strict=True):
        cells = [cell for cell in row.cells if cell.client is client]
        mark = _MARKS[_kind_of(cells[0])] if cells else _ABSENT
        line.append(mark._replace(text=mark.text.ljust(width)))

    remarks = list(remarks_on(row))
    indent = name_width + sum(widths) + 1
    if remarks and _fit_in(remarks, columns - indent):
        first, *rest = (each for remark in remarks for each in _wrapped(remark, columns - indent))
        line += [Span(" "), *first]
        beneath: list[Line] = [[Span(" " * indent), *each] for each in rest]
    else:
        beneath = [each for remark in remarks for each in _wrapped(remark, columns, margin=4)]
    show([line, *beneath], is_result=True)


def _fit_in(remarks: Sequence[Span], room: int) -> bool:
    """Whether they can stand beside the grid, with every word whole."""
    longest = max(longest_word(printable(remark.text)) for remark in remarks)
    return room >= max(_LEAST_ROOM - 1, longest + _HANG)


def _wrapped(remark: Span, room: int, margin: int = 0) -> list[Line]:
    """Masked before it is wrapped, which could part a secret from its name."""
    return wrap([Span(" " * margin), Span(printable(remark.text), remark.style)], room, margin + _HANG)


def _kind_of(cell: Cell) -> str:
    return "gateway" if cell.route == "gateway" and cell.state == "in-step" else cell.state


def remarks_on(row: Row) -> Iterator[Span]:
    """All that a row's marks do not say."""
    yield from _on_handshakes(row)
    for name, titles in _titles_by(row.cells, lambda cell: cell.name):
        if name != row.id.name:
            yield Span(f"called {name} in {titles}", "dim")
    for difference, titles in _titles_by(row.cells, _difference):
        yield Span(f"{difference} in {titles}", "yellow")
    yield from _on_misses(row)
    if row.written_out:
        yield _on_written_out_secrets(row)
    for cell in row.cells:
        if cell.origin:
            yield Span(f"from {cell.origin}", "dim")
    if not row.cells:
        yield Span("in no client", "dim")


def _on_misses(row: Row) -> Iterator[Span]:
    """What clients run it without. One that is to do without the launcher is not advised to go back to it."""
    unchosen = [cell for cell in row.cells if cell.misses and not cell.native_only]
    for missed, titles in _titles_by(unchosen, lambda cell: in_words(*cell.misses)):
        yield Span(f"runs without {missed} in {titles}", "yellow")
    for advice in dict.fromkeys(filter(None, map(row.advice, unchosen))):
        yield Span(advice, "dim")

    chosen = [cell for cell in row.cells if cell.native_only]
    for variables, titles in _titles_by(chosen, lambda cell: listed(cell.unset_variables)):
        yield Span(f"needs {variables} to be set for {titles}", "yellow")
    for missed, titles in _titles_by(chosen, lambda cell: in_words(*cell.other_misses)):
        yield Span(f"runs without {missed} in {titles}, as chosen", "dim")


def _on_written_out_secrets(row: Row) -> Span:
    files = row.written_out
    # `env.TOKEN` becomes `TOKEN`, since each client has its own name for the table that holds it.
    keys = list(dict.fromkeys(key.rpartition(".")[2] for keys in files.values() for key in keys))
    verb = "is" if len(keys) == 1 else "are"
    subject = "a secret argument" if keys == ["args"] else _briefly(keys)
    fact = f"{subject} {verb} written out in"
    if row.has_only_private_secrets():
        return Span(f"{fact} {counted(len(files), 'private file')}", "dim")
    return Span(f"{fact} {counted(len(files), 'file')}", "yellow")


def _on_handshakes(row: Row) -> Iterator[Span]:
    report = row.report
    if report and report.status == "ok":
        yield Span(f"ok, {counted(len(report.tools), 'tool')}", "green")
    elif report and report.status == "untrusted":
        yield Span("awaits `mcp trust`", "yellow")
    elif report and report.status != "changed":
        text = f"{report.status}: {report.detail}" if report.detail else report.status
        yield Span(text, "red" if report.status == "failed" else "dim")
    if row.tool_news:
        yield Span(row.tool_news, "yellow")
    for cell in row.cells:
        if cell.report and report and cell.report.status != report.status:
            detail = f": {cell.report.detail}" if cell.report.detail else ""
            yield Span(f"{cell.report.status} in {cell.client.title}{detail}", "yellow")


def _difference(cell: Cell) -> str:
    if cell.entry is None and cell.route != "shared" and cell.state not in ("in-step", "off"):
        return "missing" if cell.state == "behind" else "deleted"
    if not cell.differs:
        return ""
    is_plural = len(cell.differs) > 1 or "args" in cell.differs
    return f"{_briefly(cell.differs)} {'differ' if is_plural else 'differs'}"


def _briefly(parts: Sequence[str]) -> str:
    """Beside the grid there is little room, and a variable's name says what it is."""
    return listed(in_words(part).removeprefix("the ").removeprefix("variable ") for part in parts)


def _titles_by(cells: Sequence[Cell], say_of: Callable[[Cell], str]) -> list[tuple[str, str]]:
    """Each thing that there is to say of these cells, with the clients of which it holds."""
    titles: dict[str, list[str]] = {}
    for cell in cells:
        if text := say_of(cell):
            titles.setdefault(text, []).append(cell.client.title)
    return [(text, ", ".join(clients)) for text, clients in titles.items()]


def _show_legend(rows: Sequence[Row], columns: int) -> None:
    used = {_kind_of(cell) for row in rows for cell in row.cells}
    line: list[Span] = []
    for kind, mark in _MARKS.items():
        if kind not in used:
            continue
        item = [mark, Span(f" {_LEGEND.get(kind, kind)}  ", "dim")]
        if sum(len(span.text) for span in line + item) > columns:
            result(*line)
            line = []
        line += item
    if line:
        result(*line)


def _on_context(overview: Overview) -> Iterator[str]:
    totals = []
    for client, costs in overview.context_costs().items():
        if known := [cost for cost in costs if cost is not None]:
            plus = "+" if None in costs else ""
            totals.append(f"{client.title} {sum(known):,}{plus}")
    if totals:
        yield f"Tokens of context that the tools take: {'; '.join(totals)}."
    if any(total.endswith("+") for total in totals):
        has_connected = any(row.report and row.report.status == "ok" for row in overview.rows)
        advice = "" if has_connected else " `mcp status --connect` asks each server."
        yield f"A + means that some are not counted.{advice}"


def _advice(rows: Sequence[Row]) -> list[str]:
    states = {cell.state for row in rows for cell in row.cells if cell.origin is None and not _has_advice(cell)}
    lines = [advice for state, advice in _ADVICE.items() if state in states]
    if any(row.has_misplaced_secrets() for row in rows):
        lines.append("`mcp adopt` moves the secrets that are written out to the secret store.")
    return lines


def _has_advice(cell: Cell) -> bool:
    """A client that lacks something gets its next step beside its row, since a plain `sync` may not be enough."""
    return cell.state == "behind" and bool(cell.misses) and not cell.native_only


def whereabouts(row: Row) -> str:
    """The clients that have a server, in words."""
    places = []
    for cell in row.cells:
        facts = [f"as {cell.name}"] if cell.name != row.id.name else []
        if _kind_of(cell) != "in-step":
            facts.append(_LEGEND.get(_kind_of(cell), cell.state))
        places.append(f"{cell.client.title} ({', '.join(facts)})" if facts else cell.client.title)
    return ", ".join(places) or "none"


def overview_json(overview: Overview) -> dict[str, Any]:
    """The overview, for --json."""
    context = {
        client.id: {"tokens": sum(filter(None, costs)), "uncounted": costs.count(None)}
        for client, costs in overview.context_costs().items()
    }
    errors = [{"message": error.message, "hint": error.hint} for error in overview.errors]
    return {"servers": [_row_json(row) for row in overview.rows], "context": context, "errors": errors}


def _row_json(row: Row) -> dict[str, Any]:
    return {
        "name": row.id.name,
        "scope": row.id.scope,
        "project": row.project,
        "managed": row.entry is not None,
        "clients": [cell_json(row, cell) for cell in row.cells],
        "writtenOut": [{"file": path, "at": keys} for path, keys in row.written_out.items()],
        "check": row.report and report_json(row.report),
        "toolNews": row.tool_news,
    }


def cell_json(row: Row, cell: Cell) -> dict[str, Any]:
    """One server in one client, for --json."""
    return {
        "client": cell.client.id,
        "name": cell.name,
        "file": cell.file,
        "state": cell.state,
        "route": cell.route,
        "differs": cell.differs,
        "misses": cell.misses,
        "hint": "" if cell.native_only else row.advice(cell),
        "origin": cell.origin and {"kind": cell.origin.kind, "name": cell.origin.name},
        "tokens": row.tokens(cell),
        "check": cell.report and report_json(cell.report),
    }
