"""The registries that a search covers."""

import os
from collections.abc import Callable

from mcplumb_installer.errors import UsageError

Key = Callable[[], str | None]  # Gives the Smithery key, and is called only when Smithery is asked.
Progress = Callable[[str, int, int | None], None]  # What is being done, how much of it, and out of how much.

TITLES = {"builtin": "the built-in listings", "smithery": "Smithery", "official": "the official registry"}
VARIABLES = {"smithery": "SMITHERY_BASE_URL", "official": "MCP_REGISTRY_URL"}


def chosen(registry: str | None) -> list[str]:
    if registry is not None and registry not in TITLES:
        raise UsageError(f"{registry} is not a registry.", f"Use one of {', '.join(TITLES)}.")
    return [registry] if registry else list(TITLES)


def address(registry: str) -> str:
    """Tells whether a registry is still the one that was copied, without keeping any password in its URL."""
    url = os.environ.get(VARIABLES[registry], "").strip().rstrip("/")
    return url.rpartition("@")[2]
