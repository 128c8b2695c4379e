"""Grok Build. As in 1.0.41, which ignores `cwd` although its manual lists it.

It can also import `.mcp.json` and the files of Claude Code and Cursor. A setting turns that off and its own entry wins,
so it always gets an entry of its own.
"""

from pathlib import Path

from mcplumb_installer.clients.client import Client, Entry, FolderTrust
from mcplumb_installer.clients.dialect import BASIC, Dialect, Raw, texts, with_bearer
from mcplumb_installer.host import Host
from mcplumb_installer.notation import SHELL
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools


class GrokDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        return with_bearer(super().take(raw), raw, "bearer_token_env_var")


def _file(host: Host, name: str = "config.toml") -> Path:
    return host.folder("GROK_HOME", ".grok") / name


class Grok(Client):
    def tool_rules(self, host: Host, entry: Entry) -> ToolPolicy:
        denied = host.read(_file(host)).get(("disabled_mcp_tools", entry.name)) or []
        return ToolPolicy(Tools.named(texts("disabled_mcp_tools", denied)))


def _trusts(host: Host) -> bool:
    decisions = host.read(_file(host, "trusted_folders.toml"))
    return any(decisions.get(("folders", str(folder), "trusted")) for folder in (host.root, *host.root.parents))


GROK = Grok(
    "grok",
    "Grok Build",
    GrokDialect(
        "grok",
        BASIC | {"enabled": "enabled", "startup_timeout": "startup_timeout_sec", "timeout": "tool_timeout_sec"},
        {"stdio": "", "http": ""},  # It takes `type = "sse"`, but then speaks streamable HTTP all the same.
        bare_url="http",
        notation=SHELL,
        timeout_unit=1000,
    ),
    user=lambda host: [_file(host)],
    project=[".grok/config.toml"],
    container=("mcp_servers",),
    program="grok",
    checked="starts servers",
    names=r"(?!\d|.*__|.*_$)\w[\w-]*",  # It would connect to any other, and then drop all its tools.
    corrupts=r"\$",  # It expands the result a second time.
    off_lists=lambda host, place: [(_file(host), ("disabled_mcp_servers",))],
    folder_trust=FolderTrust(_trusts),
)
