"""A listing's MCPB bundles, and which one is for this machine."""

import platform
import re
import sys
from dataclasses import replace

from mcplumb_installer.errors import Error
from mcplumb_registry import loose
from mcplumb_registry.listing.listing import Bundle, Listing
from mcplumb_verifier.urls import require_safe, shown

# The schema has no field for these, so publishers put them in the file's name or in `runtimeHint`.
_SYSTEMS = {"darwin": "darwin|macos|osx", "linux": "linux", "win32": "windows|win32|win64"}
_PROCESSORS = ("amd64|x86.64|x64", "arm64|aarch64")


def with_bundle(listing: Listing, package: loose.Json) -> Listing:
    url, checksum = loose.text(package, "identifier"), loose.text(package, "fileSha256").lower()
    require_safe(url)
    file, hint = shown(url).rpartition("/")[2], loose.text(package, "runtimeHint")
    if file.endswith((".gz", ".tgz", ".exe")) or (hint == "binary" and not file.endswith((".mcpb", ".dxt", ".zip"))):
        raise Error(f"its download, {file}, is not an MCPB bundle.")
    if not re.fullmatch(r"[0-9a-f]{64}", checksum):
        raise Error("its bundle has no SHA-256 checksum.")
    return replace(listing, bundle=Bundle(url, checksum))


def fits_this_machine(package: loose.Json) -> bool:
    label = f"{loose.text(package, 'identifier').rpartition('/')[2]} {loose.text(package, 'runtimeHint')}"

    def named(pattern: str) -> bool:
        return bool(re.search(f"(?<![a-z0-9])({pattern})(?![a-z0-9])", label.lower()))

    systems = [system for system, pattern in _SYSTEMS.items() if named(pattern)]
    processors = "|".join(filter(named, _PROCESSORS))
    return sys.platform in (systems or [sys.platform]) and bool(
        re.fullmatch(processors or ".*", platform.machine().lower())
    )
