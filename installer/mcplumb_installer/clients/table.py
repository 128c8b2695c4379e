"""Every client, by id."""

from collections.abc import Iterable

from mcplumb_installer.clients.amp import AMP
from mcplumb_installer.clients.antigravity import ANTIGRAVITY
from mcplumb_installer.clients.canonical import CANONICAL
from mcplumb_installer.clients.claude import CLAUDE_CODE
from mcplumb_installer.clients.claude_desktop import CLAUDE_DESKTOP
from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.cline import CLINE, ROO, ZOO
from mcplumb_installer.clients.codex import CODEX
from mcplumb_installer.clients.continue_dev import CONTINUE
from mcplumb_installer.clients.copilot import COPILOT
from mcplumb_installer.clients.devin import DEVIN
from mcplumb_installer.clients.factory import FACTORY
from mcplumb_installer.clients.gemini import GEMINI
from mcplumb_installer.clients.goose import GOOSE
from mcplumb_installer.clients.grok import GROK
from mcplumb_installer.clients.kilo import KILO
from mcplumb_installer.clients.kimi import KIMI
from mcplumb_installer.clients.kiro import KIRO
from mcplumb_installer.clients.opencode import OPENCODE
from mcplumb_installer.clients.pi import OMP, PI
from mcplumb_installer.clients.plain import DROID, WINDSURF
from mcplumb_installer.clients.qwen import QWEN
from mcplumb_installer.clients.vscode import CURSOR, VSCODE
from mcplumb_installer.clients.zed import ZED
from mcplumb_installer.errors import UsageError, near_miss

CLIENTS = {
    client.id: client
    for client in (
        *(CLAUDE_CODE, CLAUDE_DESKTOP, CODEX, OPENCODE, VSCODE),
        *(AMP, ANTIGRAVITY, CLINE, CONTINUE, COPILOT, CURSOR, DEVIN, DROID, FACTORY, GEMINI, GOOSE, GROK),
        *(KILO, KIMI, KIRO, OMP, PI, QWEN, ROO, WINDSURF, ZED, ZOO),
    )
}

# The client whose own project file is the canonical one, and whose format that file therefore has.
PROJECT_FILE_OWNER = next(client for client in CLIENTS.values() if client.overrides_locally)


def client_named(name: str) -> Client:
    client = CLIENTS.get({"sns-myagent": "omp", "oh-my-pi": "omp"}.get(name.lower(), name.lower()))
    if client is None:
        hint = f"{near_miss(name, CLIENTS)}The clients are {', '.join(CLIENTS)}."
        raise UsageError(f"There is no client called {name}.", hint)
    return client


def client_or_canonical(name: str) -> Client:
    """For an option that may also name the canonical config."""
    return CANONICAL if name == CANONICAL.id else client_named(name)


def clients_named(names: Iterable[str]) -> list[Client]:
    """Each name may be several, with commas between."""
    return list(dict.fromkeys(client_named(name) for several in names for name in several.split(",")))
