"""OpenCode, in both of its shapes."""

import re
from collections.abc import Iterator
from pathlib import Path

from mcplumb_installer.clients.client import Client, Entry, Place
from mcplumb_installer.clients.dialect import Dialect, Raw
from mcplumb_installer.clients.loader import Loader, Refusal
from mcplumb_installer.clients.opencode_rules import Permissions
from mcplumb_installer.clients.signs import Sample, Signs
from mcplumb_installer.clients.system import system_folder
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import NAME, Notation, template
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref


def _read(match: re.Match[str]) -> Ref:
    return Ref(match["name"]) if match["name"] else Ref(match["path"], "file")


def _write(ref: Ref) -> str | None:
    if ref.kind == "file" and _is_anchored(ref.name):  # A relative path would be taken from the config file's folder.
        return f"{{file:{ref.name}}}"
    return template("{env:%s}")(ref)


def _is_anchored(path: str) -> bool:
    return path.startswith("~/") or Path(path).is_absolute()


NOTATION = Notation(rf"\{{(?:env:(?P<name>{NAME})|file:(?P<path>[^{{}}]++))\}}", _read, _write, hazard=r"\{(env|file):")


class OpenCodeDialect(Dialect):
    """The program and its arguments are one list."""

    def take(self, raw: Raw) -> Server:
        if isinstance(words := raw.get("command"), list) and words:
            raw["command"], raw["args"] = words[0], words[1:]
        return super().take(raw)

    def write(self, server: Server) -> Raw:
        raw = super().write(server)
        if "command" in raw:
            raw["command"] = [raw["command"], *raw.pop("args", [])]
        return raw


_KEYS = {"command": "command", "args": "args", "env": "environment", "cwd": "cwd", "url": "url", "headers": "headers"}
_REDIRECT = "http://127.0.0.1:19876/mcp/oauth/callback"
_WITH_PORT = r"http://[\w.]+:[0-9]+(/.*)?"
FIRST_SHAPE = OpenCodeDialect(
    "opencode",
    _KEYS
    | {
        "client_id": "oauth.clientId",
        "client_secret": "oauth.clientSecret",
        "scopes": "oauth.scope",
        "callback_port": "oauth.callbackPort",
        "redirect_uri": "oauth.redirectUri",
        "enabled": "enabled",
        "timeout": "timeout",
    },
    {"stdio": "local", "http": "remote", "sse": "remote", "auto": "remote"},
    notation=NOTATION,
    scopes_as_text=True,
    redirect=_REDIRECT,
    serves_redirects=_WITH_PORT,
)


class SecondShape(OpenCodeDialect):
    """An entry under `mcp.servers`, whose timeout is a table."""

    def take(self, raw: Raw) -> Server:
        if isinstance(timeout := raw.get("timeout"), dict) and timeout.get("catalog") == timeout.get("execution"):
            timeout.pop("catalog", None)
        return super().take(raw)

    def write(self, server: Server) -> Raw:
        # The timeout counts only if these two agree and there is none for start-up.
        raw = super().write(server if server.timeout is None else server._replace(startup_timeout=None))
        if server.timeout and raw:
            raw["timeout"].setdefault("catalog", server.timeout)
        return raw


SECOND_SHAPE = SecondShape(
    "opencode",
    _KEYS
    | {
        "client_id": "oauth.client_id",
        "client_secret": "oauth.client_secret",
        "scopes": "oauth.scope",
        "callback_port": "oauth.callback_port",
        "redirect_uri": "oauth.redirect_uri",
        "disabled": "disabled",
        "timeout": "timeout.execution",
        "startup_timeout": "timeout.startup",
    },
    FIRST_SHAPE.types,
    notation=NOTATION,
    scopes_as_text=True,
    redirect=_REDIRECT,
    serves_redirects=_WITH_PORT,
)


class AnchoringClient(Client):
    """A relative `{file:...}` is taken from the config file's folder."""

    def interpret(self, host: Host, entry: Entry) -> Server:
        folder = entry.place.path.parent

        def anchored(ref: Ref) -> Ref:
            if ref.kind != "file" or _is_anchored(ref.name):
                return ref
            path = folder / ref.name
            name = path.relative_to(host.root) if entry.scope == "project" else path
            return Ref(str(name), ref.kind, ref.default)

        return super().interpret(host, entry).map_references(anchored)


class OpenCode(AnchoringClient):
    """OpenCode, in whose files servers stand under `mcp` or, in the second shape, under `mcp.servers`."""

    def find_places(self, host: Host) -> list[Place]:
        places = []
        for place in super().find_places(host):
            first_shape = place._replace(legacy=place.path.name == "config.json")
            places += [first_shape._replace(keys=("mcp", "servers"), dialect=SECOND_SHAPE), first_shape]
        return places

    def place(self, host: Host, scope: Scope) -> Place:
        place = super().place(host, scope)
        if self._is_nested(host, place.path):
            return place._replace(keys=("mcp", "servers"), dialect=SECOND_SHAPE)
        return place._replace(keys=("mcp",), dialect=FIRST_SHAPE)

    def names_at(self, host: Host, place: Place) -> list[str]:
        nested = self._is_nested(host, place.path)
        if place.dialect is SECOND_SHAPE:
            return super().names_at(host, place) if nested else []
        return [name for name in super().names_at(host, place) if not nested or name not in ("servers", "timeout")]

    def _is_nested(self, host: Host, path: Path) -> bool:
        """Whether a file has the second shape, and not just a server that is called "servers"."""
        servers = host.read(path).get(("mcp", "servers"))
        return isinstance(servers, dict) and not isinstance(servers.get("type"), str)


def _user_files(host: Host) -> list[Path]:
    names = ("config.json", "opencode.json", "opencode.jsonc")
    files = [host.xdg_config / "opencode" / name for name in names]
    if named := host.env.get("OPENCODE_CONFIG"):
        files.append(host.cwd / named)
    if named := host.env.get("OPENCODE_CONFIG_DIR"):
        files += [host.cwd / named / name for name in names[1:]]
    return files


def _managed_files(host: Host) -> list[Path]:
    folder = system_folder(
        host, linux="etc/opencode", macos="Library/Application Support/opencode", windows="ProgramData/opencode"
    )
    return [folder / "opencode.json", folder / "opencode.jsonc"]


def _refusals(raw: Raw) -> Iterator[Refusal]:
    if isinstance(raw.get("command"), str) or "args" in raw:
        yield Refusal("its command is not one list", 'Write "command": ["PROGRAM", "ARGUMENT", ...], with no "args".')


def _has_command_lists(sample: Sample) -> bool:
    return any(isinstance(raw.get("command"), list) for raw in sample.entries)


_PROJECT_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")

LOADER = Loader(
    types=(),
    needs_type=("command", "url"),
    is_fatal=lambda raw: "enabled" not in raw,  # With that key, any entry passes for a mere switch.
    refusals=_refusals,
)


OPENCODE = OpenCode(
    "opencode",
    "OpenCode",
    FIRST_SHAPE,
    user=_user_files,
    project=_PROJECT_FILES,
    container=("mcp",),
    program="opencode",
    checked="starts servers",
    names="(?!(servers|timeout)$).+",
    refuses=(),
    preamble={"$schema": "https://opencode.ai/config.json"},  # OpenCode would edit the file to add it.
    merges=True,
    corrupts=r'["\\\n]',  # It pastes a variable into the file's text before parsing that.
    loader=LOADER._replace(honours=("disabled",)),
    signs=Signs(visits=[("mcpServers",), ("mcp", "servers")], layout=_has_command_lists, types=("remote",)),
    rulebook=Permissions(
        lambda host: [*_user_files(host), *(host.root / name for name in _PROJECT_FILES)],
        imposed=_managed_files,
        folders=lambda host: [host.xdg_config / "opencode", host.root / ".opencode"],
    ),
)
