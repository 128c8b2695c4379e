"""Where clients get servers besides the files that we keep in step: profiles, plugins, extensions and administrators.

`status` lists these, and nothing syncs them. A file here that cannot be read is reported, and hides none of the others.
"""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.claude_desktop import CLAUDE_DESKTOP
from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.codex import CODEX, administrators_folder
from mcplumb_installer.clients.copilot import COPILOT
from mcplumb_installer.clients.gemini import GEMINI
from mcplumb_installer.clients.opencode import OPENCODE
from mcplumb_installer.clients.settings import last_setting
from mcplumb_installer.clients.vscode import VSCODE
from mcplumb_installer.errors import Error
from mcplumb_installer.files.documents import Keys, dig
from mcplumb_installer.host import Host, Scope

_CONTAINER: Keys = ("mcpServers",)


class Origin(NamedTuple):
    """What gives a client some of its servers."""

    kind: Literal["profile", "plugin", "extension", "administrator"]
    name: str = ""
    enabled: bool = True

    @property
    def is_the_users_own(self) -> bool:
        """Whether the user wrote its entries, and did not just install them."""
        return self.kind == "profile"

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}".rstrip()


class Outsider(NamedTuple):
    """An entry that a client has from elsewhere."""

    entry: Entry
    origin: Origin


class _Source(NamedTuple):
    client: Client
    origin: Origin
    path: Path
    keys: Keys | None = None  # None for a plugin's file, which may or may not have a container.
    scope: Scope = "user"
    single: str = ""  # If the keys lead to one entry and not to a container: that entry's name.


def outsiders(host: Host, scopes: Collection[Scope]) -> tuple[list[Outsider], list[Error]]:
    """Every such entry of these scopes in this folder, with the reason for each file that cannot be read."""
    found: list[Outsider] = []
    errors: list[Error] = []
    for source in _sources(host, scopes, errors):
        try:
            found += [Outsider(entry, source.origin) for entry in _entries(host, source)]
        except Error as error:
            errors.append(error)
    return found, errors


def profile_entries(host: Host, client: Client) -> list[Entry]:
    """The entries that the user has in a client's other profiles."""
    sources = _vscode_profiles(host) if client is VSCODE else ()
    return [entry for source in sources for entry in _entries(host, source)]


def _sources(host: Host, scopes: Collection[Scope], errors: list[Error]) -> Iterator[_Source]:
    finders = _FINDERS if "user" in scopes else [_claude_plugins]  # No other source can belong to a project.
    for finder in finders:
        try:
            yield from (source for source in finder(host) if source.scope in scopes)
        except Error as error:
            errors.append(error)


def _entries(host: Host, source: _Source) -> Iterator[Entry]:
    client, document = source.client, host.read(source.path)
    keys = source.keys
    if keys is None:
        keys = _CONTAINER if document.get(_CONTAINER) is not None else ()
    place = Place(source.scope, source.path, keys, client.dialect, legacy=True)
    if source.single:
        yield Entry(client, place, source.single, keys, document.get(keys))
    elif source.origin.is_the_users_own:
        yield from client.entries_at(host, place)
    else:  # These have variables of their own, such as the plugin's folder, so we do not interpret them.
        for name, raw in _table(document.get(keys)).items():
            if isinstance(raw, dict):
                yield Entry(client, place, str(name), (*keys, name), raw)


def _table(content: Any) -> dict[str, Any]:
    return content if isinstance(content, dict) else {}


def _records(content: Any) -> list[dict[str, Any]]:
    """The objects in a list, or one object as a list."""
    items = content if isinstance(content, list) else [content]
    return [item for item in items if isinstance(item, dict)]


def _vscode_profiles(host: Host) -> Iterator[_Source]:
    """Also Insiders, and the editor's own file on a machine that it reaches over SSH, in WSL or in a container."""
    folders = {
        "Default": host.app_config / "Code/User",
        "Insiders": host.app_config / "Code - Insiders/User",
        "Remote": host.home / ".vscode-server/data/User",
        "Remote (Insiders)": host.home / ".vscode-server-insiders/data/User",
    }
    for label, folder in folders.items():
        if folder / "mcp.json" not in VSCODE.user(host):
            yield _Source(VSCODE, Origin("profile", label), folder / "mcp.json", VSCODE.container)
        for path in sorted(folder.glob("profiles/*/mcp.json")):
            profiles = _records(host.read(folder / "globalStorage/storage.json").get(("userDataProfiles",)))
            names = [str(each.get("name")) for each in profiles if each.get("location") == path.parent.name]
            yield _Source(VSCODE, Origin("profile", names[0] if names else path.parent.name), path, VSCODE.container)


def _in_plugin(host: Host, client: Client, origin: Origin, folder: Path, scope: Scope = "user") -> Iterator[_Source]:
    """Claude Code's layout of a plugin, which Codex and Copilot CLI have taken up."""
    files = [folder / ".mcp.json"]
    for manifest in (".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "plugin.json"):
        declared = host.read(folder / manifest).get(_CONTAINER)
        if isinstance(declared, dict):
            yield _Source(client, origin, folder / manifest, _CONTAINER, scope)
        names = declared if isinstance(declared, list) else [declared]
        for name in names:
            if isinstance(name, str) and name.endswith(".json"):
                files.append(folder / name)
    for path in dict.fromkeys(files):
        yield _Source(client, origin, path, scope=scope)


def _claude_plugins(host: Host) -> Iterator[_Source]:
    index = host.read(host.folder("CLAUDE_CONFIG_DIR", ".claude") / "plugins/installed_plugins.json")
    for id, installs in _table(index.get(("plugins",))).items():
        switch = last_setting(map(host.read, CLAUDE_CODE.rulebook.files(host)), ("enabledPlugins", id))
        origin = Origin("plugin", id.partition("@")[0], enabled=switch is not False)
        for install in _records(installs):
            project = install.get("projectPath")
            if isinstance(install.get("installPath"), str) and project in (None, str(host.root)):
                scope: Scope = "project" if project else "user"
                yield from _in_plugin(host, CLAUDE_CODE, origin, Path(install["installPath"]), scope)


def _codex_plugins(host: Host) -> Iterator[_Source]:
    config = CODEX.user(host)[0]
    for id, settings in _table(host.read(config).get(("plugins",))).items():
        name, _, market = id.partition("@")
        origin = Origin("plugin", name, dig(settings, ("enabled",)) is not False)
        versions = (config.parent / "plugins/cache" / market / name).glob("*/")
        if newest := max(versions, key=lambda folder: folder.stat().st_mtime, default=None):
            yield from _in_plugin(host, CODEX, origin, newest)


def _copilot_plugins(host: Host) -> Iterator[_Source]:
    for folder in sorted(COPILOT.user(host)[0].parent.glob("installed-plugins/*/*/")):
        yield from _in_plugin(host, COPILOT, Origin("plugin", folder.name), folder)


def _gemini_extensions(host: Host) -> Iterator[_Source]:
    for path in sorted(GEMINI.user(host)[0].parent.glob("extensions/*/gemini-extension.json")):
        yield _Source(GEMINI, Origin("extension", path.parent.name), path, _CONTAINER)


def _claude_desktop_extensions(host: Host) -> Iterator[_Source]:
    folder = CLAUDE_DESKTOP.user(host)[0].parent
    for path in sorted(folder.glob("Claude Extensions/*/manifest.json")):
        settings = host.read(folder / "Claude Extensions Settings" / f"{path.parent.name}.json")
        name = str(host.read(path).get(("name",)) or path.parent.name)
        origin = Origin("extension", name, settings.get(("isEnabled",)) is not False)
        yield _Source(CLAUDE_DESKTOP, origin, path, ("server", "mcp_config"), single=name)


def _administrators(host: Host) -> Iterator[_Source]:
    codex = administrators_folder(host)
    files = {
        CLAUDE_CODE: [CLAUDE_CODE.rulebook.imposed(host)[0].with_name("managed-mcp.json")],
        CODEX: [codex / "config.toml", codex / "managed_config.toml"],
        GEMINI: GEMINI.rulebook.imposed(host),
        OPENCODE: OPENCODE.rulebook.imposed(host),
    }
    for client, paths in files.items():
        for path in paths:
            yield _Source(client, Origin("administrator"), path, client.container)


_FINDERS: tuple[Callable[[Host], Iterator[_Source]], ...] = (
    _vscode_profiles,
    _claude_plugins,
    _codex_plugins,
    _copilot_plugins,
    _gemini_extensions,
    _claude_desktop_extensions,
    _administrators,
)
