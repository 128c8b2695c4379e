"""Hide tools by their names, in a client that takes no patterns and is to do without the launcher."""

from collections.abc import Sequence

from mcplumb_installer.clients.client import Client
from mcplumb_installer.planning.routes import Copy
from mcplumb_installer.planning.step import Note
from mcplumb_installer.tool_policy import Tools
from mcplumb_installer.wording import listed


def would_do(copy: Copy) -> bool:
    """Whether the client could hide the server's tools by itself, if no pattern were involved."""
    assert copy.server
    is_allow_list = copy.server.policy.denied.by_name([]).rest
    sample = Tools.all_but(["any_tool"]) if is_allow_list else Tools.named(["any_tool"])
    return not _hiding(copy, sample).translation.lost


def in_place_of_patterns(copy: Copy, tools: Sequence[str]) -> tuple[Copy, Note]:
    """The copy that names whichever of these tools its patterns cover, and what the user should know of that."""
    assert copy.server
    denied = copy.server.policy.denied
    by_name = denied.by_name(tools)
    return _hiding(copy, by_name), _on_later_tools(copy.client, denied, by_name)


def _hiding(copy: Copy, denied: Tools) -> Copy:
    """The copy with these tools hidden, in place of those that its server hides."""
    assert copy.server
    policy = copy.server.policy._replace(denied=denied)
    return copy._replace(server=copy.server._replace(policy=policy))


def _on_later_tools(client: Client, denied: Tools, by_name: Tools) -> Note:
    """What changes for the tools that a server gains later, once today's names stand in for its patterns."""
    names = listed(by_name.rules) or "no tool"
    verb = "offer only" if by_name.rest else "hide"
    text = f"{client.title} takes no patterns, so it will {verb} {names}, going by the tools that the server has now."
    patterns = denied.beyond(by_name)
    if not patterns:
        return Note(text)
    way = f"a later tool that matches {' or '.join(patterns)} would not be hidden"
    return Note(f"{text} There, {way}.", "widens", leave=f"do more in {client.title} ({way})")
