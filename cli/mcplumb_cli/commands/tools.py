"""`tools`: what the servers offer."""

import textwrap
from typing import TYPE_CHECKING, Annotated, Any

from mcplumb_cli.declaring import Option
from mcplumb_cli.options import CONNECTING, Flags, Names, takes_flags
from mcplumb_cli.views.output import Span, counted, paragraph, print_json, result, say
from mcplumb_cli.views.reports import show_failure, watching
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.host import Host
from mcplumb_installer.secrets.masks import Verbatim, mask
from mcplumb_installer.selection import select

if TYPE_CHECKING:
    from mcplumb_gateway.toolbox import Tool


@takes_flags(*CONNECTING)
def tools(
    flags: Flags,
    names: Names = None,
    search: Annotated[str, Option("--search", metavar="QUERY", help="Only the best matches for these words.")] = "",
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="How many to show: by default all, or 10 matches.")
    ] = None,
) -> None:
    """Show the servers' tools and their parameters.

    \b
    Examples:
      mcp tools filesystem
      mcp tools --search "create an issue"
    """
    from mcplumb_gateway.visit import gather_tools

    host = Host()
    entries = select(host, names or (), scope=flags.scope)
    if not names:
        entries = [entry for entry in entries if _in_use(entry)]
    with watching(flags, f"Asking {counted(len(entries), 'server')}") as watcher:
        toolbox, problems = gather_tools(host, entries, flags.timeout, watcher)
    if search:
        found = toolbox.search(search, limit or 10)
    else:
        found = list(toolbox.tools.values())[:limit]
    found = [_masked(tool) for tool in found]
    if flags.json:
        failures = [
            {"name": name, "detail": mask(error.message), "hint": mask(error.hint)} for name, error in problems.items()
        ]
        print_json({"tools": list(map(_tool_json, found)), "problems": failures}, verbatim=True)
    else:
        for tool in found:
            _show_tool(tool)
        if not found and not problems:
            say("No tool matches." if search else "There are no tools here. `mcp install` finds a server.")
    for error in problems.values():
        show_failure(error)
    raise SystemExit(bool(problems))


def _in_use(entry: Entry) -> bool:
    """Whether to ask a server that was not named. A broken entry counts, so that it is reported."""
    from mcplumb_installer.launcher.gateway import is_gateway

    return entry.server is None or (entry.server.enabled and not is_gateway(entry.server))


def _masked(tool: "Tool") -> "Tool":
    from mcplumb_gateway.visit import masked

    return tool._replace(original=masked(tool.original, tool.backend), definition=masked(tool.definition, tool.backend))


def _tool_json(tool: "Tool") -> dict[str, Any]:
    ours = {"name": tool.original, "server": tool.backend.name, "gatewayName": tool.name, "exposure": tool.exposure}
    return tool.definition | ours


def _show_tool(tool: "Tool") -> None:
    from mcplumb_gateway.arguments import signature

    parameters = Verbatim(f" {signature(tool.definition)}")
    result(Span(f"{tool.backend.name} ", "dim"), Span(tool.original, "bold"), parameters, indent=4)
    first_paragraph = tool.description.strip().partition("\n\n")[0]
    if summary := textwrap.shorten(first_paragraph, 200, placeholder=" ..."):
        paragraph(Verbatim(summary), "  ", is_result=True)
