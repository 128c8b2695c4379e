"""Pi, and oh-my-pi with its fork SNS-MyAgent. Both run a value that starts with `!` as a shell command."""

import re
from pathlib import Path

from mcplumb_installer.clients.client import Client, Entry, FolderTrust
from mcplumb_installer.clients.dialect import BASIC, ENV_AND_HEADERS, TYPED, Dialect, Raw, take_key
from mcplumb_installer.clients.loader import Loader
from mcplumb_installer.clients.signs import Signs
from mcplumb_installer.host import Host
from mcplumb_installer.notation import DEFAULTS, NAME, Notation, template
from mcplumb_installer.server import Server
from mcplumb_installer.values import Ref, Value, value

_OAUTH = {
    "client_id": "oauth.clientId",
    "client_secret": "oauth.clientSecret",
    "scopes": "oauth.scope",
    "callback_port": "oauth.callbackPort",
}


class CommandDialect(Dialect):
    """A variable or a header that starts with `!` is the output of a shell command."""

    def parse(self, name: str, text: str) -> Value:
        if name in ENV_AND_HEADERS and text.startswith("!"):
            return value(Ref(text[1:], "command"))
        return super().parse(name, text)

    def spell(self, name: str, text: Value) -> str | None:
        match text:
            case (Ref(command, "command"),) if name in ENV_AND_HEADERS:
                return f"!{command}"
        return super().spell(name, text)


class PiDialect(CommandDialect):
    """It also reads a bearer token as the extension that served MCP before Pi did has it, in the same file."""

    def take(self, raw: Raw) -> Server:
        if raw.get("auth") == "bearer" and "command" not in raw:
            variable, token = take_key(raw, "bearerTokenEnv", str), take_key(raw, "bearerToken", str)
            if variable and not token:
                token = f"${{{variable}}}"
            if token:
                del raw["auth"]
                raw["headers"] = {"Authorization": f"Bearer {token}"} | (take_key(raw, "headers", dict) or {})
        return super().take(raw)


class PiClient(Client):
    """Pi, in which a project's entry that says nothing of what to start adjusts the user's entry of its name."""

    def interpret(self, host: Host, entry: Entry) -> Server:
        raw = entry.raw
        if entry.scope == "project" and isinstance(raw, dict) and {"command", "url", "type"}.isdisjoint(raw):
            users = self.find(host, "user", entry.name)
            if users and users.server:
                raw = users.raw | raw
        return self.dialect.read(raw)


def _pi_folder(host: Host) -> Path:
    return host.folder("PI_CODING_AGENT_DIR", ".pi/agent")


def _pi_trusts(host: Host) -> bool:
    decisions = host.read(_pi_folder(host) / "trust.json").data
    for folder in (host.root, *host.root.parents):  # The nearest decides.
        if str(folder) in decisions:
            return bool(decisions[str(folder)])
    return False


PI = PiClient(
    "pi",
    "Pi",
    PiDialect(
        "pi",
        BASIC
        | _OAUTH
        | {key: key for key in ("cwd", "enabled", "description", "timeout", "protocol", "exposure")}
        | {"tool_exposure": "toolExposure", "redirect_uri": "oauth.callbackUrl"},
        {"stdio": "stdio", "http": "http"},
        bare_url="http",
        notation=Notation(
            rf"\$(?:(?P<escaped>[$!])|\{{(?P<braced>{NAME})\}}|(?P<bare>{NAME}))",
            lambda match: match["escaped"] or Ref(match["braced"] or match["bare"]),
            template("${%s}"),
            lambda text: re.sub(r"\$|^!", r"$\g<0>", text),
        ),
        expands=(*ENV_AND_HEADERS, "client_secret"),
        tilde=("command", "args", "cwd"),
        timeout_unit=1000,
        scopes_as_text=True,
        redirect="http://127.0.0.1/callback",
        serves_redirects="http://.*",  # It drops an entry that has any other.
    ),
    user=lambda host: [_pi_folder(host) / "mcp.json"],
    project=[".pi/mcp.json"],
    program="pi",
    checked="starts servers",
    names=r"[\w-]+",
    fold_name=lambda name: name.replace("-", "_"),
    folder_trust=FolderTrust(_pi_trusts),
    loader=Loader(types=("streamable-http",), strings_only=True, checks_names=True),
    signs=Signs(keys=("bearerToken", "bearerTokenEnv")),
)


class OmpDialect(CommandDialect):
    """It drops the id of a sign-in, which holds on this machine alone."""

    def take(self, raw: Raw) -> Server:
        take_key(raw, "auth.credentialId")
        return super().take(raw)


_OMP_DIALECT = OmpDialect(
    "omp",
    BASIC | _OAUTH | {"redirect_uri": "oauth.redirectUri"} | {key: key for key in ("cwd", "enabled", "timeout")},
    TYPED,
    bare_url="http",
    notation=DEFAULTS,
    bare_names=ENV_AND_HEADERS,
    scopes_as_text=True,
)


def _omp_folder(host: Host) -> Path:
    root = host.home / (host.env.get("PI_CONFIG_DIR") or ".omp")
    profile = host.env.get("OMP_PROFILE", host.env.get("PI_PROFILE", "")).strip()
    if profile not in ("", "default"):
        return root / "profiles" / profile / "agent"
    return host.folder("PI_CODING_AGENT_DIR", root / "agent")


OMP = Client(
    "omp",
    "oh-my-pi",
    _OMP_DIALECT,
    user=lambda host: [_omp_folder(host) / "mcp.json", _omp_folder(host) / ".mcp.json"],
    project=[".omp/mcp.json", ".omp/.mcp.json"],
    program="omp",
    names=r"[\w.:-]{1,100}",
    off_lists=lambda host, place: [(_omp_folder(host) / "mcp.json", ("disabledServers",))],
    also_reads={("canonical", "project"): _OMP_DIALECT},
    loader=Loader(types=()),
)
