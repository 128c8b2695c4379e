"""The order of versions, be they npm's or Python's."""

import re

from packaging.version import InvalidVersion, Version


def is_older(version: str, other: str) -> bool:
    """Whether one version comes before another. False if either is no version, such as `latest` or a digest."""
    try:
        return _ordered(version) < _ordered(other)
    except InvalidVersion:
        return False


def _ordered(version: str) -> Version:
    """Python's order, which also knows npm's `-beta.2` and `-rc.1`. Any other such suffix comes before those."""
    without_build, _, _ = version.partition("+")
    release, _, suffix = without_build.partition("-")
    if not suffix or re.fullmatch(r"(alpha|beta|rc|dev|post)\.?[0-9]*", suffix):
        return Version(version)
    numbers = re.findall(r"[0-9]{1,18}", suffix) or ["0"]
    return Version(f"{release}.dev{numbers[0]}")
