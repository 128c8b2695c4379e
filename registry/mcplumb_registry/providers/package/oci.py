"""`oci:IMAGE`. A tag that can move, such as `latest`, is pinned to the digest that it has now."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mcplumb_installer.errors import Error, UsageError
from mcplumb_installer.host import Host
from mcplumb_registry.listing.listing import Listing
from mcplumb_registry.providers import tools
from mcplumb_registry.providers.package.command import package_listing

_DIGEST = r"sha256:[0-9a-f]{64}"
_IMAGE = re.compile(
    rf"(?P<name>(?:\w[\w.-]*(?::\d+)?/)?\w[\w./-]*)(?::(?P<tag>\w[\w.-]*))?(?:@(?P<digest>{_DIGEST}))?", re.ASCII
)
_RELEASE = re.compile(r"v?\d+\.\d+\.\d+.*")


def listing(image: str, host: Host) -> Listing:
    """The listing for an image, pinned where that is needed and possible."""
    wanted = _IMAGE.fullmatch(image)
    if wanted is None:
        raise UsageError(f"{image!r} is not an image.", "Write oci:IMAGE, oci:IMAGE:TAG or oci:IMAGE@sha256:DIGEST.")
    name, tag, digest = wanted.group("name", "tag", "digest")
    if digest:
        return _listing(image, name, image, _short(digest))
    if tag and _RELEASE.fullmatch(tag):
        return _listing(image, name, image, tag)
    if tools.run("docker", "buildx", "version", host=host, cwd=host.home).returncode != 0:
        warning = f"Without Docker's buildx plugin, {image} cannot be pinned, so it can change at any pull."
        return replace(_listing(image, name, image, tag or "latest"), warnings=(warning,))
    digest = _digest(image, host)
    return _listing(image, name, f"{image}@{digest}", _short(digest))


def _listing(image: str, name: str, pinned: str, version: str) -> Listing:
    def words(variables: Iterable[str]) -> list[str]:
        passed = [word for variable in variables for word in ("-e", variable)]
        return ["docker", "run", "-i", "--rm", *passed, pinned]

    return package_listing(f"oci:{image}", name, version, f"container image {name} {version}", words)


def _digest(image: str, host: Host) -> str:
    """The digest of the image's index, which holds on every processor. Nothing is pulled."""
    done = tools.run("docker", "buildx", "imagetools", "inspect", image, host=host, cwd=host.home)
    found = re.search(rf"^Digest:\s+({_DIGEST})", done.stdout, re.MULTILINE)
    if found is None:
        local = f"For an image that you built, use `mcp add NAME -- docker run -i --rm {image}`."
        hint = f"Check its spelling and `docker login`. {local}"
        raise Error(f"docker could not look up {image}: {tools.complaint(done.stderr)}.", hint)
    return found[1]


def _short(digest: str) -> str:
    return digest[: len("sha256:") + 12]
