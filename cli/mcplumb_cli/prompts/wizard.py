"""The install wizard: a row of questions that the user can walk along in both directions, and then the usual flow."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from mcplumb_cli import flow
from mcplumb_cli.options import Flags
from mcplumb_cli.prompts import ask, guide
from mcplumb_cli.prompts.listings import ask_settings
from mcplumb_cli.prompts.picking import Picker
from mcplumb_cli.views import plans
from mcplumb_cli.views.hits import wrapped
from mcplumb_cli.views.output import Span, say, show_error, unwrapped
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.locking.lockfile import lock_path
from mcplumb_installer.locking.request import why_tools_alone
from mcplumb_installer.planning.planner import Planner
from mcplumb_installer.planning.step import Plan, Verdict
from mcplumb_registry.listing.hit import Hit
from mcplumb_registry.listing.listing import Answers
from mcplumb_registry.listing.setting import Setting
from mcplumb_registry.offers import ListedOffer, Offer
from mcplumb_registry.one_liner import one_liner

_AGAIN = "Try again"
_PLACE = "Change the scope or clients"
_OTHER = "Pick another server"
_STOP = "Stop"


class _PickAnother(Exception):
    """Leads from the last question to the first."""


def install_from(hits: Sequence[Hit], scope: Literal["project", "user"] | None) -> None:
    """Go on from a search that has been made."""
    Wizard(Flags(scope=scope)).run(hits)


class _NeedsMending(Exception):
    """Stops an attempt before anything is written. `remedy` is the menu's entry to suggest."""

    def __init__(self, remedy: str) -> None:
        self.remedy = remedy


class _WizardUser(flow.TerminalUser):
    """Would rather change an answer than have part of a plan written."""

    def review(self, plan: Plan) -> None:
        if any(step.problem for step in plan.steps):
            plans.show_problems(plan.steps)
            raise _NeedsMending(_AGAIN)
        super().review(plan)

    def hear(self, plan: Plan, verdicts: Sequence[Verdict]) -> None:
        super().hear(plan, verdicts)
        if any(step.problem for step in plan.steps):
            # The canonical entry is tried first. If only a client's copy fails, the settings are not the cause.
            failed = [verdict.trial for verdict in verdicts if verdict.report.status == "failed"]
            raise _NeedsMending(_PLACE if failed and all(trial.copy_in for trial in failed) else _AGAIN)
        if not self.flags.yes and not all(map(_is_wanted, verdicts)):
            raise _NeedsMending(_OTHER)


class Wizard:
    """One walk through the questions. Each step returns whether it asked anything, so that Esc can pass it over."""

    picker: Picker
    offer: Offer

    def __init__(self, flags: Flags, name: str | None = None, clients: Sequence[Client] = ()) -> None:
        """What is given here is not asked."""
        self.flags = flags
        self.given_name = name
        self.given_clients = clients
        self.host = Host()
        self.scope = self.host.scope(flags.scope)
        self.clients: Sequence[Client] | None = None  # Until they have been chosen.
        self.name = name
        self.replace = flags.force
        self.lock = flags.lock

        self.chosen: Offer | None = None  # The offer that the following are about.
        self.answers: Answers = {}
        self.needed: list[Setting] = []
        self.optional: list[Setting] = []  # Those of the other settings that the user has ticked.

    def run(self, hits: Sequence[Hit] = ()) -> None:
        """Ask, install, and show the command that does the same. `hits` are those of a search already made."""
        self.picker = Picker(self.host, hits)
        while True:
            with suppress(_PickAnother):
                ask.in_turn(self._steps)
                break
        self._show_one_liner()

    def _steps(self) -> list[ask.Step]:
        return [
            *self.picker.steps(),
            self._take_offer,
            *(partial(self._ask_setting, setting) for setting in self.needed),
            self._ask_optional,
            *(partial(self._ask_setting, setting) for setting in self.optional),
            *self._place_steps(),
            self._finish,
        ]

    def _place_steps(self) -> list[ask.Step]:
        return [self._ask_scope, self._ask_clients, self._ask_name, self._ask_lock]

    def _take_offer(self) -> bool:
        """Answers are kept while the offer stays the same, and never go on to another."""
        if self.picker.offer != self.chosen:
            self.offer = self.chosen = self.picker.offer
            self.answers = self.offer.assign((), ())
            missing = self.offer.missing(self.answers)
            unanswered = [setting for setting in self.offer.settings if setting.key not in self.answers]
            self.needed = [setting for setting in unanswered if setting.required or setting in missing]
            self.optional = []
        return False

    def _ask_setting(self, setting: Setting) -> bool:
        self.answers = ask_settings([setting], self.answers)
        return True

    def _ask_optional(self) -> bool:
        others = [setting for setting in self.offer.settings if not setting.required and setting not in self.needed]
        if not others:
            return False
        notes = [wrapped(setting.description, ask.note_room(), 4) for setting in others]
        ticked = ask.tick("Any optional settings?", list(zip(_rows(others), others, strict=True)), self.optional, notes)
        unticked = {setting.key for setting in self.optional if setting not in ticked}
        self.answers = {key: given for key, given in self.answers.items() if key not in unticked}
        self.optional = ticked
        return True

    def _ask_scope(self) -> bool:
        if self.flags.scope or "project" not in self.host.scopes:
            return False
        options: list[tuple[str, Scope]] = [
            (f"This project ({self.host.root.name})", "project"),
            ("All your projects", "user"),
        ]
        self.scope = ask.choose("Where?", options, default=self.scope)
        return True

    def _ask_clients(self) -> bool:
        self.clients = self.given_clients or guide.pick_clients(self.host, ticked=self.clients)
        return not self.given_clients

    def _ask_name(self) -> bool:
        self.name, self.replace = self.given_name, self.flags.force
        asked = False
        while not self.replace and (taken := self._names_taken()):
            asked = True
            self.replace = ask.confirm(f"There is a server called {' and '.join(taken)}. Replace it?", default=False)
            if len(self.offer.names) > 1:
                break
            if not self.replace:
                self.name = ask.text("A name for this one:", default=taken[0])
        return asked

    def _ask_lock(self) -> bool:
        """Only where it makes a difference: for a package, in a scope whose new servers do not join a lock anyway."""
        has_lock = lock_path(self.host, self.host.owner(self.scope, "")).exists()
        if self.flags.lock is not None or self.flags.yes or has_lock or not self._runs_a_package():
            self.lock = self.flags.lock
            return False
        catch = " Team-mates will need mcplumb." if self.scope == "project" else ""
        question = f"Lock it for a faster, fixed start?{catch}"
        wants_lock = ask.confirm(question, default=bool(self.lock))
        self.lock = True if wants_lock else None  # A no is as if nothing had been said, not --no-lock.
        return True

    def _runs_a_package(self) -> bool:
        with suppress(Error):  # The last step reports it.
            planner = Planner(self.host, force=True)
            plan = self.offer.plan(planner, self.answers, scope=self.scope, name=self.name, clients=())
            return any(step.server and not why_tools_alone(step.server, self.host.root) for step in plan.steps)
        return False

    def _names_taken(self) -> list[str]:
        names = [self.name] if self.name else self.offer.names
        return [name for name in names if CANONICAL.find(self.host, self.scope, name)]

    def _finish(self) -> bool:
        while remedy := self._attempt():
            self._mend(remedy)
        return True

    def _attempt(self) -> str | None:
        """None if it went through. Otherwise the cause has been shown, nothing is written, and this is the remedy."""
        flags = self.flags._replace(force=self.replace, lock=self.lock)
        workspace = flow.workspace_for(flags)
        try:
            planner = workspace.planner(**flags.planning)
            plan = self.offer.plan(planner, self.answers, scope=self.scope, name=self.name, clients=self.clients or ())
        except Error as error:
            show_error(error)
            return _AGAIN
        say()
        try:
            outcome = flow.apply(workspace, plan, _WizardUser(flags))
        except _NeedsMending as setback:
            return setback.remedy
        flow.conclude(outcome, flags)
        return None

    def _mend(self, remedy: str) -> None:
        options: list[tuple[str, Setting | str]] = [(f"Change {each.key}", each) for each in self.offer.settings]
        options += [(label, label) for label in (_AGAIN, _PLACE, _OTHER, _STOP)]
        if remedy != _AGAIN:  # Otherwise a setting is most likely wrong, and those stay first.
            options.sort(key=lambda option: option[0] != remedy)
        while True:
            choice = ask.choose("Nothing was written. What now?", options)
            if choice == _STOP:
                raise SystemExit(1)
            with suppress(ask.Back):
                self._follow(choice)
                return

    def _follow(self, choice: Setting | str) -> None:
        if isinstance(choice, Setting):
            self._ask_setting(choice)
        elif choice in (_PLACE, _OTHER):
            self.given_name, self.given_clients = None, ()
            if choice == _OTHER:
                raise _PickAnother
            ask.in_turn(self._place_steps)

    def _show_one_liner(self) -> None:
        """Pasted text is its own one line."""
        offer = self.offer
        if isinstance(offer, ListedOffer):
            name = self.name or offer.listing.name
            line = one_liner(
                offer.id,
                offer.listing,
                self.answers,
                scope=self.scope,
                name=name,
                clients=self.clients or (),
                shell=self.host.shell,
            )
            if self.lock:
                line += " --lock"
            say()
            say("The same in one line:")
            unwrapped(Span(f"  {line}", "bold"))


def _is_wanted(verdict: Verdict) -> bool:
    """A server that offers nothing is rarely the one that the user had in mind."""
    if verdict.report.status != "ok" or verdict.report.tools or verdict.report.prompts:
        return True
    return ask.confirm(f"{verdict.step.name} answered, but offers no tools. Install it anyway?", default=False)


def _rows(settings: Sequence[Setting]) -> list[str]:
    """Each key, with as much of its description as fits in 80 columns."""
    width = max(len(setting.key) for setting in settings)
    room = max(72 - width, 10)
    rows = []
    for setting in settings:
        description = "".join(wrapped(setting.description, room, 1))
        rows.append(f"{setting.key:<{width}}  {description}".rstrip())
    return rows
