"""The install wizard. It only gathers answers: what it then does, `mcp install` does too."""

from collections.abc import Sequence
from typing import Literal

from typer import Exit

from mcplumb_cli import flow
from mcplumb_cli.options import Flags
from mcplumb_cli.prompts import ask, guide
from mcplumb_cli.prompts.listings import ask_settings
from mcplumb_cli.prompts.picking import pick_listing
from mcplumb_cli.views import plans
from mcplumb_cli.views.output import Span, say, show_error
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.planning.step import Verdict
from mcplumb_registry.installing import plan_install
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.listing import Answers, Listing
from mcplumb_registry.one_liner import one_liner


def install_from(hits: Sequence[Hit], scope: Literal["project", "user"] | None) -> None:
    """Go on from a search that has been made."""
    Wizard(Flags(scope=scope)).run(hits)


class Wizard:
    def __init__(self, flags: Flags, name: str | None = None, clients: Sequence[Client] = ()) -> None:
        """What is given here is not asked."""
        self.flags = flags
        self.given_name = name
        self.given_clients = clients

    def run(self, hits: Sequence[Hit] = ()) -> None:
        self._choose_server(hits)
        self._choose_place()
        while not self._attempt():
            self._mend()
        command = one_liner(self.id, self.listing, self.answers, scope=self.scope, name=self.name, clients=self.clients)
        say()
        say("The same in one line:")
        say(Span(f"  {command}", "bold"))

    def _choose_server(self, hits: Sequence[Hit] = ()) -> None:
        self.id, self.listing = pick_listing(hits)
        self.answers: Answers = _first_answers(self.listing)

    def _choose_place(self) -> None:
        host = Host()
        self.scope = host.scope(self.flags.scope or _ask_scope(host))
        self.clients = self.given_clients or guide.pick_clients(host, tick_found=True)
        self.name, self.replace = self.given_name or self.listing.name, self.flags.force
        while not self.replace and CANONICAL.find(host, self.scope, self.name):
            self.replace = ask.confirm(f"There is a server called {self.name}. Replace it?", default=False)
            self.name = self.name if self.replace else ask.text("A name for this one:", default=self.name)

    def _attempt(self) -> bool:
        """Whether it went through. If not, the cause has been shown and nothing is written."""
        flags = self.flags._replace(force=self.replace)
        planner = flow.planner_for(flags)
        try:
            plan = plan_install(
                planner, self.listing, self.answers, scope=self.scope, name=self.name, clients=self.clients
            )
        except Error as error:
            show_error(error)
            return False
        say()
        plans.show_plan(planner.host, plan)
        plans.show_problems(plan.steps)
        verdicts: list[Verdict] = []
        if plan.ready and not flags.dry_run:
            flow.agree(flags)
            plan, verdicts = flow.shake_hands(planner.host, plan, flags)
        if any(step.problem for step in plan.steps):
            return False
        flow.conclude(planner.host, plan, verdicts, flags, previewed=True)
        return True

    def _mend(self) -> None:
        options = [(f"Change {setting.key}", setting.key) for setting in self.listing.settings]
        again, place, other, stop = "Try again", "Change the scope or clients", "Pick another server", "Stop"
        choice = ask.choose("Nothing was written. What now?", options + [(o, o) for o in (again, place, other, stop)])
        if choice == stop:
            raise Exit(1)
        if choice == other:
            self._choose_server()
        if choice in (place, other):
            self.given_name, self.given_clients = None, ()
            self._choose_place()
        self.answers = ask_settings([s for s in self.listing.settings if s.key == choice], self.answers)


def _first_answers(listing: Listing) -> Answers:
    answers = ask_settings([setting for setting in listing.settings if setting.required], {})
    optional = [(setting.key, setting) for setting in listing.settings if not setting.required]
    return ask_settings(ask.tick("Any optional settings?", optional), answers) if optional else answers


def _ask_scope(host: Host) -> Scope:
    if "project" not in host.scopes:
        return "user"
    options: list[tuple[str, Scope]] = [(f"This project ({host.root.name})", "project"), ("All your projects", "user")]
    return ask.choose("Where?", options, default=host.scope(None))
