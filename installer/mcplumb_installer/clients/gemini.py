"""Gemini CLI."""

from pathlib import Path

from mcplumb_installer.clients.client import Client, FolderTrust, Place
from mcplumb_installer.clients.dialect import BASIC, TYPED, Dialect
from mcplumb_installer.documents import Keys
from mcplumb_installer.host import Host
from mcplumb_installer.notation import SHELL

KEYS = BASIC | {
    "cwd": "cwd",
    "client_id": "oauth.clientId",
    "client_secret": "oauth.clientSecret",
    "scopes": "oauth.scopes",
    "description": "description",
    "timeout": "timeout",
    "allow": "includeTools",
    "deny": "excludeTools",
}


def _folder(host: Host) -> Path:
    return host.folder("GEMINI_CLI_HOME", "") / ".gemini"


def excluded(host: Host, place: Place) -> list[tuple[Path, Keys]]:
    return [(place.path, ("mcp", "excluded"))]


def _trusts(host: Host) -> bool:
    rules = host.read(_folder(host) / "trustedFolders.json").data
    trusted = [Path(p).parent if rule == "TRUST_PARENT" else p for p, rule in rules.items() if rule != "DO_NOT_TRUST"]
    return host.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(map(host.root.is_relative_to, trusted))


class Gemini(Client):
    def switched_off(self, host: Host, place: Place, name: str) -> bool:
        switch = host.read(_folder(host) / "mcp-server-enablement.json").get((name.lower(), "enabled"))
        allowed = host.read(place.path).get(("mcp", "allowed"))
        left_out = isinstance(allowed, list) and bool(allowed) and name not in allowed
        return switch is False or left_out or super().switched_off(host, place, name)


GEMINI = Gemini(
    "gemini",
    "Gemini CLI",
    Dialect("gemini", KEYS, TYPED, notation=SHELL),
    user=lambda host: [_folder(host) / "settings.json"],
    project=[".gemini/settings.json"],
    program="gemini",
    checked="starts servers",
    refuses=("trailing comma",),
    passes="(?i)(?!.*(TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT)).*",
    corrupts=r"\$",  # It expands the result a second time.
    off_lists=excluded,
    writes_off_list=True,
    folder_trust=FolderTrust(_trusts, ("user", "project")),
)
