"""The tool definitions that the user approved. They are instructions to a model, and a server can change them at will.

Each server has a file on this machine with the definitions of its last few launches, so that `undo` brings back the
approval along with the entry.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import read_document
from mcplumb_installer.files.drafts import replace_file
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.server import Server

Definitions = Sequence[dict[str, Any]]

LAUNCHES_KEPT = 5
CHARACTERS_PER_TOKEN = 4

_SENT_TO_A_MODEL = ("name", "description", "inputSchema")


class Rewording(NamedTuple):
    """One part of a tool's definition that differs. None stands for a part that is not there."""

    tool: str
    part: str  # Such as `description` or `inputSchema.properties.path.type`.
    before: str | None
    after: str | None


class ToolChanges(NamedTuple):
    """How a server's tools differ from those that were approved."""

    added: list[dict[str, Any]]
    removed: list[str]
    reworded: list[Rewording]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.reworded)


def approve(host: Host, owner: Owner, server: Server, definitions: Definitions | None) -> None:
    """Approve the tools of a server as it is now launched.

    With None, as for a server that waits for a sign-in, no other launch's definitions are held against it.
    """
    launches, launch = _read(host, owner), _launch(server)
    earlier = launches.pop(launch, None)
    launches[launch] = earlier if definitions is None else list(definitions)
    newest = list(launches.items())[-LAUNCHES_KEPT:]
    replace_file(_path(host, owner), json.dumps(dict(newest)))


def approval_edits(host: Host, owner: Owner, server: Server, definitions: Definitions | None) -> list[Edit]:
    """As `approve`, for a commit. They are undone only if no later handshake has changed the file."""
    try:
        document = read_document(_path(host, owner))
    except Error:
        return []
    launch, launches = _launch(server), document.data
    if definitions is None and (launch in launches or not launches):
        return []
    # As one text, since a server's own JSON may be nested deeper than a config file may.
    edits = edit(document, (launch,), json.dumps(definitions), stays=True)
    others = [other for other in launches if other != launch]
    for oldest in others[: -(LAUNCHES_KEPT - 1)]:
        edits += edit(document, (oldest,), None, stays=True)
    return edits


def approved(host: Host, owner: Owner, server: Server) -> Definitions | None:
    """A server's approved tools, if any are. An entry that was edited by hand has those of its last approved launch."""
    launches = _read(host, owner)
    if not launches:
        return None
    latest = next(reversed(launches.values()))
    found = launches.get(_launch(server), latest)
    if isinstance(found, str):  # As `approval_edits` stores them.
        found = json.loads(found)
    if found is None:
        return None
    return [tool for tool in found if not server.hides(tool["name"])]


def review(host: Host, owner: Owner, server: Server, definitions: Definitions, *, accept: bool = False) -> ToolChanges:
    """What has changed since approval. The first definitions that we see of a server are its approved ones."""
    before = approved(host, owner, server)
    if before is None or accept:
        approve(host, owner, server, definitions)
    return compare(definitions if before is None else before, definitions)


def compare(before: Definitions, after: Definitions) -> ToolChanges:
    """How one list of tools differs from another."""
    from mcplumb_installer.locking.offers import parts_of  # A change with no handshake need not wait for it.

    old, new = _by_name(before), _by_name(after)
    added = [tool for key, tool in new.items() if key not in old]
    removed = [tool["name"] for key, tool in old.items() if key not in new]
    reworded = []
    for key, tool in new.items():
        if key not in old:
            continue
        was, now = dict(parts_of(old[key])), dict(parts_of(tool))
        for part in was | now:
            if was.get(part) != now.get(part):
                reworded.append(Rewording(tool["name"], part, was.get(part), now.get(part)))
    return ToolChanges(added, removed, reworded)


def token_cost(definitions: Definitions) -> int:
    """A rough count, to two figures, of the tokens that declaring these tools takes from a model's context."""
    declared = ({key: tool[key] for key in _SENT_TO_A_MODEL if key in tool} for tool in definitions)
    texts = (json.dumps(tool, ensure_ascii=False, separators=(",", ":")) for tool in declared)
    characters = sum(len(text.encode(errors="replace")) for text in texts)
    return int(float(f"{characters / CHARACTERS_PER_TOKEN:.2g}"))


def _by_name(definitions: Definitions) -> dict[tuple[str, int], dict[str, Any]]:
    """The tools by their name and a count, since a second tool of one name must not hide behind the first."""
    seen: dict[str, int] = {}
    tools = {}
    for tool in definitions:
        seen[tool["name"]] = seen.get(tool["name"], 0) + 1
        tools[tool["name"], seen[tool["name"]]] = tool
    return tools


def _launch(server: Server) -> str:
    # A stored format, so it does not follow the table of fields.
    local = (server.command, *server.args, *server.env.values(), server.env_file, server.cwd)
    remote = (server.url, *server.headers.values(), server.client_id, server.client_secret)
    return _digest([canonical_text(text) for text in (*local, *remote)])


def folder(host: Host) -> Path:
    """The folder that has a file of approved tools for each server."""
    return host.state_folder / "tools"


def _path(host: Host, owner: Owner) -> Path:
    return folder(host) / f"{_digest(owner)}.json"


def _digest(facts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _read(host: Host, owner: Owner) -> dict[str, Any]:
    try:
        return dict(json.loads(_path(host, owner).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}
