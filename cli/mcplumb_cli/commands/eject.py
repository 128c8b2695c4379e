"""`eject`: leave with everything working."""

import contextlib
import sys
from collections.abc import Sequence
from typing import Annotated, Any

from mcplumb_cli.declaring import Option
from mcplumb_cli.flow import TerminalUser, apply, conclude, workspace_for
from mcplumb_cli.options import Flags, takes_flags
from mcplumb_cli.prompts.consent import offer_trust
from mcplumb_cli.views.output import interactive, paragraph, say
from mcplumb_cli.views.remains import remains_json, show_remains
from mcplumb_installer.planning.ejecting import Way, held_by_secrets, held_by_trust, variables_to_print
from mcplumb_installer.planning.remains import find_remains
from mcplumb_installer.planning.step import Step
from mcplumb_installer.secrets.masks import Verbatim
from mcplumb_installer.selection import awaiting_trust
from mcplumb_installer.wording import listed
from mcplumb_installer.workspace import Workspace


class _Leaver(TerminalUser):
    """Is asked once about a server, however many clients have it."""

    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        self._answers: dict[tuple[str, str], bool] = {}

    def allows_wider(self, step: Step, reason: str) -> bool:
        if (step.name, reason) not in self._answers:
            self._answers[step.name, reason] = super().allows_wider(step, reason)
        return self._answers[step.name, reason]


@takes_flags("json", "dry_run", "yes", "no_verify", "allow_wider", "timeout", "debug")
def eject(
    flags: Flags,
    secrets: Annotated[
        Way | None,
        Option(
            "--secrets",
            help="Write stored secrets into private files, print them as variables to set, or do each where it fits.",
        ),
    ] = None,
) -> None:
    """Make every client work without mcplumb.

    In your own files and in all projects, each launcher and gateway entry becomes native, once that has answered. Any
    that cannot is named and stays as it is, and the exit status is then 1. It ends by saying what is left.

    \b
    Examples:
      mcp eject
      mcp eject --dry-run --secrets both
      (umask 077; mcp eject --secrets both --yes > ~/.mcp-secrets)
    """
    workspace = workspace_for(flags)
    if interactive() and not (flags.yes or flags.json):
        secrets = _clear_the_way(workspace, secrets, flags)
    user = _Leaver(flags)
    verify = not (flags.no_verify or flags.dry_run)
    plan = workspace.eject(secrets, verify=verify, timeout=flags.timeout, user=user, **flags.planning)
    outcome = apply(workspace, plan, user)
    if flags.dry_run:
        conclude(outcome, flags)
        return

    host = workspace.host
    remains = find_remains(host)
    prints_secrets = secrets in ("export", "both")
    variables = variables_to_print(host, secrets, remains)
    if flags.json:
        more: dict[str, Any] = {"left": remains_json(remains)}
        if prints_secrets:
            more["variables"] = {name: Verbatim(text) for name, text in variables.items()}
        conclude(outcome, flags, **more)
        return

    # Only the variables go to stdout, and unescaped, so that it can be saved and read by a shell.
    for name, text in variables.items():
        print(host.shell.setting(name, text), flush=True)
    with contextlib.redirect_stdout(sys.stderr if prints_secrets else sys.stdout):
        try:
            conclude(outcome, flags)
        finally:
            show_remains(outcome, remains)


def _clear_the_way(workspace: Workspace, secrets: Way | None, flags: Flags) -> Way | None:
    """Ask for what a plan would lack: approvals, and then a way for the secrets, which is returned."""
    draft = workspace.eject(secrets, verify=False, **flags.planning)
    if flags.may_ask and (unapproved := held_by_trust(draft)):
        for root, names in unapproved.items():
            if root != workspace.host.root:
                say(f"In {workspace.host.show(root)}:")
            project = Workspace(root)
            entries, _ = awaiting_trust(project.host)
            offer_trust(project, [entry for entry in entries if entry.name in names], flags)
        draft = workspace.eject(secrets, verify=False, **flags.planning)
    held_back = held_by_secrets(draft)
    return _ask_for_a_way(held_back) if held_back else secrets


def _ask_for_a_way(names: Sequence[str]) -> Way:
    from mcplumb_cli.prompts import ask

    paragraph(f"The secrets of {listed(names)} are in mcplumb's store, which no client can read.")
    ways: list[tuple[str, Way]] = [
        ("Into private files, and print those that shared files need as variables", "both"),
        ("Print them all, as variables for me to set", "export"),
    ]
    return ask.choose("Where are they to go?", ways)
