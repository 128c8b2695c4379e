"""`tools`, `call` and `serve`: using the servers' tools, from a terminal or through one gateway."""

import json
import re
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from mcplumb_cli.options import CONNECTING, Flags, Name, Names, client_option, takes_flags
from mcplumb_cli.output import Span, counted, escaped, paragraph, print_json, result, say, show_error
from mcplumb_cli.reports import watching
from mcplumb_installer.clients.client import Entry
from mcplumb_installer.documents import read_stream
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.selection import select
from mcplumb_verifier.errors import Failure
from mcplumb_verifier.protocol import dig

if TYPE_CHECKING:
    from mcplumb_gateway.toolbox import Tool

_CONTROLS = r"(?![\t\n]|\r\n)[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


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
    from mcplumb_gateway.visit import masked, survey

    host = Host()
    entries = [entry for entry in select(host, names or (), scope=flags.scope) if names or _in_use(entry)]
    with watching(flags, f"Asking {counted(len(entries), 'server')}") as watcher:
        toolbox, problems = survey(host, entries, flags.timeout, watcher)
    found = toolbox.search(search, limit or 10) if search else list(toolbox.tools.values())[:limit]
    found = [
        t._replace(original=masked(t.original, t.backend), definition=masked(t.definition, t.backend)) for t in found
    ]
    if flags.json:
        failures = [{"name": name, "detail": error.message, "hint": error.hint} for name, error in problems.items()]
        print_json({"tools": list(map(_tool_json, found)), "problems": failures})
    else:
        for tool in found:
            _show_tool(tool)
        if not found and not problems:
            say("No tool matches." if search else "There are no tools here. `mcp install` finds a server.")
    for error in problems.values():
        _show_failure(error)
    raise Exit(bool(problems))


@takes_flags(*CONNECTING)
def call(
    flags: Flags,
    name: Name,
    tool: Annotated[str, Argument(metavar="TOOL", help="The tool's name.")],
    words: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE... | JSON]", help="Its arguments. - reads JSON from stdin.")
    ] = None,
) -> None:
    """Call a tool and print its result.

    Values get the types that the tool's schema asks for; repeat a key to make a list. Exits with status 1 if the tool
    reports an error.

    \b
    Examples:
      mcp call filesystem read_text_file path=README.md head=5
      mcp call time get_current_time '{"timezone": "Asia/Tokyo"}'
    """
    from mcplumb_gateway import visit

    host = Host()
    (entry,) = select(host, [name], scope=flags.scope)
    given = [read_stream(sys.stdin.buffer, "stdin").removeprefix("\ufeff")] if words == ["-"] else words or []
    try:
        with watching(flags, f"Calling {tool}") as watcher:
            outcome = visit.call(host, entry, tool, given, flags.timeout, watcher)
    except Failure as failure:
        _show_failure(failure)
        raise Exit(1) from None
    failed = outcome.get("isError") is True
    if flags.json:
        print_json(outcome)
    else:
        _show_outcome(outcome, failed=failed)
    raise Exit(failed)


def serve(
    only: Annotated[
        list[str] | None, Option("--tools", metavar="PATTERN", help="Only these servers or tools; * matches any text.")
    ] = None,
    exclude: Annotated[list[str] | None, Option("--exclude", metavar="PATTERN", help="Leave these out.")] = None,
    manage: Annotated[bool, Option("--manage", help="Add tools that find, test and install servers.")] = False,
    client: Annotated[str | None, client_option("--client", "Leave out servers limited to other clients.")] = None,
    project: Annotated[
        Path | None,
        Option("--project", metavar="FOLDER", exists=True, file_okay=False, help="Serve as if started there."),
    ] = None,
) -> None:
    """Be one MCP server, on stdio, in front of all of yours.

    A model finds tools by searching and calls them from scripts, so that they need not all fill its context.
    `mcp sync --gateway --to CLIENT` sets a client up to start it.

    \b
    Examples:
      mcp serve --exclude playwright --exclude '*web_search*'
      mcp serve --tools 'mcp__github__get_*'
    """
    from mcplumb_gateway import server
    from mcplumb_gateway.naming import Narrowing
    from mcplumb_installer.clients.table import client_named

    narrowing = Narrowing(_patterns(only), _patterns(exclude))
    if sys.stdin.isatty():
        say("Waiting for an MCP client on stdin. `mcp sync --gateway --to CLIENT` sets one up; Ctrl-D ends this.")
    server.serve(project or Path.cwd(), narrowing, client=client_named(client).id if client else "", manage=manage)


def _patterns(options: list[str] | None) -> list[str]:
    return [pattern.strip() for option in options or () for pattern in option.split(",")]


def _in_use(entry: Entry) -> bool:
    from mcplumb_installer.gateway import is_gateway

    return entry.server is None or (entry.server.enabled and not is_gateway(entry.server))


def _tool_json(tool: "Tool") -> dict[str, Any]:
    ours = {"name": tool.original, "server": tool.backend.name, "gatewayName": tool.name, "exposure": tool.exposure}
    return tool.definition | ours


def _show_tool(tool: "Tool") -> None:
    from mcplumb_gateway.arguments import signature

    result(Span(f"{tool.backend.name} ", "dim"), Span(tool.original, "bold"), f" {signature(tool.definition)}")
    if summary := textwrap.shorten(tool.description.strip().partition("\n\n")[0], 200, placeholder=" ..."):
        paragraph(summary, "  ", is_result=True)


def _show_failure(error: Error) -> None:
    show_error(error)
    for line in error.stderr if isinstance(error, Failure) else ():
        paragraph(line, Span("       | ", "dim"), style="dim")


def _show_outcome(outcome: dict[str, Any], *, failed: bool) -> None:
    blocks = outcome["content"] if isinstance(outcome.get("content"), list) else []
    texts = list(map(_text_of, blocks))
    if not texts and "structuredContent" in outcome:
        texts = [json.dumps(outcome["structuredContent"], indent=2, ensure_ascii=False)]
    for text in texts:
        # Lines and tabs stay, so that a file's text can be piped on.
        safe = re.sub(_CONTROLS, lambda control: escaped(control[0]), text)
        stream = sys.stderr if failed else sys.stdout
        stream.buffer.write(safe.removesuffix("\n").encode(stream.encoding, "backslashreplace") + b"\n")


def _text_of(block: object) -> str:
    for text in (dig(block, "text"), dig(block, "resource", "text")):
        if isinstance(text, str):
            return text
    facts = dig(block, "type"), dig(block, "mimeType"), dig(block, "uri") or dig(block, "resource", "uri")
    return f"[{' '.join(str(fact) for fact in facts if fact)}; --json has all of it]"
