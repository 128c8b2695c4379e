"""Claude Code."""

from collections.abc import Iterator
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, FolderTrust, Place
from mcplumb_installer.clients.dialect import BASIC, TYPED, Dialect, Raw
from mcplumb_installer.clients.loader import Loader, Refusal
from mcplumb_installer.clients.rule_syntax import UNDERSCORES
from mcplumb_installer.clients.rulebook import Rulebook, goes_beyond, permission_lists, sayable, spelled_rules
from mcplumb_installer.clients.rules import Rule, rules_for, ruling_of, strictest_first
from mcplumb_installer.clients.server_lists import kept_out_by
from mcplumb_installer.clients.settings import Subject, last_setting, texts_at
from mcplumb_installer.clients.system import system_folder
from mcplumb_installer.errors import BadEntry, NotAServer
from mcplumb_installer.files.documents import Document, Item, Keys, dig
from mcplumb_installer.files.edits import Edit, edit
from mcplumb_installer.files.worktrees import main_checkout
from mcplumb_installer.host import PROJECT_FILE, Host, Scope, per_host
from mcplumb_installer.launcher.entry import is_stand_in
from mcplumb_installer.notation import DEFAULTS
from mcplumb_installer.tool_policy import ToolPolicy

# Claude Code 2.1.358 expands the credentials of models, clouds and package registries to nothing in a URL or a header.
# It publishes no list, so this takes in the whole family of each name that was seen to be withheld.
_WITHHELD = (
    r"(?i)(ANTHROPIC|CLAUDE_CODE|OTEL|AWS|ACTIONS|CLOUDSDK|AZURE_CLIENT|GOOGLE_(APPLICATION|OAUTH)|VAULT|CONSUL|NOMAD"
    r"|NPM|NODE_AUTH|PYPI|PIP|UV|TWINE|POETRY|CARGO|GEM|SONAR)_\w+|\w+_WEBHOOK_URL|(HTTPS?|ALL)_PROXY"
)

DIALECT = Dialect(
    "claude-code",
    BASIC
    | {
        "headers_helper": "headersHelper",
        "timeout": "timeout",
        "client_id": "oauth.clientId",
        "callback_port": "oauth.callbackPort",
        "scopes": "oauth.scopes",
    },
    TYPED,
    notation=DEFAULTS,
    expands=tuple(BASIC),
    withheld={"url": _WITHHELD, "headers": _WITHHELD},
    scopes_as_text=True,
)


@per_host
def state_file(host: Host) -> Path:
    """`.claude.json`, which holds the user's servers and each project's local ones."""
    return host.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


@per_host
def project_keys(host: Host) -> Keys:
    """Where the state file has this project: under its repository's root, even from a subfolder or a worktree."""
    return ("projects", main_checkout(host.find_upward(".git") or host.root).as_posix())


def off_in_project(host: Host, name: str) -> Keys:
    """The list item in the state file that turns a server off in this project."""
    return (*project_keys(host), "disabledMcpServers", Item("", name))


@per_host
def _user_settings(host: Host) -> Path:
    return host.folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"


def _team_settings(host: Host) -> Path:
    return host.root / ".claude/settings.json"


@per_host
def _settings_files(host: Host) -> list[Path]:
    return [_user_settings(host), _team_settings(host), host.root / ".claude/settings.local.json"]


def _managed_files(host: Host) -> list[Path]:
    """Listed anew each time, since a running gateway must notice a new one."""
    folder = system_folder(
        host,
        linux="etc/claude-code",
        macos="Library/Application Support/ClaudeCode",
        windows="Program Files/ClaudeCode",
    )
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]


@per_host
def _all_settings_files(host: Host) -> list[Path]:
    return [*_settings_files(host), *_managed_files(host)]


def _settings(host: Host) -> list[Document]:
    return [host.read(path) for path in _all_settings_files(host)]


def _asks(host: Host) -> bool:
    return last_setting(_settings(host), ("permissions", "defaultMode")) not in ("bypassPermissions", "auto")


class ClaudeRules(Rulebook):
    """We write rules for user entries alone. A project's entry may change with any pull, and a rule would outlive it.

    A rule stays when its entry goes, since it also holds for any project's server of that name.
    """

    def writes(self, host: Host, subject: Subject) -> bool:
        return subject.scope == "user" and subject.file == state_file(host)

    def own(self, host: Host, subject: Subject) -> ToolPolicy:
        if not self.writes(host, subject):
            return ToolPolicy()
        return ruling_of(strictest_first(self._own_rules(host, subject).values())).policy

    def can_hold(self, host: Host, subject: Subject, policy: ToolPolicy) -> ToolPolicy:
        return sayable(policy) if self.writes(host, subject) else ToolPolicy()

    def put(self, host: Host, subject: Subject, lacking: ToolPolicy, whole: ToolPolicy | None) -> list[Edit]:
        document = host.read(_user_settings(host))
        present = self._own_rules(host, subject)
        surplus = {keys: rule for keys, rule in present.items() if whole is not None and goes_beyond(rule, whole)}
        kept = [rule for keys, rule in present.items() if keys not in surplus]
        edits = []
        for rule in rules_for(lacking):
            if rule not in kept:
                text = UNDERSCORES.spell(subject.name, rule.tools)
                edits += edit(document, ("permissions", rule.verdict, Item("", text)), text, tidy=True)
        return edits + [change for keys in surplus for change in edit(document, keys, None, tidy=True)]

    def _own_rules(self, host: Host, subject: Subject) -> dict[Keys, Rule]:
        document = host.read(_user_settings(host))
        own: dict[Keys, Rule] = {}
        for verdict in ("deny", "ask"):
            for text in texts_at(document, ("permissions", verdict)):
                if "(" not in text and subject.is_named_by(UNDERSCORES, text):
                    for rule in spelled_rules(verdict, text, UNDERSCORES, subject.name):
                        own["permissions", verdict, Item("", text)] = rule
        return own


def _refusals(raw: Raw) -> Iterator[Refusal]:
    if "url" in raw and raw.get("tools") == ["*"]:
        fix = "Remove that key. Copilot CLI allows every tool without it."
        yield Refusal('it has Copilot CLI\'s "tools": ["*"]', fix)
    if raw.get("oauth") is False:
        yield Refusal('"oauth" is false', "Remove that key.")
    if isinstance(dig(raw, ("oauth", "scopes")), list):
        yield Refusal("oauth.scopes is a list", "Write the scopes as one string, with spaces between.")
    if isinstance(timeout := raw.get("timeout"), float) and not timeout.is_integer():
        yield Refusal("its timeout is a fraction", "Give it in whole milliseconds.")


def _variables(host: Host) -> list[str]:
    blocks = (host.read(path).get(("env",)) for path in _settings_files(host))
    return [name for block in blocks if isinstance(block, dict) for name in block]


def _off_lists(host: Host, place: Place) -> list[tuple[Path, Keys]]:
    lists = [(state_file(host), (*project_keys(host), "disabledMcpServers"))]
    if place.scope == "project":
        lists.append((state_file(host), (*project_keys(host), "disabledMcpjsonServers")))
        lists += [(path, ("disabledMcpjsonServers",)) for path in _settings_files(host)]
    return lists


def _approves(host: Host, name: str) -> bool:
    state = host.read(state_file(host)).get(project_keys(host)) or {}
    settings = [state, *(host.read(path).data for path in _settings_files(host))]
    if not state.get("hasTrustDialogAccepted"):
        return False
    if any(name in (each.get("disabledMcpjsonServers") or ()) for each in settings):
        return False
    return any(
        each.get("enableAllProjectMcpServers") is True or name in (each.get("enabledMcpjsonServers") or ())
        for each in settings
    )


def _is_stand_in(entry: Entry) -> bool:
    if entry.scope != "local" or entry.server:  # The launcher's other form reads as the server inside it.
        return False
    try:
        return is_stand_in(DIALECT.read(entry.raw))
    except BadEntry:
        return False


def _seen_through(host: Host, entry: Entry) -> Entry:
    """A stand-in, as the server that it would start in this folder."""
    entry = entry._replace(owner=host.owner("project", entry.name), launcher=True, stands_in=True)
    source = CANONICAL.find(host, "project", entry.name)
    if source is None:
        return entry._replace(problem=NotAServer("it stands in for an entry that this project no longer has"))
    return entry._replace(server=source.server, problem=source.problem)


class ClaudeCode(Client):
    """Claude Code, whose project file is our own, and whose local scope overrides that file."""

    def find_places(self, host: Host) -> list[Place]:
        local = Place("local", state_file(host), (*project_keys(host), "mcpServers"), DIALECT)
        project = Place("project", host.root / PROJECT_FILE, CANONICAL.container, CANONICAL.dialect)
        return [place for place in (*super().find_places(host), project, local) if place.scope in host.scopes]

    def has_traces(self, host: Host) -> bool:
        return super().has_traces(host) or (host.home / ".claude").is_dir()

    def names_at(self, host: Host, place: Place) -> list[str]:
        return CANONICAL.names_at(host, place) if place.scope == "project" else super().names_at(host, place)

    def entry_at(self, host: Host, place: Place, name: str) -> Entry | None:
        if place.scope == "project":
            entry = CANONICAL.entry_at(host, place, name)
            if entry and entry.server and not entry.server.shared:
                return None
        else:
            entry = super().entry_at(host, place, name)
            if entry and _is_stand_in(entry):
                entry = _seen_through(host, entry)
        if entry and entry.server and self.keeps_off(host, place, name, entry.server):
            return entry._replace(server=entry.server._replace(enabled=False))
        return entry

    def name_lists(self, host: Host, place: Place) -> list[tuple[Path, Keys]]:
        lists = _off_lists(host, place)
        # Beside each list of a project's servers that the user has refused stands one of those that they approved.
        refusals = [(path, keys) for path, keys in lists if keys[-1] == "disabledMcpjsonServers"]
        return lists + [(path, (*keys[:-1], "enabledMcpjsonServers")) for path, keys in refusals]

    def follow_rename(self, host: Host, scope: Scope, old: str, new: str, *, has_namesake: bool) -> list[Edit]:
        edits = super().follow_rename(host, scope, old, new, has_namesake=has_namesake)
        renaming = self.renaming(host, scope, old, new, has_namesake=has_namesake)

        def renamed(item: Raw) -> Raw:
            return item | {"serverName": new} if item.get("serverName") == old else item

        for document in map(host.read, _settings_files(host)):
            for key in ("allowedMcpServers", "deniedMcpServers"):
                edits += renaming.in_records(document, (key,), renamed)
        projects = host.read(state_file(host)).get(("projects",))
        if scope == "user" and isinstance(projects, dict):  # Each project has a switch for the user's server.
            for folder in projects:
                if ("projects", folder) != project_keys(host):  # This project's is among the `name_lists`.
                    keys = ("projects", folder, "disabledMcpServers")
                    edits += renaming.in_list(host.read(state_file(host)), keys, renaming.of_name)
        return edits


CLAUDE_CODE = ClaudeCode(
    "claude-code",
    "Claude Code",
    DIALECT,
    user=lambda host: [state_file(host)],
    program="claude",
    starts_batch_files=False,  # So its users report. Should it have learnt to, the launcher does no harm.
    checked="starts servers",
    names=r"(?!workspace$)[\w-]+",
    off_lists=_off_lists,
    folder_trust=FolderTrust(
        lambda host: bool(host.read(state_file(host)).get((*project_keys(host), "hasTrustDialogAccepted"))),
        ("user", "project"),
    ),
    also_reads={("canonical", "project"): DIALECT},
    reserved=("workspace",),
    overrides_locally=True,
    project_switch=lambda host, name: (state_file(host), off_in_project(host, name)),
    approves=_approves,
    forbids=lambda host, name, server: kept_out_by(_settings(host), name, server),
    rulebook=ClaudeRules(
        _settings_files, permission_lists(), _asks, _managed_files, tracked=lambda host: [_team_settings(host)]
    ),
    loader=Loader(
        types=("streamable-http",), needs_type=("url",), strings_only=True, refusals=_refusals, variables=_variables
    ),
)
