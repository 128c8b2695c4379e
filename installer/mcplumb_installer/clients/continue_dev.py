"""Continue. Its servers are a list, and a project has a folder of such files."""

from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.dialect import STDIO, Dialect, Raw
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.host import Host
from mcplumb_installer.notation import NAME, Notation, template
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref


class ContinueDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        if "uses" in raw:
            raise NotAServer("it is a block that Continue fetches from its hub")
        raw.pop("name", None)
        if "headers" in raw:  # As in the JSON files that it accepts.
            raw.setdefault("requestOptions", {"headers": raw.pop("headers")})
        return super().take(raw)


class Continue(Client):
    def places(self, host: Host) -> list[Place]:
        places = super().places(host)
        for own in [place for place in places if place.scope == "project"]:
            others = sorted(p for p in own.path.parent.glob("*") if p.suffix in (".yaml", ".yml", ".json"))
            places[-1:-1] = [own._replace(path=path, legacy=True) for path in others if path != own.path]
        return places

    def names_at(self, host: Host, place: Place) -> list[str]:
        servers = host.read(place.path).get(place.keys)
        if not isinstance(servers, list):
            return super().names_at(host, place)
        names = (item.get("name", item.get("uses")) for item in servers if isinstance(item, dict))
        return [name for name in names if isinstance(name, str)]

    def keys_of(self, host: Host, place: Place, name: str) -> Keys:
        document, block = host.read(place.path), (*place.keys, Item("uses", name))
        if isinstance(document.get(place.keys), dict):
            return (*place.keys, name)
        return block if document.get(block) else (*place.keys, Item("name", name))

    def named(self, name: str, raw: Raw) -> Raw:
        return {"name": name} | raw


CONTINUE = Continue(
    "continue",
    "Continue",
    ContinueDialect(
        "continue",
        STDIO
        | {
            "cwd": "cwd",
            "url": "url",
            "headers": "requestOptions.headers",
            "startup_timeout": "connectionTimeout",
        },
        {"stdio": "stdio", "http": "streamable-http", "sse": "sse"},
        notation=Notation(
            rf"\$\{{\{{ *secrets\.({NAME}) *\}}\}}",
            lambda match: Ref(match[1]),
            template("${{ secrets.%s }}"),
            hazard=r"\$\{",
        ),
        expands=("args", "env"),
        may_expand=("command", "cwd", "url", "headers"),
    ),
    user=lambda host: [host.home / ".continue/config.yaml"],
    project=[".continue/mcpServers/mcplumb.yaml"],
    program="cn",
    names=".+",
    preamble={"name": "MCP servers", "version": "1.0.0", "schema": "v1"},
)
