"""Continue. Its servers are a list, and a project has a folder of such files."""

import re
from pathlib import Path

from mcplumb_installer.clients.client import Client, Place
from mcplumb_installer.clients.dialect import STDIO, Dialect, Raw, take_key
from mcplumb_installer.clients.environment import SDK_VARIABLES, SDK_VARIABLES_ON_WINDOWS
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.rulebook import Rulebook
from mcplumb_installer.clients.rules import Rule, Verdict, unreadable
from mcplumb_installer.clients.settings import Subject, texts_at, where
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.files.documents import Item, Keys
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import NAME, Notation, template
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, value

_OWN_FILE = "mcpServers/mcplumb.yaml"


class ContinueDialect(Dialect):
    """An entry holds its own name, and may give a bearer token as `apiKey`."""

    def take(self, raw: Raw) -> Server:
        if "uses" in raw:
            raise NotAServer("it is a block that Continue fetches from its hub")
        raw.pop("name", None)
        if "headers" in raw:  # As in the JSON files that it accepts.
            raw.setdefault("requestOptions", {"headers": raw.pop("headers")})
        server = super().take(raw)
        if server.remote and (token := take_key(raw, "apiKey", str)):
            bearer = value("Bearer ", *self.parse("headers", token))
            return server._replace(headers={"Authorization": bearer, **server.headers})
        return server


def _folder(host: Host) -> Path:
    return host.folder("CONTINUE_GLOBAL_DIR", ".continue")


def _files_beside(own: Place) -> list[Place]:
    """The other files in a folder of servers."""
    others = sorted(path for path in own.path.parent.glob("*") if path.suffix in (".yaml", ".yml", ".json"))
    return [own._replace(path=path, legacy=True) for path in others if path != own.path]


class Continue(Client):
    """Continue, which reads `config.yaml` and every file in a folder `mcpServers`."""

    def find_places(self, host: Host) -> list[Place]:
        places = []
        for place in super().find_places(host):
            if place.scope == "user":
                in_folder = place._replace(path=_folder(host) / _OWN_FILE)
                places += [*_files_beside(in_folder), in_folder, place]
            else:
                places += [*_files_beside(place), place]
        return places

    def place(self, host: Host, scope: Scope) -> Place:
        place = super().place(host, scope)
        if place.scope != "user":
            return place
        # As soon as there is a config.yaml it reads no config.json, and the models in that would be gone.
        main = _folder(host) / "config.yaml"
        would_displace = main.with_suffix(".json").exists() and not main.exists()
        return place._replace(path=_folder(host) / _OWN_FILE if would_displace else main)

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


_LISTS: dict[str, Verdict] = {"exclude": "deny", "ask": "ask", "allow": "allow"}
_BUILT_IN = r"(Read|Write|Edit|MultiEdit|List|Search|Bash|Fetch|Diff|Checklist|Status|Exit)(\(.*\))?"


class Permissions(Rulebook):
    """The CLI's rules give a tool's own name, so each holds for every server."""

    def rules(self, host: Host, subject: Subject) -> list[Rule]:
        document = host.read(_folder(host) / "permissions.yaml")
        rules = []
        for key, verdict in _LISTS.items():
            if verdict != "allow" and not isinstance(document.get((key,)), list | None):
                rules.append(unreadable(where(host, document, (key,))))
            for text in texts_at(document, (key,)):
                tools, _, arguments = text.partition("(")
                proviso = f"{text} in {host.show(document.path)}, which depends on a call's arguments"
                if not re.fullmatch(_BUILT_IN, text):
                    rules.append(Rule(verdict, tools, "" if arguments in ("", "*)") else proviso))
        return rules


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
    user=lambda host: [_folder(host) / "config.yaml"],
    project=[f".continue/{_OWN_FILE}"],
    program="cn",
    names=".+",
    preamble={"name": "MCP servers", "version": "1.0.0", "schema": "v1"},
    loader=Loader(types=(), honours=("headers",), variables=None),
    signs=Signs(layout=lambda sample: isinstance(sample.document.get(sample.keys), list)),
    passes=SDK_VARIABLES,
    passes_on_windows=SDK_VARIABLES_ON_WINDOWS,
    signs_in_over_http=False,
    rulebook=Permissions(),
)
