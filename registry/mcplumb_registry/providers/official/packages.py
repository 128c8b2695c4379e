"""The command that runs a package from one of the registries in `KINDS`, pinned to its listed version."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from mcplumb_installer.errors import Error
from mcplumb_installer.host import Host
from mcplumb_installer.server import Server
from mcplumb_installer.values import Value, value
from mcplumb_registry.listing.listing import Config, Listing
from mcplumb_registry.listing.paths import Destination
from mcplumb_registry.providers.official.arguments import arrange, flag_of, words_of
from mcplumb_registry.providers.official.crates import Crate
from mcplumb_registry.providers.official.inputs import Inputs, fill_named, fixed_text
from mcplumb_registry.providers.official.names import untagged
from mcplumb_registry.providers.official.runners import KINDS, Kind, Pinned
from mcplumb_registry.providers.official.schema import Input, Package
from mcplumb_verifier.urls import require_safe


def with_package(listing: Listing, raw: Package, host: Host) -> Listing:
    """The listing with this package's settings and recipe. Raises if the package cannot be run."""
    kind = KINDS[raw.registry_type]
    in_container = raw.registry_type == "oci"
    package = _pinned(raw, kind, listing.version)
    variables = list(raw.environment_variables)
    options = package.layout.before
    if in_container:
        variables, options = _docker_variables(variables, options)
    elif any(flag_of(spec) == "--rm" for spec in raw.runtime_arguments):
        raise Error(f"its arguments are those of a container, but its package is from {raw.registry_type}.")

    crate = None
    if raw.registry_type == "cargo":
        crate = Crate(package.name, package.version, package.source, host)
        options = []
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
        env = fill_named(slots, config.values)
        args = _literals(start) + before(config.values)
        if in_container:
            for name in env:
                args += _literals(["-e", name])
        args += _literals(target)
        server_args = after(config.values)
        if server_args and raw.registry_type == "nuget":
            args.append(value("--"))
        command = Destination(host, config.project).spell(crate.program) if crate else value(kind.program)
        return Server(command=command, args=(*args, *server_args), env=env)

    pin = package.version
    if in_container:
        (image,) = target
        pin = image.removeprefix(untagged(image))
    if not re.search(r"\d", pin):
        warning = f"The listing does not pin {package.name} to a version, so it can change at any start."
        listing = replace(listing, warnings=(*listing.warnings, warning))
    return replace(listing, settings=tuple(inputs.settings.values()), recipe=recipe)


def _pinned(raw: Package, kind: Kind, listed_version: str) -> Pinned:
    name = raw.identifier
    version = raw.version or listed_version
    if not re.fullmatch(kind.names, name, re.ASCII):
        raise Error(f"{name!r} is not a package's name.")
    if not re.fullmatch(r"\w[\w.+!-]*", version, re.ASCII):
        raise Error(f"{version!r} is not one version of {name}.")
    if index := raw.registry_base_url.rstrip("/"):
        require_safe(index)
    is_usual = re.fullmatch(kind.usual_index, urlsplit(index).netloc)
    layout = arrange(raw, kind.runner, is_package=lambda word: _stem(word) == _stem(name))
    return Pinned(name, version, "" if is_usual else index, layout)


def _stem(spelling: str) -> str:
    """A package's name without version, extras or default host."""
    spelling = spelling.lower().removeprefix("docker.io/").removeprefix("library/")
    name = re.split(r"(?<=.)[@\[=:]", spelling)[0]  # An `@` at the start is part of an npm scope.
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
