"""`lock` and `unlock`."""

from typing import Annotated

from mcplumb_cli.commands.manage import Servers
from mcplumb_cli.declaring import Option
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import WRITING, Flags, Names, takes_flags
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views.output import print_json, result, show_error
from mcplumb_installer.host import Host
from mcplumb_installer.planning.locking import disagreements, scope_to_check


@takes_flags(*WRITING, "no_verify", "timeout", "debug")
def lock(
    flags: Flags,
    names: Names = None,
    check: Annotated[bool, Option("--check", help="Only compare the lock with the config.")] = False,
) -> None:
    """Fix servers' code and tools for everyone, in mcp.lock.

    A locked server starts from an installed copy, without npx or uvx and without the network. What is locked already
    stays as it is: `mcp update` moves it.

    \b
    Examples:
      mcp lock
      mcp lock github --scope user
      mcp lock --check                 exits with status 1 if they disagree
    """
    if check:
        _check(names or [], flags)
    else:
        workspace = workspace_for(flags)
        offer_trust(workspace, workspace.servers(*names or (), scope=flags.scope), flags)
        carry_out(workspace, workspace.lock(*names or (), scope=flags.scope, **flags.planning), flags)


@takes_flags(*WRITING, "no_verify", "timeout")
def unlock(flags: Flags, names: Servers) -> None:
    """Take servers out of the lock, so that they start as their entries say."""
    workspace = workspace_for(flags)
    carry_out(workspace, workspace.unlock(*names, scope=flags.scope, **flags.planning), flags)


def _check(names: list[str], flags: Flags) -> None:
    host = Host()
    scope = flags.scope or scope_to_check(host, names)
    found = disagreements(host, names, scope)
    if flags.json:
        rows = [
            {"name": each.name, "scope": each.scope, "detail": each.problem.message, "hint": each.problem.hint}
            for each in found
        ]
        print_json({"disagreements": rows})
    elif found:
        for each in found:
            show_error(each.problem, each.name)
    else:
        result(f"The {scope}'s lock agrees with the config.")
    raise SystemExit(bool(found))
