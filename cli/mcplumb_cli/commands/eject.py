"""`eject`: leave with everything working."""

import contextlib
import sys
from typing import Annotated, Literal

from typer import Option

from mcplumb_cli.flow import TerminalUser, apply, conclude, workspace_for
from mcplumb_cli.options import Flags, takes_flags
from mcplumb_cli.views.output import paragraph
from mcplumb_installer.secrets import leaving
from mcplumb_installer.secrets.masks import Verbatim


@takes_flags("json", "dry_run", "yes", "no_verify", "allow_wider", "timeout", "debug")
def eject(
    flags: Flags,
    secrets: Annotated[
        Literal["inline", "export"] | None,
        Option("--secrets", help="Write stored secrets into private files, or print them as variables to set."),
    ] = None,
) -> None:
    """Make every client work without mcplumb.

    In all projects, each launcher and gateway entry becomes native, once that has answered. Any that cannot is named
    and stays as it is, and the exit status is then 1.

    \b
    Examples:
      mcp eject --dry-run
      mcp eject --secrets inline
      (umask 077; mcp eject --secrets export > ~/.mcp-secrets)
    """
    workspace = workspace_for(flags)
    outcome = apply(workspace, workspace.eject(secrets, **flags.planning), TerminalUser(flags))
    if secrets != "export" or flags.dry_run:
        conclude(outcome, flags)
    else:
        variables = {each.name: each.secret for each in leaving.exports(workspace.host)}
        if flags.json:
            conclude(outcome, flags, variables={name: Verbatim(text) for name, text in variables.items()})
            return
        # Only the variables go to stdout, and unescaped, so that it can be saved and read by a shell.
        for name, text in variables.items():
            print(workspace.host.shell.setting(name, text), flush=True)
        with contextlib.redirect_stdout(sys.stderr):
            conclude(outcome, flags)
    if not (flags.dry_run or flags.json):
        paragraph("No client needs mcplumb now. Its own files and stored secrets stay until you delete them.")
