"""The registries, and where each one is."""

import os
import re
from collections.abc import Callable

from mcplumb_installer.errors import UsageError
from mcplumb_verifier.urls import shown

Key = Callable[[], str | None]  # Gives the Smithery key, and is called only when Smithery is asked.
Count = Callable[[int, int | None], None]  # Hears how much is done, and out of how much.
Progress = Callable[[str, int, int | None], None]  # The same, after the name of the stage.

TITLES = {"builtin": "the built-in listings", "smithery": "Smithery", "official": "the official registry"}
VARIABLES = {"smithery": "SMITHERY_BASE_URL", "official": "MCP_REGISTRY_URL"}

_USUAL = {"smithery": "https://api.smithery.ai", "official": "https://registry.modelcontextprotocol.io"}


def chosen(registry: str | None) -> list[str]:
    if registry is not None and registry not in TITLES:
        raise UsageError(f"{registry} is not a registry.", f"Use one of {', '.join(TITLES)}.")
    return [registry] if registry else list(TITLES)


def base_url(registry: str) -> str:
    url = os.environ.get(VARIABLES[registry], "").strip().rstrip("/") or _USUAL[registry]
    # People copy its address with or without the route.
    return re.sub(r"/v0(\.1)?(/servers)?$", "", url) if registry == "official" else url


def address(registry: str) -> str:
    """What is recorded, to tell later whether it is still the same registry. Empty for the usual one."""
    url = shown(base_url(registry))
    return "" if url == _USUAL[registry] else url
