"""The Smithery keys that come from outside mcplumb."""

from pathlib import Path

from mcplumb_installer.host import Host
from mcplumb_registry import loose

VARIABLE = "SMITHERY_API_KEY"


def variable_key(host: Host | None = None) -> str | None:
    """The key in the environment, which beats any other."""
    host = host or Host()
    return host.env.get(VARIABLE, "").strip() or None


def cli_key(host: Host) -> str | None:
    """The key that Smithery's own CLI saved."""
    try:
        settings = loose.parse(cli_file(host).read_bytes())
    except OSError:
        return None
    return loose.text(settings or {}, "apiKey") or None


def cli_file(host: Host) -> Path:
    """Where Smithery's own CLI keeps its settings. On Linux it ignores XDG_CONFIG_HOME."""
    parent = host.app_config if host.platform in ("darwin", "win32") else host.home / ".config"
    return host.folder("SMITHERY_CONFIG_PATH", parent / "smithery") / "settings.json"
