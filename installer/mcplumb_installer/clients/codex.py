"""Codex. It expands nothing: a variable is named in a key of its own, and only whole."""

from base64 import urlsafe_b64encode
from dataclasses import replace
from pathlib import Path

from mcplumb_installer.clients.client import Client, FolderTrust
from mcplumb_installer.clients.dialect import STDIO, Dialect, Raw, expect, take_key, with_bearer
from mcplumb_installer.errors import BadEntry
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, literal, value


class CodexDialect(Dialect):
    def take(self, raw: Raw) -> Server:
        raw.pop("type", None)  # Codex goes by `command` and `url` alone.
        if "command" in raw and "url" in raw:
            raise BadEntry("it has both a command and a url")
        if isinstance(milliseconds := raw.pop("startup_timeout_ms", None), int):
            raw.setdefault("startup_timeout_sec", milliseconds / 1000)
        server = super().take(raw)
        if not server.remote:
            listed = take_key(raw, "env_vars", list) or []
            names = [expect("env_vars", item.get("name") if isinstance(item, dict) else item, str) for item in listed]
            return replace(server, env={name: value(Ref(name)) for name in names} | dict(server.env))

        variables = take_key(raw, "env_http_headers", dict) or {}
        headers = {key: value(Ref(expect("env_http_headers", name, str))) for key, name in variables.items()}
        return with_bearer(replace(server, headers={**server.headers, **headers}), raw, "bearer_token_env_var")

    def default_redirect(self, server: Server) -> str:
        """Its address ends in a digest of the server's URL, so that no two servers share one."""
        if not server.client_id:
            return self.redirect
        import hashlib  # It loads OpenSSL, which most commands need not wait for.

        url = (literal(server.url) or "").partition("#")[0]
        if url.count("/") == 2:  # It gives a bare origin its final slash first.
            url += "/"
        digest = hashlib.sha256(url.encode(errors="replace")).digest()
        return f"http://127.0.0.1/callback/{urlsafe_b64encode(digest[:9]).decode()}"

    def write(self, server: Server) -> Raw:
        raw = super().write(server)
        if not raw:
            return raw
        if forwarded := [key for key, text in server.env.items() if text == (Ref(key),)]:
            raw["env_vars"] = forwarded
        for header, text in server.headers.items():
            match text:
                case (Ref(name, "env", None),):
                    raw.setdefault("env_http_headers", {})[header] = name
                case ("Bearer ", Ref(name, "env", None)) if header.lower() == "authorization":
                    raw["bearer_token_env_var"] = name
        return raw


def _user_file(host: Host) -> Path:
    return host.folder("CODEX_HOME", ".codex") / "config.toml"


CODEX = Client(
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
    folder_trust=FolderTrust(
        lambda host: host.read(_user_file(host)).get(("projects", str(host.root), "trust_level")) == "trusted"
    ),
)
