"""Where bundles are kept. Both places are named by content, so a new version never disturbs a working entry."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from shutil import rmtree

from mcplumb_installer.host import Host
from mcplumb_installer.state import bundles
from mcplumb_registry.cache import staged
from mcplumb_registry.listing.listing import Bundle
from mcplumb_registry.providers.bundle.archive import BadBundle, checked, extract


def unpacked_folder(checksum: str, host: Host) -> Path:
    """Where the bundle with this SHA-256 runs from."""
    return bundles.folder(host) / checksum[:32]


def save(bundle: Bundle, content: bytes, host: Host) -> Bundle:
    """Keep a bundle's download, if it matches its listing. Gives the bundle with its archive and its folder."""
    checksum = sha256(content).hexdigest()
    if bundle.sha256 and checksum != bundle.sha256:
        raise BadBundle(f"is not the one that was listed: its SHA-256 is {checksum}, not {bundle.sha256}")
    folder = unpacked_folder(checksum, host)
    archive = bundles.archive(host, folder.name)
    with staged(archive) as draft:
        draft.write_bytes(content)
    return replace(bundle, archive=archive, folder=folder)


def install(bundle: Bundle) -> Callable[[], None]:
    """Unpack a bundle into its folder. Returns what takes it back, unless it was there before."""
    assert bundle.archive and bundle.folder, "a bundle is fetched before it is unpacked"
    if bundle.folder.is_dir():
        return lambda: None
    with staged(bundle.folder) as draft, checked(bundle.archive) as opened:
        extract(opened, draft)
        if bundle.program:  # An archive made on Windows has no mode bits.
            (draft / bundle.program).chmod(0o755)
    return partial(rmtree, bundle.folder, ignore_errors=True)
