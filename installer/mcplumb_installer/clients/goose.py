"""Goose. A variable reaches an extension only if `env_keys` names it."""

from pathlib import Path

from mcplumb_installer.clients.client import Client
from mcplumb_installer.clients.dialect import Dialect, Raw, take_key, texts
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.rule_syntax import RuleSyntax
from mcplumb_installer.clients.rulebook import Rulebook, RuleList
from mcplumb_installer.errors import NotAServer
from mcplumb_installer.host import Host
from mcplumb_installer.notation import SHELL, template
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, filled, value

_REFUSED = r"(?i)PATH|PATHEXT|PYTHON(PATH|HOME)|NODE_OPTIONS|(LD|DYLD)_\w+|TE?MP|RUBYOPT|CLASSPATH"


class GooseDialect(Dialect):
    """A server is one kind of extension, and `env_keys` lists the variables that it gets."""

    def take(self, raw: Raw) -> Server:
        if raw.get("type") in ("builtin", "platform", "frontend", "inline_python"):
            raise NotAServer("it is one of Goose's own extensions")
        for bookkeeping in ("name", "bundled"):
            raw.pop(bookkeeping, None)
        if "env" in raw:
            raw.setdefault("envs", raw.pop("env"))
        if not raw.get("available_tools"):  # Here an empty list allows every tool.
            raw.pop("available_tools", None)
        forwarded = texts("env_keys", raw.pop("env_keys", None) or [])
        server = super().take(raw)
        if not server.remote:
            return server._replace(env={name: value(Ref(name)) for name in forwarded} | dict(server.env))

        # For a remote server, `envs` only defines the variables in its address and headers.
        defined = {name: str(content) for name, content in (take_key(raw, "envs", dict) or {}).items()}
        return server.map_values(lambda text: filled(text, defined))

    def write(self, server: Server) -> Raw:
        raw = super().write(server)
        if not raw:
            return raw
        if server.remote:
            names = [ref.name for ref in server.references()]
        else:
            names = [key for key, text in server.env.items() if text == (Ref(key),)]
        if names:
            raw["env_keys"] = names
        return {"description": "", "enabled": True} | raw


class Goose(Client):
    """Goose, whose entries repeat their names."""

    def named(self, name: str, raw: Raw) -> Raw:
        return {"name": name} | raw


def _folder(host: Host) -> Path:
    if host.env.get("GOOSE_PATH_ROOT"):
        return host.folder("GOOSE_PATH_ROOT", "") / "config"
    if host.platform == "win32":
        return host.app_config / "Block/goose/config"
    return host.xdg_config / "goose"


def _asks(host: Host) -> bool:
    mode = host.env.get("GOOSE_MODE") or host.read(_folder(host) / "config.yaml").get(("GOOSE_MODE",))
    return mode in ("approve", "chat")


_RULE_SYNTAX = RuleSyntax("", "__", names_servers=False, ignores_case=True)
_PERMISSIONS = (
    RuleList("deny", ("user", "never_allow"), _RULE_SYNTAX),
    RuleList("ask", ("user", "ask_before"), _RULE_SYNTAX),
    RuleList("allow", ("user", "always_allow"), _RULE_SYNTAX),
)

GOOSE = Goose(
    "goose",
    "Goose",
    GooseDialect(
        "goose",
        {
            "command": "cmd",
            "args": "args",
            "env": "envs",
            "cwd": "cwd",
            "url": "uri",
            "headers": "headers",
            "client_id": "client_id",
            "scopes": "scopes",
            "description": "description",
            "enabled": "enabled",
            "timeout": "timeout",
            "allow": "available_tools",
        },
        {"stdio": "stdio", "http": "streamable_http"},
        notation=SHELL._replace(write=template("${%s}")),
        expands=("url", "headers"),
        refused_env=_REFUSED,
        timeout_unit=1000,
        stdio_defaults={"args": []},
    ),
    user=lambda host: [_folder(host) / "config.yaml"],
    container=("extensions",),
    program="goose",
    names=r"[\w-]+",
    loader=Loader(types=(), needs_type=("cmd", "uri"), honours=("env",), variables=None),
    rulebook=Rulebook(lambda host: [_folder(host) / "permission.yaml"], _PERMISSIONS, _asks),
)
