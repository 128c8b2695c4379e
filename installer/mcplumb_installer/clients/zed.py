"""Zed."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import BASIC, Dialect, Raw
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server


class ZedDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        raw.pop("source", None)
        if isinstance(nested := raw.get("command"), dict):  # As older releases wrote it.
            raw |= {"command": nested.pop("path", None), **nested}
        if "settings" in raw and {"command", "url"}.isdisjoint(raw):
            raise NotAServer("it belongs to a Zed extension")
        if raw.get("remote") is False:
            del raw["remote"]
        return super().take(raw)


def _folder(host: Host) -> Path:
    if host.platform == "win32":
        return host.app_config / "Zed"
    return (host.home / ".config" if host.platform == "darwin" else host.xdg_config) / "zed"


ZED = Client(
    "zed",
    "Zed",
    ZedDialect(
        "zed",
        BASIC
        | {
            "client_id": "oauth.client_id",
            "client_secret": "oauth.client_secret",
            "enabled": "enabled",
            "timeout": "timeout",
        },
        {"stdio": "", "http": ""},
        bare_url="http",
        timeout_unit=1000,
        stdio_defaults={"args": []},
    ),
    user=lambda host: [_folder(host) / "settings.json"],
    project=[".zed/settings.json"],
    container=("context_servers",),
    program="zed",
    refuses=(),
)
