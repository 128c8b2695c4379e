"""The user's part in a change. A terminal, the gateway and a program each play it in their own way."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mcplumb_installer.planning.step import Plan, Step, Verdict

if TYPE_CHECKING:
    from mcplumb_installer.checking import Watcher
    from mcplumb_installer.reviews import ToolReview
    from mcplumb_verifier.launch import Remote


class User:
    """Someone who agrees to all that a plan says and need be told nothing, as a program that has read the plan does.

    `Workspace.apply` calls these methods in this order. One that raises ends the change with nothing written.
    """

    def allows_wider(self, step: Step, reason: str) -> bool:
        """Let a step through that would lift a restriction. Having read the plan is no agreement to that."""
        return False

    def review(self, plan: Plan) -> None:
        """See the plan, before anything is started."""

    def watch(self, title: str) -> "contextlib.AbstractContextManager[Watcher]":
        """Follow the handshakes while they run."""
        from mcplumb_installer.checking import UNWATCHED

        return contextlib.nullcontext(UNWATCHED)

    def sign_in(self, name: str, remote: "Remote") -> bool:
        """Sign in to a server that has asked for it, and say whether that was done."""
        return False

    def hear(self, plan: Plan, verdicts: Sequence[Verdict]) -> None:
        """Learn what the servers said. The steps whose server failed now have a problem."""

    def review_locks(self, news: Sequence[tuple[str, str]]) -> None:
        """See what is about to be locked, as servers' names with a line about each."""

    def review_tools(self, reviews: "Sequence[ToolReview]") -> None:
        """See how new versions change their tools."""
