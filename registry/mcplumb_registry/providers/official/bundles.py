"""A listing's MCPB bundles, and which one is for this machine."""

import platform
import re
from dataclasses import replace

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Bundle, Listing
from mcplumb_registry.providers.official.schema import Package
from mcplumb_verifier.urls import require_safe, shown

# The schema has no field for these, so publishers put them in the file's name or in `runtimeHint`.
_SYSTEMS = {"darwin": "darwin|macos|osx", "linux": "linux", "win32": "windows|win32|win64"}
_PROCESSORS = ("amd64|x86.64|x64", "arm64|aarch64")


def with_bundle(listing: Listing, package: Package) -> Listing:
    """The listing with this package as its bundle. Raises if the package is no bundle that can be checked."""
    url = package.identifier
    checksum = package.file_sha256.lower()
    require_safe(url)
    file = shown(url).rpartition("/")[2]
    is_bare_program = package.runtime_hint == "binary" and not file.endswith((".mcpb", ".dxt", ".zip"))
    if is_bare_program or file.endswith((".gz", ".tgz", ".exe")):
        raise Error(f"its download, {file}, is not an MCPB bundle.")
    if not re.fullmatch(r"[0-9a-f]{64}", checksum):
        raise Error("its bundle has no SHA-256 checksum.")
    return replace(listing, bundle=Bundle(url, checksum))


def fits_this_machine(package: Package, host: Host) -> bool:
    """Whether a bundle is for this system and processor. One that names neither is taken to fit any."""
    label = f"{package.identifier.rpartition('/')[2]} {package.runtime_hint}".lower()

    def is_named(pattern: str) -> bool:
        return bool(re.search(f"(?<![a-z0-9])({pattern})(?![a-z0-9])", label))

    systems = [system for system, pattern in _SYSTEMS.items() if is_named(pattern)]
    processors = [pattern for pattern in _PROCESSORS if is_named(pattern)]
    if systems and host.platform not in systems:
        return False
    return not processors or any(re.fullmatch(pattern, platform.machine().lower()) for pattern in processors)
