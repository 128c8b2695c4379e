"""Each kind of package: the program that runs it, that program's options, and the words that pin a version."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from mcplumb_registry.providers.official.arguments import Layout, Runner
from mcplumb_registry.providers.official.names import untagged


class Pinned(NamedTuple):
    """One version of a package, with its arguments in their places."""

    name: str
    version: str
    source: str  # The address of its registry, unless that is the usual one.
    layout: Layout


class OwnWords(NamedTuple):
    """The arguments that we give a runner ourselves. The listing's options for it go between the two."""

    start: list[str]
    target: list[str]  # Those that name the package.


class Kind(NamedTuple):
    """How the packages of one registry are run."""

    program: str  # What the user must have installed.
    names: str  # A pattern. What it rules out could pass for an option, a path or a URL.
    usual_index: str  # A pattern for the host.
    runner: Runner
    words: Callable[[Pinned], OwnWords]


def _npx(package: Pinned) -> OwnWords:
    start = ["-y"]
    if package.source:
        start.append(f"--registry={package.source}")
    pinned = f"{package.name}@{package.version}"
    if package.layout.names_program:
        return OwnWords(start, [f"--package={pinned}"])
    return OwnWords(start, [pinned])


def _uvx(package: Pinned) -> OwnWords:
    start = []
    if package.source:
        index = package.source if urlsplit(package.source).path else f"{package.source}/simple"
        start = ["--default-index", index]

    pinned = package.name
    extras = re.search(r"\[[\w,-]+\]", package.layout.mention)
    if extras and "[" not in package.name:
        pinned += extras[0]
    if package.version != "latest":
        pinned += f"=={package.version}"
    if package.layout.names_program:
        return OwnWords(start, ["--from", pinned])
    return OwnWords(start, [pinned])


def _dnx(package: Pinned) -> OwnWords:
    start = ["--source", package.source] if package.source else []
    pinned = package.name if package.version == "latest" else f"{package.name}@{package.version}"
    return OwnWords(start, [pinned, "--yes"])


def _docker(package: Pinned) -> OwnWords:
    image = package.name
    if image == untagged(image):
        image += f":{package.version}"
    names_host = re.match(r"[^/]*[.:][^/]*/", image)
    if package.source and not names_host:
        image = f"{urlsplit(package.source).netloc}/{image}"
    return OwnWords(["run", "-i", "--rm"], [image])


def _cargo(package: Pinned) -> OwnWords:
    """A crate's program is started directly, with no runner."""
    return OwnWords([], [])


KINDS = {
    "npm": Kind(
        program="npx",
        names=r"(@\w[\w.-]*/)?\w[\w.-]*",
        usual_index=r"(registry|www)\.npmjs\.(org|com)",
        runner=Runner(
            implied="-y|--yes",
            switches="-q|--(quiet|silent|ignore-scripts|prefer-online|prefer-offline)",
            options="--(registry|node-options|loglevel)",
        ),
        words=_npx,
    ),
    "pypi": Kind(
        program="uvx",
        names=r"\w[\w.-]*(\[[\w,-]+\])?",
        usual_index=r"pypi\.org",
        runner=Runner(
            implied="-m|run",
            switches="-q|--(quiet|isolated|refresh|no-cache)",
            options="-p|--(python|with|prerelease|(default-|extra-)?index(-url)?)",
        ),
        words=_uvx,
    ),
    "nuget": Kind(
        program="dnx",
        names=r"\w[\w.-]*",
        usual_index=r"(api|www)\.nuget\.org",
        runner=Runner(implied="-y|--yes", switches="--allow-roll-forward", options="--(add-)?source"),
        words=_dnx,
    ),
    "oci": Kind(
        program="docker",
        names=r"\w[\w./:@-]*",
        usual_index=r"((index|registry-1)\.)?docker\.io|hub\.docker\.com",
        runner=Runner(
            implied="run|-[it]+|--(rm|interactive|tty)",
            switches="-P|--(init|privileged|read-only)",
            options=r"--?\w[\w-]*",
        ),
        words=_docker,
    ),
    "cargo": Kind(
        program="cargo",
        names=r"\w[\w-]*",
        usual_index=r"(index\.)?crates\.io",
        runner=Runner(implied="install|run", switches="--locked", options="--version"),
        words=_cargo,
    ),
}
