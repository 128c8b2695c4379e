"""The command that runs a package from one of the registries in `KINDS`, pinned to its listed version."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, value
from mcplumb_registry.listing.listing import Config, Listing
from mcplumb_registry.listing.paths import Destination
from mcplumb_registry.providers.official.arguments import Layout, Runner, arrange, flag_of, words_of
from mcplumb_registry.providers.official.crates import Crate
from mcplumb_registry.providers.official.inputs import Inputs, fill_named, fixed_text
from mcplumb_registry.providers.official.names import untagged
from mcplumb_registry.providers.official.schema import Input, Package
from mcplumb_verifier.urls import require_safe


class Pinned(NamedTuple):
    """One version of a package, with its arguments in their places."""

    name: str
    version: str
    source: str  # The address of its registry, unless that is the usual one.
    layout: Layout


class Kind(NamedTuple):
    """How the packages of one registry are run."""

    program: str  # What the user must have installed.
    names: str  # A pattern. What it rules out could pass for an option, a path or a URL.
    usual_index: str  # A pattern for the host.
    runner: Runner
    # The words that go before and after the runner's options.
    words: Callable[[Pinned], tuple[list[str], list[str]]]


def _npx(package: Pinned) -> tuple[list[str], list[str]]:
    pinned = f"{package.name}@{package.version}"
    start = ["-y", f"--registry={package.source}"] if package.source else ["-y"]
    return start, [f"--package={pinned}" if package.layout.names_program else pinned]


def _uvx(package: Pinned) -> tuple[list[str], list[str]]:
    extras = "".join(re.findall(r"\[[\w,-]+\]", package.layout.mention)[:1]) if "[" not in package.name else ""
    pinned = package.name + extras + ("" if package.version == "latest" else f"=={package.version}")
    index = package.source if urlsplit(package.source).path else f"{package.source}/simple"
    start = ["--default-index", index] if package.source else []
    return start, ["--from", pinned] if package.layout.names_program else [pinned]


def _dnx(package: Pinned) -> tuple[list[str], list[str]]:
    pinned = package.name if package.version == "latest" else f"{package.name}@{package.version}"
    return ["--source", package.source] if package.source else [], [pinned, "--yes"]


def _docker(package: Pinned) -> tuple[list[str], list[str]]:
    image = package.name if package.name != untagged(package.name) else f"{package.name}:{package.version}"
    if package.source and not re.match(r"[^/]*[.:][^/]*/", image):
        image = f"{urlsplit(package.source).netloc}/{image}"
    return ["run", "-i", "--rm"], [image]


KINDS = {
    "npm": Kind(
        "npx",
        r"(@\w[\w.-]*/)?\w[\w.-]*",
        r"(registry|www)\.npmjs\.(org|com)",
        Runner(
            "-y|--yes",
            "-q|--(quiet|silent|ignore-scripts|prefer-online|prefer-offline)",
            "--(registry|node-options|loglevel)",
        ),
        _npx,
    ),
    "pypi": Kind(
        "uvx",
        r"\w[\w.-]*(\[[\w,-]+\])?",
        r"pypi\.org",
        Runner(
            "-m|run",
            "-q|--(quiet|isolated|refresh|no-cache)",
            "-p|--(python|with|prerelease|(default-|extra-)?index(-url)?)",
        ),
        _uvx,
    ),
    "nuget": Kind(
        "dnx",
        r"\w[\w.-]*",
        r"(api|www)\.nuget\.org",
        Runner("-y|--yes", "--allow-roll-forward", "--(add-)?source"),
        _dnx,
    ),
    "oci": Kind(
        "docker",
        r"\w[\w./:@-]*",
        r"((index|registry-1)\.)?docker\.io|hub\.docker\.com",
        Runner("run|-[it]+|--(rm|interactive|tty)", "-P|--(init|privileged|read-only)", r"--?\w[\w-]*"),
        _docker,
    ),
    # Its program is started directly, so it has no runner and no words of its own.
    "cargo": Kind(
        "cargo",
        r"\w[\w-]*",
        r"(index\.)?crates\.io",
        Runner("install|run", "--locked", "--version"),
        lambda _: ([], []),
    ),
}


def with_package(listing: Listing, raw: Package, host: Host) -> Listing:
    kind, in_container = KINDS[raw.registry_type], raw.registry_type == "oci"
    package = _pinned(raw, kind, listing.version)
    variables, options = list(raw.environment_variables), package.layout.before
    if in_container:
        variables, options = _docker_variables(variables, options)
    elif any(flag_of(spec) == "--rm" for spec in raw.runtime_arguments):
        raise Error(f"its arguments are those of a container, but its package is from {raw.registry_type}.")

    crate = None
    if raw.registry_type == "cargo":
        crate, options = Crate(package.name, package.version, package.source, host), []
        warning = f"cargo will build {package.name} {package.version} from its source, which can take minutes."
        listing = replace(listing, prepare=crate.build, warnings=(*listing.warnings, warning))

    inputs = Inputs([*raw.runtime_arguments, *raw.package_arguments, *raw.environment_variables])
    after = words_of(package.layout.after, inputs, local=not in_container)
    slots = inputs.named_slots(variables, local=not in_container)
    before = words_of(options, inputs, local=True)
    if odd := [name for name in slots if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII)]:
        raise Error(f"it asks for a variable called {odd[0]!r}, which is not a variable's name.")
    start, target = kind.words(package)

    def recipe(config: Config) -> Server:
        env, rest = fill_named(slots, config.values), after(config.values)
        passed = [word for name in env for word in ("-e", name)] if in_container else []
        divider = ["--"] if rest and raw.registry_type == "nuget" else []
        args = *_literals(start), *before(config.values), *_literals(passed + target + divider), *rest
        command = Destination(host, config.project).spell(crate.program) if crate else value(kind.program)
        return Server(command=command, args=args, env=env)

    pin = target[0].removeprefix(untagged(target[0])) if in_container else package.version
    if not re.search(r"\d", pin):
        warning = f"The listing does not pin {package.name} to a version, so it can change at any start."
        listing = replace(listing, warnings=(*listing.warnings, warning))
    return replace(listing, settings=tuple(inputs.settings.values()), recipe=recipe)


def _pinned(raw: Package, kind: Kind, listed_version: str) -> Pinned:
    name, version = raw.identifier, raw.version or listed_version
    if not re.fullmatch(kind.names, name, re.ASCII):
        raise Error(f"{name!r} is not a package's name.")
    if not re.fullmatch(r"\w[\w.+!-]*", version, re.ASCII):
        raise Error(f"{version!r} is not one version of {name}.")
    if index := raw.registry_base_url.rstrip("/"):
        require_safe(index)
    usual = re.fullmatch(kind.usual_index, urlsplit(index).netloc)
    return Pinned(name, version, "" if usual else index, arrange(raw, kind.runner, lambda w: _stem(w) == _stem(name)))


def _stem(spelling: str) -> str:
    """A package's name without version, extras or default host."""
    name = re.split(r"(?<=.)[@\[=:]", spelling.lower().removeprefix("docker.io/").removeprefix("library/"))[0]
    return name.replace("_", "-")


def _docker_variables(variables: list[Input], options: list[Input]) -> tuple[list[Input], list[Input]]:
    """Move answers out of `-e NAME=VALUE`, where any process could read them, and pass each variable only once."""
    by_name = {spec.name: spec for spec in variables}
    kept = []
    for spec in options:
        name, equals, text = (fixed_text(spec) or "").partition("=")
        if flag_of(spec) not in ("-e", "--env") or not name or "{" in name:
            kept.append(spec)
        elif "{" in text:
            by_name[name] = spec.over(by_name.get(name, Input())).but(name=name, value=text)
        elif equals:
            kept.append(spec)
        else:
            by_name.setdefault(name, Input(name=name, description=spec.description))
    return list(by_name.values()), kept


def _literals(words: list[str]) -> list[Value]:
    return [value(word) for word in words]
