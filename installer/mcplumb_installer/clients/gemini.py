"""Gemini CLI."""

from pathlib import Path

from mcplumb_installer.clients.client import Client, FolderTrust, Place, listed
from mcplumb_installer.clients.dialect import BASIC, TYPED, Dialect
from mcplumb_installer.clients.gemini_rules import LISTS, Policies
from mcplumb_installer.clients.loader import Loader, names_in_env_files
from mcplumb_installer.clients.rulebook import always
from mcplumb_installer.clients.signs import Sample, Signs
from mcplumb_installer.clients.system import system_folder
from mcplumb_installer.files.documents import Keys
from mcplumb_installer.files.edits import Edit
from mcplumb_installer.host import Host, Scope
from mcplumb_installer.notation import SHELL

KEYS = BASIC | {
    "cwd": "cwd",
    "client_id": "oauth.clientId",
    "client_secret": "oauth.clientSecret",
    "scopes": "oauth.scopes",
    "redirect_uri": "oauth.redirectUri",
    "description": "description",
    "timeout": "timeout",
    "allow": "includeTools",
    "deny": "excludeTools",
}

REDIRECTS = r"http://(localhost|127\.0\.0\.1):[0-9]+/oauth/callback"  # It listens at no other path.

# Both as in 0.72.0: what it keeps from a server unless the entry names it, and what it lets no entry set.
_FILTERED = (
    r".*(TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT).*|(AZURE_)?CLIENT_ID|AZURE_TENANT_ID"
    r"|DB_URI|DATABASE_URL|CONNECTION_STRING|AWS_DEFAULT_REGION|SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID"
    r"|GOOGLE_CLOUD_(PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID"
)
_REFUSED = (
    r"(?i)(_FORCE_)?NODE_(OPTIONS|CLI_FLAGS|PATH)|ELECTRON_RUN_AS_NODE|PYTHON(PATH|STARTUP)|RUBY(OPT|LIB)|PERL5\w+"
    r"|(LD|DYLD|CORECLR)_\w+|(BASH_)?ENV|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|CLASSPATH|DOTNET_STARTUP_HOOKS"
)


def _folder(host: Host) -> Path:
    return host.folder("GEMINI_CLI_HOME", "") / ".gemini"


def _system_folder(host: Host) -> Path:
    return system_folder(
        host, linux="etc/gemini-cli", macos="Library/Application Support/GeminiCli", windows="ProgramData/gemini-cli"
    )


def _system_settings(host: Host) -> list[Path]:
    usual = _system_folder(host) / "settings.json"
    return [_system_folder(host) / "system-defaults.json", host.folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH", usual)]


def _settings_files(host: Host) -> list[Path]:
    return [_folder(host) / "settings.json", host.root / ".gemini/settings.json"]


def _has_its_restrictions(sample: Sample) -> bool:
    """Read as any other client's, a file with these would lose them."""
    return any(map(sample.document.get, (("tools", "exclude"), ("mcp", "excluded"), ("mcp", "allowed"))))


def _off_lists(host: Host, place: Place) -> list[tuple[Path, Keys]]:
    return [(place.path, ("mcp", "excluded"))]


def _trusts(host: Host) -> bool:
    trusted = []
    for folder, rule in host.read(_folder(host) / "trustedFolders.json").data.items():
        if rule == "TRUST_PARENT":
            trusted.append(Path(folder).parent)
        elif rule != "DO_NOT_TRUST":
            trusted.append(Path(folder))
    return host.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(map(host.root.is_relative_to, trusted))


class Gemini(Client):
    """Gemini CLI, which turns servers off by lists and by a file of switches, all regardless of case."""

    def switched_off(self, host: Host, place: Place, name: str) -> bool:
        def names(path: Path, key: str) -> list[str]:
            return [other.strip().lower() for other in listed(host, [path], ("mcp", key))]

        def leaves_out(path: Path) -> bool:
            allowed = names(path, "allowed")
            return name.lower() in names(path, "excluded") or (bool(allowed) and name.lower() not in allowed)

        switch = host.read(_folder(host) / "mcp-server-enablement.json").get((name.lower(), "enabled"))
        # The lists in the user's and the administrator's settings hold for a project's servers too.
        return switch is False or any(map(leaves_out, (place.path, *self.user(host), *_system_settings(host))))

    def name_lists(self, host: Host, place: Place) -> list[tuple[Path, Keys]]:
        return [(place.path, ("mcp", key)) for key in ("excluded", "allowed")]

    def follow_rename(self, host: Host, scope: Scope, old: str, new: str, *, has_namesake: bool) -> list[Edit]:
        switches = host.read(_folder(host) / "mcp-server-enablement.json")
        in_lower_case = self.renaming(host, scope, old.lower(), new.lower(), has_namesake=has_namesake)
        edits = super().follow_rename(host, scope, old, new, has_namesake=has_namesake)
        return edits + in_lower_case.in_table(switches, (), in_lower_case.of_name)


GEMINI = Gemini(
    "gemini",
    "Gemini CLI",
    Dialect(
        "gemini",
        KEYS,
        TYPED,
        notation=SHELL,
        refused_env=_REFUSED,
        redirect="http://localhost/oauth/callback",
        serves_redirects=REDIRECTS,
    ),
    user=lambda host: [_folder(host) / "settings.json"],
    project=[".gemini/settings.json"],
    program="gemini",
    checked="starts servers",
    refuses=("trailing comma",),
    passes=f"(?i)(?!({_FILTERED})$).*",
    corrupts=r"\$",  # It expands the result a second time.
    off_lists=_off_lists,
    writes_off_list=True,
    folder_trust=FolderTrust(_trusts, ("user", "project")),
    loader=Loader(honours=("httpUrl",), strings_only=True, variables=lambda host: names_in_env_files(host, ".gemini")),
    signs=Signs(
        layout=_has_its_restrictions,
        spelling=r"^(Bearer )?\$[A-Z_][A-Z0-9_]*$",
        keys=("httpUrl", "includeTools", "trust"),
    ),
    rulebook=Policies(
        _settings_files,
        LISTS,
        asks=always,
        imposed=_system_settings,
        folders=lambda host: [_folder(host) / "policies", _system_folder(host) / "policies"],
    ),
    waivers=("trust",),
)
