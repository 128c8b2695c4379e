"""Claude Code and Claude Desktop."""

from dataclasses import replace
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.client import Client, Entry, FolderTrust, Place, denied_tools, listed
from mcplumb_installer.clients.dialect import BASIC, STDIO, TYPED, Dialect
from mcplumb_installer.errors import BadEntry, NotAServer
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.files.worktrees import main_checkout
from mcplumb_installer.host import PROJECT_FILE, Host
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


def state_file(host: Host) -> Path:
    return host.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def project_keys(host: Host) -> Keys:
    """Claude Code files a project under its repository's root, even from a subfolder or a linked worktree."""
    return ("projects", main_checkout(host.find_upward(".git") or host.root).as_posix())


def off_in_project(host: Host, name: str) -> Keys:
    return (*project_keys(host), "disabledMcpServers", Item("", name))


def _settings_files(host: Host) -> list[Path]:
    in_project = [host.root / ".claude" / name for name in ("settings.json", "settings.local.json")]
    return [host.folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json", *in_project]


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
    """Its project file is our own."""

    def places(self, host: Host) -> list[Place]:
        local = Place("local", state_file(host), (*project_keys(host), "mcpServers"), DIALECT)
        project = Place("project", host.root / PROJECT_FILE, CANONICAL.container, CANONICAL.dialect)
        return [place for place in (*super().places(host), project, local) if place.scope in host.scopes]

    def installed(self, host: Host) -> bool:
        return super().installed(host) or (host.home / ".claude").is_dir()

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
        if entry and entry.server and self.switched_off(host, place, name):
            return entry._replace(server=replace(entry.server, enabled=False))
        return entry

    def tool_rules(self, host: Host, entry: Entry) -> ToolPolicy:
        return denied_tools(listed(host, _settings_files(host), ("permissions", "deny")), entry.name)


CLAUDE_CODE = ClaudeCode(
    "claude-code",
    "Claude Code",
    DIALECT,
    user=lambda host: [state_file(host)],
    program="claude",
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
)


def _desktop_file(host: Host) -> list[Path]:
    # The packaged Windows build reads a private copy of the usual folder.
    packages = host.folder("LOCALAPPDATA", "AppData/Local") / "Packages"
    packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if host.platform == "win32" else []
    return [(packaged[0] if packaged else host.app_config / "Claude") / "claude_desktop_config.json"]


CLAUDE_DESKTOP = Client(
    "claude-desktop",
    "Claude Desktop",
    Dialect("claude-desktop", STDIO, {"stdio": ""}),
    user=_desktop_file,
    names=r"[\w. -]+",
    refuses=("comment", "trailing comma", "byte-order mark"),
    passes="HOME|LOGNAME|PATH|SHELL|TERM|USER",
    has_shell_variables=False,
)
