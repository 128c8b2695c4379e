"""Codex. It expands nothing: a variable is named in a key of its own, and only whole."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mcplumb_installer.clients.client import Client, FolderTrust
from mcplumb_installer.clients.dialect import STDIO, Dialect, Raw, expect, merged, take_key, with_bearer
from mcplumb_installer.clients.loader import Loader, Refusal, every_entry
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.clients.system import system_folder
from mcplumb_installer.errors import BadEntry
from mcplumb_installer.files.documents import dig
from mcplumb_installer.host import Host, per_host
from mcplumb_installer.server import Server
from mcplumb_installer.tool_policy import ToolPolicy, Tools
from mcplumb_installer.values import Ref, literal, value

_DEFAULT_MODE = "default_tools_approval_mode"
_HELPER_VARIABLES = "http_headers_helper_env_vars"
_ASKING = ("prompt", "writes")  # The second spares the tools that call themselves read-only.


class CodexDialect(Dialect):
    """Variables, bearer tokens and approval modes each have keys of their own."""

    def take(self, raw: Raw) -> Server:
        raw.pop("type", None)  # Codex goes by `command` and `url` alone.
        if "command" in raw and "url" in raw:
            raise BadEntry("it has both a command and a url")
        if isinstance(milliseconds := raw.pop("startup_timeout_ms", None), int):
            raw.setdefault("startup_timeout_sec", milliseconds / 1000)
        server = super().take(raw).narrowed_by(ToolPolicy(ask_first=_take_prompts(raw)))
        if not server.remote:
            names = [_variable_in(item) for item in take_key(raw, "env_vars", list) or []]
            return server._replace(env={name: value(Ref(name)) for name in names} | dict(server.env))

        variables = take_key(raw, "env_http_headers", dict) or {}
        headers = {key: value(Ref(expect("env_http_headers", name, str))) for key, name in variables.items()}
        return with_bearer(server._replace(headers={**server.headers, **headers}), raw, "bearer_token_env_var")

    def default_redirect(self, server: Server) -> str:
        """Its address ends in a digest of the server's URL, so that no two servers share one."""
        if not server.client_id:
            return self.redirect
        import hashlib  # It loads OpenSSL, which most commands need not wait for.
        from base64 import urlsafe_b64encode

        url = (literal(server.url) or "").partition("#")[0]
        if url.count("/") == 2:  # It gives a bare origin its final slash first.
            url += "/"
        digest = hashlib.sha256(url.encode(errors="replace")).digest()
        return f"http://127.0.0.1/callback/{urlsafe_b64encode(digest[:9]).decode()}"

    def write(self, server: Server) -> Raw:
        raw = super().write(server)
        if not raw:
            return raw
        raw = _with_prompts(raw, server.policy.ask_first)
        if forwarded := [key for key, text in server.env.items() if text == (Ref(key),)]:
            raw["env_vars"] = forwarded
        for header, text in server.headers.items():
            match text:
                case (Ref(name, "env", None),):
                    raw.setdefault("env_http_headers", {})[header] = name
                case ("Bearer ", Ref(name, "env", None)) if header.lower() == "authorization":
                    raw["bearer_token_env_var"] = name
        return raw


def _variable_in(item: Any) -> str:
    """An item of `env_vars` is a name, or a table that has one."""
    name: str = expect("env_vars", item.get("name") if isinstance(item, dict) else item, str)
    return name


def _modes(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The approval mode of each tool that has one of its own."""
    tools = fields.get("tools")
    if not isinstance(tools, dict):
        return {}
    modes = {tool: dig(settings, ("approval_mode",)) for tool, settings in tools.items()}
    return {tool: mode for tool, mode in modes.items() if mode}


def _asked(fields: Mapping[str, Any]) -> Tools:
    """The tools that an entry's approval modes have Codex ask about."""
    by_default = fields.get(_DEFAULT_MODE) in _ASKING
    by_tool = {tool: mode in _ASKING for tool, mode in _modes(fields).items()}
    exceptions = {tool: asks for tool, asks in by_tool.items() if asks != by_default}
    return Tools(exceptions, by_default)


def _take_prompts(raw: Raw) -> Tools:
    """The tools to ask about. The mode `prompt` says no more than that, so it is taken out, and other modes stay."""
    asked = _asked(raw)
    if raw.get(_DEFAULT_MODE) == "prompt":
        del raw[_DEFAULT_MODE]
    for tool, mode in _modes(raw).items():
        if mode == "prompt":
            del raw["tools"][tool]["approval_mode"]
            if not raw["tools"][tool]:
                del raw["tools"][tool]
    return asked


def _with_prompts(raw: Raw, asked: Tools) -> Raw:
    """An entry that has Codex ask about these tools. It takes no patterns, so given one it asks about every tool."""
    has_patterns = asked.rest or any("*" in tools and is_asked for tools, is_asked in asked.rules.items())
    if has_patterns and raw.get(_DEFAULT_MODE) not in _ASKING:
        raw = raw | {_DEFAULT_MODE: "prompt"}
    already = _asked(raw)
    names = [name for name in (*asked.rules, *_modes(raw)) if "*" not in name and name in asked and name not in already]
    prompts = {name: {"approval_mode": "prompt"} for name in names}
    if not prompts:
        return raw
    return raw | {"tools": merged(raw.get("tools", {}), prompts)}


class Codex(Client):
    """By default it goes by each tool's annotations, so it cannot be relied on to ask."""

    def asked_by(self, fields: Mapping[str, Any]) -> Tools:
        return _asked(fields)

    def asked_in_entry(self, runs: Server) -> Tools:
        return runs.policy.ask_first

    def handed_to_helper(self, server: Server) -> list[str]:
        # We never write this list: beside a helper that is no absolute path, it makes Codex reject its whole file.
        names = server.extras.get(self.id, {}).get(_HELPER_VARIABLES)
        return list(map(str, names)) if isinstance(names, list) else []

    def waived_by(self, fields: Mapping[str, Any]) -> list[str]:
        waived = [tool for tool, mode in _modes(fields).items() if mode == "approve"]
        return ["*"] if fields.get(_DEFAULT_MODE) == "approve" else waived


def _refusals(raw: Raw) -> Iterator[Refusal]:
    if "bearer_token" in raw:
        yield Refusal("it has bearer_token", "Put the token in a variable, and name that in bearer_token_env_var.")
    if raw.get(_HELPER_VARIABLES) and not re.match(r"""["']?([/\\]|\w:)""", str(raw.get("http_headers_helper"))):
        yield Refusal(f"it has {_HELPER_VARIABLES} beside a helper that is no absolute path", "Give the full path.")
    if "url" in raw:
        own, foreign = "url", ("args", "env", "env_vars", "cwd")
    else:
        own, foreign = "command", ("http_headers", "env_http_headers", "bearer_token_env_var", "oauth")
    for key in foreign:
        if key in raw:
            yield Refusal(f"it has {key} beside {own}", f"Remove {key}.")


def administrators_folder(host: Host) -> Path:
    """Where an administrator keeps Codex's settings for every user."""
    return system_folder(host, linux="etc/codex", macos="etc/codex", windows="ProgramData/OpenAI/Codex")


@per_host
def _requirements_file(host: Host) -> Path:
    return administrators_folder(host) / "requirements.toml"


def _forbids(host: Host, name: str, server: Server) -> bool:
    """Where an administrator lists servers at all, Codex turns off any that is not listed with its command or URL."""
    required = host.read(_requirements_file(host)).get(("mcp_servers",))
    if not isinstance(required, dict):
        return False
    identity = dig(required, (name, "identity", "url" if server.remote else "command"))
    if isinstance(identity, str):
        return identity != literal(server.url if server.remote else server.command)
    return identity is None


@per_host
def _user_file(host: Host) -> Path:
    return host.folder("CODEX_HOME", ".codex") / "config.toml"


CODEX = Codex(
    "codex",
    "Codex",
    CodexDialect(
        "codex",
        STDIO
        | {
            "cwd": "cwd",
            "url": "url",
            "headers": "http_headers",
            "headers_helper": "http_headers_helper",
            "client_id": "oauth.client_id",
            "client_secret": "oauth.client_secret",
            "callback_port": "oauth.callback_port",
            "redirect_uri": "oauth.callback_url",
            "scopes": "scopes",
            "enabled": "enabled",
            "startup_timeout": "startup_timeout_sec",
            "timeout": "tool_timeout_sec",
            "allow": "enabled_tools",
            "deny": "disabled_tools",
        },
        {"stdio": "", "http": ""},
        bare_url="http",
        unconfirmed=("redirect_uri",),  # It ignores that key unless the issuer names itself in redirects (RFC 9207).
        timeout_unit=1000,
    ),
    user=lambda host: [_user_file(host)],
    project=[".codex/config.toml"],
    container=("mcp_servers",),
    program="codex",
    checked="starts servers",
    names=r"[\w-]+",
    merges=True,
    passes="HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|__CF_USER_TEXT_ENCODING",
    passes_on_windows=(
        r"PATH|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|USERNAME|USERDOMAIN|USERPROFILE|HOMEDRIVE|HOMEPATH|PROGRAMFILES"
        r"|PROGRAMFILES\(X86\)|PROGRAMW6432|PROGRAMDATA|LOCALAPPDATA|APPDATA|TEMP|TMP|POWERSHELL|PWSH"
    ),
    skips_unset=True,
    forbids=_forbids,
    loader=Loader(strings_only=True, is_fatal=every_entry, refusals=_refusals),
    signs=Signs(owns=[("mcp_servers",)]),
    confines=("omit_tools_from",),
    encloses=("environment_id",),
    folder_trust=FolderTrust(
        lambda host: host.read(_user_file(host)).get(("projects", str(host.root), "trust_level")) == "trusted"
    ),
)
