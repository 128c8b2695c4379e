"""A change as the user of a terminal takes part in it, and how its outcome is shown."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mcplumb_cli.options import Flags
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import Span, interactive, nobody_to_ask, paragraph, print_json, say, show_error, warn
from mcplumb_cli.views.reports import watching
from mcplumb_installer.consent import User
from mcplumb_installer.errors import Error
from mcplumb_installer.planning.step import Plan, Step, Verdict
from mcplumb_installer.workspace import Incomplete, Outcome, Workspace

if TYPE_CHECKING:
    from mcplumb_installer.checking import Watcher
    from mcplumb_installer.reviews import ToolReview
    from mcplumb_verifier.launch import Remote


class TerminalUser(User):
    """Sees each stage on the screen, and is asked unless the command line has answered already."""

    def __init__(self, flags: Flags) -> None:
        self.flags = flags

    def allows_wider(self, step: Step, reason: str) -> bool:
        if self.flags.yes or not interactive():
            return False
        from mcplumb_cli.prompts import ask
        from mcplumb_installer.planning.gate import question_on

        warn(f"{step.name}: {reason}")
        return ask.confirm(question_on(step), default=False)

    def review(self, plan: Plan) -> None:
        if self.flags.may_ask:
            from mcplumb_installer.planning.gate import held_back

            for wider in held_back(plan):  # `allows_wider` has asked about each.
                wider.decline()
        if plan.needs_consent or self.flags.dry_run:
            plans.show_plan(plan, will_ask=not (self.flags.yes or self.flags.dry_run))
        if plan.needs_consent and _changes_something(plan) and not self.flags.dry_run:
            agree(self.flags)

    def watch(self, title: str) -> "contextlib.AbstractContextManager[Watcher]":
        return watching(self.flags, title)

    def sign_in(self, name: str, remote: "Remote") -> bool:
        if self.flags.yes or not interactive():
            return False
        from mcplumb_cli.prompts import ask
        from mcplumb_cli.prompts.signin import sign_in

        if not ask.confirm(f"{name} asks you to sign in. Do it now?"):
            return False
        try:
            sign_in(name, remote)
        except Error as error:
            show_error(error)
            return False
        return True

    def hear(self, plan: Plan, verdicts: Sequence[Verdict]) -> None:
        plans.show_verdicts(verdicts)

    def review_locks(self, news: Sequence[tuple[str, str]]) -> None:
        for name, line in news:
            paragraph(line, Span(f"{name}: ", "bold"))

    def review_tools(self, reviews: "Sequence[ToolReview]") -> None:
        from mcplumb_cli.prompts.approval import show_in_screenfuls
        from mcplumb_cli.views.toolsets import review_lines

        have_changed = any(review.changes for review in reviews)
        lines = [line for review in reviews for line in review_lines(review)]
        show_in_screenfuls(lines, pause=have_changed and not self.flags.yes)
        if have_changed:
            agree(self.flags, "Accept these tools?")


def workspace_for(flags: Flags) -> Workspace:
    """The workspace of the current folder, with whatever a killed command left half done made whole."""
    workspace = Workspace()
    if not flags.dry_run and (news := workspace.recover()):
        warn(news)
    return workspace


def carry_out(workspace: Workspace, plan: Plan, flags: Flags) -> None:
    """Carry out a plan and say how it went. Exits with status 1 if anything is left out."""
    conclude(apply(workspace, plan, TerminalUser(flags)), flags)


def apply(workspace: Workspace, plan: Plan, user: TerminalUser) -> Outcome:
    """Carry out as much of a plan as can be, and give its outcome. A dry run only shows the plan."""
    flags = user.flags
    if flags.dry_run:
        user.review(plan)
        return Outcome(plan)
    try:
        return workspace.apply(plan, verify=not flags.no_verify, timeout=flags.timeout, user=user)
    except Incomplete as error:
        return error.outcome


def agree(flags: Flags, question: str = "Go ahead?") -> None:
    """Return only if the user agrees."""
    if flags.yes:
        return
    if not interactive():
        raise nobody_to_ask()
    from mcplumb_cli.prompts import ask

    if not ask.confirm(question):
        if flags.json:
            raise Error("Nothing was changed.")
        say("Nothing was changed.")
        raise SystemExit(1)


def conclude(outcome: Outcome, flags: Flags, **more: Any) -> None:
    """Say what was written, or on a dry run what would be. `more` joins the JSON."""
    plan = outcome.plan
    document: dict[str, Any] = {
        "written": bool(plan.ready) and not flags.dry_run,
        "steps": plans.plan_json(plan.steps, outcome.verdicts),
    }
    if flags.dry_run:
        document["diffs"] = plans.show_changes(plan.host, plan.changes(), as_json=flags.json)
    elif plan.ready:
        if not flags.json:
            plans.show_outcome(plan)
        plans.show_where_secrets_went(plan.host, outcome.committed)

    for folder in outcome.saved:
        warn(f"A server had kept data in an installed copy that is no longer needed. It is now in {folder}.")
    plans.show_the_rest(outcome, previewed=flags.dry_run or plan.needs_consent)
    if flags.json:
        print_json(document | more)
    elif plan.complete and not _changes_something(plan):
        say("Nothing to change.")
    if not plan.complete:
        raise SystemExit(1)


def _changes_something(plan: Plan) -> bool:
    """Whether it does more than update our own records."""
    return any(step.action or step.user_files for step in plan.ready)
