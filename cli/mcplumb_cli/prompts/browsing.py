"""`status --interactive`: pick a server from the grid, and do something with it."""

import contextlib
from collections.abc import Callable, Sequence

from mcplumb_cli.flow import carry_out
from mcplumb_cli.options import Flags
from mcplumb_cli.prompts import ask, twins
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.prompts.signin import sign_in
from mcplumb_cli.views.grid import show_overview
from mcplumb_cli.views.output import say, show_error
from mcplumb_cli.views.reports import show_causes, show_fact, show_status, watching
from mcplumb_installer import checking
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.errors import Error
from mcplumb_installer.overview import Row
from mcplumb_installer.planning.editing import Patch
from mcplumb_installer.workspace import Workspace
from mcplumb_verifier.report import Report

Action = Callable[[Workspace, Row, Flags], None]


def browse_servers(names: Sequence[str], flags: Flags, *, all_projects: bool) -> None:
    """Offer the servers until the user has had enough. The grid is shown again whenever it has changed."""
    shown = None
    while True:
        seen = Workspace().status(*names, all_projects=all_projects)
        if not seen.rows:
            say("No client has a server here. `mcp install` finds one.")
            return
        states = [(row.id, [(cell.client, cell.state) for cell in row.cells]) for row in seen.rows]
        if states != shown:
            show_overview(seen)
            shown = states
        try:
            options: list[tuple[str, Row | None]] = [(_label(row), row) for row in seen.rows]
            row = ask.choose("Which server?", [*options, ("Quit", None)], default=seen.rows[0])
        except ask.Back:
            return
        if row is None:
            return
        try:
            with contextlib.suppress(ask.Back, SystemExit):  # A change that is declined or left out has said so.
                _act_on(row, flags)
        except Error as error:
            show_error(error)


def _label(row: Row) -> str:
    if origins := [cell.origin for cell in row.cells if cell.origin]:
        where = str(origins[0])
    elif row.project:
        where = row.project.name
    else:
        where = "user"
    return f"{row.id.name}  ({where})"


def _act_on(row: Row, flags: Flags) -> None:
    entry = _entry_of(row)
    if entry is None:
        say(f"{row.id.name} is not mcplumb's to start or change. It is in {row.host.show(row.cells[0].file)}.")
        return
    actions: list[tuple[str, Action]] = [("Test it", _test)]
    if row.entry and row.entry.server:
        if row.entry.server.remote:
            actions.append(("Sign in", _sign_in))
        if row.cells:
            actions.append(("Turn it on or off by client", _switch))
        actions.append(("Hide or show tools", _hide_tools))
    elif row.entry is None and not any(cell.origin for cell in row.cells):
        actions.append(("Adopt it, in order to change it here", _adopt))
    action = ask.choose(f"What about {row.id.name}?", actions)
    workspace = Workspace(row.host.cwd)
    offer_trust(workspace, [entry], flags)
    action(workspace, row, flags)


def _entry_of(row: Row) -> Entry | None:
    own = (cell.entry for cell in row.cells if cell.entry and cell.entry.server)
    return row.entry or next(own, None)


def _shake_hands(workspace: Workspace, row: Row, flags: Flags) -> Report:
    entry = _entry_of(row)
    assert entry
    with watching(flags, f"Shaking hands with {row.id.name}") as watcher:
        (report,) = checking.check_entries(workspace.host, [entry], timeout=flags.timeout, watcher=watcher)
    show_status(row.id.name, report)
    show_causes(report)
    return report


def _test(workspace: Workspace, row: Row, flags: Flags) -> None:
    if tools := _shake_hands(workspace, row, flags).tools:
        show_fact("tools", ", ".join(tools))


def _sign_in(workspace: Workspace, row: Row, flags: Flags) -> None:
    assert row.entry
    sign_in(row.id.name, checking.remote_of(workspace.host, row.entry))
    _test(workspace, row, flags)


def _switch(workspace: Workspace, row: Row, flags: Flags) -> None:
    name, scope = row.id.name, row.id.scope
    clients = list(dict.fromkeys(cell.client for cell in row.cells))
    before = [cell.client for cell in row.cells if cell.state != "off"]
    after = ask.tick(f"Where is {name} to be on?", [(client.title, client) for client in clients], before)
    assert row.entry
    if after and row.entry.server and not row.entry.server.enabled:
        # It is off everywhere. The other clients go off first, so that it is never on in them.
        if others := [client for client in clients if client not in after]:
            carry_out(workspace, workspace.disable(name, scope=scope, clients=others), flags)
        carry_out(workspace, workspace.enable(name, scope=scope), flags)
    if off := [client for client in before if client not in after]:
        carry_out(workspace, workspace.disable(name, scope=scope, clients=off), flags)
    if on := [client for client in after if client not in before]:
        carry_out(workspace, workspace.enable(name, scope=scope, clients=on), flags)


def _hide_tools(workspace: Workspace, row: Row, flags: Flags) -> None:
    assert row.entry
    assert row.entry.server
    server = row.entry.server
    # A project's entry is approved with its filter, so only a user's can be started without it.
    if row.id.scope == "user":
        row = Row(row.host, row.id, row.entry._replace(server=server.with_modes(None, {})))
    offered = _shake_hands(workspace, row, flags).tools
    if not offered:
        return
    hidden = [name for name, is_denied in server.policy.denied.rules.items() if is_denied and "*" not in name]
    tools = list(dict.fromkeys([*offered, *hidden]))
    before = [tool for tool in tools if not server.hides(tool)]
    after = ask.tick("Which tools are clients to get?", [(tool, tool) for tool in tools], before)
    hide = [tool for tool in before if tool not in after]
    show = [tool for tool in after if tool not in before]
    patch = Patch(hide=hide, show=show)
    if patch.hide or patch.show:
        carry_out(workspace, workspace.edit(row.id.name, patch, scope=row.id.scope), flags)


def _adopt(workspace: Workspace, row: Row, flags: Flags) -> None:
    groups, _ = workspace.unmanaged([row.id.name])
    twins.adopt(workspace, groups, flags)
