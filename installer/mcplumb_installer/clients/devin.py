"""Devin Desktop, as Windsurf is now called, and Devin's CLI."""

from pathlib import Path

from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.dialect import BASIC, EVERYWHERE, Dialect
from mcplumb_installer.clients.plain import WINDSURF
from mcplumb_installer.clients.rulebook import Rulebook, always, permission_lists
from mcplumb_installer.host import Host

_DIALECT = Dialect(
    "devin",
    {"type": "transport"}
    | BASIC
    | {
        "client_id": "oauthClientId",
        "client_secret": "oauthClientSecret",
        "scopes": "oauthScopes",
        "deny": "disabledTools",
    },
    {"stdio": "", "http": "http", "sse": "sse", "auto": ""},
    notation=WINDSURF.dialect.notation,
    expands=(*BASIC, "client_id", "client_secret"),
    may_expand=EVERYWHERE,
    unconfirmed=("deny",),
)


def _folder(host: Host) -> Path:
    return (host.app_config if host.platform == "win32" else host.xdg_config) / "devin"


def _settings_files(host: Host) -> list[Path]:
    in_project = [host.root / ".devin" / name for name in ("config.json", "config.local.json")]
    return [_folder(host) / "config.json", *in_project]


class Devin(Client):
    """Earlier releases of the CLI kept servers among the settings. A `.local` file is one that git ignores."""

    def find_places(self, host: Host) -> list[Place]:
        places = []
        for place in super().find_places(host):
            places += [place._replace(path=place.path.with_name("config.json"), legacy=True), place]
        if "local" not in host.scopes:
            return places
        for name in ("config.local.json", "mcp_config.local.json"):
            # Of project scope, which needs approval, since nothing keeps a repository from bringing such a file.
            places.append(Place("project", host.root / ".devin" / name, self.container, self.dialect, legacy=True))
        return places


DEVIN = Devin(
    "devin",
    "Devin",
    _DIALECT,
    user=lambda host: [_folder(host) / "mcp_config.json"],
    project=[".devin/mcp_config.json"],
    program="devin",
    rulebook=Rulebook(_settings_files, permission_lists(), asks=always),
)
