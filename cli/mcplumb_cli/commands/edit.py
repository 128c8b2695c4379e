"""`edit`, `rename` and `move`: everyday changes to a server."""

from typing import Annotated, Literal

from mcplumb_cli.declaring import Argument, Option
from mcplumb_cli.flow import carry_out, workspace_for
from mcplumb_cli.options import SECRECY, Flags, Name, pairs, takes_flags
from mcplumb_installer.planning.editing import Patch, Revise
from mcplumb_installer.sources.typed import header_pair

_CHANGING = ("json", "dry_run", "yes", "no_verify", "force", "allow_wider", "timeout", "debug")


@takes_flags("scope", *_CHANGING, *SECRECY)
def edit(
    flags: Flags,
    name: Name,
    command: Annotated[list[str] | None, Argument("[-- COMMAND...]", help="What starts it now.")] = None,
    env: Annotated[list[str] | None, Option("--env", "-e", metavar="KEY=VALUE", help="Set a variable.")] = None,
    header: Annotated[list[str] | None, Option("--header", "-H", metavar="KEY=VALUE", help="Set a header.")] = None,
    unset: Annotated[list[str] | None, Option(metavar="KEY", help="Drop a variable or a header.")] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="Where it answers now.")] = None,
    cwd: Annotated[str | None, Option(metavar="FOLDER", help="Where it starts.")] = None,
    hide: Annotated[list[str] | None, Option(metavar="PATTERN", help="Hide these tools from every client.")] = None,
    show: Annotated[list[str] | None, Option(metavar="PATTERN", help="Offer these hidden tools again.")] = None,
) -> None:
    """Change a server in every client, once it has answered.

    Whatever you do not mention stays as it is. With no change given, the entry opens in your editor.

    \b
    Examples:
      mcp edit db --env MODE=read-only
      mcp edit db --hide 'delete_*'
      mcp edit time -- uvx mcp-server-time --local-timezone UTC
    """
    workspace = workspace_for(flags)
    revise: Revise = Patch(
        env=dict(pairs("--env", env)),
        headers=dict(map(header_pair, header or ())),
        unset=unset or (),
        url=url,
        cwd=cwd,
        command=command or (),
        hide=hide or (),
        show=show or (),
    )
    if revise == Patch() and not (flags.secret or flags.plain):
        from mcplumb_cli.prompts.editor import in_editor

        revise = in_editor
    carry_out(workspace, workspace.edit(name, revise, scope=flags.scope, **flags.planning), flags)


@takes_flags("scope", *_CHANGING)
def rename(flags: Flags, name: Name, new: Annotated[str, Argument("NEW", help="Its new name.")]) -> None:
    """Rename a server in every client.

    Its secrets, its sign-in and the clients' rules about its tools follow it.
    """
    workspace = workspace_for(flags)
    carry_out(workspace, workspace.rename(name, new, scope=flags.scope, **flags.planning), flags)


@takes_flags(*_CHANGING)
def move(
    flags: Flags,
    name: Name,
    scope: Annotated[Literal["project", "user"], Option("--scope", "-s", help="Where it goes.")],
) -> None:
    """Move a server between this project and your user scope.

    It stays in the clients that have it, and also goes to those that get every server of its new scope. Its secrets
    and its sign-in follow it.

    \b
    Examples:
      mcp move github --scope user
    """
    workspace = workspace_for(flags)
    carry_out(workspace, workspace.move(name, scope, **flags.planning), flags)
