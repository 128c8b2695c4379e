"""Claude Code and Claude Desktop."""

from dataclasses import replace
from pathlib import Path

from mcplumb_installer.clients.canonical import CANONICAL, CLAUDE_KEYS
from mcplumb_installer.clients.client import Client, Entry, FolderTrust, Place, denied_tools, listed
from mcplumb_installer.clients.dialect import BASIC, STDIO, TYPED, Dialect
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.files.worktrees import main_checkout
from mcplumb_installer.host import PROJECT_FILE, Host
from mcplumb_installer.notation import DEFAULTS
from mcplumb_installer.server import Exposure

# Claude Code 2.1.358 expands the credentials of models, clouds and package registries to nothing in a URL or a header.
# It publishes no list, so this takes in the whole family of each name that was seen to be withheld.
_WITHHELD = (
    r"(?i)(ANTHROPIC|CLAUDE_CODE|OTEL|AWS|ACTIONS|CLOUDSDK|AZURE_CLIENT|GOOGLE_(APPLICATION|OAUTH)|VAULT|CONSUL|NOMAD"
    r"|NPM|NODE_AUTH|PYPI|PIP|UV|TWINE|POETRY|CARGO|GEM|SONAR)_\w+|\w+_WEBHOOK_URL|(HTTPS?|ALL)_PROXY"
)

DIALECT = Dialect(
    "claude-code",
    CLAUDE_KEYS,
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
        if place.scope != "project":
            return super().entry_at(host, place, name)
        entry = CANONICAL.entry_at(host, place, name)
        if entry and entry.server and self.switched_off(host, place, name):
            return entry._replace(server=replace(entry.server, enabled=False))
        return entry

    def tool_rules(self, host: Host, entry: Entry) -> dict[str, Exposure]:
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
