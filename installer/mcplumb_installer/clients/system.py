"""The folders in which an administrator keeps settings for everyone on the machine."""

from pathlib import Path

from mcplumb_installer.host import Host, per_host

# Puts these folders under another root, for a test or for a file that is read apart from this machine.
ROOT_VARIABLE = "MCPLUMB_SYSTEM_ROOT"


@per_host
def system_folder(host: Host, *, linux: str, macos: str, windows: str) -> Path:
    """A client's folder on this platform. Each path is from the root of the system's drive."""
    relative = {"darwin": macos, "win32": windows}.get(host.platform, linux)
    usual = host.env.get("SystemDrive", "C:") + "/" if host.platform == "win32" else "/"
    return Path(host.env.get(ROOT_VARIABLE) or usual, relative)
