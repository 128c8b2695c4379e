"""Which URLs others may send us to, and how much of a URL may be shown."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from mcplumb_verifier.errors import Failure


def shown(url: str) -> str:
    """The URL without its user, password, query and fragment."""
    without_query = re.split(r"[?#]", url)[0]
    return re.sub(r"//[^/]*@", "//", without_query)


def require_safe(url: str) -> None:
    """Raises a `Failure` unless the URL is https, or http on loopback."""
    if not _is_safe(url):
        raise Failure(
            "unsafe-url",
            f"refused to open {shown(url)}: it is neither https nor loopback http",
            "Use the server's https address, or tell its maker.",
        )


def _is_safe(url: str) -> bool:
    # Browsers and Python disagree on where the host ends in a URL with these characters.
    if not url.isprintable() or "\\" in url:
        return False
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        if parts.scheme == "http":
            return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
    return parts.scheme == "https" and bool(host)
