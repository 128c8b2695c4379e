"""The Smithery keys that come from outside mcplumb."""

import os
import sys
from pathlib import Path

from mcplumb_registry import loose

VARIABLE = "SMITHERY_API_KEY"


def variable_key() -> str | None:
    return os.environ.get(VARIABLE, "").strip() or None


def cli_key() -> str | None:
    """The key that Smithery's own CLI saved."""
    try:
        settings = loose.parse(cli_file().read_bytes())
    except OSError:
        return None
    return loose.text(settings or {}, "apiKey") or None


def cli_file() -> Path:
    # Not platformdirs: Smithery's CLI ignores XDG_CONFIG_HOME.
    parents = {"darwin": "Library/Application Support", "win32": os.environ.get("APPDATA", "AppData/Roaming")}
    folder = os.environ.get("SMITHERY_CONFIG_PATH") or Path.home() / parents.get(sys.platform, ".config") / "smithery"
    return Path(folder, "settings.json")
