"""The machine as one command sees it: its folders, its variables and a snapshot of its files."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import platformdirs

from mcplumb_installer.documents import Document, read_document
from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.worktrees import counterpart

Scope = Literal["user", "project", "local"]  # "local" is Claude Code's: one project, on this machine alone.

PROJECT_FILE = ".mcp.json"


class Owner(NamedTuple):
    """The server that a stored secret belongs to."""

    realm: str  # "user", or the project's root.
    name: str


class Host:
    def __init__(
        self,
        cwd: Path | None = None,
        *,
        home: Path | None = None,
        env: Mapping[str, str] = os.environ,
        platform: str = sys.platform,
    ) -> None:
        try:
            self.cwd = (cwd or Path.cwd()).resolve()
        except FileNotFoundError:
            raise Error("The current folder no longer exists.", "Change to another.") from None
        self.home = home or Path.home()
        self.env = env
        self.platform = platform
        self.documents: dict[Path, Document] = {}
        self.project = self.find_upward(PROJECT_FILE, ".git")
        # Outside a project, asking for project scope starts one here.
        self.root = self.project or self.cwd
        self.scopes: tuple[Scope, ...] = ("user",) if self.root == self.home.resolve() else ("user", "project", "local")

    def find_upward(self, *markers: str) -> Path | None:
        home = self.home.resolve()
        for folder in (self.cwd, *self.cwd.parents):
            if folder == home:
                break
            if any(os.path.lexists(folder / marker) for marker in markers):
                return folder
        return None

    def scope(self, wanted: Scope | None) -> Scope:
        """The scope to write to."""
        if wanted and wanted not in self.scopes:
            raise UsageError("The home folder is not a project.", "Change to a project's folder, or use --scope user.")
        return wanted or ("project" if self.project else "user")

    def canonical_scopes(self, wanted: Scope | None = None) -> list[Scope]:
        """The wanted scope, or else each that has a canonical file here, in rising precedence."""
        return [self.scope(wanted)] if wanted else [scope for scope in self.scopes if scope != "local"]

    def root_of(self, owner: Owner | None) -> Path:
        """Where a server starts. Claude Code shares its local scope among worktrees, and each gets its own files."""
        if owner is None or owner.realm in ("user", str(self.root)):
            return self.root
        return counterpart(Path(owner.realm), self.cwd)

    def owner(self, scope: Scope, name: str) -> Owner:
        return Owner("user" if scope == "user" else str(self.root), name)

    def read(self, path: Path) -> Document:
        if path not in self.documents:
            self.documents[path] = read_document(path)
        return self.documents[path]

    def folder(self, variable: str, default: str | Path) -> Path:
        """The folder that a variable names, or else `default` under the home folder."""
        return self.cwd / self.env[variable] if self.env.get(variable) else self.home / default

    @property
    def xdg_config(self) -> Path:
        return self.folder("XDG_CONFIG_HOME", ".config")

    @property
    def app_config(self) -> Path:
        """Where desktop apps keep their settings."""
        if self.platform == "win32":
            return self.folder("APPDATA", "AppData/Roaming")
        return self.home / "Library/Application Support" if self.platform == "darwin" else self.xdg_config

    def show(self, path: Path) -> str:
        if path.is_relative_to(self.cwd) and "project" in self.scopes and not self.home.is_relative_to(self.cwd):
            return str(path.relative_to(self.cwd))
        return str("~" / path.relative_to(self.home) if path.is_relative_to(self.home) else path)


def config_folder() -> Path:
    return platformdirs.user_config_path("mcplumb", appauthor=False)


def data_folder() -> Path:
    return platformdirs.user_data_path("mcplumb", appauthor=False)


def state_folder() -> Path:
    return platformdirs.user_state_path("mcplumb", appauthor=False)
