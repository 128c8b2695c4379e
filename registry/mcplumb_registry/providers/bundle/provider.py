"""A bundle that the user names outright, by its path or URL."""

import re
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_registry.progress import Count
from mcplumb_registry.providers.provider import Context, Provider, Unknown
from mcplumb_verifier.urls import require_safe, shown

if TYPE_CHECKING:
    from mcplumb_registry.listing.listing import Bundle, Listing

_SUFFIXES = (".mcpb", ".dxt")  # The second is the format's earlier name.


class Bundles(Provider):
    """The bundles that no registry lists."""

    prefix = "mcpb"
    title = "MCPB bundles"

    def name_in(self, text: str) -> str | None:
        path = shown(text) if _is_url(text) else text
        return text if path.lower().endswith(_SUFFIXES) else None

    def find(self, name: str, context: Context) -> "Listing":
        from mcplumb_registry.listing.listing import Bundle, Listing, short_name

        if _is_url(name):
            require_safe(name)
            location, recorded = name, shown(name)  # Its query may be a signature, which no file should get.
        else:
            path = _existing_file(name, context.host)
            location, recorded = str(path), _from_home(path, context.host)
        file = PureWindowsPath(recorded)  # It takes either kind of slash.
        return Listing(
            id=f"{self.prefix}:{recorded}",
            name=short_name(file.stem),
            kind="bundle",
            title=file.name,
            source=f"bundle {recorded}",
            bundle=Bundle(location, is_listed=False),
        )

    def download(self, bundle: "Bundle", context: Context, on_progress: Count) -> bytes:
        if _is_url(bundle.url):
            return super().download(bundle, context, on_progress)

        from mcplumb_registry.net.transfer import MAX_BUNDLE

        path = Path(bundle.url)
        try:
            if path.stat().st_size > MAX_BUNDLE:
                raise Error(f"{path} is larger than the limit of {MAX_BUNDLE // 2**20} MiB.")
            return path.read_bytes()
        except OSError as error:
            raise Error(f"Could not read {path}: {error.strerror}.") from None


def _is_url(text: str) -> bool:
    return bool(re.match(r"https?://", text, re.IGNORECASE))


def _existing_file(text: str, host: Host) -> Path:
    import os.path

    from mcplumb_registry.listing.paths import absolute

    path = absolute(text, host)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises for a name that is too long)
        raise Unknown(f"There is no file {host.show(path)}.", "Check the bundle's path.")
    return path


def _from_home(path: Path, host: Host) -> str:
    """A path without the user's name, since a project's file may record it."""
    if path.is_relative_to(host.home):
        return f"~/{path.relative_to(host.home).as_posix()}"
    return str(path)
