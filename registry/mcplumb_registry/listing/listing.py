"""What a registry offers, and how a listing and the user's answers become an entry."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NoReturn

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_installer.notation import canonical_text
from mcplumb_installer.secrets.detection import looks_secret
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, value
from mcplumb_registry.listing.paths import Destination
from mcplumb_registry.listing.secrets import Secrets
from mcplumb_registry.listing.setting import VARIABLE_NAME, Setting
from mcplumb_registry.listing.words import FILLER
from mcplumb_registry.receipt import Marks, Receipt

Answers = Mapping[str, Sequence[Value]]

_NONE: Answers = {}


@dataclass(frozen=True)
class Tool:
    """A tool that a listing says its server has."""

    name: str
    description: str = ""


@dataclass(frozen=True)
class Bundle:
    """An MCPB archive."""

    url: str  # Or the path of a local one.
    sha256: str = ""  # Where its listing gives one.
    is_listed: bool = True  # If no registry describes it, its manifest does.
    archive: Path | None = None  # The download, once fetched.
    folder: Path | None = None  # Where it runs from, once unpacked.
    program: str = ""  # The member that is the command, if one is.


@dataclass(frozen=True)
class Config:
    """Checked answers, with defaults filled in and references in place of secrets. Unset keys are absent."""

    values: Answers
    project: Path | None = None  # The project whose file the entry is for, if any.


@dataclass(frozen=True)
class Configured:
    """A listing's entry, and the secrets that its references stand for."""

    server: Server
    secrets: dict[str, str] = field(repr=False)  # By variable name.


def _not_fetched(_: Config) -> NoReturn:
    raise Error("This bundle has not been downloaded yet.")


@dataclass(frozen=True)
class Listing:
    """A server as a provider offers it: what it is, what it asks for, and the recipe for its entry."""

    id: str
    name: str  # The default name of its entry.
    kind: Literal["hosted", "bundle", "command"]
    title: str = ""
    source: str = ""  # What it is, such as "npm package notes 1.4.2". By default, "listing" and its id.
    description: str = ""
    homepage: str = ""
    tools: tuple[Tool, ...] = ()
    settings: tuple[Setting, ...] = ()  # Required ones first.
    takes_any_variable: bool = False  # A bare package declares none, so the user may name any.
    version: str = ""
    registry_url: str = ""  # Where that is not the usual one.
    way: str = ""  # Which of its `ways` this is.
    leaves: str = ""  # What installing it makes elsewhere, which outlives its entry.
    ways: tuple[str, ...] = ()  # The packages and addresses that it offers, each chosen by `ID#WAY`.
    notes: tuple[str, ...] = ()  # Worth knowing before it is installed, and not afterwards.
    warnings: tuple[str, ...] = ()
    problem: str = ""  # Why it cannot be installed.
    supplied: Answers = field(default_factory=dict, repr=False, compare=False)  # Answers from the user's account.
    bundle: Bundle | None = None
    recipe: Callable[[Config], Server] = field(default=_not_fetched, repr=False, compare=False)
    # Puts in place the files that its entry runs, once the user has agreed. Returns what takes them away again.
    prepare: Callable[[], Callable[[], None]] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", tuple(sorted(self.settings, key=lambda setting: not setting.required)))
        object.__setattr__(self, "source", self.source or f"listing {self.id}")

    def assign(self, positional: Sequence[Value], named: Sequence[tuple[str, Value]]) -> dict[str, list[Value]]:
        """The answers that a command line gives, by key.

        Positional values fill, in order, the settings that were not named. A `multiple` one takes the rest.
        """
        self._reject_unknown(key for key, _ in named)
        answers: dict[str, list[Value]] = {}
        for key, answer in named:
            answers.setdefault(key, []).append(answer)
        rest = list(positional)
        for setting in self.settings:
            if not rest:
                break
            if setting.multiple:
                answers[setting.key] = rest + answers.get(setting.key, [])
                rest = []
            elif setting.key not in answers:
                answers[setting.key] = [rest.pop(0)]
        if rest:
            raise UsageError(f"{self.id} was given more values than it has settings.", self._settings_hint())
        return answers

    def settings_for(self, keys: Iterable[str]) -> tuple[Setting, ...]:
        """Its own settings and, if it takes any variable, one for each other key that can name a variable."""
        if not self.takes_any_variable:
            return self.settings
        settings = {setting.key: setting for setting in self.settings}
        for key in keys:
            if VARIABLE_NAME.fullmatch(key):
                settings.setdefault(key, Setting(key, secret=looks_secret(key)))
        return tuple(settings.values())

    def missing(self, answers: Answers) -> list[Setting]:
        """The required settings that have neither an answer nor a default."""
        needed = [setting for setting in self.settings if setting.required and not setting.default]
        return [setting for setting in needed if not any(answers.get(setting.key, ()))]

    def configure(
        self, answers: Answers, project: Path | None = None, *, kept: Answers = _NONE, host: Host | None = None
    ) -> Configured:
        """Make the entry. Pass `project` when it is for that project's file, so that its paths are portable.

        `kept` are the answers from an earlier version's receipt, which count where there is no new one.
        """
        if self.problem:
            raise Error(f"{self.id} cannot be installed: {self.problem}", "Find another with `mcp search`.")
        self._reject_unknown(answers)
        supplied = {key: given for key, given in self.supplied.items() if key not in kept}
        answers = {**supplied, **answers}
        destination = Destination(host or Host(), project)
        settings = self.settings_for([*kept, *answers])
        earlier = {setting.key: setting.own(kept) for setting in settings if setting.key not in answers}
        if missing := [setting for setting in self.missing(answers) if not earlier.get(setting.key)]:
            raise self._needs(missing)

        secrets = Secrets(self.id, {**kept, **answers})
        answered: dict[str, list[Value]] = {}  # What the user chose, now or earlier.
        values: dict[str, list[Value]] = {}  # The same, and the defaults of the other settings.
        for setting in settings:
            if given := [answer for answer in answers.get(setting.key, ()) if answer]:
                own = secrets.withhold(setting, setting.accept(given, destination))
            else:
                own = earlier.get(setting.key, {})
            answered |= own
            values |= own or self._defaults(setting, destination)

        # The answers go into the receipt, which the planner does not search for secrets.
        answered = secrets.withhold_exposed(self.recipe(Config(values, project)), answered)
        server = self.recipe(Config(values | answered, project))
        self._require_sendable(server)

        rename = secrets.rename_to_env(server)
        server = server.map_values(rename)
        answered = {key: [rename(answer) for answer in given] for key, given in answered.items()}
        receipt = Receipt(self.registry_url, self.version, self.way, answered, Marks.of(server), self.leaves)
        return Configured(server._replace(origin=self.id, receipt=receipt.as_json()), secrets.used_by(server))

    def outline(self, host: Host | None = None) -> Server:
        """The entry as it would be with no optional answers, and `<key>` for each that it needs."""
        values: dict[str, list[Value]] = {setting.key: [value(Ref(setting.key))] for setting in self.missing({})}
        for setting in self.settings:
            values |= self._defaults(setting, Destination(host or Host()))
        server = self.recipe(Config(values))
        return server.map_values(_with_gaps)

    def _needs(self, missing: list[Setting]) -> UsageError:
        keys = ", ".join(setting.key for setting in missing)
        flags = " ".join(setting.flag for setting in missing)
        return UsageError(f"{self.id} needs {keys}.", f"Pass {flags}. {missing[0].description}".strip())

    def _defaults(self, setting: Setting, destination: Destination) -> dict[str, list[Value]]:
        is_left_to_server = self.kind == "hosted" and not setting.required  # It knows its own defaults.
        if is_left_to_server or not setting.default:
            return {}
        return setting.defaults(destination)

    def _require_sendable(self, server: Server) -> None:
        """No process takes a variable with `=` or NUL in its name, and a line break in a header would begin another."""
        odd = [f"variable {name!r}" for name in server.env if not re.fullmatch(r"[^=\0]+", name)]
        for name, text in server.headers.items():
            if re.search(r"[\r\n]", canonical_text(text)):
                odd.append(f"header {name!r}")
        if odd:
            raise Error(f"{self.id} would have a malformed {odd[0]}.", "Check its settings, or tell its author.")

    def _reject_unknown(self, keys: Iterable[str]) -> None:
        known = {setting.key.lower(): setting.key for setting in self.settings}
        for key in keys:
            if any(setting.key == key for setting in self.settings_for([key])):
                continue
            near = get_close_matches(key.lower(), known, n=1)
            hint = f"Did you mean --set {known[near[0]]}=VALUE?" if near else self._settings_hint()
            raise UsageError(f"{self.id} has no setting called {key}.", hint)

    def _settings_hint(self) -> str:
        if self.takes_any_variable:
            return "Give its arguments after `--`, and each of its variables as --set NAME=VALUE."
        return f"It takes {', '.join(setting.flag for setting in self.settings) or 'no settings'}."


def _with_gaps(text: Value) -> Value:
    """A value with `<key>` in place of each reference."""
    return value(*(f"<{part.name}>" if isinstance(part, Ref) else part for part in text))


def entry_name(qualified_name: str) -> str:
    """The last part of a name, in the characters that every client accepts."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", qualified_name.rpartition("/")[2]).strip("-") or "server"


def short_name(package: str) -> str:
    """`@acme/notes-mcp-server` gives `notes`, and `@acme/mcp` gives `acme`."""
    for part in reversed(package.split("/")):
        telling = [word for word in re.findall(r"[a-z0-9]+", part.lower()) if word not in FILLER]
        if telling:
            return "-".join(telling)[:64].rstrip("-")
    return "server"
