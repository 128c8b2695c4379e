"""`adopt`: taking over the servers that clients have."""

from typing import Annotated

from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import SECRECY, Flags, Names, client_option, takes_flags
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views.output import interactive, print_json, say
from mcplumb_installer.clients.table import client_or_canonical, clients_named
from mcplumb_installer.planning.adopting import entries_read, preferring


@takes_flags("json", "dry_run", "yes", "no_verify", "force", "allow_wider", "timeout", "debug", *SECRECY)
def adopt(
    flags: Flags,
    names: Names = None,
    sources: Annotated[list[str] | None, client_option("--from", "Only this client's servers.")] = None,
    prefer: Annotated[str | None, client_option("--prefer", "Whose version wins where twins differ.")] = None,
) -> None:
    """Take over the servers that your clients already have.

    Each stays in the clients that have it, under the name that each knows. Entries that are the same server are
    merged, and their secrets go to the secret store, as do those that are written out in the canonical files. One
    `mcp undo` takes it all back.

    \b
    Examples:
      mcp adopt
      mcp adopt --from cursor --from codex --prefer cursor --yes
    """
    workspace = workspace_for(flags)
    clients = clients_named(sources or ())
    groups, errors = workspace.unmanaged(names or (), clients=clients)
    settle = preferring(client_or_canonical(prefer)) if prefer else preferring(None, otherwise=_way_to_be_asked(flags))
    if groups and interactive() and not (flags.yes or flags.json):
        from mcplumb_cli.prompts import twins

        if not names:
            groups = twins.pick(groups)
        offer_trust(workspace, entries_read(workspace.planner(), groups), flags)
        if not prefer:
            settle = twins.settle
    if groups or errors:
        carry_out(workspace, workspace.adopt(groups, settle=settle, errors=errors, **flags.planning), flags)
    elif flags.json:
        print_json({"written": False, "steps": []})
    else:
        say("There is nothing to adopt. `mcp status` shows what your clients have.")


def _way_to_be_asked(flags: Flags) -> str:
    silencing = " and ".join(flag for flag, is_given in (("--yes", flags.yes), ("--json", flags.json)) if is_given)
    if interactive():
        return f"leave out {silencing} to be asked"
    if silencing:
        return f"run this in a terminal without {silencing}"
    return "run this in a terminal"
