"""Qwen Code, a fork of an early Gemini CLI. As in 0.24.4."""

from fnmatch import fnmatchcase

from mcplumb_installer.clients.client import Client, Entry, Place, denied_tools, listed
from mcplumb_installer.clients.dialect import TYPED, Dialect, Raw
from mcplumb_installer.clients.gemini import KEYS, REDIRECTS
from mcplumb_installer.host import Host
from mcplumb_installer.notation import BRACES, NAME
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy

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
        def matches(key: str) -> list[bool]:
            return [fnmatchcase(name, glob) for glob in listed(host, (place.path, *self.user(host)), ("mcp", key))]

        return any(matches("excluded")) or not any(matches("allowed") or [True])

    def tool_rules(self, host: Host, entry: Entry) -> ToolPolicy:
        paths = self.files_over(host, entry)
        rules = listed(host, paths, ("permissions", "deny")) + listed(host, paths, ("tools", "exclude"))
        return denied_tools(rules, entry.name)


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
    user=lambda host: [host.folder("QWEN_HOME", ".qwen") / "settings.json"],
    project=[".qwen/settings.json"],
    program="qwen",
    checked="starts servers",
    refuses=("trailing comma",),
    also_reads={("canonical", "project"): Dialect("qwen", _KEYS, TYPED, bare_url="sse")},  # It expands nothing there.
)
