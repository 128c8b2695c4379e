"""`secret`: the store of servers' secrets."""

from pathlib import Path
from typing import Annotated, Any

from mcplumb_cli.declaring import Argument
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import WRITING, Flags, Json, Name, takes_flags
from mcplumb_cli.views.output import interactive, print_json, say, table
from mcplumb_installer.files.documents import read_stdin
from mcplumb_installer.host import Host, Owner
from mcplumb_installer.secrets import store
from mcplumb_installer.state.history import removed_secrets

Variable = Annotated[str, Argument("VARIABLE", help="The name that its entry refers to.")]


@takes_flags(*WRITING, "no_verify", "timeout", "debug")
def set_secret(
    flags: Flags,
    name: Name,
    variable: Annotated[
        str | None, Argument("[VARIABLE]", help="The name that its entry refers to, if it has several.")
    ] = None,
) -> None:
    """Store a secret for one server, from a hidden prompt or stdin.

    It is stored once the server has answered with it, and then reaches every client that has the server. If the
    old value is written out in the server's entry, a reference takes its place there and in every copy.

    \b
    Examples:
      mcp secret set github
      pass show github | mcp secret set github GITHUB_TOKEN
    """
    from mcplumb_installer.planning.storing import variable_to_set

    workspace = workspace_for(flags)
    if interactive():
        from mcplumb_cli.prompts import ask, consent, twins

        if flags.may_ask and not flags.json:
            twins.offer_to_adopt(workspace, name, flags)
        entries = [entry for entry in workspace.servers(scope=flags.scope) if entry.name == name]
        consent.offer_trust(workspace, entries, flags)
    variable = variable_to_set(workspace.planner(), name, variable, flags.scope)
    if interactive():
        text = ask.secret(f"{variable} for {name}:")
    else:
        text = read_stdin().rstrip("\r\n")
    carry_out(workspace, workspace.set_secret(name, variable, text, scope=flags.scope, **flags.planning), flags)


def list_secrets(json: Json = False) -> None:
    """Show which secrets are stored, and never their values."""
    host = Host()
    rows = [_row(owner, variable, where, removed=False) for owner, variable, where in store.listing(host)]
    for (owner, variable), item in removed_secrets(host).items():
        rows.append(_row(owner, variable, store.where_kept(host, item), removed=True))
    if json:
        print_json({"secrets": rows})
    elif rows:
        table([_cells(row) for row in rows])
    else:
        say("No secrets are stored.")


@takes_flags(*WRITING)
def remove_secret(flags: Flags, name: Name, variable: Variable) -> None:
    """Erase a stored secret for good."""
    workspace = workspace_for(flags)
    carry_out(workspace, workspace.set_secret(name, variable, None, scope=flags.scope, **flags.planning), flags)


@takes_flags("json", "dry_run", "yes")
def carry_secrets(
    flags: Flags,
    folder: Annotated[Path | None, Argument("[FOLDER]", help="Where it was, if mcplumb cannot tell.")] = None,
) -> None:
    """Bring this project's secrets along after its folder has moved."""
    workspace = workspace_for(flags)
    carry_out(workspace, workspace.carry_secrets(folder), flags)


def _row(owner: Owner, variable: str, where: str, *, removed: bool) -> dict[str, Any]:
    return {"server": owner.name, "variable": variable, "scope": owner.realm, "store": where, "removed": removed}


def _cells(row: dict[str, Any]) -> list[str]:
    remark = "removed, kept for undo" if row["removed"] else ""
    return [row["server"], row["variable"], row["scope"], row["store"], remark]
