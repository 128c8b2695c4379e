"""Asking, once, which clients are to get new servers."""

from collections.abc import Sequence

from mcplumb_cli.options import Flags
from mcplumb_cli.views.output import paragraph
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.table import CLIENTS
from mcplumb_installer.planning.adding import lacks_default_clients
from mcplumb_installer.state.choices import remember_default_clients
from mcplumb_installer.workspace import Workspace


def ask_for_default_clients(workspace: Workspace, named: Sequence[Client], flags: Flags) -> None:
    """Ask which clients are to get new servers, unless the command line or an earlier answer says so."""
    if named or flags.json or not flags.may_ask:
        return
    planner = workspace.planner()
    host = planner.host
    if not lacks_default_clients(planner, host.scope(flags.scope)):
        return
    if not any(client.installed(host) for client in CLIENTS.values()):
        return
    from mcplumb_cli.prompts.guide import pick_clients

    paragraph("New servers will go to the clients that you pick now. --client overrules that for one server.")
    remember_default_clients(host, pick_clients(host, ticked=None))
