"""The questions of `adopt`."""

import shutil
from collections.abc import Sequence

from mcplumb_cli.flow import carry_out
from mcplumb_cli.options import Flags
from mcplumb_cli.prompts import ask
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views.hits import wrapped
from mcplumb_cli.views.output import paragraph
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error
from mcplumb_installer.parts import parts_of
from mcplumb_installer.planning.adopting import Dispute, entries_read
from mcplumb_installer.planning.describing import describe_part
from mcplumb_installer.planning.twins import Twins
from mcplumb_installer.wording import in_words, listed
from mcplumb_installer.workspace import Workspace

_MARGINS = 6  # For the pointer, the tick and the last column.
_LEAST_ROOM = 10


def pick(groups: Sequence[Twins]) -> list[Twins]:
    """Ask which servers to adopt. Every one starts out ticked."""
    width = max(len(twins.id.name) for twins in groups)
    options = [(_row(twins, width), twins) for twins in groups]
    if chosen := ask.tick("Which servers should mcplumb manage?", options, groups):
        return chosen
    raise Error("No server was chosen.")


def settle(dispute: Dispute) -> Client | None:
    """Whose version of a part all clients are to have. Unless the user picks one, each keeps its own."""
    alike: dict[str, list[Client]] = {}
    for client, server in dispute.versions.items():
        alike.setdefault(repr(parts_of(server).get(dispute.part)), []).append(client)
    options: list[tuple[str, Client | None]] = [("Leave each client as it is", None)]
    for clients in alike.values():
        titles = ", ".join("the canonical config" if client is CANONICAL else client.title for client in clients)
        options.append((f"As in {titles}  {describe_part(dispute.versions[clients[0]], dispute.part)}", clients[0]))
    return ask.choose(f"{dispute.name} differs in {in_words(dispute.part)}. Which is right?", options)


def adopt(workspace: Workspace, groups: Sequence[Twins], flags: Flags) -> None:
    """Adopt these servers on the way to something else, with every question that takes."""
    offer_trust(workspace, entries_read(workspace.planner(), groups), flags)
    carry_out(workspace, workspace.adopt(groups, settle=settle, **flags.planning), flags)


def offer_to_adopt(workspace: Workspace, name: str, flags: Flags) -> None:
    """Offer to adopt a server that is about to get a new secret, which its unmanaged entries would go without."""
    groups, _ = workspace.unmanaged()
    namesakes = [twins for twins in groups if twins.entries and twins.id.name == name]
    in_scope = [twins for twins in namesakes if flags.scope in (None, twins.id.scope)]
    if not in_scope:
        return
    twins = in_scope[-1]  # The project's comes last, and wins.
    entries = listed(f"{entry.name} in {entry.client.title}" for entry in twins.entries)
    paragraph(f"The new secret will not reach {entries} unless you adopt it first.")
    if ask.confirm("Adopt it now?"):
        adopt(workspace, [twins], flags._replace(no_verify=True))  # The old secret may have been revoked.


def _row(twins: Twins, name_width: int) -> str:
    lead = f"{twins.id.name:<{name_width}}  {twins.id.scope:<7}  "
    room = shutil.get_terminal_size().columns - _MARGINS - len(lead)
    return lead + "".join(wrapped(_holders(twins), max(room, _LEAST_ROOM), 1))


def _holders(twins: Twins) -> str:
    if not twins.entries:
        return "has a secret written out"
    names = {entry.client.id: entry.name for entry in twins.entries}
    return ", ".join(client if name == twins.id.name else f"{client} (as {name})" for client, name in names.items())
