"""Qwen Code, a fork of an early Gemini CLI. As in 0.24.4."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from mcplumb_installer.clients.client import Client, Place, listed
from mcplumb_installer.clients.dialect import TYPED, Dialect, Raw
from mcplumb_installer.clients.gemini import KEYS, REDIRECTS
from mcplumb_installer.clients.loader import Loader, Refusal, names_in_env_files
from mcplumb_installer.clients.rulebook import Rulebook, RuleList, permission_lists
from mcplumb_installer.clients.settings import last_setting
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.host import Host
from mcplumb_installer.notation import BRACES, NAME
from mcplumb_installer.server import Server

_KEYS = KEYS | {"startup_timeout": "discoveryTimeoutMs"}


class QwenDialect(Dialect):
    """The key of the address alone decides the transport: `httpUrl` is streamable HTTP and `url` is SSE."""

    def take(self, raw: Raw) -> Server:
        raw.pop("type", None)
        return super().take(raw)

    def write(self, server: Server) -> Raw:
        raw = super().write(server)
        url_key = "httpUrl" if raw.pop("type", None) == "http" else "url"
        return {url_key if key == "url" else key: content for key, content in raw.items()}


class Qwen(Client):
    """We never write `mcp.excluded`: `qwen mcp list` starts the servers on that list too."""

    def switched_off(self, host: Host, place: Place, name: str) -> bool:
        paths = (place.path, *self.user(host))
        if any(fnmatchcase(name, pattern) for pattern in listed(host, paths, ("mcp", "excluded"))):
            return True
        allowed = listed(host, paths, ("mcp", "allowed"))
        return bool(allowed) and not any(fnmatchcase(name, pattern) for pattern in allowed)

    def name_lists(self, host: Host, place: Place) -> list[tuple[Path, Keys]]:
        return [(place.path, ("mcp", key)) for key in ("excluded", "allowed")]


def _settings_files(host: Host) -> list[Path]:
    return [host.folder("QWEN_HOME", ".qwen") / "settings.json", host.root / ".qwen/settings.json"]


def _asks(host: Host) -> bool:
    return last_setting(map(host.read, _settings_files(host)), ("tools", "approvalMode")) not in ("yolo", "auto")


def _refusals(raw: Raw) -> Iterator[Refusal]:
    if "url" in raw and "httpUrl" not in raw and raw.get("type", "sse") != "sse":
        yield Refusal('it takes "url" for SSE, whatever the type says', 'Rename that key to "httpUrl".')


_LISTS = (*permission_lists(), RuleList("deny", ("tools", "exclude")), RuleList("allow", ("tools", "allowed")))


QWEN = Qwen(
    "qwen",
    "Qwen Code",
    QwenDialect(
        "qwen",
        _KEYS,
        TYPED,
        bare_url="sse",
        redirect="http://localhost:7777/oauth/callback",
        serves_redirects=REDIRECTS,
        notation=BRACES._replace(pattern=rf"{BRACES.pattern}|\$(?P<bare>{NAME})"),
    ),
    user=lambda host: _settings_files(host)[:1],
    project=[".qwen/settings.json"],
    program="qwen",
    checked="starts servers",
    refuses=("trailing comma",),
    also_reads={("canonical", "project"): Dialect("qwen", _KEYS, TYPED, bare_url="sse")},  # It expands nothing there.
    loader=Loader(honours=("httpUrl",), refusals=_refusals, variables=lambda host: names_in_env_files(host, ".qwen")),
    rulebook=Rulebook(_settings_files, _LISTS, _asks),
    waivers=("trust",),
)
