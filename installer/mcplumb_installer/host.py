"""The machine as one command sees it: its folders, its variables, its platform and a snapshot of its files.

No other module of the installer asks the process for these, so a `Host` with another home stays under that home.
"""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.files.documents import Document, read_document
from mcplumb_installer.files.worktrees import counterpart
from mcplumb_verifier.processes.finding import find_program, fold_names

if TYPE_CHECKING:
    from mcplumb_installer.shells import Shell

Scope = Literal["user", "project", "local"]  # "local" is a client's own: one project, on this machine alone.

P = ParamSpec("P")
T = TypeVar("T")

Answers = dict[Hashable, Any]  # By function and arguments.

PROJECT_FILE = ".mcp.json"

# How the names end of the variables that move a program's files away from the home folder.
_LOCATIONS = (
    *("APPDATA", "_HOME", "_HOME_OVERRIDE", "_DIR", "_PATH_ROOT"),
    *("_CONFIG", "_CONFIG_PATH", "_SETTINGS_FILE", "_SETTINGS_PATH"),
)


class Owner(NamedTuple):
    """The server that a stored secret belongs to."""

    realm: str  # "user", or the project's root.
    name: str


class Variables(Mapping[str, str]):
    """An environment as Windows has it, where `ProgramFiles` and `PROGRAMFILES` are one variable."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._by_capitals = fold_names(variables)

    def __getitem__(self, name: str) -> str:
        return self._by_capitals[name.upper()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_capitals)

    def __len__(self) -> int:
        return len(self._by_capitals)


class Host:
    """A working folder, a home folder and an environment. By default they are the process's own."""

    def __init__(
        self,
        cwd: Path | None = None,
        *,
        home: Path | None = None,
        env: Mapping[str, str] | None = None,
        platform: str = sys.platform,
    ) -> None:
        try:
            self.cwd = (cwd or Path.cwd()).resolve()
        except FileNotFoundError:
            raise Error("The current folder no longer exists.", "Change to another.") from None
        if env is None:
            env = _environment_for(home) if home else os.environ
        self.platform = platform
        self.env = self.variables(env)
        self.home = home or _home_in(self.env, platform)
        self.documents: dict[Path, Document] = {}
        self.answers: Answers = {}  # See `per_host`.
        self.common_answers: Answers = {}  # See `per_machine`.
        self.project = self.find_upward(PROJECT_FILE, ".git")
        # Outside a project, asking for project scope starts one here.
        self.root = self.project or self.cwd
        self.scopes: tuple[Scope, ...] = ("user", "project", "local")
        if self.root == self.home.resolve():
            self.scopes = ("user",)

    def at(self, folder: Path) -> "Host":
        """The same machine as seen from another folder, with its files read afresh."""
        return Host(folder, home=self.home, env=self.env, platform=self.platform)

    def beside(self, folder: Path) -> "Host":
        """The same snapshot as seen from another folder, so that the user's own files are read once for both."""
        other = self.at(folder)
        other.documents = self.documents
        other.common_answers = self.common_answers
        return other

    def forget(self) -> None:
        """Drop the snapshot, once files have been written."""
        self.documents.clear()
        self.answers.clear()
        self.common_answers.clear()

    def variables(self, env: Mapping[str, str]) -> Mapping[str, str]:
        """An environment in which names are looked up as this platform does it."""
        return Variables(env) if self.platform == "win32" else env

    def which(self, command: str) -> Path | None:
        """The program that the user would start with this command."""
        return find_program(command, self.env, self.cwd)

    @property
    def shell(self) -> "Shell":
        """The shell in which the user types, for the commands and advice that we print."""
        from mcplumb_installer.shells import shell_of  # The launcher should not wait for it.

        return shell_of(self.env, self.platform)

    def with_documents(self, documents: Iterable[Document]) -> "Host":
        """The same machine, had these files held something else."""
        import copy  # Few commands need it, and the launcher never does.

        other = copy.copy(self)
        other.documents = self.documents | {document.path: document for document in documents}
        other.answers = {}
        return other

    def find_upward(self, *markers: str) -> Path | None:
        """The nearest folder that holds one of these names, short of the home folder."""
        home = self.home.resolve()
        for folder in (self.cwd, *self.cwd.parents):
            if folder == home:
                break
            if any(os.path.lexists(folder / marker) for marker in markers):
                return folder
        return None

    def scope(self, wanted: Scope | None) -> Scope:
        """The scope to write to."""
        if wanted is None:
            return "project" if self.project else "user"
        if wanted not in self.scopes:
            raise UsageError("The home folder is not a project.", "Change to a project's folder, or use --scope user.")
        return wanted

    def canonical_scopes(self, wanted: Scope | None = None) -> list[Scope]:
        """The wanted scope, or else each that has a canonical file here, in rising precedence."""
        if wanted:
            return [self.scope(wanted)]
        return [scope for scope in self.scopes if scope != "local"]

    def root_of(self, owner: Owner | None) -> Path:
        """Where a server starts. In another worktree of its project, it gets that worktree's files."""
        if owner is None or owner.realm in ("user", str(self.root)):
            return self.root
        return counterpart(Path(owner.realm), self.cwd)

    def owner(self, scope: Scope, name: str) -> Owner:
        """The identity under which the stores know a server of this scope."""
        return Owner("user" if scope == "user" else str(self.root), name)

    def read(self, path: Path) -> Document:
        """A config file, as it was when this host first read it."""
        document = self.documents.get(path)
        if document is None:
            document = self.documents[path] = read_document(path)
        return document

    def has(self, path: Path) -> bool:
        """Whether a file was there when this host first looked."""
        return _exists(self, path)

    def show(self, path: Path) -> str:
        """A path as the user would type it here."""
        if path.is_relative_to(self.cwd) and "project" in self.scopes and not self.home.is_relative_to(self.cwd):
            return str(path.relative_to(self.cwd))
        if path.is_relative_to(self.home):
            return str("~" / path.relative_to(self.home))
        return str(path)

    def folder(self, variable: str, default: str | Path) -> Path:
        """The folder that a variable names, or else `default` under the home folder."""
        if self.env.get(variable):
            return self.cwd / self.env[variable]
        return self.home / default

    @cached_property
    def xdg_config(self) -> Path:
        """Where command-line programs keep their settings."""
        return self.folder("XDG_CONFIG_HOME", ".config")

    @cached_property
    def app_config(self) -> Path:
        """Where desktop apps keep their settings."""
        if self.platform == "win32":
            return self.folder("APPDATA", "AppData/Roaming")
        if self.platform == "darwin":
            return self.home / "Library/Application Support"
        return self.xdg_config

    @cached_property
    def config_folder(self) -> Path:
        """The folder that holds the user's canonical file."""
        return self._own_folder("XDG_CONFIG_HOME", linux=".config", macos="Library/Application Support")

    @cached_property
    def data_folder(self) -> Path:
        """Holds what cannot be made again, such as secrets."""
        return self._own_folder("XDG_DATA_HOME", linux=".local/share", macos="Library/Application Support")

    @cached_property
    def state_folder(self) -> Path:
        """Holds this machine's records: what was written, approved and changed."""
        return self._own_folder("XDG_STATE_HOME", linux=".local/state", macos="Library/Application Support")

    @cached_property
    def cache_folder(self) -> Path:
        """Holds what can be fetched again."""
        folder = self._own_folder("XDG_CACHE_HOME", linux=".cache", macos="Library/Caches")
        return folder / "Cache" if self.platform == "win32" else folder

    def _own_folder(self, variable: str, *, linux: str, macos: str) -> Path:
        if self.platform == "win32":
            return self.folder("LOCALAPPDATA", "AppData/Local") / "mcplumb"
        named = Path(self.env.get(variable, ""))
        if named.is_absolute():  # The XDG specification has a relative path ignored.
            return named / "mcplumb"
        return self.home / (macos if self.platform == "darwin" else linux) / "mcplumb"


def per_host(function: Callable[Concatenate[Host, P], T]) -> Callable[Concatenate[Host, P], T]:
    """Work an answer out once for each host, and not for every server."""
    return _remembering(function, lambda host: host.answers)


def per_machine(function: Callable[Concatenate[Host, P], T]) -> Callable[Concatenate[Host, P], T]:
    """As `per_host`, for an answer that is the same in every project, and that no planned edit can change."""
    return _remembering(function, lambda host: host.common_answers)


def _remembering(
    function: Callable[Concatenate[Host, P], T], answers_of: Callable[[Host], Answers]
) -> Callable[Concatenate[Host, P], T]:
    @wraps(function)
    def remembering(host: Host, /, *args: P.args, **keywords: P.kwargs) -> T:
        answers = answers_of(host)
        key = function, args, *keywords.items()
        if key not in answers:
            answers[key] = function(host, *args, **keywords)
        answer: T = answers[key]
        return answer

    return remembering


@per_machine
def _exists(host: Host, path: Path) -> bool:
    return path.exists()


def _home_in(env: Mapping[str, str], platform: str) -> Path:
    variable = "USERPROFILE" if platform == "win32" else "HOME"
    if env.get(variable):
        return Path(env[variable])
    try:
        return Path.home()
    except RuntimeError:
        raise Error("mcplumb cannot tell where your home folder is.", f"Set the variable {variable}.") from None


def _environment_for(home: Path) -> dict[str, str]:
    """The process's variables, without those that would lead back to its own home's files."""
    kept = {name: text for name, text in os.environ.items() if not _is_location(name)}
    return kept | {"HOME": str(home), "USERPROFILE": str(home)}


def _is_location(variable: str) -> bool:
    if variable in ("JAVA_HOME", "SSL_CERT_DIR", "XDG_RUNTIME_DIR"):  # These hold nobody's settings.
        return False
    return variable.endswith(_LOCATIONS)
