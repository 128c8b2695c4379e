"""Every client, by id. A command that names one client loads no other."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module

from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.client import Client
from mcplumb_installer.errors import UsageError, near_miss

# Each client's module in this package, and the name of its declaration there.
_SOURCES = {
    "claude-code": "claude:CLAUDE_CODE",
    "claude-desktop": "claude_desktop:CLAUDE_DESKTOP",
    "codex": "codex:CODEX",
    "opencode": "opencode:OPENCODE",
    "vscode": "vscode:VSCODE",
    "amp": "amp:AMP",
    "antigravity": "antigravity:ANTIGRAVITY",
    "cline": "cline:CLINE",
    "continue": "continue_dev:CONTINUE",
    "copilot": "copilot:COPILOT",
    "cursor": "vscode:CURSOR",
    "devin": "devin:DEVIN",
    "droid": "plain:DROID",
    "factory": "factory:FACTORY",
    "gemini": "gemini:GEMINI",
    "goose": "goose:GOOSE",
    "grok": "grok:GROK",
    "kilo": "kilo:KILO",
    "kimi": "kimi:KIMI",
    "kiro": "kiro:KIRO",
    "omp": "pi:OMP",
    "pi": "pi:PI",
    "qwen": "qwen:QWEN",
    "roo": "cline:ROO",
    "windsurf": "plain:WINDSURF",
    "zed": "zed:ZED",
    "zoo": "cline:ZOO",
}

_ALIASES = {"sns-myagent": "omp", "oh-my-pi": "omp"}

# The client whose own project file is the canonical one, and whose format that file therefore has.
PROJECT_FILE_OWNER = CLAUDE_CODE


class _Clients(Mapping[str, Client]):
    def __getitem__(self, id: str) -> Client:
        return _load(_SOURCES[id])

    def __iter__(self) -> Iterator[str]:
        return iter(_SOURCES)

    def __len__(self) -> int:
        return len(_SOURCES)


@cache
def _load(source: str) -> Client:
    module, _, name = source.partition(":")
    client: Client = getattr(import_module(f"mcplumb_installer.clients.{module}"), name)
    return client


CLIENTS: Mapping[str, Client] = _Clients()


def client_named(name: str) -> Client:
    """The client that the user means by a name, in any case."""
    id = name.lower()
    client = CLIENTS.get(_ALIASES.get(id, id))
    if client is None:
        hint = f"{near_miss(name, CLIENTS)}The clients are {', '.join(CLIENTS)}."
        raise UsageError(f"There is no client called {name}.", hint)
    return client


def client_or_canonical(name: str) -> Client:
    """As `client_named`, for an option that may also name the canonical config."""
    return CANONICAL if name == CANONICAL.id else client_named(name)


def clients_named(names: Iterable[str]) -> list[Client]:
    """The clients of these names, once each. A name may be several, with commas between."""
    return list(dict.fromkeys(client_named(name) for several in names for name in several.split(",")))
